package admit

import (
	"context"
	"errors"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// Rerun is the part of a request that runs an ended run again.
//
// A run, its reruns and theirs form one chain, because each rerun takes the key
// that follows the chain's last run. So every rerun knows the effects of all the
// runs before it, and of two that start at once, only one is created.
type Rerun struct {
	// Of is the run whose results are reused.
	Of record.Run
	// Last is the end of the chain. It is Of if that has not been rerun.
	Last record.Run
	// AnyCompleted says that Of, or a rerun after it, has completed.
	AnyCompleted bool

	// CallerKey is the request's idempotency_key, if it has one.
	CallerKey string
	// Confirmed lets the new run repeat an effect that shows only while it runs.
	Confirmed bool
	// Approve must be set. It is called just before the run is created, with the
	// effects that the run is known to repeat. Its error is Start's.
	Approve func(repeats replay.Repeats) error

	// HasUndo says that the new run's workflow has an "undo". StaleEffects is then replay.StaleEffects for it.
	HasUndo      bool
	StaleEffects []string

	recalled journal.Start
}

// NewRerun follows the chain of a run to its end. The argument recalled is what replay's Recall gave for the run.
func (a *Admitter) NewRerun(ctx context.Context, of record.Run, recalled journal.Start) (*Rerun, error) {
	rerun := &Rerun{Of: of, Last: of, recalled: recalled}
	for {
		if rerun.Last.Status == record.Completed {
			rerun.AnyCompleted = true
		}
		next, err := a.NextRerun(ctx, rerun.Last)
		if errors.Is(err, record.ErrNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		rerun.Last = next
	}
	if rerun.Last.ID == of.ID {
		return rerun, nil
	}
	later, _, err := a.Journals.Recall(ctx, rerun.Last, "")
	if err != nil {
		return nil, err
	}
	rerun.recalled.AddEffects(later)
	return rerun, nil
}

// PrepareUndos must be called if the new run's program has an "undo". It keeps that run from undoing the work of a completed one.
func (r *Rerun) PrepareUndos(program *check.Program) {
	r.HasUndo = true
	r.StaleEffects = replay.StaleEffects(r.recalled.Past, program)
	if r.AnyCompleted {
		r.recalled.MarkResultsFinal()
	}
}

// NextRerun returns the run that follows a run in its chain, or record.ErrNotFound.
func (a *Admitter) NextRerun(ctx context.Context, run record.Run) (record.Run, error) {
	return a.Store.Runs.ByKey(ctx, run.Deployment, rerunKey(run.ID).name)
}

// FindRepeatedRerun returns the run with that idempotency_key among those that follow a run in its chain,
// with Repeated set, or else the zero Result.
func (a *Admitter) FindRepeatedRerun(ctx context.Context, run record.Run, callerKey string) (Result, error) {
	if callerKey == "" {
		return Result{}, nil
	}
	wanted := hashRerunKey(callerKey)
	for {
		next, err := a.NextRerun(ctx, run)
		if errors.Is(err, record.ErrNotFound) {
			return Result{}, nil
		}
		if err != nil {
			return Result{}, err
		}
		if next.InputHash == wanted {
			return Result{Run: next, Repeated: true}, nil
		}
		run = next
	}
}

// SuspectEffects is replay.SuspectEffects for all that the chain has done.
func (r *Rerun) SuspectEffects() (effects, handlers []string) {
	return replay.SuspectEffects(r.recalled.Past)
}

// Key returns the key that the request must have. If another rerun has started since NewRerun,
// the result is Repeated if that has the same CallerKey, and else a refusal with KeyReused.
func (r *Rerun) Key() Key {
	key := rerunKey(r.Last.ID)
	key.inputHash = hashRerunKey(r.CallerKey)
	return key
}
