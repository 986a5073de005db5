package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// copiedSuffix names the marker file, beside the workflow role's, that says
// where a store was copied to.
const copiedSuffix = "-copied"

// sqliteBackend is the backend of one SQLite file.
type sqliteBackend struct {
	*sqlite.File
	// Locks touches no file until a run is owned, so it costs the other roles nothing.
	*sqlite.Locks
	serverLocks *sqlite.Servers
}

// Close gives up the owner's lock last, when this process can write nothing more.
func (b sqliteBackend) Close() error {
	return errors.Join(b.File.Close(), b.serverLocks.Close(), b.Locks.Close())
}

// ReserveRunNumber reserves none, because Insert costs no more than Defer.
func (sqliteBackend) ReserveRunNumber() (int64, error) { return 0, nil }

// AnnounceRelease does nothing, because the processes on a file poll it.
func (sqliteBackend) AnnounceRelease(string, int64, record.RunState) {}

// AnnounceRequest does nothing, for the same reason.
func (sqliteBackend) AnnounceRequest() {}

func (sqliteBackend) clusterPorts(polling *owners) (record.Owners, record.Cluster) {
	return polling, nil
}

func (sqliteBackend) turns() record.Turns { return nil }

func (b sqliteBackend) servers() record.Servers { return b.serverLocks }

func (b sqliteBackend) keyFile() string {
	return keyFileBeside(b.Name())
}

func keyFileBeside(authFile string) string {
	return filepath.Join(filepath.Dir(authFile), "store.key")
}

func (b sqliteBackend) checkNotCopied() error {
	marker := b.Name() + copiedSuffix
	destination, err := os.ReadFile(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	refusal := fmt.Errorf("this store has been copied to %s, so point server.store there. "+
		"To use this one anyway, whose open runs and triggers would then run a second time, delete %s",
		destination, marker)
	return errors.Join(err, refusal)
}

func (b sqliteBackend) snapshot(context.Context) (snapshot, error) {
	return &sqliteSnapshot{file: b.File}, nil
}

// sqliteSnapshot copies the whole file for its first role, and then moves each
// further role out of that copy.
type sqliteSnapshot struct {
	file *sqlite.File
	// firstCopy is the path of that copy, or "" before it is made.
	firstCopy string
}

func (s *sqliteSnapshot) writeRole(ctx context.Context, role, target string) error {
	if s.firstCopy != "" {
		return sqlite.MoveRole(ctx, role, s.firstCopy, target)
	}
	s.firstCopy = target
	return s.file.CopyTo(ctx, target)
}

func (*sqliteSnapshot) close() {}
