package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// Every step's output is typed, and that checks the template.
func init() { register(workflow.Value, &kindRules{output: valueOutput}) }

func valueOutput(c *checker, s *workflow.Step) *schema.Type {
	return c.valueOf(c.running(s), s.Template)
}
