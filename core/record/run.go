package record

import (
	"context"
	"time"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Waiting     Status = "waiting"
	Interrupted Status = "interrupted"
	Completed   Status = "completed"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
)

// Ended reports whether a run with this status will never change again.
func (s Status) Ended() bool {
	switch s {
	case Completed, Failed, Cancelled:
		return true
	}
	return false
}

// Run is one execution: what it is pinned to, and where it stands.
type Run struct {
	// ID sorts by the time of creation.
	ID         string
	Deployment string
	Artifact   ArtifactRef
	Bindings   []Binding
	// Title is one line of valid UTF-8 that names the run, or empty. It never changes.
	Title string
	// Key is unique within the deployment unless empty. InputHash goes with it.
	Key, InputHash string
	RerunOf        string
	StartedAt      time.Time
	StartedBy      string
	// IfCurrent guards the run's creation: ErrStale unless its deployment still
	// has this Artifact, these Bindings and these Vars. Neither IfCurrent nor Vars is stored.
	IfCurrent bool
	Vars      []byte
	// StateChain, if not empty, is the chain of StateRows that the run starts from. The commit that creates
	// the run gives ErrStale if that is gone, and else keeps it while the run is stored. It is not read back.
	StateChain string
	// InputFiles and StateFiles are ids of files that the run starts with, and are not stored. The commit that creates
	// the run gives a *MissingFileError unless the former are stored, and ErrStale unless the deployment's state has the latter.
	InputFiles, StateFiles []string
	// Firing, or the id of an Alert, is what the run is started for. The commit
	// that creates the run records the one, with the run's id, or deletes the
	// other: ErrConflict if that has been done. Neither is stored with the run.
	Firing *Firing
	Alert  string
	// Lineage and ChildKey are set for a run that a start step creates. The commit that creates the run
	// stores the key, with the run's id: ErrConflict if its name is in use. The key is not read back.
	Lineage  Lineage
	ChildKey *ChildKey
	// Place is set for a new run that takes turns with others. It is not read back.
	Place *Place

	RunState
	// Epoch starts at 1 and rises with each claim.
	Epoch int64
	// TraceCount is the Traced of the run's last entry.
	TraceCount int
	Deaths     Deaths
}

// Deaths tells of the processes that have died while they owned a run, since the run last
// advanced. It lets the next owner stop a crash loop. A store that leaves it zero has no such guard.
type Deaths struct {
	// Count rises by one whenever the store takes the run from a dead owner.
	// The store then also sets Alone, if that owner had no other run.
	Count int
	Alone bool
	// Trials counts those of the owners that died while they were computing this run, and no other that is under suspicion.
	// A death in heavy work counts several times.
	Trials int
}

// RunState is the part of a run that changes.
type RunState struct {
	Status Status
	// UpdatedAt is when the state was last written: for an ended run, its end.
	UpdatedAt time.Time
	// Owned says that a process is advancing the run. A commit that sets it
	// makes, or keeps, the committing process the owner.
	Owned bool
	// WakeAt is when a run without an owner needs one; zero for never.
	WakeAt time.Time
	// AwaitsTurn keeps a Queued run without an owner from being due until its turn comes: see Place. It is not read back.
	AwaitsTurn bool
	// Asking says that an interrupt is open, as it may be while another branch works or sleeps.
	Asking bool
	// Detail holds the output, error and interrupts, opaque to a store.
	Detail []byte
	// Brief is the little of Detail that a list shows, and is opaque too. Where it is empty, the stored one stays.
	Brief []byte
	// Needs lists, sorted, the features that a process must have to read the run's journal and artifact.
	Needs []string
}

// RunFilter selects runs. An empty field matches all.
type RunFilter struct {
	Deployment string
	Status     Status
	Asking     bool
	// Parent is the id of a run, whose children are wanted.
	Parent string
}

// Runs reads runs. The cost of a method doesn't grow with the number of ended runs.
type Runs interface {
	Get(ctx context.Context, id string) (Run, error)
	ByKey(ctx context.Context, deployment, key string) (Run, error)
	// List is ordered by falling id, and leaves Detail out.
	List(ctx context.Context, filter RunFilter, page Page) ([]Run, error)
	Count(ctx context.Context) (map[Status]int, error)
	// Using returns the ids of up to 20 runs that have not ended and are bound
	// to the concrete source.
	Using(ctx context.Context, source string) ([]string, error)
}

// Sweeper deletes ended runs, with their journals and requests.
type Sweeper interface {
	// Delete gives an *InUseError for a run that has not ended.
	Delete(ctx context.Context, id string) error
	// DeleteEnded deletes up to limit runs that ended before the time, and counts them.
	DeleteEnded(ctx context.Context, before time.Time, limit int) (int, error)
}
