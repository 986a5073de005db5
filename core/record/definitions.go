package record

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Draft is a workflow being written. It may be invalid.
type Draft struct {
	ID        string
	Revision  int
	Workflow  json.RawMessage
	UpdatedAt time.Time
	UpdatedBy string
	// LeftByPublish says that a failed publish wrote this revision.
	LeftByPublish bool
}

// AnyRevision makes Drafts.Put unconditional.
const AnyRevision = -1

// Drafts stores drafts. Revisions of an id rise by one and are never reused,
// not even after a delete.
type Drafts interface {
	// Put returns the new revision. ErrConflict unless the stored revision is
	// expect, where 0 means that there is no such draft.
	Put(ctx context.Context, draft Draft, expect int) (int, error)
	Get(ctx context.Context, id string) (Draft, error)
	// List is ordered by id, and leaves Workflow out.
	List(ctx context.Context, page Page) ([]Draft, error)
	// Delete gives ErrConflict unless the stored revision is expect.
	Delete(ctx context.Context, id string, expect int) error
}

// ArtifactRef names one version of an artifact.
type ArtifactRef struct {
	ID      string `json:"artifact"`
	Version int    `json:"version"`
}

// Artifact is a checked workflow. It never changes.
type Artifact struct {
	ArtifactRef
	// Hash identifies Workflow and Contracts together.
	Hash        string
	Description string
	Workflow    json.RawMessage
	// Contracts is what the workflow was checked against, opaque to a store.
	Contracts []byte
	// Sources are the logical sources that need a binding.
	Sources []string
	// Children are the artifacts that it runs as subworkflows.
	Children  []ArtifactRef
	CreatedAt time.Time
	CreatedBy string
}

// Artifacts stores artifacts. Versions of an id rise by one and are never
// reused, not even after a delete.
type Artifacts interface {
	// Save ignores artifact.Version, and returns the next version, or the latest
	// if that has the same Hash. ErrNotFound if a child is gone.
	Save(ctx context.Context, artifact Artifact) (int, error)
	// Get takes version 0 for the latest.
	Get(ctx context.Context, ref ArtifactRef) (Artifact, error)
	// List gives each id's latest version, ordered by id, without Workflow,
	// Contracts and Children.
	List(ctx context.Context, page Page) ([]Artifact, error)
	// Versions lists an id's versions in rising order.
	Versions(ctx context.Context, id string) ([]int, error)
	// Delete takes version 0 for all. It gives an *InUseError while a deployment,
	// a parent that stays, or a run that has not ended needs one of them. With
	// dryRun it only gives the error that it would.
	Delete(ctx context.Context, ref ArtifactRef, dryRun bool) error
}

// Binding says which source does the work of one that a workflow names.
type Binding struct {
	Logical  string `json:"logical_source"`
	Concrete string `json:"concrete_source"`
}

// Deployment is an artifact version with its sources bound.
type Deployment struct {
	ID       string
	Artifact ArtifactRef
	Bindings []Binding
	// Tool says that the deployment is also offered as an MCP tool.
	Tool      bool
	UpdatedAt time.Time
	UpdatedBy string
	// Vars is a JSON object with sorted keys and without the schema's defaults, or nil for none.
	Vars []byte
	// Restores is the number of the HistoryEntry that a rollback returns to, or 0. Only History reads it back.
	Restores int
	// IfLatest, unless 0, guards a write to a store that has History: ErrConflict
	// unless that is the number of the latest HistoryEntry. It is not stored.
	IfLatest int
}

// SameAs reports whether two deployments have the same artifact, bindings, vars and Tool.
func (d Deployment) SameAs(other Deployment) bool {
	return d.Artifact == other.Artifact && d.Tool == other.Tool &&
		slices.Equal(d.Bindings, other.Bindings) && bytes.Equal(d.Vars, other.Vars)
}

// Deployments stores deployments and the state that they keep between runs.
type Deployments interface {
	// Put replaces a deployment and keeps its state. ErrNotFound if the artifact is gone.
	Put(ctx context.Context, deployment Deployment) error
	Get(ctx context.Context, id string) (Deployment, error)
	// List is ordered by id.
	List(ctx context.Context, page Page) ([]Deployment, error)
	// Delete removes the state too. The deployment's runs stay. It gives an
	// *InUseError while the deployment has a trigger.
	Delete(ctx context.Context, id string) error
	// State returns what Commit.Persist last wrote, or nil. In a store with States, wf
	// writes a large state as StateRows, and this is then only its reference to them.
	State(ctx context.Context, id string) ([]byte, error)
}
