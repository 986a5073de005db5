package sqlite

import (
	"errors"
	"fmt"

	driver "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/wf/wf/core/record"
)

// ErrDamaged is a file that SQLite can't make sense of.
var ErrDamaged = errors.New("is damaged or is not a wf store")

// ErrFull is a write that failed for lack of disk space. It comes with record.ErrUnavailable.
var ErrFull = errors.New("too little disk space")

// WrapError names the file in an error of the database. It marks damage as
// ErrDamaged, and a fault that may be temporary as record.ErrUnavailable. It
// returns any other error as it is.
func (f *File) WrapError(err error) error { return wrapError(f.path, err) }

func wrapError(path string, err error) error {
	code, ok := resultCode(err)
	if !ok {
		return err
	}
	// The driver's error is kept as text, so that nothing is wrapped twice.
	cause := err.Error()
	if isFull(err) {
		return unavailable(path, fmt.Errorf("%w: %s", ErrFull, cause))
	}
	switch code {
	case lib.SQLITE_CORRUPT, lib.SQLITE_NOTADB:
		return damaged(path, cause)
	case lib.SQLITE_BUSY, lib.SQLITE_LOCKED, lib.SQLITE_PROTOCOL:
		return unavailable(path, errors.New("another process has held it too long: "+cause))
	case lib.SQLITE_READONLY, lib.SQLITE_IOERR, lib.SQLITE_CANTOPEN, lib.SQLITE_PERM, lib.SQLITE_NOMEM:
		return unavailable(path, errors.New(cause))
	default:
		return fmt.Errorf("%s: %s", path, cause)
	}
}

// resultCode returns SQLite's primary result code, if err is an error of the driver.
func resultCode(err error) (code int, ok bool) {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return 0, false
	}
	return failure.Code() & 0xff, true // The higher bits hold the extended code.
}

func unavailable(path string, cause error) error {
	return fmt.Errorf("%w: %s: %w", record.ErrUnavailable, path, cause)
}

func damaged(path, cause string) error {
	return fmt.Errorf("%s %w (%s): restore a backup, or choose another location", path, ErrDamaged, cause)
}

// isFull also counts a failure to grow the -shm file, which SQLite calls an I/O error.
func isFull(err error) bool {
	failure, ok := errors.AsType[*driver.Error](err)
	return ok && (failure.Code() == lib.SQLITE_FULL || failure.Code() == lib.SQLITE_IOERR_SHMSIZE)
}

func isBusy(err error) bool {
	code, ok := resultCode(err)
	return ok && code == lib.SQLITE_BUSY
}
