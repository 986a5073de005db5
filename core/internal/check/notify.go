package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// An interrupt's "notify" runs beside its question. The answer may come before, during or
// after it, so what follows the interrupt can rely on nothing that the block does.

func interruptFlow(c *checker, f *stepFlow) {
	c.notifyFlow(f, f.step)
	c.flow.link(f.inside, &f.done, f.innerWrites, f.succeeded)
}

// notifyFlow links the "notify" of an interrupt, if it has one. That is the step of f, or a part of it.
func (c *checker) notifyFlow(f *stepFlow, interrupt *workflow.Step) {
	if block := interrupt.Notify(); block != nil {
		c.flow.link(f.inside, c.flowOfBlock(block), []expr.Fact{expr.Bound(workflow.InterruptVariable)})
	}
}

func notifyVariables(*workflow.Step) []variable {
	return []variable{{name: workflow.InterruptVariable, typeOf: questionType, read: readQuestion}}
}

// questionType is the type of the variable "interrupt".
func questionType(c *checker, s *workflow.Step) *schema.Type {
	fields := map[string]*schema.Type{"url": schema.StringType, "message": schema.StringType, "request": schema.DynType}
	if s.Request != nil {
		fields["request"] = c.valueOf(c.running(s), s.Request)
	}
	if s.Timeout != nil {
		fields["expires_at"] = schema.StringType
	}
	question := schema.ObjectOf(fields)
	question.Closed = true
	return question
}

func readQuestion(r *reader, s *workflow.Step, path schema.Path) {
	if inRequest := expr.PathUnder(path, "request"); len(inRequest) > 0 {
		r.readTemplate(s.Request, inRequest)
	}
}

func notifyHidesSteps(s *workflow.Step, _ *workflow.Block) string {
	return fmt.Sprintf(`it is in the "notify" of %q, which an answer may cut short; keep what you need of it with "set"`, s.ID)
}

// findUnusedLinks warns of each "notify" that never reads its link.
func (c *checker) findUnusedLinks() {
	if diag.HasErrors(c.diagnostics) {
		return
	}
	for _, s := range c.Steps {
		c.checkLinkIsRead(s, s.Notify())
		for _, part := range s.Parts {
			c.checkLinkIsRead(s, part.Notify())
		}
	}
}

// checkLinkIsRead takes the "notify" of a step or of one of its parts, or nil.
func (c *checker) checkLinkIsRead(s *workflow.Step, notify *workflow.Block) {
	if notify == nil {
		return
	}
	isInside := func(path string) bool { return strings.HasPrefix(path, notify.Path+"/") }
	for _, t := range c.templates {
		if !isInside(t.Path) {
			continue
		}
		if read := t.FieldsRead(workflow.InterruptVariable); slices.Contains(read, "url") || slices.Contains(read, expr.AnyMember) {
			return
		}
	}
	for _, d := range c.diagnostics {
		if d.Code == diag.LiteralReference && isInside(d.Path) { // That names the likely cause.
			return
		}
	}
	c.report(s, diag.Warning(diag.LinkUnused, notify.Path,
		`this "notify" never reads interrupt.url, so nobody gets the link; put "${interrupt.url}" in what it sends`))
}
