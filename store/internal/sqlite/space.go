package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Even a delete needs disk space: it goes to the log first, and the log starts
// over only once the file has grown to hold all that is in it. Two things keep
// that space. The file never grows into the disk's last bytes, which are the
// margin. And in case another program takes those, a reserve file holds as many again.

const (
	reserveSuffix = "-reserve"
	// maxMargin is the margin, unless that is over an eighth of the disk.
	maxMargin = 16 << 20
	// A disk with less than lowSpace is checked before each transaction, and any
	// other every spaceCheckEvery.
	lowSpace        = 128 << 20
	spaceCheckEvery = 100 * time.Millisecond
)

// disk is the size of a file system, in bytes.
type disk struct{ total, free int64 }

func (d disk) margin() int64 { return min(maxMargin, d.total/8) }

// space is what a file remembers about its disk.
type space struct {
	// pageSize is 0 until KeepSpace is called.
	pageSize  int64
	nextCheck time.Time
	// reserveMu is held while the reserve is filled, and while it is given up.
	reserveMu sync.Mutex
}

// KeepSpace makes the file keep the disk space that a delete needs, from now on.
// It uses Writer.
func (f *File) KeepSpace(ctx context.Context) error {
	if err := f.Writer.QueryRowContext(ctx, "PRAGMA page_size").Scan(&f.space.pageSize); err != nil {
		return f.WrapError(err)
	}
	f.fillReserve()
	return nil
}

// checkSpace comes before each transaction. It reports no error, because the
// transaction reports whatever is wrong with the file.
func (f *File) checkSpace() {
	s := &f.space
	if s.pageSize == 0 || time.Now().Before(s.nextCheck) {
		return
	}
	d, known := diskOf(f.path)
	if !known {
		return
	}
	if d.free >= lowSpace {
		s.nextCheck = time.Now().Add(spaceCheckEvery)
	} else {
		// This lets the log start over in the space that it has.
		_, _ = f.Writer.ExecContext(context.Background(), "PRAGMA wal_checkpoint(PASSIVE)")
	}
	if s.reserveMu.TryLock() {
		f.fillReserve()
		s.reserveMu.Unlock()
	}
	f.limitGrowth()
}

// limitGrowth makes a write fail as on a full disk if it would take the margin.
// One that fits into the file's free pages still succeeds.
func (f *File) limitGrowth() {
	d, known := diskOf(f.path)
	info, err := os.Stat(f.path)
	if !known || err != nil {
		return
	}
	// A new page is on disk twice: in the log, and then in the file.
	growth := max(0, d.free-d.margin()) / 2
	pages := (info.Size() + growth) / f.space.pageSize
	_, _ = f.Writer.ExecContext(context.Background(), fmt.Sprintf("PRAGMA max_page_count = %d", max(pages, 1)))
}

// fillReserve grows the reserve to the size of the margin. If there is too little
// space for that, it takes half of what there is, and leaves the rest to the log.
func (f *File) fillReserve() {
	d, known := diskOf(f.path)
	if !known {
		return
	}
	path := f.path + reserveSuffix
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	wanted := min(d.margin(), (size+d.free)/2)
	if wanted > size {
		_ = allocate(path, wanted) // The next check tries again.
	}
}

// Reclaim calls remove, which deletes rows. If the disk is too full for that, it
// gives up the reserve and calls it once more. It is safe for concurrent use.
func (f *File) Reclaim(remove func() error) error {
	err := remove()
	if !errors.Is(err, ErrFull) {
		return err
	}
	f.space.reserveMu.Lock()
	defer f.space.reserveMu.Unlock()
	GiveUpReserve(f.path)
	defer f.fillReserve()
	return remove()
}

// GiveUpReserve frees the disk space that is reserved beside a database, and
// reports whether there was any. KeepSpace reserves it again.
func GiveUpReserve(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && os.Remove(resolved+reserveSuffix) == nil
}
