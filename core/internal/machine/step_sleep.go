package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A sleep step waits for a time. A rerun skips one that had ended.
func init() {
	register(workflow.Sleep, behavior{begin: beginSleep, woke: endSleep})
}

func sleepSubject() string { return "sleep" }

func beginSleep(t *task) *journal.Failure {
	due, failure := t.frame.evalDeadline(t.step.Template)
	if failure != nil {
		return failure
	}
	if t.copyPastResult(sleepSubject) {
		return nil
	}
	t.setDelay(due)
	return nil
}

func endSleep(t *task) {
	t.reportResult(sleepSubject, workflow.OK, nil)
	t.succeed(workflow.OK, nil, nil)
}
