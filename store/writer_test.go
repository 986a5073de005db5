package store

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// holdWriter keeps a transaction open until release. awaitQueue returns once n writes wait for it.
func (f *fixture) holdWriter() (awaitQueue func(n int), release func()) {
	db := f.store.dbs[roleWorkflow]
	held, free, done := make(chan struct{}), make(chan struct{}), make(chan error)
	begun := sync.OnceFunc(func() { close(held) })
	go func() {
		done <- db.write(context.Background(), func(*tx) error {
			begun()
			<-free
			return nil
		})
	}()
	<-held
	awaitQueue = func(n int) { awaitWaiting(db.writer, n) }
	return awaitQueue, func() {
		close(free)
		ok(f.t, <-done)
	}
}

// awaitWaiting returns once n jobs wait for the writer.
func awaitWaiting(w *writer, n int) {
	for queued := -1; queued != n; runtime.Gosched() {
		w.mu.Lock()
		queued = len(w.waiting)
		w.mu.Unlock()
	}
}

func TestAFailedCommitSparesItsGroup(t *testing.T) {
	for kind, test := range map[string]struct {
		bad     record.Commit
		applied int32
	}{
		"refused, with no rollback": {record.Commit{Run: "bad", Epoch: 9, Entries: entry(1)}, 1},
		"half written":              {record.Commit{Run: "bad", Epoch: 1, Entries: append(entry(1), entry(0)...)}, 2},
	} {
		t.Run(kind, func(t *testing.T) {
			onBackends(t, func(t *testing.T, f *fixture) {
				ok(t, f.Deployments.Put(t.Context(), record.Deployment{ID: "d", Artifact: report}))
				f.create("bad", running())
				var applied atomic.Int32
				first := record.Commit{Create: newRun("first", running()), Entries: entry(0), Persist: func(old []byte) ([]byte, error) {
					applied.Add(1)
					return append(old, 'x'), nil
				}}
				awaitQueue, release := f.holdWriter()
				errs := make([]error, 3)
				var group sync.WaitGroup
				for i, c := range []record.Commit{first, test.bad, {Create: newRun("last", running()), Entries: entry(0)}} {
					group.Go(func() { errs[i] = f.commit(c) })
					awaitQueue(i + 1)
				}
				release()
				group.Wait()
				ok(t, errors.Join(errs[0], errs[2]))
				is(t, errs[1], nil)
				for _, run := range []string{"first", "bad", "last"} {
					equal(t, f.entries(run, 0), entry(0))
				}
				equal(t, string(must(f.Deployments.State(t.Context(), "d"))), "x")
				equal(t, applied.Load(), test.applied)
			})
		})
	}
}

// groupSizes notes the number of writes in each group.
type groupSizes struct {
	backend
	sizes []int
}

func (g *groupSizes) Maintain(writes int) { g.sizes = append(g.sizes, writes) }

func TestAGroupStaysOpenUntilTheLastGroupsCallersHaveResumed(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		groups := &groupSizes{backend: f.store.dbs[roleWorkflow].backend}
		db := newDatabase(groups)
		db.writer.addResuming(1)
		applied := make(chan struct{}, gatherJobs+1)
		var writes sync.WaitGroup
		write := func() {
			ok(t, db.write(t.Context(), func(*tx) error {
				applied <- struct{}{}
				return nil
			}))
		}
		for range gatherJobs + 1 {
			writes.Go(write)
		}
		for range gatherJobs + 1 {
			<-applied
		}

		writes.Go(write)
		awaitWaiting(db.writer, 1)
		db.writer.addResuming(-1)
		writes.Wait()
		equal(t, groups.sizes, []int{gatherJobs + 2})
		equal(t, db.writer.resuming, 0)
	})
}

func TestAContextEndsACommitOnlyBeforeItIsTakenUp(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		awaitQueue, release := f.holdWriter()
		done := make(chan error)
		go func() { done <- f.Journal.Commit(ctx, record.Commit{Create: newRun("early", running())}) }()
		awaitQueue(1)
		cancel()
		is(t, <-done, context.Canceled)
		release()
		is(t, errOf(f.Runs.Get(t.Context(), "early")), record.ErrNotFound)

		ok(t, f.Deployments.Put(t.Context(), record.Deployment{ID: "d", Artifact: report}))
		ctx, cancel = context.WithCancel(t.Context())
		awaitQueue, release = f.holdWriter()
		go func() {
			done <- f.Journal.Commit(ctx, record.Commit{Create: newRun("late", running()), Persist: func([]byte) ([]byte, error) {
				cancel()
				return nil, nil
			}})
		}()
		awaitQueue(1)
		release()
		ok(t, <-done)
		equal(t, f.run("late").Epoch, 1)
	})
}

func TestCloseUnderLoadKeepsExactlyWhatWasAcknowledged(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		var next, acknowledged atomic.Int64
		for _, err := range together(16, func(int) error {
			for {
				if err := f.commit(record.Commit{Create: newRun(name(int(next.Add(1))), running())}); err != nil {
					return err
				}
				if acknowledged.Add(1) == 200 {
					if err := f.store.Close(); err != nil {
						return err
					}
				}
			}
		}) {
			is(t, err, record.ErrUnavailable)
		}
		is(t, errOf(f.Runs.Get(t.Context(), name(1))), record.ErrUnavailable, "closed")
		equal(t, must(f.beside().Owners.ReleaseOrphans(t.Context())), int(acknowledged.Load()))
	})
}

func TestABusyStoreIsUnavailableButIdlePollsNeedNoLock(t *testing.T) {
	ctx, holder := t.Context(), seeded(t, inDir(t.TempDir()))
	holder.create("r", running())
	ok(t, holder.Requests.Post(ctx, record.Request{ID: "q", Run: "r"}))
	_, release := holder.holdWriter()
	f := holder.beside()
	equal(t, ids(f.Owners.ClaimDue(ctx, noon, 9)), nil)
	equal(t, must(f.Owners.ReleaseOrphans(ctx)), 0)
	equal(t, must(f.Requests.Take(ctx, "q")), nil)

	usual := sqlite.BusyTimeout
	sqlite.BusyTimeout = 20 * time.Millisecond
	err := errOf(f.Drafts.Put(ctx, record.Draft{ID: "a"}, 0))
	sqlite.BusyTimeout = usual
	release()
	is(t, err, record.ErrUnavailable, "workflow.db", "another process")
	equal(t, must(f.Drafts.Put(ctx, record.Draft{ID: "a"}, 0)), 1)
}

// Each reader lets go only after the next has begun, so SQLite by itself never
// finds a moment to start the log over.
func TestTheLogStaysBoundedBesideReaders(t *testing.T) {
	f := seeded(t, inDir(t.TempDir()))
	file := fileOf(f.store.dbs[roleWorkflow])
	ctx, stop := context.WithCancel(t.Context())
	committed := make(chan struct{}, 1)
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	group.Go(func() {
		end := func() error { return nil }
		for ctx.Err() == nil {
			snapshot := must(file.Readers.Begin())
			must(snapshot.Exec(`SELECT count(*) FROM runs`))
			_ = end()
			end = snapshot.Rollback
			select {
			case <-committed:
			case <-time.After(20 * time.Millisecond): // a read ends also while the writer waits for it
			}
		}
		_ = end()
	})
	var largest int64
	for i := range 100 {
		ok(t, f.commit(record.Commit{Create: newRun(name(i), running()), Entries: []record.Entry{{Data: make([]byte, 1<<20)}}}))
		select {
		case committed <- struct{}{}:
		default:
		}
		largest = max(largest, must(os.Stat(file.Name()+"-wal")).Size())
	}
	t.Logf("the log reached %d MiB", largest>>20)
	if largest > 80<<20 {
		t.Fatal("it is not bounded")
	}
}
