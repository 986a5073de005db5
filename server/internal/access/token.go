package access

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// EnsureToken returns the token in the file at path, which it makes if there is
// none, and leaves readable by its owner only. Servers that start together
// agree on one token, since it never replaces one and holds a file lock.
func EnsureToken(ctx context.Context, path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	token, err := readToken(path)
	if err != nil {
		return "", err
	}
	if token != "" {
		return token, nil
	}
	token = rand.Text()
	if err := os.WriteFile(path, []byte(token+"\n"), 0o600); err != nil {
		return "", err
	}
	return token, nil
}

// readToken returns "" if the file is missing or empty. It makes a file that exists private.
func readToken(path string) (string, error) {
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return "", err
	}
	return strings.TrimSpace(string(stored)), nil
}
