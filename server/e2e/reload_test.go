//go:build unix

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// whoModule tells which process and which code answer. Its "hold" waits until the ledger at $LEDGER answers.
const whoModule = `import json, os, urllib.request
from dataclasses import dataclass
from wf_authoring import node

@dataclass
class Who:
    pid: int
    tag: str
    code: str

@node
def who() -> Who:
    return Who(os.getpid(), os.environ["TAG"], "first")

@node
def hold(name: str) -> Who:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(os.environ["LEDGER"], json.dumps({"name": name}).encode()).read()
    return Who(os.getpid(), os.environ["TAG"], "first")

registry = [who, hold]
`

// reloading is a server whose config a test rewrites.
type reloading struct {
	*harness.Server
	project *harness.Project
	ledger  *ledger
}

func serveReloading(t *testing.T, members func(r reloading) string) reloading {
	t.Parallel()
	r := reloading{project: harness.New(t, `{}`), ledger: newLedger(t)}
	r.project.Write("ops.py", whoModule)
	r.project.Write("ledger.json", ledgerSpec)
	r.configure(members(r))
	r.Server = r.project.Serve()
	r.Token = r.project.AdminToken()
	return r
}

// configure writes a config whose members of "server" are on its second line.
func (r reloading) configure(members string) {
	r.project.Write(harness.ConfigName,
		fmt.Sprintf("{\"server\": {\"transports\": [{\"kind\": \"rpc_http\", \"port\": %d}],\n%s}}", r.project.Port, members))
}

func (r reloading) python(id, tag, more string) string {
	return fmt.Sprintf(`{"kind": "python", "id": %q, "path": ".", "module": "ops", "env": {"TAG": %q, "LEDGER": %q}%s}`,
		id, tag, r.ledger.url, more)
}

func (r reloading) who(id string) harness.Value {
	return r.Call("cap.call", harness.Params{"name": id + ".who"}).At("output")
}

// startHeld deploys <id>.default, and starts a run whose first call is in flight until the ledger is released.
func (r reloading) startHeld(t *testing.T, id string) (run string) {
	r.Call("publish", fmt.Sprintf(`{"workflow": {"name": %q, "output": {"a": "${steps.a}", "b": "${steps.b}"}, "steps": [
		{"id": "a", "use": "%[1]s.hold", "input": {"name": "hold %[1]s"}}, {"id": "b", "use": "%[1]s.who"}]}}`, id))
	run = r.Call("run.start", harness.Params{"deployment": id + ".default", "wait_seconds": 0}).At("id").String()
	r.ledger.await(t, "hold "+id)
	return run
}

func (r reloading) await(run string) harness.Value {
	return r.Call("run.inspect", harness.Params{"id": run, "wait_seconds": 100})
}

func sourcesMember(sources ...string) string {
	return `"sources": [` + strings.Join(sources, ",") + `]`
}

func awaitExit(t *testing.T, pid harness.Value) {
	t.Helper()
	number, _ := strconv.Atoi(pid.String())
	harness.Eventually(t, "the end of the replaced process", func() bool { return syscall.Kill(number, 0) != nil })
}

func TestAReloadReplacesOnlyWhatChangedAndLetsCallsFinish(t *testing.T) {
	r := serveReloading(t, func(r reloading) string {
		return sourcesMember(r.python("same", "x", ""), r.python("edited", "old", ""), r.python("gone", "x", ""))
	})
	pid := r.who("same").At("pid").String()
	run := r.startHeld(t, "edited")
	lastCall := r.startHeld(t, "gone")

	r.configure(`"retention": "30d", "limits": {"max_depth": 50, "max_value_bytes": 1000000}, ` + sourcesMember(
		r.python("new", "x", ""), r.python("edited", "new", ""), r.python("same", "x", `, "limits": {"rate": "99/s"}`)))
	r.project.WF("config", "reload").Reply(t, 1).Want(t, "changed", "true",
		"sources", `{"added":["new"],"changed":["edited","same"],"removed":["gone"]}`,
		"settings", `["server.limits.max_depth"]`,
		"needs_restart", `["server.retention","server.limits.max_value_bytes"]`,
		"breaks/0/deployment", "gone.default", "breaks/1", "null")
	r.who("same").Want(t, "pid", pid)
	r.who("edited").Want(t, "tag", "new")
	r.Call("source.inspect", `{"id": "same"}`).Want(t, "settings/limits/rate", "99/s")

	r.ledger.release()
	ended := r.await(run).Want(t, "status", "completed", "output/a/tag", "old", "output/b/tag", "new")
	awaitExit(t, ended.At("output/a/pid"))
	r.await(lastCall).Want(t, "status", "failed", "error/step", "b")
	r.Call("config.reload", nil).Want(t, "changed", "false", "needs_restart/0", "server.retention")
}

func TestAChangeThatBreaksASourceSaysSoAndFails(t *testing.T) {
	r := serveReloading(t, func(r reloading) string { return sourcesMember(r.python("py", "x", "")) })
	node{Server: r.Server}.publish(t, "w", `{"id": "a", "use": "py.who"}`, "")
	r.project.Write("less.py", strings.Replace(whoModule, "[who, hold]", "[hold]", 1))
	withModule := func(id, module string) string { return strings.Replace(r.python(id, "x", ""), "ops", module, 1) }
	reload := func(status int, sources ...string) harness.Value {
		r.configure(sourcesMember(sources...))
		return r.project.WF("config", "reload").Reply(t, status)
	}
	misspelt := reload(1, withModule("py", "opps")).Want(t, "breaks/0/deployment", "w.default")
	wantText(t, misspelt.At("diagnostics/0/message").String(), `"py"`, "opps")
	reload(1, withModule("py", "less")).Want(t, "breaks/0/diagnostics/0/code", "capability_missing")
	reload(0, withModule("py", "ops"), r.python("off", "x", `, "enabled": false`)).Want(t, "breaks", "null")
	reload(1, withModule("py", "ops"), withModule("unused", "opps")).Want(t, "breaks", "null")

	update := func(status int, source string, flags ...string) harness.Value {
		command := []string{"source", "update", "--url", r.project.URL("/rpc"), "--source", source}
		return r.project.WF(append(command, flags...)...).Reply(t, status)
	}
	r.Call("source.add", `{"idle": true, "source": `+withModule("stored", "ops")+`}`)
	update(1, withModule("stored", "opps"), "--dry-run")
	update(1, withModule("stored", "opps"))
	api := fmt.Sprintf(`{"kind": "http", "id": "api", "base_url": %q`, r.ledger.url)
	r.Call("source.add", `{"idle": true, "source": `+api+`, "auth": {"kind": "env", "name": "API_KEY"}}}`)
	update(0, api+"}").Want(t, "diagnostics/0/code", "setting_removed")
	update(0, api+"}").Want(t, "diagnostics", "[]")
}

func TestABrokenConfigChangesNothingAndSIGHUPReloads(t *testing.T) {
	r := serveReloading(t, func(r reloading) string { return sourcesMember(r.python("py", "old", "")) })
	before := r.who("py").String()
	r.Call("source.add", `{"idle": true, "source": `+r.ledger.source("stored")+`}`)
	edited := r.python("py", "new", "")
	r.configure(sourcesMember(edited, "{}"))
	r.Signal(syscall.SIGHUP)
	r.AwaitLog("the config was not reloaded")
	for members, cause := range map[string]string{
		sourcesMember(edited) + `, "limits": {`:                                                                  "wf.config.json:2",
		sourcesMember(edited, `{"kind": "python", "id": "x"}`):                                                   "wf.config.json:2: /server/sources/1/module",
		sourcesMember(edited, r.ledger.source("stored")):                                                         `"stored" is used twice`,
		sourcesMember(edited) + `, "limits": {"max_depth": -1}`:                                                  "must be positive",
		sourcesMember(edited) + `, "access": {"tokens": [{"name": "a", "role": "admin", "token_file": "none"}]}`: "can't be read",
	} {
		r.configure(members)
		_, err := r.Try("config.reload", nil)
		wantText(t, fmt.Sprint(err), cause)
	}
	wantText(t, r.who("py").String(), before)

	r.configure(sourcesMember(edited))
	r.Signal(syscall.SIGHUP)
	r.AwaitLog("the config was reloaded")
	r.who("py").Want(t, "tag", "new")
	wantText(t, r.project.WF("--local", "config", "reload").Stderr, "for a running server")
}

func TestNoCallIsLostWhileItsSourceIsReplacedAgainAndAgain(t *testing.T) {
	source := func(r reloading, round int) string {
		return sourcesMember(fmt.Sprintf(`{"kind": "openapi", "id": "ledger", "spec_path": "ledger.json", "base_url": "%s/%d"}`, r.ledger.url, round))
	}
	r := serveReloading(t, func(r reloading) string { return source(r, 0) })
	node{Server: r.Server}.publish(t, "w", effectStep("a")+","+effectStep("b"), "")
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for i := range 15 {
				tag := fmt.Sprint(caller, "-", i)
				run, err := r.Try("run.start", harness.Params{"deployment": "w.default", "input": harness.Params{"tag": tag}, "wait_seconds": 100})
				if run.At("status").String() != "completed" || r.ledger.count(tag+" a") != 1 || r.ledger.count(tag+" b") != 1 {
					t.Errorf("%s: %v, %v", tag, run, err)
				}
			}
		})
	}
	done := make(chan struct{})
	go func() {
		callers.Wait()
		close(done)
	}()
	defer callers.Wait()
	for round := 1; ; round++ {
		r.configure(source(r, round))
		r.Call("config.reload", nil).Want(t, "sources/changed/0", "ledger")
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestOnlyAnAdminsRefreshReadsASourcesEntryAgain(t *testing.T) {
	r := serveReloading(t, func(r reloading) string {
		return sourcesMember(strings.Replace(r.python("py", "x", ""), `"ops"`, `"opps"`, 1), r.python("other", "old", ""))
	})
	r.Call("source.refresh", `{"id": "py"}`).Want(t, "status", "unavailable")
	r.configure(sourcesMember(r.python("py", "x", ""), r.python("other", "new", "")))
	author := *r.Server
	author.Token = ""
	author.Call("source.refresh", `{"id": "py"}`).Want(t, "status", "unavailable", "next_actions/1/operation", "config.reload")
	r.Call("source.refresh", `{"id": "py"}`).Want(t, "status", "ready", "diagnostics", "[]")
	r.who("other").Want(t, "tag", "old")

	for members, cause := range map[string]string{`"sources": [`: "wf.config.json:2", `"sources": []`: "config.reload removes it"} {
		r.configure(members)
		kept := r.Call("source.refresh", `{"id": "py"}`).Want(t, "status", "ready")
		wantText(t, kept.At("diagnostics/0/message").String(), "keeps its earlier settings", cause)
	}
}

func TestCheckingADeploymentLoadsNoEdit(t *testing.T) {
	r := serveReloading(t, func(r reloading) string { return sourcesMember(r.python("py", "x", ""), r.ledger.source("ledger")) })
	node{Server: r.Server}.publish(t, "w", effectStep("a")+`, {"id": "b", "use": "py.who"}`, "")
	before := r.who("py").String()
	r.Call("deploy.validate", `{"id": "w.default"}`).Want(t, "status", "runnable", "diagnostics", "[]")

	r.project.Write("ops.py", strings.ReplaceAll(whoModule, "first", "second"))
	r.project.Write("ledger.json", strings.Replace(ledgerSpec, `"add"`, `"append"`, 1))
	verdict := r.Call("deploy.validate", `{"id": "w.default"}`).
		Want(t, "status", "runnable", "diagnostics/0/code", "source_edited", "diagnostics/1/code", "source_edited")
	wantText(t, verdict.At("diagnostics").String(), "the file ops.py", "the OpenAPI document", "then can't run")
	wantText(t, r.who("py").String(), before)
	r.Call("run.start", `{"deployment": "w.default", "wait_seconds": 100}`).Want(t, "status", "completed")

	r.Call("source.refresh", `{"id": "py"}`)
	r.who("py").Want(t, "code", "second")
	r.Call("deploy.validate", `{"id": "w.default"}`).Want(t, "diagnostics/0/code", "source_edited", "diagnostics/1", "null")
}

func TestARefreshSaysWhetherAnHTTPServerIsThere(t *testing.T) {
	upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a check has sent %s %s", r.Method, r.URL)
	}))
	upstream.Listener.Close()
	// A port that the system hands out could be taken by another test once it is closed.
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", harness.FreePort(t)))
	if err != nil {
		t.Fatal(err)
	}
	upstream.Listener = listener
	upstream.Start()
	defer upstream.Close()
	r := serveReloading(t, func(reloading) string {
		return sourcesMember(
			fmt.Sprintf(`{"kind": "openapi", "id": "ledger", "spec_path": "ledger.json", "base_url": %q}`, upstream.URL),
			fmt.Sprintf(`{"kind": "model", "id": "ai", "api": "openai", "model": "m", "base_url": %q}`, upstream.URL),
			`{"kind": "http", "id": "many", "allow": ["127.0.0.1"]}`)
	})
	added := r.Call("source.add", fmt.Sprintf(`{"source": {"kind": "http", "id": "plain", "base_url": %q}}`, upstream.URL))
	wantText(t, added.At("checked").String(), "but not its server")
	wantText(t, r.Call("source.refresh", `{"id": "many"}`).At("checked").String(), "but no server")
	node{Server: r.Server}.publish(t, "w", effectStep("a"), "")
	ids := []string{"ledger", "ai", "plain"}
	for _, id := range ids {
		up := r.Call("source.refresh", harness.Params{"id": id}).Want(t, "status", "ready")
		wantText(t, up.At("checked").String(), "takes a connection", "no request was sent")
	}

	upstream.Close()
	for _, id := range ids {
		down := r.Call("source.refresh", harness.Params{"id": id}).Want(t, "status", "unavailable", "checked", "null")
		wantText(t, down.At("diagnostics/0/message").String(), "connection refused")
		r.Call("source.inspect", harness.Params{"id": id}).Want(t, "status", "unavailable")
	}
	r.Call("deploy.validate", `{"id": "w.default"}`).Want(t, "status", "unrunnable", "diagnostics/0/code", "source_unavailable")
}

func TestUpdatingAStoredSource(t *testing.T) {
	r := serveReloading(t, func(r reloading) string { return sourcesMember(r.ledger.source("ledger")) })
	update := func(source string, dryRun bool) harness.Value {
		return r.Call("source.update", fmt.Sprintf(`{"source": %s, "dry_run": %t}`, source, dryRun))
	}
	r.Call("source.add", `{"source": `+r.python("py", "old", "")+`}`)
	node{Server: r.Server}.publish(t, "light", `{"id": "a", "use": "py.who"}`, "")
	run := r.startHeld(t, "py")

	r.project.Write("less.py", strings.Replace(whoModule, "[who, hold]", "[who]", 1))
	less := strings.Replace(r.python("py", "less", ""), `"ops"`, `"less"`, 1)
	update(less, true).Want(t, "updated", "false", "capability_count", "1",
		"breaks/0/deployment", "py.default", "breaks/0/diagnostics/0/code", "capability_missing", "breaks/1", "null")
	update(strings.Replace(less, `"module": "less"`, `"module": "none"`, 1), true).
		Want(t, "status", "unavailable", "breaks/0/deployment", "light.default", "breaks/1/deployment", "py.default")
	r.Call("deploy.inspect", `{"id": "py.default"}`).Want(t, "status", "runnable")

	update(r.python("py", "new", ""), false).Want(t, "updated", "true", "status", "ready", "breaks", "[]")
	r.ledger.release()
	ended := r.await(run).Want(t, "status", "completed", "output/a/tag", "old", "output/b/tag", "new")
	awaitExit(t, ended.At("output/a/pid"))
	update(r.python("py", "new", `, "description": "Kept"`), false).Want(t, "description", "Kept")
	r.who("py").Want(t, "pid", ended.At("output/b/pid").String())
	update(less, false).Want(t, "breaks/0/deployment", "py.default", "breaks/1", "null")

	shown := r.Call("source.inspect", `{"id": "py"}`).Want(t, "settings/module", "less", "settings/env/TAG", "[hidden]")
	for source, cause := range map[string]string{
		shown.At("settings").String():    "/source/env/LEDGER: [hidden] stands for",
		r.python("pi", "x", ""):          `there is no source "pi"`,
		r.ledger.source("ledger"):        "wf config reload",
		`{"kind": "python", "id": "py"}`: "/source/module",
		`{"kind": "python"}`:             `needs an "id"`,
	} {
		_, err := r.Try("source.update", `{"source": `+source+`}`)
		wantText(t, fmt.Sprint(err), cause)
	}
	r.Call("source.disable", `{"id": "py"}`)
	update(r.python("py", "off", ""), false).Want(t, "status", "disabled", "breaks", "[]")
	update(r.python("py", "on", `, "enabled": true`), false).Want(t, "status", "ready")
	r.Token = ""
	r.Call("source.inspect", `{"id": "py"}`).Want(t, "settings", "null")
}

func TestServeTakesAPortAndAReloadKeepsIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{}`)
	port := strconv.Itoa(harness.FreePort(t))
	address := "http://127.0.0.1:" + port
	harness.Start(t, p.Command("wf", "serve", "--port", port)).AwaitLog(address + "/rpc " + address + "/mcp")
	p.WF("--url", address, "config", "reload").Reply(t, 0).Want(t, "changed", "false", "needs_restart", "null")
	wantText(t, p.WF("serve", "--port", "70000").Stderr, "--port must be between 0 and 65535")
}
