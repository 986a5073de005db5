package check

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
)

// beforeRun is what the templates of a document's head see. It is an expr.Env.
type beforeRun struct{ input *schema.Type }

func (b beforeRun) Variable(name string) *schema.Type {
	if name == "input" {
		return b.input
	}
	return nil
}

func (beforeRun) Variables() []string { return []string{"input"} }

func (beforeRun) Step(_, _ string) (*schema.Type, string) {
	return nil, `this is evaluated before the first step, and can read only "input"`
}

func (beforeRun) StepIDs() []string { return nil }

func (beforeRun) Known(expr.Fact) bool { return false }

// checkHeadTemplate checks a template that sees only the input, and returns its type. It ignores nil.
func (c *checker) checkHeadTemplate(t *expr.Template) *schema.Type {
	if t == nil {
		return nil
	}
	found, isOptional, problems := t.Type(beforeRun{input: c.Input.Filled()})
	for _, d := range problems {
		c.report(nil, d)
	}
	if isOptional {
		return schema.Join(found, schema.NullType)
	}
	return found
}
