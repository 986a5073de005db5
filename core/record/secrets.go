package record

import (
	"context"
	"time"
)

// Secret is an auth record as it is stored.
type Secret struct {
	ID, Kind string
	// Sealed is encrypted by the caller, and never the same twice, so it also
	// serves as the record's revision.
	Sealed    []byte
	UpdatedAt time.Time
}

// Secrets stores auth records.
type Secrets interface {
	// Put adds or replaces a record, and ends any lease on it.
	Put(ctx context.Context, secret Secret) error
	Get(ctx context.Context, id string) (Secret, error)
	// List is ordered by id.
	List(ctx context.Context) ([]Secret, error)
	Delete(ctx context.Context, id string) error
	// Lease makes the caller the only one to renew a record, until the given time.
	// ErrConflict if the record is no longer as seen, or a lease lasts past now.
	Lease(ctx context.Context, seen Secret, now, until time.Time) error
	// Release ends the lease that lasts until the given time, if there is one.
	Release(ctx context.Context, id string, until time.Time) error
	// Replace is Put, but gives ErrConflict unless the record is still as seen.
	Replace(ctx context.Context, seen, next Secret) error
}
