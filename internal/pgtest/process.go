package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Its log has the cause.
		close(p.exited)
	}()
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

// stop ends the program at once. It may be called again.
func (p *process) stop() {
	quit(p.cmd.Process)
	<-p.exited
}
