package record

import (
	"context"
	"errors"
	"strings"
)

// Store is the set of ports.
type Store struct {
	// Kind and Location are shown by the status operation.
	Kind, Location string

	Drafts      Drafts
	Artifacts   Artifacts
	Deployments Deployments
	Runs        Runs
	Journal     Journal
	Owners      Owners
	Requests    Requests
	Sweeper     Sweeper
	Registry    Registry
	Cache       Cache
	Backups     Backups
	Calls       Calls
	Triggers    Triggers
	Alerts      Alerts
	Secrets     Secrets
	// Cluster is nil unless servers on several machines may share the store.
	Cluster Cluster
	// Features is nil in a store that can't leave a run to a newer process.
	Features FeatureFilter
	// Turns is nil unless servers on several machines may share the store.
	Turns Turns
	// Snapshots is nil in a store that keeps none. A run is then always replayed from its start.
	Snapshots Snapshots
	// States is nil in a store that keeps each deployment's state whole, however large it is.
	States States
	// Files is nil in a store that keeps no files.
	Files Files
	// Events is nil in a store that keeps no events. A workflow with a "wait" step can't run on it.
	Events Events
	// Children is nil in a store on which a start step fails.
	Children Children
	// Places is nil in a store on which a workflow with "concurrency" can't run.
	Places Places
	// Search is nil in a store on which run.list takes no query.
	Search Search
	// Digests is nil in a store on which deploy.stats fails.
	Digests Digests
	// Deliveries is nil in a store that keeps no requests of webhooks.
	Deliveries Deliveries
	// History is nil in a store that keeps neither the history of deployments nor their vars.
	History History
	// Projects is nil in a store to which no project can be applied.
	Projects Projects
	// Parents is nil in a store on which a publish doesn't warn of parents that stay on an older subworkflow.
	Parents Parents
	// Servers is nil in a store with a Cluster, and in one that can't tell whether a server is running.
	Servers Servers
}

// The errors of the ports, which are wrapped with their details.
var (
	// ErrNotFound is a record that doesn't exist, or no longer does.
	ErrNotFound = errors.New("not found")
	// ErrConflict is a write whose guard did not hold.
	ErrConflict = errors.New("conflict")
	// ErrStale is a start of a deployment that has been replaced or deleted.
	ErrStale = errors.New("the deployment has changed")
	// ErrUnavailable is a store that can't be used now and may be later: the
	// disk is full, the file is read-only, another process holds it too long.
	ErrUnavailable = errors.New("the store is unavailable")
)

// InUseError refuses to delete what others need.
type InUseError struct {
	// Users read like "deployment report.default". At most 20 are given.
	Users []string
}

func (e *InUseError) Error() string { return "in use by " + strings.Join(e.Users, ", ") }

// Page selects up to Limit records that follow the id After in a list's order.
type Page struct {
	After string
	Limit int
}

// Backups copies a store while it serves.
type Backups interface {
	// Backup makes the new directory dir, usable as a filesystem store's root.
	// ErrConflict if dir exists. A failed backup leaves nothing behind.
	Backup(ctx context.Context, dir string) error
}
