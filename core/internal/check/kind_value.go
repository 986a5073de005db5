package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// Every step's output is typed, and that checks the template.
func init() { register(workflow.Value, &kindRules{output: valueOutput, readOutput: readValue}) }

func valueOutput(c *checker, s *workflow.Step) *schema.Type {
	return c.valueOf(c.running(s), s.Template)
}

func readValue(r *reader, s *workflow.Step, path schema.Path) { r.readTemplate(s.Template, path) }
