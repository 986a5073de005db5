package sqlite

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const lockSuffix = ".lock"

// Locks tells which owners of runs are alive: those that hold the lock on a
// file named after them. A name is never used again, so the dead stay dead.
// It is safe for concurrent use.
type Locks struct {
	dir string

	mu     sync.Mutex
	id     string
	held   *flock.Flock
	closed bool
}

// NewLocks returns the locks beside a database. It touches no file.
func NewLocks(database string) *Locks { return &Locks{dir: database + "-owners"} }

// Self is this owner's name, or "" before Join.
func (l *Locks) Self() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.id
}

// Join makes this owner alive until Close, and returns its name.
func (l *Locks) Join() (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return "", unavailable(l.dir, fs.ErrClosed)
	}
	if l.held != nil {
		return l.id, nil
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return "", unavailable(l.dir, err)
	}
	l.removeDead()
	for l.held == nil {
		if err := l.tryJoin(); err != nil {
			return "", unavailable(l.dir, err)
		}
	}
	return l.id, nil
}

// tryJoin makes and locks a file under a new name. Between those two steps another
// process may take the file for a dead owner's, and lock or remove it. tryJoin then
// returns nil without having joined.
func (l *Locks) tryJoin() error {
	id := rand.Text()[:16]
	lock := flock.New(l.path(id))
	locked, err := lock.TryLock()
	if err != nil || !locked {
		return err
	}
	if _, err := os.Stat(lock.Path()); errors.Is(err, fs.ErrNotExist) {
		return lock.Unlock()
	}
	l.id = id
	l.held = lock
	return nil
}

// Alive reports whether an owner holds its lock. A dead owner's file is removed.
func (l *Locks) Alive(id string) (bool, error) {
	// The lock is a shared one, so that two who ask don't take each other for the owner.
	probe := flock.New(l.path(id), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, unavailable(l.dir, err)
	case free:
		return false, removeAndUnlock(probe)
	}
	return true, nil
}

// Evict reports whether an owner's runs may be taken, which is so once it is dead.
func (l *Locks) Evict(id string) (bool, error) {
	alive, err := l.Alive(id)
	if err != nil {
		return false, err
	}
	return !alive, nil
}

// removeDead removes the files of dead owners, also of those that left no run.
func (l *Locks) removeDead() {
	entries, _ := os.ReadDir(l.dir) // What is missed is left for the next process.
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), lockSuffix); ok {
			_, _ = l.Alive(id)
		}
	}
}

// Close ends this owner, which makes orphans of its runs.
func (l *Locks) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.held
	l.held = nil
	l.closed = true
	if held == nil {
		return nil
	}
	return removeAndUnlock(held)
}

// path stays inside the directory, whatever name the database holds.
func (l *Locks) path(id string) string {
	return filepath.Join(l.dir, filepath.Base(id)+lockSuffix)
}

// removeAndUnlock deletes a file while it is locked, so that nobody else has just
// joined with it. Windows deletes no open file, which protects the joiner as well.
func removeAndUnlock(lock *flock.Flock) error {
	if runtime.GOOS == "windows" {
		defer os.Remove(lock.Path())
	} else {
		_ = os.Remove(lock.Path())
	}
	return lock.Unlock()
}
