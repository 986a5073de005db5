package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// maxHintedSteps bounds the unknown steps for which a near name is sought, since each search goes through all ids.
const maxHintedSteps = 50

// checker holds what one call of Check has found so far.
type checker struct {
	*Program
	catalog Catalog
	flow    *flow
	// ids lists the id of every step.
	ids []string
	// types and outputs keep what has been typed, so that its problems are reported only once.
	types   map[*expr.Template]templateType
	outputs map[*workflow.Step]*schema.Type
	// errorTypes has the type of errors.<id> for each step whose source describes it.
	errorTypes map[*workflow.Step]*schema.Type
	// templates lists the keys of types, in the order in which they were typed.
	templates []*expr.Template
	// probe is nil except in ScopeAt.
	probe *probe

	diagnostics []diag.Diagnostic
	// reported holds the keys of the problems that must not be reported twice.
	reported map[string]bool
	// syntaxErrors gives, by the path of a string, the indexes of the parser's diagnostics on its syntax.
	syntaxErrors map[string][]int
	// unknownSteps counts the diagnostics of that code.
	unknownSteps int
}

// Check resolves and checks a parsed workflow. It returns the parser's
// diagnostics and its own, errors first and otherwise in the order of the steps.
// It returns a Program also where there are errors, so that a draft can be drawn.
func Check(w *workflow.Workflow, parsed []diag.Diagnostic, catalog Catalog) (*Program, []diag.Diagnostic) {
	c := newChecker(w, parsed, catalog)
	c.checkAll()
	c.findIgnoredOutcomes()
	c.findUndoMistakes()
	c.findCutTables()
	c.findCutLists()
	c.findLateMemory()
	c.findUnusedLinks()
	c.reads = sync.OnceValue(c.findReads)
	c.unreadAnswers = sync.OnceValue(c.findUnreadAnswers)
	c.catalog = nil // The checker lives on in c.reads, and must not keep a request's catalog alive.

	c.Sources = sortedSet(c.Sources)
	c.Needs = sortedSet(c.Needs)
	slices.SortStableFunc(c.diagnostics, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(c.rank(a), c.rank(b)))
	})
	return c.Program, c.diagnostics
}

// checkAll makes the three passes.
func (c *checker) checkAll() {
	for _, s := range c.Steps {
		c.resolve(s)
	}
	c.buildFlow()
	for _, s := range c.Steps {
		c.checkStep(s)
	}
	c.checkHeadTemplate(c.Title)
	c.checkConcurrency()
	c.checkWorkflowOutput()
}

func newChecker(w *workflow.Workflow, parsed []diag.Diagnostic, catalog Catalog) *checker {
	c := &checker{
		Program: &Program{
			Workflow:  w,
			Contracts: map[*workflow.Step]*Contract{},
			Children:  map[*workflow.Step]*Program{},
			Needs:     slices.Clone(w.Needs),
		},
		catalog:      catalog,
		types:        map[*expr.Template]templateType{},
		outputs:      map[*workflow.Step]*schema.Type{},
		errorTypes:   map[*workflow.Step]*schema.Type{},
		diagnostics:  slices.Clone(parsed),
		reported:     map[string]bool{},
		syntaxErrors: map[string][]int{},
	}
	for i, d := range parsed {
		if d.Code == diag.ExpressionSyntax {
			c.syntaxErrors[d.Path] = append(c.syntaxErrors[d.Path], i)
		}
	}
	for _, s := range w.Steps {
		if !s.Block.IsUndo {
			c.ids = append(c.ids, s.ID)
		}
	}
	for _, v := range w.State.Vars {
		c.Persists = c.Persists || v.Persist
	}
	return c
}

// sortedSet sorts names in place, and returns them without repeats.
func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// rank orders diagnostics: those of the document's head, then of each step, then of the output.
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
// The caller may change the result, until the next diagnostic is reported.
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

// reportOnce is like report, but returns nil and records nothing if it has been given the key before.
func (c *checker) reportOnce(key string, s *workflow.Step, d diag.Diagnostic) *diag.Diagnostic {
	if c.reported[key] {
		return nil
	}
	c.reported[key] = true
	return c.report(s, d)
}

// hintsStepIDs reports whether an unknown step still gets a "did you mean".
func (c *checker) hintsStepIDs() bool { return c.unknownSteps <= maxHintedSteps }
