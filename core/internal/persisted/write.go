package persisted

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// These end a transaction's attempt. They wrap ErrConflict, so that nobody counts them as faults of the store.
var (
	errLarge = fmt.Errorf("%w: the state is too large to change in the transaction", record.ErrConflict)
	errMoved = fmt.Errorf("%w: another write has changed the state", record.ErrConflict)
)

// Refused is the error of a commit whose writes would break the state's schema. It wraps record.ErrConflict.
type Refused struct {
	// Failures are those of machine.StateWrites.Apply.
	Failures []*journal.Failure
}

func (e *Refused) Error() string { return e.Failures[0].Message }

func (e *Refused) Unwrap() error { return record.ErrConflict }

// Edit returns a state's next values, and doesn't modify the stored ones. It may be called more than once.
type Edit func(stored map[string]any) (map[string]any, error)

// writer makes one transaction, with a record.Commit's Persist and StateRow.
type writer func(persist func(stored []byte) ([]byte, error), row *record.StateRow) error

// Commit makes a run's commit, together with its writes to the deployment's state, which may be nil.
// After a *Refused, as after any error, nothing has been written.
func (k *Keeper) Commit(ctx context.Context, c record.Commit, deployment string, writes *machine.StateWrites) error {
	if writes == nil {
		return k.store.Journal.Commit(ctx, c)
	}
	deployed, err := k.deployedProgram(ctx, deployment)
	if err != nil {
		return err
	}
	edit := func(stored map[string]any) (map[string]any, error) {
		next, refusals := writes.Apply(stored, deployed)
		if refusals != nil {
			return nil, &Refused{Failures: refusals}
		}
		return next, nil
	}
	return k.update(ctx, deployment, edit, func(persist func([]byte) ([]byte, error), row *record.StateRow) error {
		c.Persist = persist
		c.StateRow = row
		return k.store.Journal.Commit(ctx, c)
	})
}

// Update changes a deployment's state outside a run.
func (k *Keeper) Update(ctx context.Context, deployment string, edit Edit) error {
	if k.store.States == nil {
		return diag.Errorf(diag.Unavailable, "in this store only a run can change a deployment's state")
	}
	return k.update(ctx, deployment, edit, func(persist func([]byte) ([]byte, error), row *record.StateRow) error {
		return k.store.States.Write(ctx, deployment, persist, row)
	})
}

func (k *Keeper) update(ctx context.Context, deployment string, edit Edit, write writer) error {
	err := write(func(stored []byte) ([]byte, error) { return k.editSmall(stored, edit) }, nil)
	if !errors.Is(err, errLarge) {
		return err
	}
	// This process's writers take turns, because all but one of them would only work in vain.
	turn, _ := k.writers.LoadOrStore(deployment, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	for {
		if err := k.updateLarge(ctx, deployment, edit, write); !errors.Is(err, errMoved) {
			return err
		}
	}
}

// editSmall is called inside the transaction. It gives errLarge if the state is large, before the edit or after it.
func (k *Keeper) editSmall(stored []byte, edit Edit) ([]byte, error) {
	hasChains := k.store.States != nil
	if isHead(stored) || hasChains && len(stored) > maxInlineBytes {
		return nil, errLarge
	}
	values, err := journal.DecodeState(stored)
	if err != nil {
		return nil, err
	}
	next, err := edit(values)
	if err != nil {
		return nil, err
	}
	if hasChains && !isSmall(next) {
		return nil, errLarge
	}
	return value.Encode(next), nil
}

// updateLarge gives errMoved if another write comes between its read and its transaction.
func (k *Keeper) updateLarge(ctx context.Context, deployment string, edit Edit, write writer) error {
	current, err := k.Current(ctx, deployment)
	if err != nil {
		return err
	}
	next, err := edit(current.Values)
	if err != nil {
		return err
	}
	nextStored, row := encodeNext(current, next)
	return write(func(stored []byte) ([]byte, error) {
		if !bytes.Equal(stored, current.stored) {
			return nil, errMoved
		}
		return nextStored, nil
	}, row)
}

// deployedProgram returns nil if the deployment is gone, or its workflow needs a newer wf.
func (k *Keeper) deployedProgram(ctx context.Context, id string) (*check.Program, error) {
	if k.store.Deployments == nil {
		return nil, nil
	}
	deployment, err := k.store.Deployments.Get(ctx, id)
	var program *check.Program
	if err == nil {
		program, err = k.programs.Program(ctx, deployment.Artifact)
	}
	if errors.Is(err, record.ErrNotFound) || feature.IsMissing(err) {
		return nil, nil
	}
	return program, err
}
