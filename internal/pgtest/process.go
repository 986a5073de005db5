package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// pollEvery is the pause between two looks at a server that a test waits for.
const pollEvery = 10 * time.Millisecond

// process is a running server or pooler.
type process struct {
	cmd *exec.Cmd
	// exited is closed when it has ended.
	exited chan struct{}
}

// startProcess returns once the program answers at url. Its log is in its directory.
func startProcess(cmd *exec.Cmd, url string) (*process, error) {
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		return nil, err
	}
	for execAt(url, "SELECT") != nil {
		select {
		case <-time.After(pollEvery):
		case <-p.exited:
			output, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("%s has ended: %s", filepath.Base(cmd.Path), output)
		}
	}
	return p, nil
}

// run starts the program and waits for its end, on a thread of its own. On Linux the program
// gets its Pdeathsig when that thread ends, and Go may end a thread that others have used.
func (p *process) run(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.exited)
	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // Its log has the cause.
	}
}

// stop ends the program at once. It may be called again.
func (p *process) stop() {
	quit(p.cmd.Process)
	<-p.exited
}
