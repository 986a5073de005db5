package store

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wf/wf/core/record"
)

// mountSmall puts a file system of 4 MiB on dir, where that is permitted.
func mountSmall(t *testing.T, dir string) bool {
	if unix.Mount("tmpfs", dir, "tmpfs", 0, "size=4m") != nil {
		return false
	}
	t.Cleanup(func() { ok(t, unix.Unmount(dir, 0)) })
	return true
}

// smallDisk returns a directory with little room, and a way to make more.
func smallDisk(t *testing.T) (dir string, makeRoom func()) {
	dir = t.TempDir()
	if mountSmall(t, dir) {
		return dir, func() { ok(t, unix.Mount("", dir, "", unix.MS_REMOUNT, "size=64m")) }
	}
	var usual unix.Rlimit
	ok(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	ok(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 2 << 20, Max: usual.Max}))
	makeRoom = func() { ok(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &usual)) }
	t.Cleanup(makeRoom)
	return dir, makeRoom
}

func TestAFullDiskLosesNothingAndTheStoreCarriesOn(t *testing.T) {
	dir, makeRoom := smallDisk(t)
	f := seeded(t, inDir(dir))
	stored := make([]int, 8)
	for i := range stored {
		ok(t, f.commit(record.Commit{Create: newRun(name(i), running())}))
	}
	grow := func(i int) error {
		err := f.commit(record.Commit{Run: name(i), Epoch: 1, Entries: []record.Entry{{Seq: stored[i], Data: make([]byte, 20<<10)}}})
		if err == nil {
			stored[i]++
		}
		return err
	}
	for _, err := range together(len(stored), func(i int) (err error) {
		for err == nil {
			err = grow(i)
		}
		return err
	}) {
		is(t, err, record.ErrUnavailable, "workflow.db", "disk")
	}
	for i, count := range stored {
		equal(t, len(f.entries(name(i), 0)), count)
	}
	makeRoom()
	for i := range stored {
		ok(t, grow(i))
	}
	ok(t, f.store.Close())
	f = f.beside()
	for i, count := range stored {
		equal(t, len(f.entries(name(i), 0)), count)
	}
}

func TestABackupToAFullDiskLeavesNothing(t *testing.T) {
	f := seeded(t, inDir(t.TempDir()))
	ok(t, f.tenSteps("r", make([]byte, 1<<20)))
	dir, makeRoom := smallDisk(t)
	target := filepath.Join(dir, "backups", "today")
	is(t, f.Backups.Backup(t.Context(), target), record.ErrUnavailable, filepath.Dir(target), "disk")
	equal(t, len(must(os.ReadDir(dir))), 0)
	makeRoom()
	ok(t, f.Backups.Backup(t.Context(), target))
}

func TestAReadOnlyStoreIsUnavailableUntilItIsFixed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "workflow.db")
	setWritable := func(on bool) { ok(t, os.Chmod(path, map[bool]os.FileMode{true: 0o600, false: 0o400}[on])) }
	if os.Geteuid() == 0 {
		if !mountSmall(t, dir) {
			t.Skip("root ignores file modes, and may not mount here")
		}
		setWritable = func(on bool) {
			ok(t, unix.Mount("", dir, "", unix.MS_REMOUNT|map[bool]uintptr{false: unix.MS_RDONLY}[on], ""))
		}
	}
	ok(t, seeded(t, inDir(dir)).store.Close())
	setWritable(false)
	is(t, errOf(Open(t.Context(), inDir(dir))), record.ErrUnavailable, path, "read-only")
	setWritable(true)
	open(t, inDir(dir)).create("r", running())
}
