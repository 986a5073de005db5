// Package sqlite holds what the store needs of SQLite and of no other
// database: connections, error classes, owners' file locks and backups.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxReaders = 4
	// walLimit is the size at which the writer waits for readers to let go of the log.
	walLimit = 16 << 20
	// lockPoll is how long the writer leaves waiting to SQLite, whose pauses grow
	// to 100 ms and would miss the short gaps between a busy process's transactions.
	lockPoll = 2 * time.Millisecond
)

// BusyTimeout is how long another process may hold a file before it counts as
// unavailable. Only tests change it.
var BusyTimeout = 10 * time.Second

// File is an open database. Writer, Begin and Tidy are for one goroutine at a time.
type File struct {
	Readers *sql.DB
	Writer  *sql.Conn

	path    string
	writers *sql.DB
	begin   *sql.Stmt
	tidyAt  int64
}

// Open connects to a file that Create has made and Inspect has accepted.
func Open(ctx context.Context, path string) (*File, error) {
	f := &File{path: path, tidyAt: walLimit}
	f.Readers = connect(path, "rw", "query_only(1)", "synchronous(FULL)", "fullfsync(1)")
	f.Readers.SetMaxOpenConns(maxReaders)
	f.Readers.SetMaxIdleConns(maxReaders)
	f.Readers.SetConnMaxIdleTime(time.Minute)
	f.writers = connect(path, "rw", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)",
		"temp_store(MEMORY)", fmt.Sprintf("journal_size_limit(%d)", walLimit/2))
	if err := f.connectWriter(ctx); err != nil {
		return nil, errors.Join(f.Explain(err), f.Close())
	}
	return f, nil
}

func (f *File) connectWriter(ctx context.Context) error {
	// Of two processes that switch a new file to WAL, one is refused without a wait.
	err := whileBusy(func() (err error) {
		f.Writer, err = f.writers.Conn(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if f.begin, err = f.Writer.PrepareContext(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	_, err = f.Writer.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = %d", lockPoll.Milliseconds()))
	return err
}

// connect returns a pool, which opens connections when they are first needed.
func connect(path, mode string, pragmas ...string) *sql.DB {
	query := url.Values{
		"mode":      {mode},
		"_error_rc": {"1"},
		"_pragma":   append(pragmas, fmt.Sprintf("busy_timeout(%d)", BusyTimeout.Milliseconds())),
	}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	dsn := url.URL{Scheme: "file", Path: rooted, RawQuery: query.Encode()}
	pool, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		panic(err) // the driver is linked in, and reads the DSN only when it connects
	}
	return pool
}

func whileBusy(try func() error) error {
	for deadline := time.Now().Add(BusyTimeout); ; time.Sleep(lockPoll / 4) {
		if err := try(); !isBusy(err) || time.Now().After(deadline) {
			return err
		}
	}
}

// Path is where the file is.
func (f *File) Path() string { return f.path }

// Begin starts a transaction on Writer, once no other process has one.
func (f *File) Begin() error {
	return whileBusy(func() error {
		_, err := f.begin.Exec()
		return err
	})
}

// Tidy, called between transactions, keeps the log bounded. SQLite starts it
// over only at a moment when nobody reads it, which under load may never come.
// If a long reader such as a backup is in the way, Tidy tries again later.
func (f *File) Tidy() {
	info, err := os.Stat(f.path + "-wal")
	if err != nil || info.Size() < walLimit {
		f.tidyAt = walLimit
		return
	}
	if info.Size() < f.tidyAt {
		return
	}
	f.tidyAt = info.Size() + walLimit
	// Short waits, because each try looks afresh at which readers are behind.
	for deadline := time.Now().Add(250 * time.Millisecond); time.Now().Before(deadline); time.Sleep(lockPoll / 4) {
		var blocked, frames, moved int
		row := f.Writer.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint(TRUNCATE)")
		if err := row.Scan(&blocked, &frames, &moved); err != nil || blocked == 0 {
			return // a failure loses nothing: the log stays as it is
		}
	}
}

// Close closes all connections. Statements prepared on Writer must be closed first.
func (f *File) Close() error {
	err := f.Readers.Close()
	if f.begin != nil {
		err = errors.Join(err, f.begin.Close())
	}
	if f.Writer != nil {
		err = errors.Join(err, f.Writer.Close())
	}
	return f.Explain(errors.Join(err, f.writers.Close()))
}
