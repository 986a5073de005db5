//go:build unix

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const nobody = 65534

// Unprivileged prepares a command for a server that refuses to run as root. The command gets an
// empty directory of its own, and the program on its PATH. If the tests run as root, it runs as nobody.
func Unprivileged(t testing.TB, cmd *exec.Cmd, program string) {
	t.Helper()
	// Unlike t.TempDir, this is one that another user can reach.
	dir, err := os.MkdirTemp("", "wf-server-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	cmd.Dir = dir
	bin := filepath.Dir(program)
	if os.Geteuid() == 0 {
		// The program may lie in root's home, which nobody can't enter.
		bin = dir
		out, err := exec.Command("cp", program, bin).CombinedOutput()
		if err != nil {
			t.Fatalf("copying %s: %v: %s", program, err, out)
		}
		check(t, os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	cmd.Env = []string{"HOME=" + dir, "PATH=" + bin + ":" + os.Getenv("PATH")}
}
