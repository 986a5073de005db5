package record

import (
	"context"
	"time"
)

// Node is one of the servers that share a store.
type Node struct {
	ID, Host, Version string
	PID               int
	StartedAt, SeenAt time.Time
	// Alive says that it holds its lease, and Self that it is this process.
	Alive, Leader, Self bool
	// Runs counts those that it is advancing.
	Runs int
}

// Cluster is a store that servers on several machines share.
type Cluster interface {
	// Serve lists this process, which is of that version of wf, among the nodes.
	// Until stop, it calls due when Owners or Requests may have work for it, and
	// moved when another node has ended or let go of a run. Neither may block.
	// They are hints: one may be lost.
	Serve(version string, due func(), moved func(run string)) (stop func())
	// Leads reports whether this process is to fire schedules and pass on alerts.
	// That only saves work: two may think so at once, and the guards keep each to once.
	// A process that doesn't lead still fires a schedule that the leader has left overdue.
	Leads() bool
	// Nodes is ordered by the time of their start.
	Nodes(ctx context.Context) ([]Node, error)
}
