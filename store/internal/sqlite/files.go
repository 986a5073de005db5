package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// createMu keeps connections away from a file that Create has open: closing any
// descriptor of a file drops all the POSIX locks that the process holds on it.
var createMu sync.Mutex

// Create makes an empty private file, and its directories, unless there is one.
// It returns the path without symbolic links, on which all processes agree.
func Create(path string) (string, error) {
	createMu.Lock()
	defer createMu.Unlock()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := CreateFile(path); err != nil {
			return "", unavailable(path, err)
		}
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", unavailable(path, err)
	}
	return resolved, nil
}

// CreateFile makes an empty private file that outlasts a crash.
func CreateFile(path string) error {
	if _, err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), syncDir(filepath.Dir(path)))
}

// makeDirs makes dir and its parents, private and durable, and returns those it made,
// outermost first. It returns them also with an error, so that they can be removed.
func makeDirs(dir string) (made []string, err error) {
	parent := filepath.Dir(dir)
	_, err = os.Stat(dir)
	isMissing := errors.Is(err, fs.ErrNotExist)
	if !isMissing || parent == dir {
		return nil, err
	}
	made, err = makeDirs(parent)
	if err != nil {
		return made, err
	}
	err = os.Mkdir(dir, 0o700)
	if err == nil {
		made = append(made, dir)
	} else if !errors.Is(err, fs.ErrExist) { // Another process may have made it meanwhile.
		return made, err
	}
	return made, syncDir(parent)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // Windows can't sync a directory.
		return nil
	}
	return syncPath(dir, os.O_RDONLY)
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Discard deletes a database and SQLite's files beside it, as far as it can.
func Discard(path string) {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		_ = os.Remove(path + suffix)
	}
}
