package record

import (
	"context"
	"time"
)

// MaxDigestDetail is the most bytes of a run's Detail that its Digest holds.
const MaxDigestDetail = 2 << 10

// Digest is the little of a run that statistics need. The fields are as in Run.
type Digest struct {
	ID        string
	Artifact  ArtifactRef
	Status    Status
	StartedAt time.Time
	UpdatedAt time.Time
	// Detail is empty if DetailBytes exceeds MaxDigestDetail.
	Detail      []byte
	DetailBytes int
}

// Digests reads many runs cheaply. A store may lack it.
type Digests interface {
	// List returns a deployment's runs by falling id. The cost grows only with the page.
	List(ctx context.Context, deployment string, page Page) ([]Digest, error)
}
