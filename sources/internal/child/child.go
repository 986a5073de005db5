// Package child runs the programs behind sources. A child sees little of the
// server's environment, and it and its own children end when the server does.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// grace is how long a child gets at each stage of Stop, and how long its pipes
// are still read after its end.
const grace = time.Second

// Spec says what to run.
type Spec struct {
	// Command is a name on PATH, or a path, which may be relative to Dir.
	Command string
	Args    []string
	Dir     string
	// Env is laid over the minimal environment.
	Env map[string]string
	// OnStderr, if set, gets each line of standard error, from one goroutine.
	OnStderr func(line string)
	// Hide, if set, rewrites each such line before OnStderr or StderrTail sees it.
	Hide func(line string) string
}

// Process is a running child. Call Stop even if it has ended by itself.
type Process struct {
	// Stdin blocks while the child doesn't read. Stop, or the child's end, frees the writer.
	Stdin io.WriteCloser
	// Stdout ends with io.EOF once the child has gone.
	Stdout io.Reader

	cmd    *exec.Cmd
	group  *group
	stdout *os.File
	tail   tail
	stop   sync.Once
	done   chan struct{}
	err    error
}

// Start starts the program in a process group of its own.
func Start(spec Spec) (*Process, error) {
	path, err := Find(spec)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := pipes()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirs)
	cmd := exec.Command(path, spec.Args...)
	cmd.Dir, cmd.Env = spec.Dir, environment(spec.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	g, err := startInGroup(cmd)
	if err != nil {
		closeAll(ours)
		return nil, fmt.Errorf("starting %s: %w", spec.Command, err)
	}
	p := &Process{Stdin: ours[0], Stdout: output{ours[1]}, cmd: cmd, group: g, stdout: ours[1], done: make(chan struct{})}
	go p.watch(ours[2], spec)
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
	p.stop.Do(func() {
		for _, stage := range []func(){func() { _ = p.Stdin.Close() }, p.group.terminate} {
			stage()
			select {
			case <-p.done:
			case <-time.After(grace):
			}
		}
		_ = p.cmd.Process.Kill()
		<-p.done
		_ = p.stdout.Close()
	})
}

func (p *Process) watch(stderr *os.File, spec Spec) {
	var reading sync.WaitGroup
	reading.Go(func() { p.tail.follow(stderr, spec) })
	p.err = p.cmd.Wait()
	p.group.kill()
	_ = p.Stdin.Close()
	// A grandchild that left the group may hold the pipes open for ever.
	_ = p.stdout.SetReadDeadline(time.Now().Add(2 * grace))
	_ = stderr.SetReadDeadline(time.Now().Add(grace))
	reading.Wait()
	_ = stderr.Close()
	close(p.done)
}

// output reads a pipe whose closing, or deadline, means that the child has gone.
type output struct{ pipe *os.File }

func (o output) Read(b []byte) (int, error) {
	n, err := o.pipe.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, os.ErrClosed) {
		err = io.EOF
	}
	return n, err
}

// pipes makes standard input, output and error. Those of exec.Cmd won't do: Wait
// closes them, and the child's last words with them.
func pipes() (ours, theirs []*os.File, err error) {
	for i := range 3 {
		our, their, err := os.Pipe()
		if err != nil {
			closeAll(append(ours, theirs...))
			return nil, nil, err
		}
		if i == 0 {
			our, their = their, our
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	return ours, theirs, nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
