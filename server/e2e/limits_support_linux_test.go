package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/internal/harness"
)

// A process that asks for more than memoryCapKiB dies. A server's peak must stay under peakKiB.
const memoryCapKiB, peakKiB = 2 << 20, 512 << 10

// capped is a project whose server and commands run under a cap on memory.
type capped struct {
	*harness.Project
	t *testing.T
}

// serveCapped takes the members of server.limits and the items of server.sources.
func serveCapped(t *testing.T, limits, sources string, files map[string]string) capped {
	c := capped{harness.New(t, `{"version": 1, "server": {"limits": {`+limits+`}, "sources": [`+sources+`],
		"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "mcp_http", "port": 8765, "stateless": true}]}}`), t}
	for name, text := range files {
		c.Write(name, text)
	}
	cmd := c.command("serve")
	server := harness.Start(t, cmd)
	server.AwaitLog(c.URL("/"))
	t.Cleanup(func() { wantPeakBelow(t, server, peakKiB>>10) })
	return c
}

// peakMiB returns the most memory that a running process has had.
func peakMiB(t testing.TB, p *harness.Process) int {
	t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if found == nil {
		t.Fatal("the server has died")
	}
	peak, _ := strconv.Atoi(string(found[1]))
	return peak >> 10
}

func wantPeakBelow(t *testing.T, p *harness.Process, limitMiB int) {
	t.Helper()
	peak := peakMiB(t, p)
	t.Logf("the server's memory rose to %d MiB", peak)
	if peak > limitMiB {
		t.Errorf("that exceeds %d MiB", limitMiB)
	}
}

func (c capped) command(args ...string) *exec.Cmd {
	return c.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec wf "$@"`, memoryCapKiB), "sh"}, args...)...)
}

// wf returns all that the command printed.
func (c capped) wf(args ...string) string {
	result := harness.Start(c.t, c.command(args...)).Wait()
	return result.Stdout + result.Stderr
}

func (c capped) post(path, body string) string {
	c.t.Helper()
	request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.URL(path), strings.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := (&http.Client{Timeout: 2 * time.Minute}).Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(answer)
}

func rpcRequest(operation, params string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, operation, params)
}

func mcpRequest(tool, params string) string {
	return rpcRequest("tools/call", fmt.Sprintf(`{"name": %q, "arguments": %s}`, tool, params))
}

func (c capped) rpc(operation, params string) string {
	c.t.Helper()
	return c.post("/rpc", rpcRequest(operation, params))
}

// publishEverywhere publishes and runs a workflow through each front, and expects the parts in every answer.
func (c capped) publishEverywhere(name, steps, input string, parts ...string) {
	c.t.Helper()
	workflow := `{"name": "w", "output": 1, "steps": [` + steps + `]}`
	c.Write("w.json", workflow)
	c.Write("input.json", input)
	params, args := `{"workflow": `+workflow+`, "input": `+input+`, "wait_seconds": 100}`, []string{"publish", "w.json", "--input-file", "input.json"}
	c.want(name+" on /rpc", c.rpc("publish", params), parts...)
	c.want(name+" on /mcp", c.post("/mcp", mcpRequest("publish", params)), parts...)
	c.want(name+" by wf --local", c.wf(append(args, "--local")...), parts...)
	c.want(name+" by wf --url", c.wf(append(args, "--url", c.URL("/rpc"))...), parts...)
}

func (c capped) want(what, answer string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			c.t.Errorf("%s: %q is not in %.700s", what, part, answer)
		}
	}
}
