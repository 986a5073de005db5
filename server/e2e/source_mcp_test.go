package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

// statefulSource is the config entry of an MCP server that keeps a value for each session.
// Settings are further members of the entry, and env those of its environment.
func statefulSource(t *testing.T, id, settings, env string) string {
	return fmt.Sprintf(`{"kind": "mcp", "id": %q, %s "transport": {"kind": "stdio", "command": %q, "env": {%s}}}`, id, settings, harness.MCPFixture(t), env)
}

func projectWithSources(t *testing.T, sources ...string) *harness.Project {
	p := harness.New(t, `{"version": 1}`)
	setSources(p, sources...)
	return p
}

func setSources(p *harness.Project, sources ...string) {
	p.Write(harness.ConfigName, fmt.Sprintf(`{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": %d}], "sources": [%s]}}`,
		p.Port, strings.Join(sources, ",")))
}

// publishSteps publishes the workflow w with wf, runs it, and expects an exit status.
func publishSteps(t *testing.T, p *harness.Project, exit int, steps, input string, flags ...string) harness.Value {
	t.Helper()
	p.Write("w.json", `{"name": "w", "steps": [`+steps+`]}`)
	return p.WF(append([]string{"publish", "w.json", "--input", input}, flags...)...).Reply(t, exit)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestAHundredRunsShareOneSession(t *testing.T) {
	t.Parallel()
	tapped, _ := json.Marshal([]string{"-c", `tee -a sent | "$0"`, harness.MCPFixture(t)})
	p := projectWithSources(t, `{"kind": "mcp", "id": "s", "transport": {"kind": "stdio", "command": "sh", "cwd": ".", "args": `+string(tapped)+`}}`)
	s, url := p.Serve(), "--url="+p.URL("/rpc")
	publishSteps(t, p, 0, `{"id": "get", "use": "s.get"}, {"id": "put", "use": "s.put", "input": {"value": "${steps.get.?value.orValue(0) + 1}"}}`, `{}`, url)
	for n := 2; n <= 100; n++ {
		s.Call("run.start", `{"deployment": "w.default"}`).Want(t, "output/value", fmt.Sprint(n))
	}
	p.WF(url, "source", "refresh", "s").Reply(t, 0).Want(t, "status", "ready", "resource_count", "2", "prompt_count", "1")
	p.WF(url, "source", "resources", "s").Reply(t, 0).Want(t, "items/1/uri", "fixture://value", "items/1/text", "null")
	p.WF(url, "source", "prompts", "s").Reply(t, 0).Want(t, "items/0/name", "greet", "items/0/arguments/0/name", "who")
	p.WF(url, "source", "read", "s", "fixture://value").Reply(t, 0).Want(t, "text", "100", "mime_type", "application/json")
	p.WF(url, "source", "read", "s", "fixture://value", "--max-chars", "2").Reply(t, 0).Want(t, "text", "10", "truncated", "true")
	p.WF(url, "source", "read", "s", "fixture://absent").Reply(t, 1).Want(t, "error/code", diag.NotFound)
	for _, command := range []string{"inspect", "refresh", "resources", "prompts", "enable"} {
		wantText(t, p.WF(url, "source", command, "wf.sdt").Reply(t, 1).Want(t, "error/code", diag.NotFound).At("error/message").String(), `"wf.std"`)
	}
	if n := strings.Count(p.Read("sent"), `"method":"initialize"`); n != 1 {
		t.Errorf("the source was initialized %d times", n)
	}
}

func TestASessionForEachRun(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t, statefulSource(t, "s", `"session": "run",`, ""))
	s := p.Serve()
	s.Call("publish", `{"workflow": {"name": "look", "steps": [{"id": "get", "use": "s.get", "retry": {}}]}}`)
	s.Call("publish", `{"workflow": {"name": "w", "steps": [
		{"id": "put", "use": "s.put", "input": "${input}"}, {"id": "ask", "interrupt": {"message": "?"}}, {"id": "sub", "workflow": "look"}]}}`)
	runs := map[string]harness.Params{}
	for _, name := range []string{"a", "b", "c"} {
		run := s.Call("run.start", harness.Params{"deployment": "w.default", "input": harness.Params{"value": name}}).Want(t, "status", "interrupted")
		runs[name] = harness.Params{"id": run.At("id")}
	}
	s.Call("run.resume", runs["b"]).Want(t, "output/value", "b")
	s.Call("run.resume", runs["a"]).Want(t, "output/value", "a")
	s.Call("run.start", `{"deployment": "look.default"}`).Want(t, "output", `{"value":null}`)
	s.Terminate()
	s.Restart()
	s.Call("run.resume", runs["c"]).Want(t, "status", "failed", "error/code", "session_lost", "error/step", "sub.get", "trace_count", "4")
}

func TestAReopenedSessionShowsInTheTrace(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t, statefulSource(t, "s", "", ""))
	run := publishSteps(t, p, 0, `{"id": "put", "use": "s.put", "input": {"value": 1}}, {"id": "die", "use": "s.die", "next": {"in_doubt": "get"}},
		{"id": "get", "use": "s.get", "retry": {"attempts": 5}}, {"id": "again", "use": "s.get"}`, `{}`).Want(t, "run/output", `{"value":null}`)
	var reopened []string
	for _, item := range p.WF("run", "trace", run.At("run/id").String()).Reply(t, 0).At("items").List() {
		if item.At("session_reopened").Data == true {
			reopened = append(reopened, item.At("step").String())
		}
	}
	if fmt.Sprint(reopened) != "[get]" {
		t.Errorf("the steps with a new session are %v", reopened)
	}
}

func TestABindingAloneChangesTheAccount(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t, statefulSource(t, "github.work", "", `"ACCOUNT": "work"`), statefulSource(t, "github.personal", "", `"ACCOUNT": "personal"`))
	s := p.Serve()
	for _, account := range []string{"work", "personal"} {
		s.Call("cap.call", harness.Params{"name": "github." + account + ".put", "input": harness.Params{"value": account}})
	}
	url := "--url=" + p.URL("/rpc")
	publishSteps(t, p, 0, `{"id": "get", "use": "github.work.get"},
		{"id": "read", "use": "wf.source.read_resource", "input": {"ref": {"kind": "source_resource_ref", "logical_source": "${input.from}", "uri": "fixture://value"}}},
		{"id": "both", "value": "${steps.get.value} ${steps.read.text}"}`, `{"from": "github.work"}`, url).Want(t, "run/output", `work "work"`)
	p.WF(url, "deploy", "save", "mine", "--artifact", "w", "--binding", "github.work=github.personal").Reply(t, 0).Want(t, "version", "1", "diagnostics", "[]")
	run := p.WF(url, "run", "start", "mine", "--input", `{"from": "github.work"}`).Reply(t, 0).Want(t, "output", `personal "personal"`)
	s.Call("run.trace", harness.Params{"id": run.At("id")}).Want(t, "items/0/use", "github.personal.get")
	s.Call("run.start", `{"deployment": "w.default", "input": {"from": "github.personal"}}`).Want(t, "error/code", diag.BindingMissing, "error/step", "read")
}

func TestSourceIDsThatArePrefixesOfEachOther(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t, statefulSource(t, "a.b", "", ""), `{"kind": "python", "id": "a", "module": "nodes"}`)
	p.Write("nodes.py", "from wf_authoring import node\nregistry = [node(name=name)(lambda: 'from a') for name in ('b.get', 'b.only')]\n")
	publishSteps(t, p, 0, `{"id": "x", "use": "a.b.only"}, {"id": "y", "use": "a.b.echo", "input": {"value": "${steps.x}"}}`, `{}`).
		Want(t, "run/output/value/result", "from a", "bindings/0/logical_source", "a", "bindings/1/logical_source", "a.b")
	refused := publishSteps(t, p, 1, `{"id": "x", "use": "a.b.get"}`, `{}`).Want(t, "diagnostics/0/code", diag.AmbiguousCapability)
	wantText(t, refused.At("diagnostics/0/message").String(), `{"source": "a", "capability": "b.get"}`, `{"source": "a.b", "capability": "get"}`)
	publishSteps(t, p, 0, `{"id": "x", "use": {"source": "a", "capability": "b.get"}}, {"id": "y", "use": {"source": "a.b", "capability": "get"}},
		{"id": "both", "value": ["${steps.x}", "${steps.y}"]}`, `{}`).Want(t, "run/output", `[{"result":"from a"},{"value":null}]`)
}

func TestStoredSourcesChangeWhileServing(t *testing.T) {
	t.Parallel()
	p, source := projectWithSources(t, statefulSource(t, "fixed", "", "")), statefulSource(t, "s", "", "")
	s, url := p.Serve(), "--url="+p.URL("/rpc")
	if _, err := s.Try("source.add", `{"source": `+source+`}`); err == nil || diag.AsError(err).Code != diag.Forbidden {
		t.Fatalf("source.add without the admin token: %v", err)
	}
	p.WF(url, "source", "add", "--source", source).Reply(t, 0).Want(t, "origin", "store", "status", "ready")
	p.WF(url, "source", "add", "--source", source).Reply(t, 1).Want(t, "error/code", diag.Conflict)
	wantText(t, p.WF(url, "source", "delete", "fixed", "--yes").Reply(t, 1).At("error/message").String(), "config")
	run := publishSteps(t, p, 0, `{"id": "ask", "interrupt": {"message": "?"}}, {"id": "say", "use": "s.echo", "input": {"value": "hi"}}`, `{}`, url).At("run/id").String()

	p.WF(url, "source", "disable", "s").Reply(t, 0).Want(t, "status", "disabled")
	s.Kill()
	s.Restart()
	s.Call("run.start", `{"deployment": "w.default"}`).Want(t, "status", "unrunnable", "diagnostics/0/code", diag.SourceUnavailable)
	p.WF(url, "run", "resume", run).Reply(t, 1).Want(t, "error/code", diag.ResumeBlocked)
	p.WF(url, "source", "enable", "s").Reply(t, 0)

	inUse := func(user string) {
		wantText(t, p.WF(url, "source", "delete", "s", "--yes").Reply(t, 1).Want(t, "error/code", diag.InUse).At("error/message").String(), user)
	}
	inUse("deployment w.default")
	s.Call("deploy.delete", `{"id": "w.default", "confirm": true}`)
	inUse(run)
	p.WF(url, "run", "resume", run).Reply(t, 0).Want(t, "output/value", "hi")
	p.WF(url, "source", "delete", "s").Reply(t, 1).Want(t, "error/code", diag.ConfirmationRequired)
	p.WF(url, "source", "delete", "s", "--yes").Reply(t, 0)
	p.WF(url, "cap", "inspect", "s.echo").Reply(t, 1).Want(t, "error/code", diag.NotFound)
}

func TestAnIDInBothTheConfigAndTheStoreStopsTheServer(t *testing.T) {
	t.Parallel()
	p, source := projectWithSources(t), statefulSource(t, "s", "", "")
	p.WF("source", "add", "--source", source).Reply(t, 0)
	publishSteps(t, p, 0, `{"id": "say", "use": "s.echo", "input": {"value": "hi"}}`, `{}`)
	setSources(p, source)
	refused := harness.Start(t, p.Command("wf-rpc-server")).Wait()
	if wantText(t, refused.Stderr, `"s"`, "config", "wf --local source delete"); refused.Exit != 1 {
		t.Errorf("the exit status is %d", refused.Exit)
	}
	p.WF("--local", "source", "delete", "s", "--yes").Reply(t, 0)
	s := p.Serve()
	s.Call("source.inspect", `{"id": "s"}`).Want(t, "origin", "config")
	s.Call("run.start", `{"deployment": "w.default"}`).Want(t, "output/value", "hi")
}

func TestALegacyConfigRunsAWorkflow(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t)
	p.Write("wf_mcp.config.json", fmt.Sprintf(`{"store_root": "old_store", "connections": [
		{"id": "fixture.default", "server": "fixture", "account": "default", "enabled": true, "metadata": {"transport": "stdio", "command": %q}}]}`, harness.MCPFixture(t)))
	publishSteps(t, p, 0, `{"id": "say", "use": "fixture.default.echo", "input": "${input}"}`, `{"value": "hi"}`, "--config", "wf_mcp.config.json").Want(t, "run/output/value", "hi")
	p.Write(harness.ConfigName, p.WF("config", "migrate", "--config", "wf_mcp.config.json").Stdout)
	p.WF("run", "start", "w.default", "--input", `{"value": "again"}`).Reply(t, 0).Want(t, "output/value", "again")
}

func TestAnArtifactKeepsItsOutputForm(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t)
	offer := func(schema string) { setSources(p, statefulSource(t, "s", "", `"FIXTURE_SCHEMA": "`+schema+`"`)) }
	start := func(exit int) harness.Value { return p.WF("run", "start", "w.default").Reply(t, exit) }
	offer("none")
	publishSteps(t, p, 0, `{"id": "a", "use": "s.stock"}, {"id": "b", "value": "${steps.a.json.qty + 1}"}`, `{}`).Want(t, "run/output", "4")
	offer("")
	start(0).Want(t, "output", "4")

	publishSteps(t, p, 0, `{"id": "a", "use": "s.stock"}, {"id": "b", "value": "${steps.a.qty + 2}"}`, `{}`).Want(t, "run/output", "5")
	for _, schema := range []string{"added", "none"} {
		offer(schema)
		start(0).Want(t, "output", "5", "diagnostics/0/code", diag.SourceChanged)
	}
	for _, schema := range []string{"renamed", "retyped"} {
		offer(schema)
		drift := start(1).Want(t, "status", "unrunnable", "diagnostics/0/code", diag.SourceDrift, "diagnostics/0/step", "b")
		wantText(t, drift.At("diagnostics/0/message").String(), "output.qty of s.stock was integer")
	}
	offer("gone")
	start(1).Want(t, "diagnostics/0/code", diag.CapabilityMissing)
}

func TestALargeIntegerStaysExactThroughMCPPythonAndARestart(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t, statefulSource(t, "s", "", ""), `{"kind": "python", "id": "py", "module": "nodes"}`)
	p.Write("nodes.py", "def same(n: int) -> int:\n    return n\nregistry = [same]\n")
	const n = "9007199254740993"
	s, url := p.Serve(), "--url="+p.URL("/rpc")
	run := publishSteps(t, p, 0, `{"id": "mcp", "use": "s.echo", "input": {"value": "${input.n}"}},
		{"id": "text", "use": "s.say", "input": {"text": " ${steps.mcp}"}},
		{"id": "ask", "interrupt": {"request": "${steps.text.json}"}},
		{"id": "python", "use": "py.same", "input": {"n": "${steps.text.json.value}"}},
		{"id": "all", "value": ["${steps.python.result}", "${steps.ask.n}"]}`, `{"n": `+n+`}`, url).Want(t, "run/interrupts/0/request/value", n)
	s.Kill()
	s.Restart()
	p.WF(url, "run", "resume", run.At("run/id").String(), "--payload", `{"n": `+n+`}`).Reply(t, 0).Want(t, "output", "["+n+","+n+"]")
}
