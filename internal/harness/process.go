package harness

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is long, for machines under load.
const patience = 2 * time.Minute

// Process is a running program. It is killed when its test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// Result is what a program left. Exit is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Start starts a command and collects its output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	p.stderr.grew = make(chan struct{}, 1)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, 5*time.Second
	check(t, cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Result carries the status.
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.exited
		if log := p.Log(); t.Failed() && log != "" {
			t.Logf("stderr of %s:\n%s", cmd, log)
		}
	})
	return p
}

// Log returns the standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// AwaitLog returns once the standard error holds text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	deadline := time.After(patience)
	for !strings.Contains(p.Log(), text) {
		select {
		case <-p.stderr.grew:
		case <-p.exited:
			if !strings.Contains(p.Log(), text) {
				p.t.Fatalf("%s ended without saying %q", p.cmd, text)
			}
		case <-deadline:
			p.t.Fatalf("%s did not say %q in %s", p.cmd, text, patience)
		}
	}
}

// Signal sends a signal and returns at once.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(signal))
}

// Wait returns once the program has ended.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s did not end in %s", p.cmd, patience)
	}
	return Result{p.stdout.String(), p.Log(), p.cmd.ProcessState.ExitCode()}
}

// Eventually polls a condition that another process brings about without an event.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
	}
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
	grew chan struct{}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.grew <- struct{}{}:
	default:
	}
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
