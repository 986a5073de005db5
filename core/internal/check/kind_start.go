package check

import (
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// StartSource is the source that a start step calls. Core answers for it. No other
// source can have its id, because of the space, and it is neither pinned nor bound.
const StartSource = "wf run"

// DeploymentFinder is a Catalog that knows the deployments. That of an artifact doesn't: a deployment
// can change at any time, so a run holds the input to the deployment as that is when the step is reached.
type DeploymentFinder interface {
	// DeploymentInput returns the input schema of the workflow that a deployment runs.
	DeploymentInput(id string) (*schema.Schema, *Miss)
}

var startOutput = sync.OnceValue(func() *schema.Schema {
	output, _ := schema.Parse([]byte(`{"type": "object", "required": ["id", "created"], "additionalProperties": false,
		"properties": {"id": {"type": "string"}, "created": {"type": "boolean"}}}`))
	return output
})

func init() {
	register(workflow.Start, &kindRules{
		resolve: resolveStart,
		check:   checkStart,
		output:  func(*checker, *workflow.Step) *schema.Type { return startOutput().Type },
	})
}

// resolveStart gives the step a contract whose Input is that of the new run.
func resolveStart(c *checker, s *workflow.Step) {
	input := c.inputOfChild(s)
	if input == nil {
		input = schema.Any
	}
	c.Contracts[s] = &Contract{
		Ref:        workflow.Ref{Source: StartSource, Name: "start"},
		Input:      input,
		Output:     startOutput(),
		Outcomes:   []string{workflow.OK},
		Idempotent: true,
	}
}

// inputOfChild returns nil if the schema isn't known.
func (c *checker) inputOfChild(s *workflow.Step) *schema.Schema {
	finder, ok := c.catalog.(DeploymentFinder)
	if !ok {
		return nil
	}
	id := s.Child().Deployment
	if strings.Contains(id, "${") {
		c.report(s, diag.Problem(diag.InvalidValue, s.KindPath(),
			`"start" takes a deployment's id, and no expression; to choose among deployments, use a "switch"`))
		return nil
	}
	// This is the deployment that publish makes of the workflow, so it may not exist yet.
	if id == workflow.DefaultDeployment(c.Name) {
		return c.Input
	}
	input, miss := finder.DeploymentInput(id)
	c.reportMiss(s, s.KindPath(), miss)
	return input
}

func checkStart(c *checker, s *workflow.Step) {
	want := schema.DynType
	if contract := c.Contracts[s]; contract != nil && !s.InputLost {
		want = contract.Input.Passed()
	}
	// This is not checkInput, because a source that the input names is the new run's to bind.
	c.assign(c.running(s), s.Input, want, "input")
	if key := s.Child().Key; key != nil {
		c.assign(c.running(s), key, schema.Join(schema.StringType, schema.NumberType), "key")
		warnOfSharedKey(c, s, key)
	}
}

// warnOfSharedKey warns of a key that is the same for every item of the nearest foreach around the step.
func warnOfSharedKey(c *checker, s *workflow.Step, key *expr.Template) {
	loop := s.Block.Owner
	for loop != nil && loop.Kind != workflow.Foreach {
		loop = loop.Block.Owner
	}
	if loop == nil {
		return
	}
	reads := &itemReads{place: c.running(s), loop: loop}
	new(expr.ReadFinder).Follow(key, nil, reads)
	if !reads.mayDiffer {
		c.report(s, diag.Warning(diag.InvalidValue, key.Path,
			`the key is the same for every item of %q, so only the first starts a run; make it from ${%s}`, loop.ID, loop.As))
	}
}

// itemReads finds out whether a template reads anything that may differ between the items of a foreach.
type itemReads struct {
	place
	loop      *workflow.Step
	mayDiffer bool
}

// Read implements expr.ReadEnv.
func (r *itemReads) Read(variable string, path schema.Path) {
	isVars := variable == workflow.VarsVariable && r.c.Vars != nil
	isFixed := variable == "input" || variable == "run" || isVars
	if variable == "steps" && len(path) > 0 {
		read := r.c.ByID[path[0].Key]
		isFixed = read != nil && blockOf(r.loop, read.Block) == nil
	}
	if !isFixed {
		r.mayDiffer = true
	}
}
