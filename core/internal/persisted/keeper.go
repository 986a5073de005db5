package persisted

import (
	"context"
	"errors"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Programs gives the workflows that deployments are pinned to.
type Programs interface {
	Program(ctx context.Context, ref record.ArtifactRef) (*check.Program, error)
}

// Keeper reads and writes the persisted state of one store's deployments. It is safe for concurrent use.
type Keeper struct {
	Store    record.Store
	Programs Programs
}

// Refused is the error of a commit whose writes would break the state's schema. It wraps record.ErrConflict.
type Refused struct {
	// Failures are those of machine.StateWrites.Apply.
	Failures []*journal.Failure
}

func (e *Refused) Error() string { return e.Failures[0].Message }

func (e *Refused) Unwrap() error { return record.ErrConflict }

// Commit makes a run's commit, together with its writes to the deployment's state, which may be nil.
// After a *Refused, as after any error, nothing has been written.
func (k *Keeper) Commit(ctx context.Context, c record.Commit, deployment string, writes *machine.StateWrites) error {
	if writes == nil {
		return k.Store.Journal.Commit(ctx, c)
	}
	deployed, err := k.deployedProgram(ctx, deployment)
	if err != nil {
		return err
	}
	c.Persist = func(data []byte) ([]byte, error) {
		stored, err := Decode(data)
		if err != nil {
			return nil, err
		}
		next, refusals := writes.Apply(stored, deployed)
		if refusals != nil {
			return nil, &Refused{Failures: refusals}
		}
		return value.Encode(next), nil
	}
	return k.Store.Journal.Commit(ctx, c)
}

// deployedProgram returns nil if the deployment is gone, or its workflow needs a newer wf.
func (k *Keeper) deployedProgram(ctx context.Context, id string) (*check.Program, error) {
	if k.Store.Deployments == nil {
		return nil, nil
	}
	deployment, err := k.Store.Deployments.Get(ctx, id)
	var program *check.Program
	if err == nil {
		program, err = k.Programs.Program(ctx, deployment.Artifact)
	}
	if errors.Is(err, record.ErrNotFound) || feature.IsMissing(err) {
		return nil, nil
	}
	return program, err
}

// Decode reads a stored state.
func Decode(data []byte) (map[string]any, error) {
	return (&journal.Start{State: data}).StateValues()
}
