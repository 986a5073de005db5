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
	// writerBusyTimeout is how long the writer lets SQLite wait for the write lock,
	// before it tries again itself. SQLite's own pauses grow to 100 ms, and would
	// miss the short gaps between a busy process's transactions.
	writerBusyTimeout = 2 * time.Millisecond
	// retryPause is the pause between two such tries.
	retryPause = writerBusyTimeout / 4
)

// BusyTimeout is how long another process may hold a file before it counts as
// unavailable. Only tests change it.
var BusyTimeout = 10 * time.Second

// File is an open database. Writer, and the methods that use it, are for one
// goroutine at a time. Readers and Read are safe for concurrent use.
type File struct {
	Readers *sql.DB
	Writer  *sql.Conn

	path string
	// writerPool exists only to supply Writer.
	writerPool *sql.DB
	// These hold each *sql.Stmt by its text, prepared at its first use.
	readStatements  sync.Map
	writeStatements map[string]*sql.Stmt
	// lastDataVersion is the dataVersion at the end of the writer's last transaction.
	lastDataVersion int64

	maintenance maintenance
	space       space
}

// Open connects to a file that Create has made and Inspect has accepted.
func Open(ctx context.Context, path string) (*File, error) {
	// fdatasync is as durable as fsync, without writing timestamps, and SQLite's own
	// builds use it. The choice holds for the whole process. A system without it keeps fsync.
	_, _ = driver.Fdatasync(true)
	f := &File{
		Readers: newPool(path, "rw", "query_only(1)", "synchronous(FULL)", "fullfsync(1)"),
		path:    path,
		writerPool: newPool(path, "rw", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)",
			"temp_store(MEMORY)", fmt.Sprintf("journal_size_limit(%d)", walLimit/2)),
		writeStatements: map[string]*sql.Stmt{},
		maintenance:     maintenance{truncateAt: walLimit},
	}
	f.Readers.SetMaxOpenConns(maxReaders)
	f.Readers.SetMaxIdleConns(maxReaders)
	f.Readers.SetConnMaxIdleTime(time.Minute)
	if err := f.connectWriter(ctx); err != nil {
		return nil, errors.Join(f.WrapError(err), f.Close())
	}
	return f, nil
}

func (f *File) connectWriter(ctx context.Context) error {
	// Of two processes that switch a new file to WAL, one is refused without a wait.
	err := retryWhileBusy(func() (err error) {
		f.Writer, err = f.writerPool.Conn(ctx)
		return err
	})
	if err != nil {
		return err
	}
	_, err = f.Writer.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = %d", writerBusyTimeout.Milliseconds()))
	return err
}

// newPool returns a pool that opens connections when they are first needed. The
// mode is "ro" or "rw", and neither makes a missing file.
func newPool(path, mode string, pragmas ...string) *sql.DB {
	return newPoolWithBusyTimeout(path, mode, BusyTimeout, pragmas...)
}

func newPoolWithBusyTimeout(path, mode string, timeout time.Duration, pragmas ...string) *sql.DB {
	query := url.Values{
		"mode":      {mode},
		"_error_rc": {"1"},
		"_pragma":   append(pragmas, fmt.Sprintf("busy_timeout(%d)", timeout.Milliseconds())),
	}
	// A URL's path begins with a slash, also before a Windows drive.
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	dsn := url.URL{Scheme: "file", Path: rooted, RawQuery: query.Encode()}
	pool, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		panic(err) // The driver is linked in, and reads the DSN only when it connects.
	}
	return pool
}

// retryWhileBusy repeats try while another connection holds a lock, for up to BusyTimeout.
func retryWhileBusy(try func() error) error {
	deadline := time.Now().Add(BusyTimeout)
	for {
		err := try()
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(retryPause)
	}
}

// Name is the file's path.
func (f *File) Name() string { return f.path }

// HasSharedWrites reports false: SQLite lets one connection write at a time.
func (*File) HasSharedWrites() bool { return false }

// Outage returns nil, since a file has no connection to lose.
func (*File) Outage() error { return nil }

// MayHaveCommitted reports false, since the answer to a commit can't be lost.
func (*File) MayHaveCommitted(error) bool { return false }

// StopWaiting does nothing, since every wait ends after BusyTimeout.
func (*File) StopWaiting() {}

// Begin starts a transaction on Writer, once no other process has one. So each is
// exclusive, whatever is asked for. Both results say whether another connection
// may have written since the last transaction, as SQLite doesn't tell what it wrote.
func (f *File) Begin(bool) (definitionsChanged, runsTaken bool, err error) {
	f.checkSpace()
	err = retryWhileBusy(func() error { return f.Defer("BEGIN IMMEDIATE", nil) })
	if err != nil {
		return false, false, err
	}
	version := f.dataVersion()
	changed := version == unknownDataVersion || version != f.lastDataVersion
	return changed, changed, nil
}

// Commit ends the transaction. After an error, Rollback must follow.
func (f *File) Commit() error {
	err := f.Defer("COMMIT", nil)
	f.lastDataVersion = f.dataVersion()
	return err
}

// Rollback ends a transaction that has failed.
func (f *File) Rollback() {
	_ = f.Defer("ROLLBACK", nil) // This fails if the database has rolled back by itself.
	f.lastDataVersion = f.dataVersion()
	f.space.nextCheck = time.Time{} // The disk may have filled up.
}

const unknownDataVersion = -1

// dataVersion changes with each commit that Writer makes or notices.
func (f *File) dataVersion() int64 {
	version := int64(unknownDataVersion)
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
	errs := []error{f.Readers.Close()}
	for _, stmt := range f.writeStatements {
		errs = append(errs, stmt.Close())
	}
	if f.Writer != nil {
		errs = append(errs, f.Writer.Close())
	}
	errs = append(errs, f.writerPool.Close())
	return f.WrapError(errors.Join(errs...))
}
