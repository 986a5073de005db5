package e2e_test

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

func TestAcknowledgedWorkSurvivesSIGKILL(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "report_workflow")
	server := p.Serve()
	input := harness.Parse(t, p.Read("input.json"))
	server.Call("draft.create", `{"id": "half", "workflow": {"name": "half", "steps": [{"id": "a", "use": "nothing.yet"}]}}`)
	done := server.Call("publish", harness.Params{"workflow": harness.Parse(t, p.Read("workflow.json")), "input": input}).At("run/id")
	reads := []struct{ operation, id string }{
		{"draft.inspect", "half"}, {"artifact.inspect", "report"}, {"deploy.inspect", "report.default"},
		{"run.inspect", done.String()}, {"run.trace", done.String()},
	}
	var before []string
	for _, read := range reads {
		before = append(before, server.Call(read.operation, harness.Params{"id": read.id}).String())
	}
	var started []harness.Value
	for range 10 {
		started = append(started, server.Call("run.start", harness.Params{"deployment": "report.default", "input": input, "wait_seconds": 0}).At("id"))
	}

	server.Kill()
	server.Restart()

	for i, read := range reads {
		if after := server.Call(read.operation, harness.Params{"id": read.id}).String(); after != before[i] {
			t.Errorf("%s gave\n%s\nand now gives\n%s", read.operation, before[i], after)
		}
	}
	for _, id := range started {
		server.Call("run.inspect", harness.Params{"id": id, "wait_seconds": 100}).Want(t, "status", "completed", "output/report", wantReport)
	}
}

func TestArtifactVersionNeverChanges(t *testing.T) {
	t.Parallel()
	server := harness.New(t, `{"version": 1}`).Serve()
	server.Call("publish", `{"workflow": {"name": "n", "steps": [{"id": "a", "value": {"n": 1}}], "output": "${steps.a}"}}`).Want(t, "version", "1")
	first := server.Call("artifact.inspect", `{"id": "n", "version": 1}`).At("workflow").String()

	server.Call("draft.create", `{"id": "d", "artifact": "n"}`)
	server.Call("draft.save", `{"id": "d"}`).Want(t, "artifact", "n", "version", "1")
	server.Call("draft.patch", `{"id": "d", "revision": 1, "patch": [{"op": "replace", "path": "/steps/@a/value/n", "value": 2}]}`)
	server.Call("draft.save", `{"id": "d"}`).Want(t, "artifact", "n", "version", "2")

	server.Call("artifact.inspect", `{"id": "n", "version": 1}`).Want(t, "workflow", first)
	server.Call("run.start", `{"deployment": "n.default"}`).Want(t, "version", "1", "output/n", "1")
	if _, err := server.Try("artifact.delete", `{"id": "n", "version": 1, "confirm": true}`); err == nil || diag.AsError(err).Code != diag.InUse {
		t.Errorf("deleting a deployed version gave %v", err)
	}
	server.Call("artifact.delete", `{"id": "n", "version": 2, "confirm": true}`)
	server.Call("draft.save", `{"id": "d"}`).Want(t, "version", "3")
}

func TestMissingBindingStartsNothing(t *testing.T) {
	t.Parallel()
	p := gatedProject(t)
	server := p.Serve()
	server.Call("draft.create", `{"id": "g", "workflow": `+gatedWorkflow+`}`)
	server.Call("draft.save", `{"id": "g"}`)
	server.Call("deploy.save", `{"id": "g", "artifact": "gated"}`).Want(t, "status", "unrunnable")
	server.Call("run.start", `{"deployment": "g"}`).Want(t, "status", "unrunnable", "id", "null", "diagnostics/0/code", "binding_missing")
	server.Call("run.list", nil).Want(t, "items", "[]")
	wantGates(t, p, "")

	server.Call("draft.create", `{"id": "c", "capability": "wf.std.constant"}`)
	server.Call("draft.save", `{"id": "c"}`)
	server.Call("deploy.save", `{"id": "c", "artifact": "c"}`).Want(t, "status", "runnable")
	server.Call("run.start", `{"deployment": "c", "input": {"value": 7}}`).Want(t, "output/value", "7")
}

func TestBadInputGivesOneClearMessage(t *testing.T) {
	t.Parallel()
	const badKey = "{\"version\": 1,\n\"server\": {\"transports\": [{\"kind\": \"rpc_http\", \"port\": 0}],\n\"sorces\": []}}"
	const badJSON = "{\n\"version\": 1\n\"server\": {}}"
	const badImport = "import no_such_module\n"
	for name, c := range map[string]struct {
		file, content, command string
		exit                   int
		cause, place           string
	}{
		"bad JSON in a workflow":    {"workflow.json", badJSON, "wf publish workflow.json", 1, "invalid character", "workflow.json:3"},
		"bad JSON on the line":      {"", "", `wf run start report.default --input {"text"`, 2, "is not JSON", "--input"},
		"bad JSON in the config":    {"wf.config.json", badJSON, "wf status", 1, "invalid character", "wf.config.json:3"},
		"unknown key, validated":    {"wf.config.json", badKey, "wf config validate", 1, `did you mean "sources"`, "wf.config.json:3"},
		"unknown key, served":       {"wf.config.json", badKey, "wf-rpc-server --config wf.config.json", 1, `did you mean "sources"`, "wf.config.json:3"},
		"import error, validated":   {"ops.py", badImport, "wf config validate", 1, "No module named 'no_such_module'", "ops.py"},
		"import error, published":   {"ops.py", badImport, "wf publish workflow.json", 1, "No module named 'no_such_module'", "local.report"},
		"input against its schema":  {"input.json", "{\n\"text\": 5}", "wf publish workflow.json --input-file input.json", 1, "string", "input.json:2"},
		"taken port, wf serve":      {"", "", "wf serve", 1, "in use", "PORT"},
		"taken port, wf-rpc-server": {"", "", "wf-rpc-server", 1, "in use", "PORT"},
		"no server":                 {"", "", "wf status --url http://127.0.0.1:PORT/rpc", 3, "refused", "PORT"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.Example(t, "report_workflow")
			if c.file != "" {
				p.Write(c.file, c.content)
			}
			if strings.HasPrefix(name, "taken port") {
				listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", p.Port))
				if err != nil {
					t.Fatal(err)
				}
				defer listener.Close()
			}
			port := strings.NewReplacer("PORT", fmt.Sprint(p.Port))
			words := strings.Fields(port.Replace(c.command))
			if words[0] == "wf" {
				words = append(words, "--format", "text")
			}
			result := harness.Start(t, p.Command(words[0], words[1:]...)).Wait()
			said := result.Stdout + result.Stderr
			if result.Exit != c.exit || strings.Count(said, c.cause) != 1 || !strings.Contains(said, port.Replace(c.place)) || strings.Contains(said, "goroutine") {
				t.Errorf("want exit status %d, and %q once, at %q; got %d and:\n%s", c.exit, c.cause, c.place, result.Exit, said)
			}
		})
	}
}

// gatedProject has the workflow gated, whose first gate is shut and second open.
func gatedProject(t *testing.T) *harness.Project {
	p := projectWithGates(t, "second")
	p.Write("gated.json", gatedWorkflow)
	return p
}

const gatedWorkflow = `{"name": "gated", "output": {"last": "${steps.b.result}"}, "steps": [
	{"id": "a", "use": "py.pass_gate", "input": {"gate": "first"}},
	{"id": "b", "use": "py.pass_gate", "input": {"gate": "second"}}]}`

// startGated starts wf on the gated workflow, and returns when that stands at the first gate.
func startGated(t *testing.T, p *harness.Project, flags ...string) *harness.Process {
	p.WF("publish", "gated.json").Reply(t, 0)
	wf := harness.Start(t, p.Command("wf", append([]string{"run", "start", "gated.default"}, flags...)...))
	awaitGates(t, p, "first")
	return wf
}

func TestSlowNodeBlocksNoOtherRequest(t *testing.T) {
	t.Parallel()
	p := gatedProject(t)
	server := p.Serve()
	wf := startGated(t, p, "--url", p.URL("/rpc"), "--timeout", "60")

	server.Call("status", nil).Want(t, "runs/running", "1")
	server.Call("cap.call", `{"name": "py.pass_gate", "input": {"gate": "second"}}`).Want(t, "output/result", "second")
	mcpFront(t, p, "")("publish", harness.Parse(t, `{"input": {}, "workflow": {"name": "quick", "steps": [{"id": "a", "use": "py.pass_gate", "input": {"gate": "second"}}]}}`)).
		Want(t, "run/status", "completed")
	server.Call("run.list", `{"deployment": "gated.default"}`).Want(t, "items/0/status", "running")

	p.Write("first", "")
	wf.Wait().Reply(t, 0).Want(t, "status", "completed", "output/last", "second")
}

func TestLocalCommandBesideAServer(t *testing.T) {
	t.Parallel()
	p := gatedProject(t)
	server := p.Serve()
	wf := startGated(t, p, "--local")

	id := server.Call("run.list", nil).Want(t, "items/0/status", "running").At("items/0/id")
	p.Write("first", "")
	server.Call("run.inspect", harness.Params{"id": id, "wait_seconds": 100}).Want(t, "status", "completed")
	wf.Wait().Reply(t, 0).Want(t, "id", id.String(), "status", "completed")
	wantGates(t, p, "first second")

	served := server.Call("run.start", `{"deployment": "gated.default"}`)
	p.WF("--local", "run", "inspect", served.At("id").String()).Reply(t, 0).Want(t, "output/last", "second")
}

// goOn runs the command that wf suggested.
func goOn(t *testing.T, p *harness.Project, stopped harness.Result) harness.Value {
	command := regexp.MustCompile(`(?m)^  wf .*`).FindString(stopped.Stderr)
	return harness.Start(t, p.Command("sh", "-c", command)).Wait().Reply(t, 0)
}

func TestSignalDrainsALocalCommand(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := gatedProject(t)
			wf := startGated(t, p)
			wf.Signal(signal)
			wf.AwaitLog("calls in flight")
			p.Write("first", "")
			stopped := wf.Wait()
			goOn(t, p, stopped).Want(t, "id", stopped.Reply(t, 1).At("id").String(), "status", "completed")
			wantGates(t, p, "first second")
		})
	}
}

func TestSignalLetsALocalCapabilityCallFinish(t *testing.T) {
	t.Parallel()
	p := gatedProject(t)
	wf := harness.Start(t, p.Command("wf", "cap", "call", "py.pass_gate", "--input", `{"gate": "first"}`))
	awaitGates(t, p, "first")
	wf.Signal(syscall.SIGTERM)
	wf.AwaitLog("calls in flight")
	p.Write("first", "")
	wf.Wait().Reply(t, 0).Want(t, "output/result", "first")
}

func TestSecondSignalEndsALocalCommandAtOnce(t *testing.T) {
	t.Parallel()
	p := gatedProject(t)
	wf := startGated(t, p)
	wf.Signal(syscall.SIGTERM)
	wf.AwaitLog("calls in flight")
	wf.Signal(syscall.SIGTERM)
	if exit := wf.Wait().Exit; exit != -1 {
		t.Fatalf("exit status %d, want death by the signal", exit)
	}
	id := p.WF("run", "list").Reply(t, 0).At("items/0/id").String()
	p.WF("run", "inspect", id, "--wait-seconds", "100").Reply(t, 0).Want(t, "status", "interrupted", "interrupts/0/kind", "in_doubt")
}

func TestRunOutlivesTheCommandThatFollowsIt(t *testing.T) {
	t.Parallel()
	p := gatedProject(t)
	server := p.Serve()
	wf := startGated(t, p, "--url", p.URL("/rpc"))
	wf.Signal(os.Interrupt)
	stopped := wf.Wait()
	p.Write("first", "")
	goOn(t, p, stopped).Want(t, "id", stopped.Reply(t, 1).At("id").String(), "status", "completed")
	if exit := server.Terminate().Exit; exit != 0 {
		t.Errorf("the server's exit status is %d", exit)
	}
}
