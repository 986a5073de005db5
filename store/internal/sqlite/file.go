// Package sqlite holds what the store needs of SQLite and of no other
// database: connections, error classes, owners' file locks and backups.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	driver "modernc.org/sqlite"
)

const (
	maxReaders = 4
	// lockPoll is how long the writer leaves waiting to SQLite, whose pauses grow
	// to 100 ms and would miss the short gaps between a busy process's transactions.
	lockPoll = 2 * time.Millisecond
)

// BusyTimeout is how long another process may hold a file before it counts as
// unavailable. Only tests change it.
var BusyTimeout = 10 * time.Second

// File is an open database. Writer, and the methods that use it, are for one
// goroutine at a time.
type File struct {
	Readers *sql.DB
	Writer  *sql.Conn

	path    string
	writers *sql.DB
	// reads and writing hold statements by their text, prepared at their first use.
	reads   sync.Map
	writing map[string]*sql.Stmt
	// version is the data version at the end of the writer's last transaction.
	version int64

	// What Tidy goes by.
	measured time.Time
	cutAt    int64
	writes   int
}

// Open connects to a file that Create has made and Inspect has accepted.
func Open(ctx context.Context, path string) (*File, error) {
	// As durable as fsync, without writing timestamps. It is what SQLite's own
	// builds use, and holds for the whole process. Systems without it keep their way.
	_, _ = driver.Fdatasync(true)
	f := &File{path: path, cutAt: walLimit, writing: map[string]*sql.Stmt{}}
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
	_, err = f.Writer.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = %d", lockPoll.Milliseconds()))
	return err
}

// connect returns a pool, which opens connections when they are first needed.
func connect(path, mode string, pragmas ...string) *sql.DB {
	return connectPatiently(path, mode, BusyTimeout, pragmas...)
}

func connectPatiently(path, mode string, patience time.Duration, pragmas ...string) *sql.DB {
	query := url.Values{
		"mode":      {mode},
		"_error_rc": {"1"},
		"_pragma":   append(pragmas, fmt.Sprintf("busy_timeout(%d)", patience.Milliseconds())),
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

// Name is where the file is.
func (f *File) Name() string { return f.path }

// Begin starts a transaction on Writer, once no other process has one, so that each
// is alone. Both results say whether another connection may have written since the last.
func (f *File) Begin(bool) (redefined, deposed bool, err error) {
	if err := whileBusy(func() error { return f.Defer("BEGIN IMMEDIATE", nil) }); err != nil {
		return false, false, err
	}
	now := f.dataVersion()
	changed := now < 0 || now != f.version
	return changed, changed, nil
}

// Commit ends the transaction. After an error, Rollback must follow.
func (f *File) Commit() error {
	err := f.Defer("COMMIT", nil)
	f.version = f.dataVersion()
	return err
}

// Rollback ends a transaction that has failed.
func (f *File) Rollback() {
	_ = f.Defer("ROLLBACK", nil) // fails where the database has rolled back by itself
	f.version = f.dataVersion()
}

// dataVersion changes with each commit that Writer makes or notices. It is -1 if unknown.
func (f *File) dataVersion() int64 {
	version := int64(-1)
	_ = f.Writer.Raw(func(conn any) error {
		if n, err := conn.(driver.FileControl).FileControlDataVersion("main"); err == nil {
			version = int64(n)
		}
		return nil
	})
	return version
}

// Close closes all connections.
func (f *File) Close() error {
	err := f.Readers.Close()
	for _, stmt := range f.writing {
		err = errors.Join(err, stmt.Close())
	}
	if f.Writer != nil {
		err = errors.Join(err, f.Writer.Close())
	}
	return f.Explain(errors.Join(err, f.writers.Close()))
}
