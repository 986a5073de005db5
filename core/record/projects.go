package record

import "context"

// Claim says which project has last applied something. Deleting a deployment or a trigger ends its claim.
type Claim struct {
	// Kind is "workflow", "deployment" or "trigger".
	Kind, ID             string
	Project, Environment string
}

// ProjectBase is what a Release is planned from.
type ProjectBase struct {
	// Revision counts the project's releases.
	Revision int
	// Stamp changes with each new artifact or claim, and each write of a deployment or a trigger.
	Stamp string
	// Claims are those of all projects.
	Claims []Claim
	// LastVersions has the highest version that each artifact has ever had.
	LastVersions map[string]int
}

// Release is all that one apply of a project writes.
type Release struct {
	Project string
	// Stamp is that of the ProjectBase.
	Stamp string
	// Artifacts have their versions, which rise but may skip numbers. Subworkflows come first.
	Artifacts   []Artifact
	Deployments []Deployment
	// Triggers have the revisions that Triggers.Put takes.
	Triggers                            []Trigger
	DeletedDeployments, DeletedTriggers []string
	Claims                              []Claim
}

// Projects writes many definitions at once. A store may lack it.
type Projects interface {
	// Base must be read before anything else that a release depends on.
	Base(ctx context.Context, project string) (ProjectBase, error)
	// Apply writes all of a release, or nothing. Each part has the effects and errors that
	// it has in its own port. ErrConflict unless the store's stamp is still the release's.
	Apply(ctx context.Context, release Release) error
}
