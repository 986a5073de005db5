// Package check finds a workflow's mistakes before it runs. Validating a draft,
// saving it and judging drift are this one check, against different catalogs.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// Catalog finds what a workflow names. A method that returns nil gives the
// reason, without a path, or no reason if that has been given elsewhere.
type Catalog interface {
	Capability(ref workflow.Ref) (*Contract, *Miss)
	// Workflow takes version 0 for the latest.
	Workflow(name string, version int) (*Program, *Miss)
}

// Miss says why a name finds nothing.
type Miss struct {
	Code, Message string
	// Meant is what should stand in the name's place, if that is clear.
	Meant any
	// Shared says that the cause is not this name's own, so it is reported once.
	Shared bool
}

// Contract is what a capability takes and gives.
type Contract struct {
	workflow.Ref
	Description   string
	Input, Output *schema.Schema
	Outcomes      []string
	Idempotent    bool
	Local         bool
	Form          string
	// Recipe runs in place of a call.
	Recipe *Program
}

// Program is a workflow with its names resolved.
type Program struct {
	*workflow.Workflow
	// Version is the artifact's, if it is one.
	Version   int
	Contracts map[*workflow.Step]*Contract
	// Children holds the subworkflows and recipes.
	Children map[*workflow.Step]*Program
	// OutputType is the declared or inferred type of the output.
	OutputType *schema.Type
	// Sources are the logical sources that it and its children name, sorted.
	Sources []string
	// TakesSources says that some input names a source, so that any binding may be needed.
	TakesSources bool
	// Persists says that it or a child keeps state between runs.
	Persists bool
	// Needs lists, sorted, the features that it and its children use: see the package feature.
	Needs []string

	depth int
}

// Outcomes returns the outcomes with which a step succeeds, or nil if they aren't known.
func (p *Program) Outcomes(s *workflow.Step) []string {
	switch contract := p.Contracts[s]; {
	case contract != nil:
		return contract.Outcomes
	case s.Broken || s.Kind == workflow.Use:
		return nil
	case s.Kind == workflow.Interrupt:
		return s.Outcomes
	}
	return onlyOK
}

var onlyOK = []string{workflow.OK}

type checker struct {
	*Program
	catalog Catalog
	flow    *flow
	ids     []string
	typed   map[*expr.Template]typed
	outputs map[*workflow.Step]*schema.Type
	// said holds what must not be reported twice.
	said map[string]bool
	// unparsed gives the diagnostics of the strings that have syntax errors, by path.
	unparsed    map[string][]int
	diagnostics []diag.Diagnostic
	// unknownSteps counts the diagnostics of that code.
	unknownSteps int
}

// maxSoughtSteps bounds the unknown steps for which a near name is sought, since each search goes through all ids.
const maxSoughtSteps = 50

// Check resolves and checks a parsed workflow. It returns the parser's
// diagnostics and its own, errors first and otherwise in the order of the steps.
func Check(w *workflow.Workflow, parsed []diag.Diagnostic, catalog Catalog) (*Program, []diag.Diagnostic) {
	c := &checker{
		Program: &Program{Workflow: w, Contracts: map[*workflow.Step]*Contract{}, Children: map[*workflow.Step]*Program{}},
		catalog: catalog, diagnostics: slices.Clone(parsed),
		typed: map[*expr.Template]typed{}, outputs: map[*workflow.Step]*schema.Type{}, said: map[string]bool{}, unparsed: map[string][]int{},
	}
	c.Needs = slices.Clone(w.Needs)
	for i, d := range parsed {
		if d.Code == diag.ExpressionSyntax {
			c.unparsed[d.Path] = append(c.unparsed[d.Path], i)
		}
	}
	for _, s := range w.Steps {
		c.ids = append(c.ids, s.ID)
		c.resolve(s)
	}
	for _, v := range w.State.Vars {
		c.Persists = c.Persists || v.Persist
	}
	c.buildFlow()
	for _, s := range w.Steps {
		c.step(s)
	}
	c.workflowOutput()
	c.findIgnoredOutcomes()
	slices.Sort(c.Sources)
	c.Sources = slices.Compact(c.Sources)
	slices.Sort(c.Needs)
	c.Needs = slices.Compact(c.Needs)
	slices.SortStableFunc(c.diagnostics, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(c.rank(a), c.rank(b)))
	})
	return c.Program, c.diagnostics
}

func (c *checker) rank(d diag.Diagnostic) int {
	if s := c.ByID[d.Step]; s != nil {
		return s.Order
	}
	if strings.HasPrefix(d.Path, "/output") {
		return len(c.Steps)
	}
	return -1
}

// report records a diagnostic of a step, which is nil for the workflow itself.
func (c *checker) report(s *workflow.Step, d diag.Diagnostic) *diag.Diagnostic {
	if s != nil {
		d.Step = s.ID
	}
	if d.Code == diag.UnknownStep {
		c.unknownSteps++
	}
	c.diagnostics = append(c.diagnostics, d)
	return &c.diagnostics[len(c.diagnostics)-1]
}

// first reports whether this is the first time that it is given the key.
func (c *checker) first(key string) bool {
	said := c.said[key]
	c.said[key] = true
	return !said
}

func (c *checker) resolve(s *workflow.Step) {
	var miss *Miss
	var child *Program
	switch {
	case s.Broken:
	case s.Kind == workflow.Use:
		var contract *Contract
		if contract, miss = c.catalog.Capability(s.Capability); contract != nil {
			c.Contracts[s], child = contract, contract.Recipe
			c.Sources = append(c.Sources, contract.Source)
		}
	case s.Kind == workflow.Subworkflow:
		child, miss = c.catalog.Workflow(s.Workflow, s.Version)
	}
	path := s.Path + "/" + string(s.Kind)
	if miss != nil && (!miss.Shared || c.first(miss.Message)) {
		if d := c.report(s, diag.Problem(miss.Code, path, "%s", miss.Message)); miss.Meant != nil {
			d.Fix = workflow.Put("replace", path, miss.Meant)
		}
	}
	depth := s.Block.Depth()
	if child != nil {
		c.Children[s], c.Sources = child, append(c.Sources, child.Sources...)
		c.Needs = append(c.Needs, child.Needs...)
		c.TakesSources, c.Persists = c.TakesSources || child.TakesSources, c.Persists || child.Persists
		if depth += 1 + child.depth; depth > workflow.MaxNesting {
			c.report(s, diag.Problem(diag.TooLarge, path, "blocks and subworkflows are nested more than %d deep (max_depth)", workflow.MaxNesting))
		}
	}
	c.depth = max(c.depth, depth)
}

func (c *checker) workflowOutput() {
	c.OutputType = c.blockOutput(c.Body)
	if c.Output == nil {
		return
	}
	if c.Body.Output != nil {
		c.assign(c.endOf(c.Body), c.Body.Output, c.Output.Type, "output")
	} else if issues := slices.DeleteFunc(schema.Assign(c.OutputType, c.Output.Type), func(i schema.Issue) bool { return i.Undeclared }); len(issues) > 0 {
		d := c.report(nil, diag.Problem(issues[0].Code, "/output_schema", `with no "output", the last step's is the workflow's, and: %s`, schema.Summary(issues)))
		if !slices.ContainsFunc(issues, func(i schema.Issue) bool { return !i.Doubt }) {
			d.Severity = diag.SeverityWarning
		}
	}
	c.OutputType = schema.Overlay(c.OutputType, c.Output.Type)
}
