package sqlite

import (
	"context"
	"os"
	"time"
)

const (
	// walLimit is the size at which the writer waits for readers to let go of the log.
	walLimit = 16 << 20
	// walCheckEvery is the least time between two checks of the log's size. After a
	// check, Linux gives the next write a fresh timestamp, which the next sync has
	// to write too.
	walCheckEvery = 20 * time.Millisecond
	// truncateTimeout is how long writes may pause while the log is emptied.
	truncateTimeout = 250 * time.Millisecond
	// shrinkEvery is the number of writes after which cached pages are dropped.
	shrinkEvery = 2000
)

// maintenance is what Maintain remembers between calls.
type maintenance struct {
	lastWALCheck time.Time
	// truncateAt is the size of the log at which the next attempt to empty it is made.
	truncateAt        int64
	writesSinceShrink int
}

// Maintain keeps the log and the page cache from growing. It is called after each
// transaction, with the number of writes in it. A failure loses nothing, so none
// is reported.
func (f *File) Maintain(writes int) {
	m := &f.maintenance
	if time.Since(m.lastWALCheck) >= walCheckEvery {
		f.limitWAL()
		m.lastWALCheck = time.Now()
	}
	// In this build of SQLite all connections of a process share one budget of
	// cached pages. One that has read much can keep it all, and leave the writer
	// to read every page anew for every statement. This frees the budget.
	m.writesSinceShrink += writes
	if m.writesSinceShrink >= shrinkEvery {
		m.writesSinceShrink = 0
		_, _ = f.Writer.ExecContext(context.Background(), "PRAGMA shrink_memory")
	}
}

// limitWAL empties a log that has grown large. SQLite starts it over only at a
// moment when nobody reads it, which under load may never come. If a long reader
// such as a backup is in the way, the next attempt comes when it has grown further.
func (f *File) limitWAL() {
	m := &f.maintenance
	info, err := os.Stat(f.path + "-wal")
	if err != nil || info.Size() < walLimit {
		m.truncateAt = walLimit
		return
	}
	if info.Size() < m.truncateAt {
		return
	}
	m.truncateAt = info.Size() + walLimit
	f.truncateWAL()
}

// truncateWAL makes many short attempts, because each looks afresh at which readers are behind.
func (f *File) truncateWAL() {
	deadline := time.Now().Add(truncateTimeout)
	for time.Now().Before(deadline) {
		var blocked, frames, moved int
		row := f.Writer.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint(TRUNCATE)")
		if err := row.Scan(&blocked, &frames, &moved); err != nil || blocked == 0 {
			return
		}
		time.Sleep(retryPause)
	}
}
