//go:build unix

package child

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// watchdog waits for the end of a pipe that only this process can write to,
// which comes however this process dies, and then ends its own process group.
const watchdog = `trap '' HUP INT TERM; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0`

// group is a process group that a watchdog leads. The watchdog starts first, so
// the child is never unwatched, and is reaped last, so the group's id is never
// another's when we signal it.
type group struct {
	// mu guards leader, which is the watchdog, and is nil once that has been reaped.
	mu     sync.Mutex
	leader *exec.Cmd
	// lifeline is the watchdog's pipe. It is held so that the garbage collector doesn't close it.
	lifeline io.Closer
}

// startInGroup starts a watchdog, and then cmd in its group.
func startInGroup(cmd *exec.Cmd) (*group, error) {
	leader := exec.Command("/bin/sh", "-c", watchdog, "wf-watchdog")
	leader.Dir = "/"
	leader.Env = environment(nil)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting its watchdog: %w", err)
	}
	g := &group{leader: leader, lifeline: lifeline}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// terminate asks every process in the group to end. After kill it does nothing.
func (g *group) terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leader != nil {
		_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGTERM)
	}
}

// kill ends every process in the group, and reaps the watchdog. It must be called exactly once.
func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	_ = g.lifeline.Close()
	_ = g.leader.Wait()
	g.leader = nil
}
