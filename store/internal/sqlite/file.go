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
	"regexp"
	"strconv"
	"strings"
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
	begin   *sql.Stmt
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
	f := &File{path: path, cutAt: walLimit}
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

// Begin starts a transaction on Writer, once no other process has one. It reports
// whether another connection may have written since the last one.
func (f *File) Begin() (changedElsewhere bool, err error) {
	err = whileBusy(func() error {
		_, err := f.begin.Exec()
		return err
	})
	if err != nil {
		return false, err
	}
	now := f.dataVersion()
	return now < 0 || now != f.version, nil
}

// Ended is called after each transaction of Writer, so that its own writes don't count as another's.
func (f *File) Ended() { f.version = f.dataVersion() }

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

// Prepare prepares a statement on Writer. After an error in it the transaction
// must be rolled back: SQLite is told not to keep a copy of each page that the
// statement touches, which it would need to undo that statement alone.
func (f *File) Prepare(query string) (*sql.Stmt, error) {
	if verb, rest, _ := strings.Cut(query, " "); verb == "INSERT" || verb == "UPDATE" {
		query = verb + " OR FAIL " + rest
	}
	return f.Writer.PrepareContext(context.Background(), unnamed(query))
}

var placeholder = regexp.MustCompile(`\$\d+`)

// unnamed writes $1, $2, … as ?, if each stands once and in order. To SQLite
// $1 is a name, which the driver looks up in a list each time that it binds it.
func unnamed(query string) string {
	for i, name := range placeholder.FindAllString(query, -1) {
		if name != "$"+strconv.Itoa(i+1) {
			return query
		}
	}
	return placeholder.ReplaceAllString(query, "?")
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
