package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() { register(workflow.Sleep, &kindRules{check: checkSleep}) }

func checkSleep(c *checker, s *workflow.Step) {
	c.assign(c.running(s), s.Template, schema.StringType, "sleep")
}
