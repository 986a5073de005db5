package replay

import (
	"context"

	"github.com/wf/wf/core/internal/journal"
)

// States gives the versions of large persisted states, which runs only refer to.
type States interface {
	Version(ctx context.Context, version journal.StateVersion) (map[string]any, error)
}

// LoadState sets the Values of a stored start, if that only refers to its state. The start may be nil.
func (r Reader) LoadState(ctx context.Context, start *journal.Start) (err error) {
	if start == nil || !start.RefersToState() {
		return nil
	}
	start.Values, err = r.States.Version(ctx, start.StateVersion)
	return err
}
