//go:build !linux

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

func confine(*exec.Cmd, string) {}

func handOver(string) error { return nil }

func quit(process *os.Process) {
	if process.Signal(syscall.SIGQUIT) != nil { // Windows has no signals.
		_ = process.Kill()
	}
}
