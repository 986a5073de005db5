package check

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// beforeRun is what the templates of a document's head see. It is an expr.Env.
type beforeRun struct {
	input *schema.Type
	// vars is nil if the workflow has none.
	vars *schema.Type
}

func (b beforeRun) Variable(name string) *schema.Type {
	switch name {
	case "input":
		return b.input
	case workflow.VarsVariable:
		return b.vars
	}
	return nil
}

func (b beforeRun) Variables() []string {
	if b.vars == nil {
		return []string{"input"}
	}
	return []string{"input", workflow.VarsVariable}
}

func (beforeRun) Step(_, _ string) (*schema.Type, string) {
	return nil, `this is evaluated before the first step, and can read only "input" and "vars"`
}

func (beforeRun) StepIDs() []string { return nil }

func (beforeRun) Known(expr.Fact) bool { return false }

// checkHeadTemplate checks a template that sees only the input and vars, and returns its type. It ignores nil.
func (c *checker) checkHeadTemplate(t *expr.Template) *schema.Type {
	if t == nil {
		return nil
	}
	env := beforeRun{input: c.Input.Filled(), vars: c.varsType()}
	c.probe.notePlace(t, env)
	found, isOptional, problems := t.Type(env)
	for _, d := range problems {
		c.report(nil, d)
	}
	if isOptional {
		return schema.Join(found, schema.NullType)
	}
	return found
}
