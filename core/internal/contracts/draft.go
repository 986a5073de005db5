package contracts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Draft is a document, checked against the sources and artifacts of the moment.
type Draft struct {
	*check.Program
	// Diagnostics has the errors first.
	Diagnostics []diag.Diagnostic
	// Required are the logical sources that need a binding.
	Required []string

	document []byte
	// used holds the contracts that the draft and its recipes name, which an artifact will pin.
	used map[workflow.Ref]*Contract
}

// Valid reports whether the draft can be saved.
func (d *Draft) Valid() bool { return !diag.HasErrors(d.Diagnostics) }

// Check parses and checks a document. Its mistakes are the draft's diagnostics. The
// error is for a document that is not JSON or exceeds a limit, or for a failure of the store.
func (l *Library) Check(ctx context.Context, document []byte) (*Draft, error) {
	decoded, err := DecodeDocument(document)
	if err != nil {
		return nil, err
	}
	finder, err := l.Finder(ctx)
	if err != nil {
		return nil, err
	}
	parsed, problems, err := l.Parse(decoded)
	if err != nil {
		return nil, err
	}
	catalog := newDraftCatalog(finder)
	program, diagnostics := check.Check(parsed, problems, catalog)
	if err := errors.Join(catalog.err, ctx.Err()); err != nil {
		return nil, err
	}
	return &Draft{
		Program:     program,
		Diagnostics: diagnostics,
		Required:    slices.DeleteFunc(slices.Clone(program.Sources), finder.isPlatform),
		document:    document,
		used:        catalog.used,
	}, nil
}

// DecodeDocument decodes the JSON of a workflow. Its error is for the user.
func DecodeDocument(document []byte) (any, error) {
	decoded, err := value.Decode(document)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the workflow is not JSON that wf can hold: %v", err)
	}
	return decoded, nil
}

// Parse reads a decoded document, and returns its mistakes. The error is for one that exceeds a limit.
func (l *Library) Parse(decoded any) (*workflow.Workflow, []diag.Diagnostic, error) {
	parsed, problems := workflow.Parse(decoded, l.MaxSteps())
	if len(problems) == 1 && problems[0].Code == diag.TooLarge {
		return nil, nil, diag.Errorf(diag.TooLarge, "%s", problems[0].Message)
	}
	return parsed, problems, nil
}

// Resolve returns an item's contract. That of a recipe comes from its workflow, which may fail its check.
func (f *Finder) Resolve(item *Item) (*check.Contract, *check.Miss) {
	return newDraftCatalog(f).Capability(item.Ref())
}

// Preview is Resolve for a list of many items: see Item.Peek. It also returns the output's type
// as it has been seen, or nil.
func (f *Finder) Preview(item *Item) (*check.Contract, *schema.Type, *check.Miss) {
	if item.Workflow != nil {
		contract, miss := f.Resolve(item)
		return contract, nil, miss
	}
	contract := item.Peek()
	return contract.Contract, f.library.Seen(f.ctx, contract), nil
}

// draftCatalog is the check.Catalog of a draft.
type draftCatalog struct {
	*Finder
	recipes recipes
	// used collects the contracts that have been found.
	used map[workflow.Ref]*Contract
	// err is a failure of the store or of the code workers, which is no fault of the draft.
	err error
}

func newDraftCatalog(f *Finder) *draftCatalog {
	return &draftCatalog{
		Finder:  f,
		recipes: recipes{maxSteps: f.library.MaxSteps()},
		used:    map[workflow.Ref]*Contract{},
	}
}

// Capability implements check.Catalog.
func (c *draftCatalog) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	item, miss := c.Find(ref)
	if miss != nil {
		return nil, miss
	}
	contract := item.Contract(item.Form)
	c.used[contract.Ref] = contract
	return c.recipes.expand(contract, c)
}

// ErrorData implements check.ErrorDescriber.
func (c *draftCatalog) ErrorData(source string) *schema.Type {
	offer := c.library.Known(source)
	if offer == nil || offer.Listing.ErrorDataSchema == nil {
		return nil
	}
	data, _ := schema.Parse(offer.Listing.ErrorDataSchema)
	return data.Type
}

// Workflow implements check.Catalog.
func (c *draftCatalog) Workflow(name string, version int) (*check.Program, *check.Miss) {
	// Only the store knows which version is the latest, and whether one has been deleted.
	stored, err := c.library.Artifacts.Get(c.ctx, record.ArtifactRef{ID: name, Version: version})
	if errors.Is(err, record.ErrNotFound) {
		return nil, c.unknownWorkflow(name, version)
	}
	if err != nil {
		c.err = err
		return nil, nil
	}
	child, err := c.library.Artifact(c.ctx, stored.ArtifactRef)
	if feature.IsMissing(err) {
		return nil, &check.Miss{Code: diag.NeedsNewerWf, Message: err.Error()}
	}
	if err != nil {
		c.err = err
		return nil, nil
	}
	return child.Program, nil
}

// maxHintedArtifacts bounds the artifacts among which a near name is sought.
const maxHintedArtifacts = 1000

// unknownWorkflow explains a name that finds no artifact. If the store fails here, only the hint is lost.
func (c *draftCatalog) unknownWorkflow(name string, version int) *check.Miss {
	miss := &check.Miss{Code: diag.UnknownWorkflow}
	if versions, _ := c.library.Artifacts.Versions(c.ctx, name); len(versions) > 0 {
		latest := versions[len(versions)-1]
		miss.Message = fmt.Sprintf("the artifact %q has no version %d; its latest is %d", name, version, latest)
		return miss
	}
	artifacts, _ := c.library.Artifacts.List(c.ctx, record.Page{Limit: maxHintedArtifacts})
	var ids []string
	for _, artifact := range artifacts {
		ids = append(ids, artifact.ID)
	}
	miss.Message = fmt.Sprintf("there is no saved workflow %q%s", name, diag.Hint(name, ids))
	if near := diag.Nearest(name, ids); len(near) > 0 {
		miss.Meant = near[0]
	}
	return miss
}
