package record

import (
	"context"
	"time"
)

// Entry is one line of a run's journal.
type Entry struct {
	// Seq counts from 0.
	Seq int
	// Traced is the number of trace items in this entry and all before it.
	Traced int
	// Data is versioned, and opaque to a store.
	Data []byte
}

// Commit is one run's write. It is applied whole or not at all.
type Commit struct {
	// Create makes the run, at epoch 1, with its RunState; State is then nil.
	// ErrConflict if its Key is taken, ErrNotFound if its artifact is gone.
	Create *Run
	// Run and Epoch guard every other commit: ErrConflict unless the run is
	// owned and at that epoch.
	Run   string
	Epoch int64

	Entries []Entry
	// Snapshot, if not nil, replaces the run's in Snapshots. It is opaque to a store.
	Snapshot []byte
	// State, if not nil, replaces the run's.
	State *RunState
	// Deaths, if not nil, replaces the run's.
	Deaths *Deaths
	// Answers gives verdicts to stored requests, by their ids.
	Answers map[string][]byte
	// Persist, if not nil, maps the stored state of the run's deployment (nil at
	// first) to the new one, inside the transaction. It may be called more than
	// once, and is not called if the deployment is gone.
	Persist func(stored []byte) ([]byte, error)
	// StateRow, if not nil, is stored with what Persist returns. Only a store with States is given one.
	StateRow *StateRow
	// Alert, if not nil, is added to Alerts, unless one there has its id.
	Alert *Alert
	// EventWaits, if not nil, changes which events the run waits for. Only a store with Events is given one.
	EventWaits *EventWaits
	// LeavesPlace goes with a State that ends a run which has a Place. The next runs of its key get their turns.
	LeavesPlace bool
}

// Journal appends to runs and reads them back.
type Journal interface {
	// Commit returns once the write is on disk. Concurrent commits share one
	// transaction, and one that fails doesn't fail the others. Once it has been
	// taken up, ctx no longer ends it, so an error always means "not written".
	Commit(ctx context.Context, commit Commit) error
	// Read yields, in order, the entries whose Traced is at least from, until
	// yield returns false. With from 0 that is all of them. Its cost doesn't
	// grow with from.
	Read(ctx context.Context, run string, from int, yield func(Entry) bool) error
}

// Owners hands runs to this process. A claim raises the run's epoch, so that
// its former owner can write nothing more, and changes no status.
type Owners interface {
	// Claim takes a run that has no owner, or a dead one, whose other runs it may release.
	// ErrConflict if it has ended, or if a live process, this one included, owns it.
	Claim(ctx context.Context, id string) (Run, error)
	// ClaimDue takes up to limit runs without an owner whose WakeAt is not after
	// now, or whose status is Queued or Running, longest due first. It writes
	// nothing when there are none.
	ClaimDue(ctx context.Context, now time.Time, limit int) ([]Run, error)
	// NextDue returns the earliest WakeAt of the runs without an owner, or zero.
	NextDue(ctx context.Context) (time.Time, error)
	// ReleaseOrphans takes their runs from dead owners and makes them due at
	// once. It writes nothing when there are none.
	ReleaseOrphans(ctx context.Context) (int, error)
}

// Request asks whoever owns a run, now or next, to cancel or resume it.
type Request struct {
	ID, Run string
	Data    []byte
}

// Requests carries requests between processes. Commit.Answers answers them.
type Requests interface {
	// Post gives ErrConflict if the run has ended.
	Post(ctx context.Context, request Request) error
	// Pending returns, oldest first, the unanswered requests of the runs that
	// have not ended and that this process owns or nobody does.
	Pending(ctx context.Context) ([]Request, error)
	// Take returns a request's answer and deletes the request; while there is no
	// answer it returns nil and writes nothing.
	Take(ctx context.Context, id string) ([]byte, error)
}
