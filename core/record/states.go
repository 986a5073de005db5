package record

import "context"

// StateRow is one row of a chain, which is how a deployment's large state is stored. A row never changes.
//
// A chain is the deployment's from the write that adds its first row, until a write that
// adds no row to it. It is kept for that long, and while a run with it as StateChain is stored.
type StateRow struct {
	Chain string
	// Seq counts from 0.
	Seq int
	// Data is opaque to a store.
	Data []byte
}

// States keeps the chains, and changes a deployment's state outside a run. A store may lack it.
type States interface {
	// Read returns the Data of a chain's rows from first to last, inclusive. ErrNotFound if one is missing.
	Read(ctx context.Context, chain string, first, last int) ([][]byte, error)
	// Write does what a Commit does with its Persist and its StateRow. ErrNotFound if the deployment is gone.
	Write(ctx context.Context, deployment string, persist func(stored []byte) ([]byte, error), row *StateRow) error
}
