package record

import (
	"context"
	"time"
)

// Lineage says where a run comes from that a start step has created. It is zero for any other run.
// The runs that it names may have been deleted.
type Lineage struct {
	// Parent is the run that has the step, and Root the first run of the chain of starts.
	Parent, Root string
	// Depth counts the starts since Root. It is 1 for Root's own children.
	Depth int
}

// ChildKey says that a start step has created a run. It outlasts that run, and is deleted with its deployment.
type ChildKey struct {
	// Name is unique within the deployment of the run, and has nothing to do with Run.Key.
	Name string
	// Run is the run that was created. Step identifies the execution of the step that created it.
	Run, Step string
	// OfferedAt is when the key was stored, or last renewed.
	OfferedAt time.Time
}

// Children serves start steps. A key is stored by the commit that creates its run: see Run.ChildKey.
// A store that has this port also keeps Run.Lineage, and follows RunFilter.Parent.
type Children interface {
	// Key gives ErrNotFound for a name that is unused.
	Key(ctx context.Context, deployment, name string) (ChildKey, error)
	// RenewKey sets a key's OfferedAt. It gives ErrNotFound if the key is gone.
	RenewKey(ctx context.Context, deployment, name string, offeredAt time.Time) error
	// DeleteKeys deletes the keys whose OfferedAt is before the time. It writes nothing when there are none.
	DeleteKeys(ctx context.Context, before time.Time) error
	// CountUnfinished counts the runs with that Root that have not ended. Its cost grows with the result.
	CountUnfinished(ctx context.Context, root string) (int, error)
}
