package attention

import (
	"context"
	"slices"

	"github.com/wf/wf/core/record"
)

// NoServer is what to tell a caller for whom LacksServer holds.
const NoServer = `no server is running on this store, so no schedule will fire; start one with "wf serve"`

// LacksServer reports whether it is known that no process fires the store's schedules.
// It gives only a hint, so it takes an error of the store for not knowing.
func (f *Finder) LacksServer(ctx context.Context) bool {
	switch {
	case f.Serving:
		return false
	case f.Store.Cluster != nil:
		nodes, err := f.Store.Cluster.Nodes(ctx)
		return err == nil && !slices.ContainsFunc(nodes, func(node record.Node) bool { return node.Alive })
	case f.Store.Servers != nil:
		anyAlive, err := f.Store.Servers.AnyAlive()
		return err == nil && !anyAlive
	}
	return false
}

// NeedsServer reports whether a trigger is a schedule that is not paused.
func NeedsServer(t record.Trigger) bool { return t.Cron != "" && !t.Paused }

// schedulesWithoutServer has at most one item, which names the first schedule.
func (s survey) schedulesWithoutServer(ctx context.Context) ([]Item, error) {
	if !s.LacksServer(ctx) {
		return nil, nil
	}
	triggers, err := s.Store.Triggers.List(ctx, "", record.Page{Limit: maxListed})
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(triggers, NeedsServer)
	if first < 0 {
		return nil, nil
	}
	return []Item{{ID: triggers[first].ID, Message: NoServer}}, nil
}
