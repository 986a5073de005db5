package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Subworkflow, &kindRules{
		resolve: resolveSubworkflow,
		check:   checkSubworkflow,
		output:  subworkflowOutput,
	})
}

func resolveSubworkflow(c *checker, s *workflow.Step) {
	child, miss := c.catalog.Workflow(s.Workflow, s.Version)
	c.reportMiss(s, s.KindPath(), miss)
	if child != nil {
		c.addChild(s, child)
	}
}

func checkSubworkflow(c *checker, s *workflow.Step) {
	want := schema.DynType
	if child := c.Children[s]; child != nil {
		want = child.Input.Passed()
		c.warnOfUnusedConcurrency(s, child)
	}
	c.checkInput(s, want)
}

func subworkflowOutput(c *checker, s *workflow.Step) *schema.Type {
	if child := c.Children[s]; child != nil {
		return child.OutputType
	}
	return schema.DynType
}
