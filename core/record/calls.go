package record

import (
	"context"
	"time"
)

// Call is a capability call that was made outside any run.
type Call struct {
	ID string
	At time.Time
	// Data is versioned, and opaque to a store.
	Data []byte
}

// Calls keeps recent calls.
type Calls interface {
	Put(ctx context.Context, call Call) error
	Get(ctx context.Context, id string) (Call, error)
	// Prune deletes the calls made before the time, and then the oldest until at
	// most count calls and that many bytes are left. It writes nothing if there are none.
	Prune(ctx context.Context, before time.Time, count, bytes int) error
}
