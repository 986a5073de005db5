//go:build !linux

package sqlite

import "errors"

// diskOf knows no disk, so only on Linux is there a margin and a reserve.
func diskOf(string) (d disk, known bool) { return disk{}, false }

func allocate(string, int64) error { return errors.ErrUnsupported }
