package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Group, &kindRules{flow: groupFlow, output: groupOutput, readOutput: readGroup})
}

func groupFlow(c *checker, f *stepFlow) {
	body := f.step.Blocks[0]
	c.flow.link(f.inside, c.flowOfBlock(body), nil)
	c.flow.link(c.flow.ends[body], &f.done, nil, f.succeeded)
}

func groupOutput(c *checker, s *workflow.Step) *schema.Type { return c.blockOutput(s.Blocks[0]) }

func readGroup(r *reader, s *workflow.Step, path schema.Path) { r.readBlock(s.Blocks[0], path) }
