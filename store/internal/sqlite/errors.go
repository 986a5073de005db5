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

// Explain names the file and the cause in an error of the database, and
// classes it. Any other error is returned as it is.
func (f *File) Explain(err error) error { return explain(f.path, err) }

func explain(path string, err error) error {
	var failure *driver.Error
	if !errors.As(err, &failure) {
		return err
	}
	// The driver's error is kept as text, so that nothing is explained twice.
	cause := err.Error()
	switch failure.Code() & 0xff {
	case lib.SQLITE_CORRUPT, lib.SQLITE_NOTADB:
		return damaged(path, cause)
	case lib.SQLITE_BUSY, lib.SQLITE_LOCKED, lib.SQLITE_PROTOCOL:
		return unavailable(path, errors.New("another process has held it too long: "+cause))
	case lib.SQLITE_FULL, lib.SQLITE_READONLY, lib.SQLITE_IOERR, lib.SQLITE_CANTOPEN, lib.SQLITE_PERM, lib.SQLITE_NOMEM:
		return unavailable(path, errors.New(cause))
	}
	return fmt.Errorf("%s: %s", path, cause)
}

func unavailable(path string, cause error) error {
	return fmt.Errorf("%w: %s: %w", record.ErrUnavailable, path, cause)
}

func damaged(path, cause string) error {
	return fmt.Errorf("%s %w (%s): restore a backup, or choose another location", path, ErrDamaged, cause)
}

func isBusy(err error) bool {
	var failure *driver.Error
	return errors.As(err, &failure) && failure.Code()&0xff == lib.SQLITE_BUSY
}
