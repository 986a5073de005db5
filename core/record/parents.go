package record

import "context"

// SubworkflowUse says that a deployment runs a subworkflow, at any depth.
type SubworkflowUse struct {
	Deployment string
	// Parent is the id of the artifact that names the subworkflow, and Version is the version that it pins.
	Parent  string
	Version int
}

// Parents finds the users of subworkflows. A store may lack it.
type Parents interface {
	// UsingOlder returns up to limit uses of the versions of an artifact that come before ref, ordered by deployment.
	UsingOlder(ctx context.Context, ref ArtifactRef, limit int) ([]SubworkflowUse, error)
}
