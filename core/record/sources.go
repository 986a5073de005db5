package record

import (
	"context"
	"encoding/json"
)

// StoredSource is a source that was added while serving.
type StoredSource struct {
	ID string
	// Spec is the source as a config file would have it, with nothing expanded.
	Spec    json.RawMessage
	Enabled bool
}

// Registry stores sources.
type Registry interface {
	// Add gives ErrConflict if the id is taken.
	Add(ctx context.Context, source StoredSource) error
	// List is ordered by id.
	List(ctx context.Context) ([]StoredSource, error)
	SetEnabled(ctx context.Context, id string, enabled bool) error
	SetSpec(ctx context.Context, id string, spec json.RawMessage) error
	Delete(ctx context.Context, id string) error
}

// Cache keeps what can be fetched again, such as sources' listings.
type Cache interface {
	// Get gives ErrNotFound for a key that was never put.
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, key string, value []byte) error
	// Delete accepts a key that was never put.
	Delete(ctx context.Context, key string) error
}
