package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// confine makes the server end with the test, and not run as root, which it refuses to.
func confine(cmd *exec.Cmd, dir string) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if err := handOver(dir); err != nil {
		cmd.Err = err
	}
}

// handOver gives a directory to the user that the server runs as.
func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

func quit(process *os.Process) { _ = process.Signal(syscall.SIGQUIT) }
