package sqlite

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// diskOf describes the file system of a path, if that tells its size.
func diskOf(path string) (d disk, known bool) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return disk{}, false
	}
	blockSize := int64(stat.Frsize) //nolint:unconvert // It has 32 bits on some processors.
	d = disk{total: int64(stat.Blocks) * blockSize, free: int64(stat.Bavail) * blockSize}
	return d, d.total > 0 && d.free >= 0
}

// allocate makes a private file take that many bytes of the disk, without writing them.
func allocate(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(unix.Fallocate(int(file.Fd()), 0, 0, size), file.Close())
}
