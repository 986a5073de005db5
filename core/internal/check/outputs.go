package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// output returns the type of steps.<id>. Where a loop makes it depend on itself, that part is dynamic.
func (c *checker) output(s *workflow.Step) *schema.Type {
	if t := c.outputs[s]; t != nil {
		return t
	}
	// This entry ends the recursion if the step's own templates read its output.
	c.outputs[s] = schema.DynType
	t := c.inferOutput(s)
	c.outputs[s] = t
	return t
}

func (c *checker) inferOutput(s *workflow.Step) *schema.Type {
	if s.Broken {
		return schema.DynType
	}
	if output := rulesOf(s).output; output != nil {
		return output(c, s)
	}
	return schema.NullType
}

// blockOutput returns the type of a block's "output", or else of any step at which the block can end.
func (c *checker) blockOutput(b *workflow.Block) *schema.Type {
	if b.Output != nil {
		return c.valueOf(c.endOf(b), b.Output)
	}
	if b.Unread {
		return schema.DynType
	}
	if len(b.Steps) == 0 {
		return schema.NullType
	}
	var types []*schema.Type
	for _, s := range c.flow.exits[b] {
		if s == nil {
			types = append(types, schema.NullType)
		} else if c.flow.nodesOf(s).done.isReached() {
			types = append(types, c.outputAtEnd(s))
		}
	}
	return schema.Join(types...)
}

// checkWorkflowOutput sets OutputType, and holds the output to the document's output_schema.
func (c *checker) checkWorkflowOutput() {
	c.OutputType = c.blockOutput(c.Body)
	if c.Output == nil {
		return
	}
	if c.Body.Output != nil {
		c.assign(c.endOf(c.Body), c.Body.Output, c.Output.Type, "output")
	} else {
		c.checkDefaultOutput()
	}
	c.OutputType = schema.Overlay(c.OutputType, c.Output.Type)
}

// checkDefaultOutput is for a workflow without "output". It has no template
// to point at, so all issues become one diagnostic on the schema.
func (c *checker) checkDefaultOutput() {
	issues := schema.Assign(c.OutputType, c.Output.Type)
	issues = slices.DeleteFunc(issues, func(issue schema.Issue) bool { return issue.Undeclared })
	if len(issues) == 0 {
		return
	}
	d := c.report(nil, diag.Problem(issues[0].Code, "/output_schema",
		`with no "output", the last step's is the workflow's, and: %s`, schema.Summary(issues)))
	surelyFails := slices.ContainsFunc(issues, func(issue schema.Issue) bool { return !issue.Doubt })
	if !surelyFails {
		d.Severity = diag.SeverityWarning
	}
}
