package harness

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Disk returns a directory that is a file system of its own, of a size such as
// "4m". It skips the test where mounting is not permitted.
func Disk(t testing.TB, size string) string {
	t.Helper()
	// Unlike t.TempDir, this is one that a server under another user can reach.
	dir, err := os.MkdirTemp("", "wf-disk-")
	check(t, err)
	t.Cleanup(func() { check(t, os.Remove(dir)) })
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("a file system can't be mounted here: %v", err)
	}
	t.Cleanup(func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

// FillDisk takes all the space that is left on a Disk, as another program's log
// does in time. The name of its file begins with "log".
func FillDisk(t testing.TB, dir string) {
	t.Helper()
	file, err := os.CreateTemp(dir, "log")
	check(t, err)
	defer file.Close()
	block := make([]byte, 64<<10)
	for err == nil {
		_, err = file.Write(block)
	}
	if !errors.Is(err, unix.ENOSPC) {
		t.Fatal(err)
	}
}
