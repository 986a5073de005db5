package check

import (
	"fmt"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Parallel, &kindRules{
		flow:       parallelFlow,
		output:     parallelOutput,
		readOutput: readParallel,
		hidesSteps: parallelHidesSteps,
	})
}

// parallelFlow starts every branch at the fork, and joins their ends two at a time.
func parallelFlow(c *checker, f *stepFlow) {
	allEnded := f.inside
	for i, b := range f.step.Blocks {
		c.flow.link(f.inside, c.flowOfBlock(b), nil)
		if i == 0 {
			allEnded = c.flow.ends[b]
		} else {
			allEnded = c.flow.join(allEnded, c.flow.ends[b])
		}
	}
	c.flow.link(allEnded, &f.done, f.innerWrites, f.succeeded)
}

func parallelOutput(c *checker, s *workflow.Step) *schema.Type {
	branches := map[string]*schema.Type{}
	for _, b := range s.Blocks {
		branches[b.Name] = c.blockOutput(b)
	}
	return schema.ObjectOf(branches)
}

func readParallel(r *reader, s *workflow.Step, path schema.Path) {
	for _, b := range s.Blocks {
		r.readBlock(b, expr.PathUnder(path, b.Name))
	}
}

// parallelHidesSteps hides a branch's steps from the other branches, but not from what follows the parallel.
func parallelHidesSteps(s *workflow.Step, reader *workflow.Block) string {
	if blockOf(s, reader) == nil {
		return ""
	}
	return fmt.Sprintf("it is in another branch of %q, which runs at the same time", s.ID)
}
