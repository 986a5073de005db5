package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// creating keeps connections away from a file that Create has open: closing any
// descriptor of a file drops all the POSIX locks that the process holds on it.
var creating sync.Mutex

// Create makes an empty private file, and its directories, unless there is one.
// It returns the path without symbolic links, on which all processes agree.
func Create(path string) (string, error) {
	creating.Lock()
	defer creating.Unlock()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createFile(path); err != nil {
			return "", unavailable(path, err)
		}
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", unavailable(path, err)
	}
	return resolved, nil
}

func createFile(path string) error {
	if _, err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), syncDir(filepath.Dir(path)))
}

// makeDirs makes dir and its parents, private and durable, and returns those it made.
func makeDirs(dir string) (made []string, err error) {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return nil, err
	}
	if made, err = makeDirs(parent); err != nil {
		return made, err
	}
	if err := os.Mkdir(dir, 0o700); err == nil {
		made = append(made, dir)
	} else if !errors.Is(err, fs.ErrExist) {
		return made, err
	}
	return made, syncDir(parent)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // has no such call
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

// Discard deletes a database as far as it can.
func Discard(path string) {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		_ = os.Remove(path + suffix)
	}
}
