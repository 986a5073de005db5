package record

import "context"

// HistoryEntry is a deployment as one change left it.
type HistoryEntry struct {
	// Number starts at 1 for each deployment, and rises by one.
	Number int
	Deployment
}

// History reads what each deployment has been. A store may lack it, and then keeps no Deployment.Vars either.
//
// In a store that has it, each write that changes a deployment adds an entry in the same transaction,
// so the latest entry is the present state. Deployments.Delete removes the entries.
type History interface {
	// List returns up to limit entries, the latest first. It begins at the number from, or for 0 at the latest.
	List(ctx context.Context, deployment string, from, limit int) ([]HistoryEntry, error)
}
