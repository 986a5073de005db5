//go:build unix

package main

import (
	"bufio"
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wf/wf/rpcfront"
)

// TestMain lets the test binary be the real command.
func TestMain(m *testing.M) {
	if os.Getenv("WF_TEST_MAIN") != "" {
		main()
		return
	}
	m.Run()
}

func command(t *testing.T, files map[string]string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "WF_TEST_MAIN=1", "WF_CONFIG=")
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return cmd
}

// serving starts the command, and returns its URL and a function that reads its
// log up to a text, and returns the rest of that line.
func serving(t *testing.T, cmd *exec.Cmd) (string, func(text string) string) {
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("can't start the command", err)
	}
	lines := bufio.NewScanner(stderr)
	await := func(text string) string {
		for lines.Scan() {
			if _, rest, ok := strings.Cut(lines.Text(), text); ok {
				return rest
			}
			t.Log(lines.Text())
		}
		t.Fatalf("the log ended without %q", text)
		return ""
	}
	return await("wf is serving "), await
}

func signalled(t *testing.T, cmd *exec.Cmd, signal os.Signal) {
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func TestServesUntilASignal(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		cmd := command(t, map[string]string{"c.yaml": "server: {transports: [{kind: rpc_http, port: 0}]}"}, "--config", "c.yaml")
		address, _ := serving(t, cmd)
		if _, err := rpcfront.NewClient(address, rpcfront.ClientOptions{Timeout: time.Minute}).Invoke(t.Context(), "status", nil); err != nil {
			t.Error(err)
		}
		signalled(t, cmd, signal)
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %v", signal, err)
		}
	}
}

func TestASecondSignalEndsTheGrace(t *testing.T) {
	cmd := command(t, map[string]string{
		"wf.config.json": `{"server": {"transports": [{"kind": "rpc_http", "port": 0}], "sources": [{"kind": "python", "id": "py", "module": "ops"}]}}`,
		"ops.py": `import threading
from wf_authoring import node

@node()
def hang() -> int:
    print("hanging", flush=True)
    threading.Event().wait()

registry = [hang]
`})
	address, await := serving(t, cmd)
	client := rpcfront.NewClient(address, rpcfront.ClientOptions{Timeout: time.Minute})
	for _, call := range [][2]string{
		{"publish", `{"workflow": {"name": "w", "steps": [{"id": "a", "use": "py.hang"}]}}`},
		{"run.start", `{"deployment": "w.default", "wait_seconds": 0}`},
	} {
		if _, err := client.Invoke(t.Context(), call[0], []byte(call[1])); err != nil {
			t.Fatal(err)
		}
	}
	await("hanging")
	signalled(t, cmd, syscall.SIGTERM)
	await("wf is stopping")
	signalled(t, cmd, os.Interrupt)
	await("stopped at once")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v", err)
	}
}

func TestMistakesGiveOneMessage(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	address := url.URL{Host: taken.Addr().String()}
	files := map[string]string{
		"bad.json":   "{\n,}",
		"key.json":   `{"sever": {}}`,
		"taken.json": `{"server": {"transports": [{"kind": "rpc_http", "port": ` + address.Port() + `}]}}`,
	}
	for _, c := range []struct {
		args, want   string
		status, rows int
	}{
		{"--config bad.json", "bad.json:2: ", 1, 1},
		{"--config key.json", `did you mean "server"?`, 1, 1},
		{"--config none.json", "none.json", 1, 1},
		{"--config taken.json", "address already in use", 1, 1},
		{"--conf taken.json", "usage: ", 2, 2},
		{"--config taken.json extra", "usage: ", 2, 2},
	} {
		cmd := command(t, files, strings.Fields(c.args)...)
		output, _ := cmd.CombinedOutput()
		if text := string(output); cmd.ProcessState.ExitCode() != c.status || !strings.Contains(text, c.want) || strings.Count(text, "\n") != c.rows {
			t.Errorf("%s: %v: %s", c.args, cmd.ProcessState, text)
		}
	}
}
