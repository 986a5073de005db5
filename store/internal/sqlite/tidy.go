package sqlite

import (
	"context"
	"os"
	"time"
)

const (
	// walLimit is the size at which the writer waits for readers to let go of the log.
	walLimit = 16 << 20
	// measureEvery spaces the looks at its size. After one, Linux gives the next
	// write a fresh timestamp, which the next sync has to write too.
	measureEvery = 20 * time.Millisecond
	// shrinkEvery is the number of writes after which cached pages are dropped.
	shrinkEvery = 2000
)

// Tidy is called after each transaction, with the number of writes in it. A
// failure loses nothing, so none is reported.
func (f *File) Tidy(writes int) {
	if time.Since(f.measured) >= measureEvery {
		f.boundLog()
		f.measured = time.Now()
	}
	// In this build of SQLite all connections of a process share one budget of
	// cached pages. One that has read much can keep it all, and leave the writer
	// to read every page anew for every statement. This frees the budget.
	if f.writes += writes; f.writes >= shrinkEvery {
		f.writes = 0
		_, _ = f.Writer.ExecContext(context.Background(), "PRAGMA shrink_memory")
	}
}

// boundLog empties a log that has grown large. SQLite starts it over only at a
// moment when nobody reads it, which under load may never come. If a long reader
// such as a backup is in the way, the next try comes when it has grown further.
func (f *File) boundLog() {
	info, err := os.Stat(f.path + "-wal")
	if err != nil || info.Size() < walLimit {
		f.cutAt = walLimit
		return
	}
	if info.Size() < f.cutAt {
		return
	}
	f.cutAt = info.Size() + walLimit
	// Short waits, because each try looks afresh at which readers are behind.
	for deadline := time.Now().Add(250 * time.Millisecond); time.Now().Before(deadline); time.Sleep(lockPoll / 4) {
		var blocked, frames, moved int
		row := f.Writer.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint(TRUNCATE)")
		if err := row.Scan(&blocked, &frames, &moved); err != nil || blocked == 0 {
			return
		}
	}
}
