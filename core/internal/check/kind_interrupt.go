package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Interrupt, &kindRules{
		flow:       interruptFlow,
		check:      checkInterrupt,
		output:     interruptOutput,
		variables:  notifyVariables,
		hidesSteps: notifyHidesSteps,
	})
}

func checkInterrupt(c *checker, s *workflow.Step) {
	c.checkAnyValue(c.running(s), s.Template)
	c.checkAnyValue(c.running(s), s.Request)
	c.checkDefaults(s)
	c.checkUnroutedOutcome(s)
}

// interruptOutput is the type of the payload of any answer. At a given point it may be narrower: see answers.go.
func interruptOutput(_ *checker, s *workflow.Step) *schema.Type {
	if s.OutcomeSchemas == nil {
		return s.ResumeSchema.Filled()
	}
	return payloadType(s, s.Outcomes)
}
