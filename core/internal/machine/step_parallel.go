package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A parallel step runs all its branches at once, and gives their outputs by name.
// Later steps can read the steps inside it, however it has ended.
func init() {
	register(workflow.Parallel, behavior{begin: beginParallel, newChild: newBranchFrame, join: joinBranches})
}

func beginParallel(t *task) *journal.Failure {
	count := len(t.step.Blocks)
	t.runChildren(&children{count: count, exposesSteps: true}, count)
	return nil
}

func newBranchFrame(t *task, index int) *frame {
	outer := t.frame
	branch := t.step.Blocks[index]
	return &frame{
		block:      branch,
		prefix:     t.address + "." + branch.Name + ".",
		invocation: outer.invocation,
		results:    &results{outer: outer.results},
		state:      outer.state.fork(),
	}
}

func joinBranches(t *task, ends []childEnd) any {
	outputs := make(map[string]any, len(ends))
	for i, end := range ends {
		outputs[t.step.Blocks[i].Name] = end.output
	}
	return outputs
}
