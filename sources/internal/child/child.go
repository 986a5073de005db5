package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// stopGrace is how long a child gets at each stage of Stop.
	stopGrace = time.Second
	// These say how long a child's pipes are still read after its end. Standard
	// output gets longer, so that the tail of standard error is complete first.
	stderrDrainTime = time.Second
	stdoutDrainTime = 2 * time.Second
)

// Spec says what to run.
type Spec struct {
	// Command is a name on PATH, or a path, which may be relative to Dir.
	Command string
	Args    []string
	// Dir is the working directory. If it is empty, the child gets the server's.
	Dir string
	// Env is laid over the minimal environment.
	Env map[string]string
	// OnlyOwnEnv leaves out the minimal environment.
	OnlyOwnEnv bool
	// OnStderr, if set, gets each line of standard error, from one goroutine.
	OnStderr func(line string)
	// Hide, if set, rewrites each such line before OnStderr or StderrTail sees it.
	Hide func(line string) string
}

// Process is a running child. Call Stop even if it has ended by itself. Its
// methods are safe for concurrent use.
type Process struct {
	// Stdin blocks while the child doesn't read. Stop, or the child's end, frees the writer.
	Stdin io.WriteCloser
	// Stdout ends with io.EOF once the child has gone.
	Stdout io.Reader

	cmd   *exec.Cmd
	group *group
	// stdout is the pipe behind Stdout.
	stdout   *os.File
	tail     tail
	stopOnce sync.Once
	// err says how the child ended. It may be read once done is closed.
	done chan struct{}
	err  error
}

// Start starts the program in a process group of its own.
func Start(spec Spec) (*Process, error) {
	path, err := Find(spec)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := openPipes()
	if err != nil {
		return nil, err
	}
	defer theirs.close() // The child has its own copies.
	cmd := exec.Command(path, spec.Args...)
	cmd.Dir = spec.Dir
	cmd.Env = environment(spec.Env)
	if spec.OnlyOwnEnv {
		cmd.Env = withVariables([]string{}, spec.Env)
	}
	cmd.Stdin = theirs.stdin
	cmd.Stdout = theirs.stdout
	cmd.Stderr = theirs.stderr
	group, err := startInGroup(cmd)
	if err != nil {
		ours.close()
		return nil, fmt.Errorf("starting %s: %w", spec.Command, err)
	}
	p := &Process{
		Stdin:  ours.stdin,
		Stdout: outputReader{pipe: ours.stdout},
		cmd:    cmd,
		group:  group,
		stdout: ours.stdout,
		done:   make(chan struct{}),
	}
	go p.watch(ours.stderr, spec)
	return p, nil
}

// Done is closed once the child has ended, its group has been killed, and
// StderrTail is complete.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the child ended: nil for status 0, and while it runs.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// StderrTail returns the last lines of standard error.
func (p *Process) StderrTail() string { return p.tail.String() }

// Stop closes the child's input, then terminates its group, then kills it, with
// a second between the stages. It returns once the child has gone. It may be
// called more than once, and concurrently, but not from OnStderr.
func (p *Process) Stop() {
	p.stopOnce.Do(func() {
		_ = p.Stdin.Close()
		p.waitAtMost(stopGrace)
		p.group.terminate()
		p.waitAtMost(stopGrace)
		_ = p.cmd.Process.Kill() // watch then kills the rest of the group.
		<-p.done
		_ = p.stdout.Close()
	})
}

// Kill is Stop without the grace, for a child that has nothing to finish.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	p.Stop()
}

func (p *Process) waitAtMost(limit time.Duration) {
	select {
	case <-p.done:
	case <-time.After(limit):
	}
}

// watch is the Process's goroutine. It waits for the child to end, cleans up, and closes done.
func (p *Process) watch(stderr *os.File, spec Spec) {
	var stderrReader sync.WaitGroup
	stderrReader.Go(func() { p.tail.follow(stderr, spec) })
	p.err = p.cmd.Wait()
	p.group.kill()
	_ = p.Stdin.Close()
	// A grandchild that left the group may hold the pipes open for ever.
	_ = p.stdout.SetReadDeadline(time.Now().Add(stdoutDrainTime))
	_ = stderr.SetReadDeadline(time.Now().Add(stderrDrainTime))
	stderrReader.Wait()
	_ = stderr.Close()
	close(p.done)
}
