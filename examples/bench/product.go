package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/rpcfront"
)

// Start-up and memory are measured on the wf program itself, because this one also links DBOS.

// repositoryRoot is where wf's source lies, from this module's directory.
const repositoryRoot = "../.."

// productConfig has both HTTP transports, on ports that the system picks.
const productConfig = `{"version": 1, "server": {"transports": [
	{"kind": "rpc_http", "port": 0},
	{"kind": "mcp_http", "port": 0}]}}`

// wfProgram returns the path of the wf program, and builds it at the first call. It is built in
// its own module, so that it has the dependencies that users get.
func (b *bench) wfProgram() (string, error) {
	if b.wfPath != "" {
		return b.wfPath, nil
	}
	path := filepath.Join(b.root, "wf.exe")
	if _, err := b.runTool("go", "build", "-C", repositoryRoot, "-o", path, "./wfcli/cmd/wf"); err != nil {
		return "", fmt.Errorf("building wf, which needs examples/bench as the working directory: %w", err)
	}
	b.wfPath = path
	return path, nil
}

// wfCommand returns a command of the wf program, whose config and store are in dir.
func (b *bench) wfCommand(dir string, args ...string) (*exec.Cmd, error) {
	program, err := b.wfProgram()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "wf.config.json")
	if err := os.WriteFile(config, []byte(productConfig), 0o600); err != nil {
		return nil, err
	}
	return exec.CommandContext(b.ctx, program, append([]string{"--config", config}, args...)...), nil
}

// wfServer is a running wf serve.
type wfServer struct {
	pid int
	url string
	// ready is the time from starting the process to its first answer.
	ready time.Duration
	// stop ends the process, and waits for it. It may be called again, as the end of the measure does.
	stop func() error
	// kill is stop by SIGKILL.
	kill func()
}

// serve starts wf serve on the store with the given name, and waits for its first answer.
func (b *bench) serve(name string) (*wfServer, error) {
	cmd, err := b.wfCommand(filepath.Join(b.dir, name), "serve")
	if err != nil {
		return nil, err
	}
	return b.startServer(cmd)
}

// serveWith is serve for a measure that brings its own files, such as a config.
func (b *bench) serveWith(files map[string]string) (*wfServer, error) {
	cmd, err := b.wfCommand(b.dir, "serve")
	if err != nil {
		return nil, err
	}
	// This replaces the config that wfCommand has written.
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return b.startServer(cmd)
}

// startServer runs a command of wf serve, and waits for its first answer.
func (b *bench) startServer(cmd *exec.Cmd) (*wfServer, error) {
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	// The first line has the addresses. The rest must be read too, or a full pipe would block the server.
	log := bufio.NewReader(stderr)
	firstLine, _ := log.ReadString('\n') // A line that is cut short has no address, which is reported below.
	var draining sync.WaitGroup
	draining.Go(func() { _, _ = io.Copy(io.Discard, log) })

	server := &wfServer{pid: cmd.Process.Pid, url: rpcURLIn(firstLine)}
	wasKilled := false
	server.stop = sync.OnceValue(func() error {
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			_ = cmd.Process.Kill() // Windows has no signals.
		}
		draining.Wait()
		err := cmd.Wait()
		if wasKilled {
			return nil
		}
		return err
	})
	server.kill = func() {
		wasKilled = true
		_ = cmd.Process.Kill() // It fails only if the process has ended.
		_ = server.stop()
	}
	b.cleanups = append(b.cleanups, server.stop)
	if server.url == "" {
		return nil, fmt.Errorf("wf serve printed %q", firstLine)
	}

	// Unlike status, this does the same work on any store.
	if _, err := server.call(b.ctx, "run.list", `{"limit": 1}`); err != nil {
		return nil, err
	}
	server.ready = time.Since(began)
	return server, nil
}

// rpcURLIn returns the address of /rpc in a line that wf serve printed, or "". With a port that
// the system picks, there is no other way to learn it.
func rpcURLIn(line string) string {
	for word := range strings.FieldsSeq(line) {
		if strings.HasSuffix(word, "/rpc") {
			return word
		}
	}
	return ""
}

func (s *wfServer) call(ctx context.Context, operation, params string) ([]byte, error) {
	client := rpcfront.NewClient(s.url, rpcfront.ClientOptions{Timeout: time.Minute})
	defer client.Close()
	return client.Invoke(ctx, operation, []byte(params))
}

// startUp is the result of starting a server and letting it rest.
type startUp struct {
	readyMS    float64
	residentMB float64
}

func (s startUp) ready() float64    { return s.readyMS }
func (s startUp) resident() float64 { return s.residentMB }

// startAndRest starts a server on the store with the given name, lets it rest, and stops it.
func (b *bench) startAndRest(name string) (startUp, error) {
	server, err := b.serve(name)
	if err != nil {
		return startUp{}, err
	}
	time.Sleep(b.round / 4)
	result := startUp{readyMS: milliseconds(server.ready), residentMB: residentMegabytes(server.pid)}
	if err := server.stop(); err != nil {
		return startUp{}, err
	}
	return result, nil
}

// restarts returns a function for alternate, each of whose rounds starts a server on the same store.
func (b *bench) restarts(name string) func() (startUp, error) {
	return func() (startUp, error) { return b.startAndRest(name) }
}
