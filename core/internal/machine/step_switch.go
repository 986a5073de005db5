package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A switch step runs the block of its first case that matches. If none does, it succeeds with no output.
func init() {
	register(workflow.Switch, behavior{begin: beginSwitch})
}

func beginSwitch(t *task) *journal.Failure {
	for _, candidate := range t.step.Cases {
		matches, failure := t.frame.evalCondition(candidate.When, "when")
		if failure != nil {
			return failure
		}
		if matches {
			t.jump = candidate.Jump.Target
			t.runBlock(candidate.Body)
			return nil
		}
	}
	t.succeed(workflow.OK, nil, nil)
	return nil
}
