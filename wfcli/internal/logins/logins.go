// Package logins keeps the tokens of "wf login", in one file for each server, which only the user can read.
package logins

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/signin"
)

// Login is a user's tokens for one server, and what it takes to refresh them.
type Login struct {
	Issuer string        `json:"issuer"`
	Client signin.Client `json:"client"`
	Token  *oauth2.Token `json:"token"`
}

// Revoke ends the refresh token at the provider.
func (l *Login) Revoke(ctx context.Context) error {
	provider, err := signin.Discover(ctx, l.Issuer)
	if err != nil {
		return err
	}
	return provider.Revoke(ctx, l.Client, l.Token.RefreshToken)
}

// File is the place of one server's Login. Several processes may use it at once.
type File struct {
	// path is "" if the user has no folder for settings.
	path string
}

// For returns the file of the server whose JSON-RPC endpoint has this address.
func For(address string) File {
	dir, err := os.UserConfigDir()
	if err != nil {
		return File{}
	}
	digest := sha256.Sum256([]byte(strings.TrimRight(address, "/")))
	return File{path: filepath.Join(dir, "wf", "logins", fmt.Sprintf("%x.json", digest[:16]))}
}

// Exists reports whether the user has logged in to the server.
func (f File) Exists() bool {
	_, err := os.Stat(f.path)
	return err == nil
}

// Token implements oauth2.TokenSource. It reads the file each time, so a long-lived
// process follows a login or a logout. Without a login, the token is empty.
func (f File) Token() (*oauth2.Token, error) {
	if !f.Exists() {
		return &oauth2.Token{}, nil
	}
	login, err := f.read()
	if err == nil && login != nil && !login.Token.Valid() {
		login, err = f.refresh(context.Background())
	}
	switch {
	case errors.Is(err, signin.ErrUnavailable):
		return nil, diag.Errorf(diag.Unavailable, "the login could not be renewed, so nothing was sent: %v", err)
	case err != nil:
		return nil, diag.Errorf(diag.Forbidden, "the login to this server has ended: %v; run 'wf login' again, or 'wf logout'", err)
	case login == nil:
		return &oauth2.Token{}, nil
	}
	return login.Token, nil
}

// refresh holds the lock throughout, since a provider may end a login whose refresh token is used twice.
func (f File) refresh(ctx context.Context) (*Login, error) {
	unlock, err := f.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	login, err := f.read()
	if err != nil || login == nil || login.Token.Valid() {
		return login, err // Another process was first.
	}
	if login.Token.RefreshToken == "" {
		return nil, errors.New("its token has expired")
	}
	provider, err := signin.Discover(ctx, login.Issuer)
	if err != nil {
		return nil, err
	}
	login.Token, err = provider.Refresh(ctx, login.Client, login.Token.RefreshToken)
	if err != nil {
		return nil, err
	}
	return login, f.write(*login)
}

// Save replaces the server's login.
func (f File) Save(ctx context.Context, login Login) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return f.write(login)
}

// Delete removes the server's login, and returns it. It returns nil if there was none that could be read.
func (f File) Delete(ctx context.Context) (*Login, error) {
	if !f.Exists() {
		return nil, nil
	}
	unlock, err := f.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	login, _ := f.read() // A damaged file is removed too.
	return login, os.Remove(f.path)
}

func (f File) lock(ctx context.Context) (unlock func(), err error) {
	if f.path == "" {
		return nil, errors.New("there is no folder to keep a login in; set $HOME")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(f.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // The lock also ends with the process.
}

// read returns nil if there is no login.
func (f File) read() (*Login, error) {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var login Login
	if json.Unmarshal(data, &login) != nil || login.Token == nil {
		return nil, fmt.Errorf("%s is damaged", f.path)
	}
	return &login, nil
}

// write needs the lock. A reader sees the old file or the new one.
func (f File) write(login Login) error {
	data, err := json.Marshal(login)
	if err != nil {
		return err
	}
	next := f.path + ".new"
	if err := os.WriteFile(next, data, 0o600); err != nil {
		return err
	}
	return os.Rename(next, f.path)
}
