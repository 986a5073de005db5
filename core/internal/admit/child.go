package admit

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/chore"
	"github.com/wf/wf/core/record"
)

const (
	// childKeyLifetime is the least time for which a key is kept after it was last offered.
	childKeyLifetime = 90 * 24 * time.Hour
	// renewalInterval is how seldom a key that is offered again is written, so that most polls only read.
	renewalInterval = 24 * time.Hour
	expiryInterval  = time.Hour
)

// Child asks for the run of a start step.
type Child struct {
	Deployment string
	// Input is JSON.
	Input []byte
	// Key is the step's "key", or empty.
	Key string
	// Parent is the id of the step's run. Step is the same for each attempt of this execution of the step, and for no other.
	Parent string
	Step   string
}

// keyName is stored, so its forms never change. Their first words keep a workflow's keys apart from wf's own.
func (c Child) keyName() string {
	if c.Key == "" {
		return "step " + c.Step
	}
	return "key " + c.Key
}

// childOrigin is what the commit that creates a child stores with it.
type childOrigin struct {
	lineage record.Lineage
	key     record.ChildKey
}

// StartChild creates a child, unless its key has been used. It returns the id of the run that has the key,
// and whether this step has created that run. So an attempt after a crash gives what the first would have.
func (a *Admitter) StartChild(ctx context.Context, child Child) (id string, created bool, err error) {
	if a.Store.Children == nil {
		return "", false, diag.Errorf(diag.Unavailable, "this store can't keep the keys of start steps")
	}
	key, err := a.offerKey(ctx, child)
	if errors.Is(err, record.ErrNotFound) {
		key, err = a.createChild(ctx, child)
	}
	if run, isSkipped := SkippedFor(err); isSkipped { // The key stays unused, so a later step may start the run.
		return run, false, nil
	}
	if errors.Is(err, record.ErrConflict) { // Another step with the same key has come first.
		key, err = a.offerKey(ctx, child)
	}
	return key.Run, key.Step == child.Step, err
}

// offerKey returns the child's key and extends its life, or gives record.ErrNotFound if it is unused.
func (a *Admitter) offerKey(ctx context.Context, child Child) (record.ChildKey, error) {
	key, err := a.Store.Children.Key(ctx, child.Deployment, child.keyName())
	if err != nil || time.Since(key.OfferedAt) < renewalInterval {
		return key, err
	}
	return key, a.Store.Children.RenewKey(ctx, child.Deployment, key.Name, time.Now())
}

func (a *Admitter) createChild(ctx context.Context, child Child) (record.ChildKey, error) {
	parent, err := a.Store.Runs.Get(ctx, child.Parent)
	if err != nil {
		return record.ChildKey{}, err
	}
	lineage := record.Lineage{
		Parent: parent.ID,
		Root:   cmp.Or(parent.Lineage.Root, parent.ID),
		Depth:  parent.Lineage.Depth + 1,
	}
	if err := a.descendants.allowOneMore(ctx, a.Store.Children, lineage); err != nil {
		return record.ChildKey{}, err
	}
	key := record.ChildKey{Name: child.keyName(), Step: child.Step, OfferedAt: time.Now()}
	result, err := a.Start(ctx, Request{
		Deployment: child.Deployment,
		Input:      StoredInput(child.Input),
		StartedBy:  parent.StartedBy,
		child:      &childOrigin{lineage: lineage, key: key},
	})
	key.Run = result.Run.ID
	return key, err
}

// ExpireChildKeys deletes old keys until ctx ends. In a cluster it leaves that to the leader.
func (a *Admitter) ExpireChildKeys(ctx context.Context, log *slog.Logger) {
	expiry := chore.Chore{Name: "deleting the old keys of start steps", Log: log}
	expiry.Repeat(ctx, func(ctx context.Context) (time.Duration, error) {
		if a.Store.Children == nil || !chore.Leads(a.Store.Cluster) {
			return expiryInterval, nil
		}
		return expiryInterval, a.Store.Children.DeleteKeys(ctx, time.Now().Add(-childKeyLifetime-renewalInterval))
	})
}
