package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// Servers implements record.Servers. Each server holds a lock, as an owner of runs does, in a directory of their own.
type Servers struct{ locks Locks }

// NewServers returns the servers of a database. It touches no file.
func NewServers(database string) *Servers {
	return &Servers{locks: Locks{dir: database + "-servers"}}
}

// Join counts this process as a server until Close.
func (s *Servers) Join() error {
	_, err := s.locks.Join()
	return err
}

// AnyAlive reports whether a server holds its lock.
func (s *Servers) AnyAlive() (bool, error) {
	entries, err := os.ReadDir(s.locks.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, unavailable(s.locks.dir, err)
	}
	for _, entry := range entries {
		alive, err := s.locks.Alive(strings.TrimSuffix(entry.Name(), lockSuffix))
		if alive || err != nil {
			return alive, err
		}
	}
	return false, nil
}

// Close gives up this process's lock, if it has one.
func (s *Servers) Close() error { return s.locks.Close() }
