package contracts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

const maxCompiled = 256

// Record returns a valid draft as an artifact, with each capability named in
// the structured form and each subworkflow's version filled in.
func (d *Draft) Record() (record.Artifact, error) {
	artifact := record.Artifact{ArtifactRef: record.ArtifactRef{ID: d.Name}, Description: d.Description, Sources: d.Required}
	var edits []diag.PatchOp
	for _, s := range d.Steps {
		if contract := d.Contracts[s]; contract != nil {
			use := fmt.Appendf(nil, `{"source":%s,"capability":%s}`, value.Encode(contract.Source), value.Encode(contract.Name))
			edits = append(edits, diag.PatchOp{Op: "replace", Path: s.Path + "/use", Value: use})
		} else if child := d.Children[s]; child != nil {
			edits = append(edits, workflow.Put("add", s.Path+"/version", int64(child.Version))...)
			if ref := (record.ArtifactRef{ID: s.Workflow, Version: child.Version}); !slices.Contains(artifact.Children, ref) {
				artifact.Children = append(artifact.Children, ref)
			}
		}
	}
	stored := pins{pinsHeader: pinsHeader{Version: pinsVersion, Needs: d.Needs}}
	for _, contract := range d.used {
		stored.Contracts = append(stored.Contracts, contract.pin())
	}
	slices.SortFunc(stored.Contracts, func(a, b pin) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name)) })
	var err error
	if artifact.Workflow, err = patch.Exact(d.document, edits); err != nil {
		return artifact, err
	}
	if artifact.Contracts, err = json.Marshal(stored); err != nil {
		return artifact, err
	}
	decoded, err := value.Decode(artifact.Workflow)
	sum := sha256.Sum256(append(value.Encode(decoded), artifact.Contracts...))
	artifact.Hash = hex.EncodeToString(sum[:])
	return artifact, err
}

// Artifact is a stored artifact, compiled against what it pins.
type Artifact struct {
	record.Artifact
	Program *check.Program
	// Warnings are those of its check.
	Warnings []diag.Diagnostic

	pinned   []*Contract
	children map[record.ArtifactRef]*Artifact
	// ofRecipes holds the warnings of the recipes that it pins.
	ofRecipes map[workflow.Ref][]diag.Diagnostic

	mu       sync.Mutex
	verdicts map[string]verdict
}

// Artifact returns one version of an artifact, which is not 0. It may be one that has since been deleted.
func (l *Library) Artifact(ctx context.Context, ref record.ArtifactRef) (*Artifact, error) {
	l.mu.RLock()
	a := l.compiled[ref]
	l.mu.RUnlock()
	if a != nil {
		return a, nil
	}
	a, err := l.compile(ctx, ref)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.compiled == nil {
		l.compiled = map[record.ArtifactRef]*Artifact{}
	}
	for other := range l.compiled {
		if len(l.compiled) < maxCompiled {
			break
		}
		delete(l.compiled, other)
	}
	l.compiled[ref] = a
	return a, nil
}

func (l *Library) compile(ctx context.Context, ref record.ArtifactRef) (*Artifact, error) {
	stored, err := l.Artifacts.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	a := &Artifact{Artifact: stored, children: map[record.ArtifactRef]*Artifact{}, verdicts: map[string]verdict{}}
	pinned, err := readPins(stored)
	if err != nil {
		return nil, err
	}
	for _, p := range pinned {
		a.pinned = append(a.pinned, p.contract())
	}
	for _, child := range stored.Children {
		if a.children[child], err = l.Artifact(ctx, child); err != nil {
			return nil, err
		}
	}
	decoded, err := value.Decode(stored.Workflow)
	if err != nil {
		return nil, damaged(ref, err)
	}
	// It passed its check when it was saved. No later limit, and no stricter check, refuses it.
	parsed, problems := workflow.Parse(decoded, math.MaxInt)
	catalog := a.catalog(func(pinned *Contract) *Contract { return pinned }, func(child *Artifact) *check.Program { return child.Program })
	a.Program, a.Warnings = check.Check(parsed, problems, catalog)
	a.Program.Version, a.ofRecipes = stored.Version, catalog.recipes.found
	return a, nil
}

// pinnedCatalog finds names among an artifact's pins, and may put others in their place.
type pinnedCatalog struct {
	artifact *Artifact
	byRef    map[workflow.Ref]*Contract
	recipes  recipes
	contract func(pinned *Contract) *Contract
	child    func(*Artifact) *check.Program
}

func (a *Artifact) catalog(contract func(*Contract) *Contract, child func(*Artifact) *check.Program) *pinnedCatalog {
	c := &pinnedCatalog{a, map[workflow.Ref]*Contract{}, recipes{maxSteps: math.MaxInt, lenient: true}, contract, child}
	for _, pinned := range a.pinned {
		c.byRef[pinned.Ref], c.byRef[workflow.Ref{Name: pinned.String()}] = pinned, pinned // A recipe writes qualified names.
	}
	return c
}

func (c *pinnedCatalog) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	if pinned := c.byRef[ref]; pinned != nil {
		if contract := c.contract(pinned); contract != nil {
			return c.recipes.expand(contract, c)
		}
	}
	return nil, nil
}

func (c *pinnedCatalog) Workflow(name string, version int) (*check.Program, *check.Miss) {
	if child := c.artifact.children[record.ArtifactRef{ID: name, Version: version}]; child != nil {
		return c.child(child), nil
	}
	return nil, nil
}
