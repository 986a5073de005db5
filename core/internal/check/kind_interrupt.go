package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Interrupt, &kindRules{check: checkInterrupt, output: interruptOutput})
}

func checkInterrupt(c *checker, s *workflow.Step) {
	c.checkAnyValue(c.running(s), s.Template)
	c.checkAnyValue(c.running(s), s.Request)
}

// interruptOutput is the type of the answer's payload, once its defaults have been filled in.
func interruptOutput(_ *checker, s *workflow.Step) *schema.Type { return s.ResumeSchema.Filled() }
