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
	Diagnostics []diag.Diagnostic
	// Required are the logical sources that need a binding.
	Required []string

	document []byte
	used     map[workflow.Ref]*Contract
}

// Valid reports whether the draft can be saved.
func (d *Draft) Valid() bool { return !diag.HasErrors(d.Diagnostics) }

// authoring is the check.Catalog of a draft.
type authoring struct {
	*Finder
	recipes recipes
	used    map[workflow.Ref]*Contract
	// err is a failure of the store, which is no fault of the draft.
	err error
}

func (f *Finder) authoring() *authoring {
	return &authoring{Finder: f, recipes: recipes{maxSteps: f.library.MaxSteps}, used: map[workflow.Ref]*Contract{}}
}

// Check parses and checks a document. One past a limit gives a too_large error.
func (l *Library) Check(ctx context.Context, document []byte) (*Draft, error) {
	decoded, err := value.Decode(document)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the workflow is not JSON that wf can hold: %v", err)
	}
	finder, err := l.Finder(ctx)
	if err != nil {
		return nil, err
	}
	catalog := finder.authoring()
	parsed, problems := workflow.Parse(decoded, l.MaxSteps)
	if len(problems) == 1 && problems[0].Code == diag.TooLarge {
		return nil, diag.Errorf(diag.TooLarge, "%s", problems[0].Message)
	}
	d := &Draft{document: document, used: catalog.used}
	d.Program, d.Diagnostics = check.Check(parsed, problems, catalog)
	d.Required = slices.DeleteFunc(slices.Clone(d.Sources), func(id string) bool { return slices.Contains(finder.sources, Source{id, true}) })
	return d, errors.Join(catalog.err, ctx.Err())
}

// Resolve returns an item's contract. That of a recipe comes from its workflow.
func (f *Finder) Resolve(item *Item) (*check.Contract, *check.Miss) {
	return f.authoring().Capability(item.Ref())
}

func (a *authoring) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	item, miss := a.Find(ref)
	if miss != nil {
		return nil, miss
	}
	contract := item.Contract(item.Form)
	a.used[contract.Ref] = contract
	return a.recipes.expand(contract, a)
}

func (a *authoring) Workflow(name string, version int) (*check.Program, *check.Miss) {
	stored, err := a.library.Artifacts.Get(a.ctx, record.ArtifactRef{ID: name, Version: version})
	if errors.Is(err, record.ErrNotFound) {
		return nil, a.unknownWorkflow(name, version)
	}
	var child *Artifact
	if err == nil {
		child, err = a.library.Artifact(a.ctx, stored.ArtifactRef)
	}
	if feature.IsMissing(err) {
		return nil, &check.Miss{Code: diag.NeedsNewerWf, Message: err.Error()}
	}
	if err != nil {
		a.err = err
		return nil, nil
	}
	return child.Program, nil
}

func (a *authoring) unknownWorkflow(name string, version int) *check.Miss {
	miss := &check.Miss{Code: diag.UnknownWorkflow}
	if versions, _ := a.library.Artifacts.Versions(a.ctx, name); len(versions) > 0 {
		miss.Message = fmt.Sprintf("the artifact %q has no version %d; its latest is %d", name, version, versions[len(versions)-1])
		return miss
	}
	artifacts, _ := a.library.Artifacts.List(a.ctx, record.Page{Limit: 1000})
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

// recipes compiles the capabilities that carry a workflow, each once.
type recipes struct {
	maxSteps int
	// made holds nil for one that is being compiled.
	made map[workflow.Ref]*check.Contract
	// found holds what the check of each has found.
	found map[workflow.Ref][]diag.Diagnostic
	// lenient takes a recipe as it is, as one that was valid when it was pinned.
	lenient bool
}

func (r *recipes) expand(c *Contract, catalog check.Catalog) (*check.Contract, *check.Miss) {
	if c.workflow == nil {
		return c.Contract, nil
	}
	broken := func(why string) *check.Miss {
		return &check.Miss{Code: diag.CapabilityMissing, Message: fmt.Sprintf("the workflow of %s can't be used: %s", c.Ref, why)}
	}
	if made, seen := r.made[c.Ref]; made != nil {
		return made, nil
	} else if seen {
		return nil, broken("it uses itself, or has failed its check")
	}
	if r.made == nil {
		r.made, r.found = map[workflow.Ref]*check.Contract{}, map[workflow.Ref][]diag.Diagnostic{}
	}
	r.made[c.Ref] = nil
	decoded, err := value.Decode(c.workflow)
	if err != nil {
		return nil, broken(err.Error())
	}
	parsed, problems := workflow.Parse(decoded, r.maxSteps)
	program, problems := check.Check(parsed, problems, withoutArtifacts{catalog})
	if r.found[c.Ref] = problems; diag.HasErrors(problems) && !r.lenient {
		return nil, broken(problems[0].Path + ": " + problems[0].Message)
	}
	expanded := *c.Contract
	expanded.Recipe, expanded.Input, expanded.Outcomes = program, program.Input, []string{workflow.OK}
	expanded.Output = OutputSchema(program)
	if expanded.Description == "" {
		expanded.Description = program.Description
	}
	r.made[c.Ref] = &expanded
	return &expanded, nil
}

// OutputSchema returns a program's output_schema, or else the one inferred.
func OutputSchema(program *check.Program) *schema.Schema {
	if program.Output != nil {
		return program.Output
	}
	inferred, _ := schema.New(program.OutputType.Doc())
	return inferred
}

// withoutArtifacts is a recipe's catalog: what a source offers can't depend on what is saved.
type withoutArtifacts struct{ check.Catalog }

func (withoutArtifacts) Workflow(string, int) (*check.Program, *check.Miss) {
	return nil, &check.Miss{Code: diag.UnknownWorkflow, Message: "a capability's workflow can't run a saved one"}
}
