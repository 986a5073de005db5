package main

import (
	"bufio"
	"context"
	"errors"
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

// repositoryRoot is where wf's source lies, from this module's directory.
const repositoryRoot = "../.."

// Start-up and memory are measured on the wf program itself, since this one
// also links DBOS.

// wf returns a command of the wf program, which is built in its own module at first need.
func (b *bench) wf(dir string, args ...string) (*exec.Cmd, error) {
	if b.wfPath == "" {
		path := filepath.Join(b.root, "wf.exe")
		build := exec.CommandContext(b.ctx, "go", "build", "-C", repositoryRoot, "-o", path, "./wfcli/cmd/wf")
		if out, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("building wf, which needs examples/bench as the working directory: %w: %s", err, out)
		}
		b.wfPath = path
	}
	config := filepath.Join(dir, "wf.config.json")
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(config,
		[]byte(`{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "mcp_http", "port": 0}]}}`), 0o600))
	return exec.CommandContext(b.ctx, b.wfPath, append([]string{"--config", config}, args...)...), err
}

// served is a running wf serve.
type served struct {
	pid int
	url string
	// ready is the time from starting the process to its first answer.
	ready time.Duration
	stop  func() error
}

func (b *bench) serve(name string) (*served, error) {
	cmd, err := b.wf(filepath.Join(b.dir, name), "serve")
	if err != nil {
		return nil, err
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(stderr)
	line, _ := lines.ReadString('\n')
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(io.Discard, lines) })
	s := &served{pid: cmd.Process.Pid, stop: sync.OnceValue(func() error {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill() // Windows has no signals.
		}
		copying.Wait()
		return cmd.Wait()
	})}
	b.cleanups = append(b.cleanups, s.stop)
	for word := range strings.FieldsSeq(line) {
		if strings.HasSuffix(word, "/rpc") {
			s.url = word
		}
	}
	if s.url == "" {
		return nil, fmt.Errorf("wf serve printed %q", line)
	}
	_, err = s.call(b.ctx, "run.list", `{"limit": 1}`) // Unlike status, it does the same work on any store.
	s.ready = time.Since(began)
	return s, err
}

func (s *served) call(ctx context.Context, operation, params string) ([]byte, error) {
	client := rpcfront.NewClient(s.url, rpcfront.ClientOptions{Timeout: time.Minute})
	defer client.Close()
	return client.Invoke(ctx, operation, []byte(params))
}

// life is what a server's start and rest came to.
type life struct{ readyMS, residentMB float64 }

func (l life) ready() float64    { return l.readyMS }
func (l life) resident() float64 { return l.residentMB }

// restart returns a round that starts the server of a directory, lets it rest and stops it.
func (b *bench) restart(name string) func() (life, error) {
	return func() (life, error) {
		s, err := b.serve(name)
		if err != nil {
			return life{}, err
		}
		time.Sleep(b.round / 4)
		return life{milliseconds(s.ready), residentMegabytes(s.pid)}, s.stop()
	}
}
