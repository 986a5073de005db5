package record

import "context"

// Place puts a new run among its deployment's unfinished runs with the same key. They get their turns
// in the order of their creation, and each keeps its turn until a commit with LeavesPlace.
//
// The commit that creates the run gives a *FullError if the run can't have its turn at once, unless its state is AwaitsTurn.
type Place struct {
	Key string
	// Limit is how many runs of the key may have a turn, this one included, when it gets its own.
	Limit int
	// Replacement, if not nil, is the Data of a Request. It is posted to each run of the key but the
	// newest Limit, once. Such a run has no turn from then on, and yet counts against Limit until it ends.
	Replacement []byte
}

// FullError refuses a new run whose key is at its limit. It wraps ErrConflict.
type FullError struct {
	// Run is the oldest of the runs that are in the way.
	Run string
}

func (e *FullError) Error() string { return "the run " + e.Run + " is in the way" }

// Unwrap returns ErrConflict.
func (e *FullError) Unwrap() error { return ErrConflict }

// Turn is where a run with a Place stands.
type Turn struct {
	// HasCome says that the run may go on.
	HasCome bool
	// Behind is empty if it has. Otherwise it has the ids of up to 20 other runs that count against the limit, oldest first.
	Behind []string
}

// Places serves the runs that take turns. A store that has this port also
// follows Run.Place, RunState.AwaitsTurn and Commit.LeavesPlace.
type Places interface {
	// Turn gives ErrNotFound for a run that has no place. Its cost doesn't grow with the number of runs that wait.
	Turn(ctx context.Context, run string) (Turn, error)
	// KeepState does for a run that exists what its creation does with StateChain and StateFiles, in place
	// of any earlier chain. It gives ErrStale unless the deployment's state still has them, and ErrConflict
	// unless the run is owned and at its Epoch.
	KeepState(ctx context.Context, run Run) error
}
