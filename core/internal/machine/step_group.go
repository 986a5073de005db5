package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A group runs one block, so that its steps share a timeout and the routes for failures.
func init() {
	register(workflow.Group, behavior{begin: beginGroup, woke: timeOutGroup})
}

func beginGroup(t *task) *journal.Failure {
	deadline, failure := t.frame.evalDeadline(t.step.Timeout)
	if failure != nil {
		return failure
	}
	if deadline != 0 {
		t.setTimeout(deadline)
	}
	t.runBlock(t.step.Blocks[0])
	return nil
}

// timeOutGroup stops the block. The step ends with the outcome timeout once the block has.
func timeOutGroup(t *task) {
	t.children.timedOut = true
	t.stopChildren(dropIdempotentCalls)
}
