package e2e_test

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const stdioHello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func stdioPublish(steps string, wait int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"publish","arguments":`+
		`{"input":{},"wait_seconds":%d,"workflow":{"name":"w","steps":%s}}}}`+"\n", wait, steps)
}

// stdioAnswer returns the reply to stdioPublish, and requires that all of the output is protocol.
func stdioAnswer(t *testing.T, result harness.Result) (reply harness.Value) {
	t.Helper()
	for line := range strings.Lines(result.Stdout) {
		if message := harness.Parse(t, line).Want(t, "jsonrpc", "2.0"); message.At("id").String() == "1" {
			reply = message.At("result/structuredContent")
		}
	}
	if result.Exit != 0 {
		t.Fatalf("exit status %d: %s", result.Exit, result.Stderr)
	}
	return reply
}

func TestWfMCPAnswersWhatItWasAskedBeforeItsInputEnded(t *testing.T) {
	p := harness.New(t, `{"version": 1}`)
	cmd := p.Command("wf", "mcp")
	cmd.Stdin = strings.NewReader(stdioHello + stdioPublish(`[{"id":"nap","sleep":"200ms"},{"id":"n","value":9007199254740993}]`, 45))
	stdioAnswer(t, harness.Start(t, cmd).Wait()).Want(t, "run/status", "completed", "run/output", "9007199254740993")
}

func hasRunThatIs(t *testing.T, p *harness.Project, status string) func() bool {
	return func() bool { return len(p.WF("run", "list", "--status", status).Reply(t, 0).At("items").List()) > 0 }
}

// terminateWhileWaiting sends SIGTERM to a wf mcp whose client waits for a run.
func terminateWhileWaiting(t *testing.T, p *harness.Project, flags ...string) harness.Value {
	cmd := p.Command("wf", append([]string{"mcp"}, flags...)...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	process := harness.Start(t, cmd)
	if _, err := io.WriteString(stdin, stdioHello+stdioPublish(`[{"id":"nap","sleep":"1h"}]`, 45)); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the run to sleep", hasRunThatIs(t, p, "waiting"))
	process.Signal(syscall.SIGTERM)
	return stdioAnswer(t, process.Wait())
}

func TestWfMCPLeavesARunToItsServerOnSIGTERM(t *testing.T) {
	p := harness.New(t, `{"version": 1}`)
	server := p.Serve()
	terminateWhileWaiting(t, p, "--url", p.URL("/rpc")).Want(t, "run", "null")
	server.Call("run.list", nil).Want(t, "items/0/status", "waiting")
}

func TestWfMCPDrainsOnSIGTERMAndTheNextOneGoesOn(t *testing.T) {
	p := harness.New(t, `{"version": 1}`)
	terminateWhileWaiting(t, p).Want(t, "run/status", "waiting")

	p.Write("short.json", `{"name": "short", "steps": [{"id": "nap", "sleep": "1s"}]}`)
	p.WF("publish", "short.json", "--input", "{}", "--wait-seconds", "0").Reply(t, 0)
	startStdioAgent(t, p.Command("wf", "mcp"))
	harness.Eventually(t, "wf mcp to finish a run that nobody waits for", hasRunThatIs(t, p, "completed"))
}

func TestWfMCPIsAnAuthorOnEitherTarget(t *testing.T) {
	p := treeProject(t)
	server := p.Serve()
	for _, target := range [][]string{{"--local"}, {"--url", p.URL("/rpc")}} {
		agent := startStdioAgent(t, p.Command("wf", append([]string{"mcp"}, target...)...))
		agent.call("flow_tree_default", `{"empty": true}`).Want(t, "output/empty", "true")
		run := agent.call("publish", `{"input": {}, "workflow": {"name": "ask", "steps": [{"id": "ask", "interrupt": {"message": "?", "role": "admin"}}]}}`)
		agent.call("run_resume", `{"id": "`+run.At("run/id").String()+`"}`).Want(t, "code", "forbidden")
	}
	server.Terminate()
	agent := startStdioAgent(t, p.Command("wf", "mcp", "--url", p.URL("/rpc")))
	if tools, err := agent.ListTools(t.Context(), nil); err != nil || len(tools.Tools) == 0 {
		t.Errorf("with the server down, the tools are %v, %v", tools, err)
	}
	agent.call("run_list", `{}`).Want(t, "code", "unavailable", "next_actions/0/operation", "status")
}

func TestTheCoreToolsetIsServedOnATransportAndOnStdio(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 8765},
		{"kind": "mcp_http", "port": 8765}, {"kind": "mcp_http", "port": 8765, "path": "/mcp-core", "toolset": "core"}]}}`)
	server := p.Serve()
	for agent, isCore := range map[*stdioAgent]bool{
		connectAgent(t, p.URL("/mcp")):                                                          false,
		connectAgent(t, p.URL("/mcp-core")):                                                     true,
		startStdioAgent(t, p.Command("wf", "mcp", "--toolset", "core", "--local")):              true,
		startStdioAgent(t, p.Command("wf", "mcp", "--toolset", "core", "--url", p.URL("/rpc"))): true,
	} {
		list, err := agent.ListTools(t.Context(), nil)
		if err != nil || (len(list.Tools) < 20) != isCore {
			t.Fatalf("for core %v: %v, %v", isCore, list, err)
		}
		agent.call("publish", `{"input": {}, "workflow": {"name": "one", "steps": [{"id": "a", "value": 1}]}}`).Want(t, "run/output", "1")
	}
	wantText(t, p.WF("mcp", "--toolset", "small").Stderr, "default or core")

	p.Write(harness.ConfigName, strings.Replace(p.Read(harness.ConfigName), `"toolset": "core"`, `"toolset": "default"`, 1))
	server.Token = p.AdminToken()
	server.Call("config.reload", nil).Want(t, "needs_restart", `["server.transports"]`)
}
