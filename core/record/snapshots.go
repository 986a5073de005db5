package record

import "context"

// Snapshots keeps the latest snapshot of each long run, which spares a reader the journal up to there.
// Commit.Snapshot writes it, and it is deleted with its run. It is a cache, which a store may lose or lack.
type Snapshots interface {
	// Get returns a run's snapshot, or nil if it has none.
	Get(ctx context.Context, run string) ([]byte, error)
}
