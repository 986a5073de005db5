package store

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

// storeEnded stores an ended run whose journal has that many entries of 1 KiB.
func (f *fixture) storeEnded(id string, entries int) error {
	c := record.Commit{Create: newRun(id, parked(record.Completed))}
	for seq := range entries {
		data := make([]byte, 1<<10)
		must(rand.Read(data)) // PostgreSQL would compress zeros.
		c.Entries = append(c.Entries, record.Entry{Seq: seq, Data: data})
	}
	return f.commit(c)
}

// storeUntilFull numbers its runs from first, and returns the next number.
func (f *fixture) storeUntilFull(first int) int {
	f.t.Helper()
	for next := first; ; next++ {
		if err := f.storeEnded(name(next), 50); err != nil {
			is(f.t, err, record.ErrUnavailable, "space")
			return next
		}
	}
}

func TestADiskThatRunsHaveFilledCanBeEmptiedAgainAndAgain(t *testing.T) {
	ctx, f := t.Context(), seeded(t, inDir(harness.Disk(t, "8m")))
	first := 0
	for range 5 {
		next := f.storeUntilFull(first)
		if stored := next - first; stored < 50 {
			t.Fatalf("only %d runs of 50 KiB fit on a disk of 8 MiB", stored)
		}
		ok(t, f.Sweeper.Delete(ctx, name(first)))
		equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), 1000)), next-first-1)
		first = next
	}
}

func TestRunsCanBeDeletedOnADiskThatAnotherProgramHasFilled(t *testing.T) {
	for name, restarts := range map[string]bool{"while open": false, "before the start": true} {
		t.Run(name, func(t *testing.T) {
			ctx, dir := t.Context(), harness.Disk(t, "32m")
			f := seeded(t, inDir(dir))
			for _, id := range []string{"a", "b", "c"} {
				ok(t, f.storeEnded(id, 300))
			}
			if restarts {
				ok(t, f.store.Close())
			}
			harness.FillDisk(t, dir)
			if restarts {
				f = f.beside()
			}
			is(t, f.storeEnded("new", 100), record.ErrUnavailable, "disk")
			ok(t, f.Sweeper.Delete(ctx, "a"))
			ok(t, f.storeEnded("new", 100))

			harness.FillDisk(t, dir)
			equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), 10)), 3)
			ok(t, f.storeEnded("newer", 100))

			for _, log := range must(filepath.Glob(filepath.Join(dir, "log*"))) {
				ok(t, os.Remove(log))
			}
			ok(t, f.storeEnded("large", 3000))
			equal(t, must(os.Stat(filepath.Join(dir, "workflow.db-reserve"))).Size(), 4<<20)
		})
	}
}

func TestRetentionPassesOverARunThatIsTooLargeToDeleteOnAFullDisk(t *testing.T) {
	ctx, dir := t.Context(), harness.Disk(t, "16m")
	f := seeded(t, inDir(dir))
	ok(t, errors.Join(f.storeEnded("large", 3000), f.storeEnded("small", 10), f.store.Close()))
	harness.FillDisk(t, dir)
	f = f.beside()
	deleted, err := f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), 10)
	is(t, err, record.ErrUnavailable, "disk")
	equal(t, deleted, 1)
	equal(t, len(f.entries("large", 0)), 3000)
}

func TestPostgreSQLDeletesRunsOnAFullDiskAndReusesTheirSpaceAfterAVacuum(t *testing.T) {
	ctx, dir := t.Context(), harness.Disk(t, "4m")
	url := pgtest.OnDisk(t, dir)
	f := seeded(t, onServer(url))
	ok(t, f.storeEnded(name(0), 50))
	direct(t, url, "VACUUM") // Autovacuum has been here before.
	next := f.storeUntilFull(1)

	ok(t, f.Sweeper.Delete(ctx, name(0)))
	equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), 1000)), next-1)
	direct(t, url, "VACUUM")
	equal(t, f.storeUntilFull(next)-next > next/2, true)
}
