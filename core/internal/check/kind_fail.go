package check

import "github.com/wf/wf/core/internal/workflow"

func init() {
	register(workflow.Fail, &kindRules{
		// No path leads to the step's success.
		flow:  func(*checker, *stepFlow) {},
		check: func(c *checker, s *workflow.Step) { c.checkAnyValue(c.running(s), s.Template) },
	})
}
