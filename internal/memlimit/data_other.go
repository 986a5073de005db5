//go:build !linux

package memlimit

import "errors"

// Only Linux holds a Go program's heap to the limit on data.
func dataLimit() (uint64, error) {
	return 0, errors.ErrUnsupported
}
