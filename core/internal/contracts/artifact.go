package contracts

import (
	"context"
	"math"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// maxCompiled bounds the artifacts that a Library keeps compiled.
const maxCompiled = 256

// Artifact is a stored artifact, compiled against what it pins. It is shared, and must not be modified.
type Artifact struct {
	record.Artifact
	Program *check.Program
	// Warnings are what its check finds. A check that has become stricter may find errors too, which refuse nothing.
	Warnings []diag.Diagnostic

	pinned   []*Contract
	children map[record.ArtifactRef]*Artifact
	// recipeWarnings holds the Warnings of the recipes that it pins.
	recipeWarnings map[workflow.Ref][]diag.Diagnostic

	mu sync.Mutex
	// verdicts caches the drift for each way in which the artifact has been bound.
	verdicts map[string]verdict
}

// Artifact returns one version of an artifact, which must not be 0. It may come
// from the cache although it has since been deleted. If the artifact or one of its
// subworkflows needs a newer wf, feature.IsMissing is true for the error.
func (l *Library) Artifact(ctx context.Context, ref record.ArtifactRef) (*Artifact, error) {
	l.mu.RLock()
	cached := l.compiled[ref]
	l.mu.RUnlock()
	if cached != nil {
		return cached, nil
	}
	compiled, err := l.compile(ctx, ref)
	if err != nil {
		return nil, err
	}
	l.keepCompiled(ref, compiled)
	return compiled, nil
}

// keepCompiled caches an artifact. If the cache is full, it drops another one at random.
func (l *Library) keepCompiled(ref record.ArtifactRef, a *Artifact) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.compiled == nil {
		l.compiled = map[record.ArtifactRef]*Artifact{}
	}
	for other := range l.compiled {
		if l.KeepAll || len(l.compiled) < maxCompiled {
			break
		}
		delete(l.compiled, other)
	}
	l.compiled[ref] = a
}

func (l *Library) compile(ctx context.Context, ref record.ArtifactRef) (*Artifact, error) {
	stored, err := l.Artifacts.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	// The pins come first, because they say whether this wf can read the workflow.
	pinned, err := readPins(stored)
	if err != nil {
		return nil, err
	}
	a := &Artifact{Artifact: stored, children: map[record.ArtifactRef]*Artifact{}, verdicts: map[string]verdict{}}
	for _, p := range pinned {
		a.pinned = append(a.pinned, newContract(p))
	}
	for _, childRef := range stored.Children {
		child, err := l.Artifact(ctx, childRef)
		if err != nil {
			return nil, err
		}
		a.children[childRef] = child
	}
	decoded, err := value.Decode(stored.Workflow)
	if err != nil {
		return nil, damaged(ref, err)
	}

	// It passed its check when it was saved. No later limit, and no stricter check, refuses it.
	parsed, problems := workflow.Parse(decoded, math.MaxInt)
	catalog := newPinnedCatalog(a, asPinned{})
	a.Program, a.Warnings = check.Check(parsed, problems, catalog)
	a.Program.Version = stored.Version
	a.recipeWarnings = catalog.recipes.diagnostics
	return a, nil
}

// substitutes says what a check takes in place of an artifact's pins and subworkflows.
type substitutes interface {
	// contractFor returns nil if the capability is gone.
	contractFor(pinned *Contract) *Contract
	programFor(child *Artifact) *check.Program
}

// asPinned substitutes nothing.
type asPinned struct{}

func (asPinned) contractFor(pinned *Contract) *Contract { return pinned }

func (asPinned) programFor(child *Artifact) *check.Program { return child.Program }

// pinnedCatalog is the check.Catalog of an artifact. It gives no reason for a name
// that finds nothing, since the check of drift reports that itself.
type pinnedCatalog struct {
	artifact    *Artifact
	byRef       map[workflow.Ref]*Contract
	recipes     recipes
	substitutes substitutes
}

func newPinnedCatalog(a *Artifact, s substitutes) *pinnedCatalog {
	byRef := map[workflow.Ref]*Contract{}
	for _, pinned := range a.pinned {
		byRef[pinned.Ref] = pinned
		// A recipe's document is pinned as it is, and so may have qualified names.
		byRef[workflow.Ref{Name: pinned.String()}] = pinned
	}
	return &pinnedCatalog{
		artifact:    a,
		byRef:       byRef,
		recipes:     recipes{maxSteps: math.MaxInt, lenient: true},
		substitutes: s,
	}
}

// Capability implements check.Catalog.
func (c *pinnedCatalog) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	pinned := c.byRef[ref]
	if pinned == nil {
		return nil, nil
	}
	contract := c.substitutes.contractFor(pinned)
	if contract == nil {
		return nil, nil
	}
	return c.recipes.expand(contract, c)
}

// Workflow implements check.Catalog.
func (c *pinnedCatalog) Workflow(name string, version int) (*check.Program, *check.Miss) {
	child := c.artifact.children[record.ArtifactRef{ID: name, Version: version}]
	if child == nil {
		return nil, nil
	}
	return c.substitutes.programFor(child), nil
}
