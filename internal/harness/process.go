package harness

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// timeout bounds every wait. It is long, for machines under load.
const timeout = 2 * time.Minute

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
	cmd.Stdout = &p.stdout
	cmd.Stderr = &p.stderr
	cmd.WaitDelay = 5 * time.Second // A child of the program may keep its output open.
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

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// HasEnded reports whether the program has ended.
func (p *Process) HasEnded() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// AwaitLog returns once the standard error holds text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	deadline := time.After(timeout)
	for !strings.Contains(p.Log(), text) {
		select {
		case <-p.stderr.grew:
		case <-p.exited:
			if !strings.Contains(p.Log(), text) {
				p.t.Fatalf("%s ended without saying %q", p.cmd, text)
			}
		case <-deadline:
			p.t.Fatalf("%s did not say %q in %s", p.cmd, text, timeout)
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
	case <-time.After(timeout):
		p.t.Fatalf("%s did not end in %s", p.cmd, timeout)
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.Log(), Exit: p.cmd.ProcessState.ExitCode()}
}

// Eventually polls a condition that another process brings about without an event.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(timeout)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", timeout, what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// output collects a stream, which a test may read while the program writes it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
	// grew, if not nil, is signalled at each write.
	grew chan struct{}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.grew <- struct{}{}:
	default: // A signal is pending already, or nobody listens.
	}
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
