package contracts

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/record"
)

// Lister returns a source's listing, or a *diag.Error if there is none. It returns
// the same pointer for as long as the listing has not changed.
type Lister func(ctx context.Context, source string) (*capability.Listing, error)

// Source identifies a source.
type Source struct {
	ID string
	// Platform says that it is one of wf's own, which need no binding.
	Platform bool
}

// Library caches what is worked out from listings and artifacts. Once its exported
// fields are set, it is safe for concurrent use.
type Library struct {
	// Sources lists every source, without reaching any.
	Sources func(ctx context.Context) ([]Source, error)
	// Cached gives the listings against which drafts are checked.
	Cached Lister
	// Call reaches the workers that compile the code of a draft.
	Call      func(ctx context.Context, source string, call capability.Call) capability.Result
	Artifacts record.Artifacts
	// Deployments has those that the start steps of a draft name.
	Deployments record.Deployments
	// PlannedInputs has, by id, the input schemas of deployments that are about to be saved. They come before Deployments.
	PlannedInputs map[string]*schema.Schema
	// Shapes keeps what has been learned of outputs that have no schema.
	Shapes record.Cache
	// MaxSteps returns the most steps that a draft or a recipe may have. It doesn't apply to a stored artifact.
	MaxSteps func() int
	// Serving says that the process outlasts an operation, so that a source can go on starting after a search.
	Serving bool
	// KeepAll lifts the bound on compiled artifacts, for a library that lasts for one operation.
	KeepAll bool

	mu sync.RWMutex
	// offers holds the latest offer of each source, by its id.
	offers map[string]*Offer
	// late holds the sources that didn't answer the latest search in time.
	late map[string]bool
	// compiled holds at most maxCompiled artifacts, unless KeepAll is set.
	compiled map[record.ArtifactRef]*Artifact
	// soundCode holds the hashes of at most maxSoundCode texts that compile.
	soundCode map[[sha256.Size]byte]bool
}
