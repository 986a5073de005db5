package machine

import (
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A code step is an idempotent call to wf's own workers. Its result is an event like any other, so a replay runs no code.
func init() {
	register(workflow.Code, behavior{begin: beginCode})
}

func beginCode(t *task) *journal.Failure {
	input, failure := t.frame.eval(t.step.Input)
	if failure != nil {
		return failure
	}
	t.input = input
	deadline, failure := t.frame.evalDeadline(t.step.Timeout)
	if failure != nil {
		return failure
	}
	t.call = &Call{
		Address: t.address,
		Source:  check.CodeContract.Source,
		Pinned:  check.CodeContract,
		Step:    t.step,
		Input:   map[string]any{"code": t.step.Script().Text, "input": input},
		Timeout: deadline.Sub(t.machine().now),
		task:    t,
		program: t.frame.invocation.program,
	}
	if !t.copyPastResult(t.call.subject) {
		t.offerCall()
	}
	return nil
}

// IsCode reports whether the call is that of a code step.
func (c *Call) IsCode() bool { return c.Pinned == check.CodeContract }
