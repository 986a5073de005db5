package machine

import (
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A sleep step waits for a length of time, or until a time. A rerun skips one that had ended.
func init() {
	register(workflow.Sleep, behavior{begin: beginSleep, woke: endSleep})
}

func sleepSubject() string { return "sleep" }

func beginSleep(t *task) *journal.Failure {
	if t.step.SleepsUntil() {
		return beginSleepUntil(t)
	}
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

// beginSleepUntil copies nothing in a rerun: the same time has passed by then, and a later one is to be waited for.
func beginSleepUntil(t *task) *journal.Failure {
	v, failure := t.frame.eval(t.step.Template)
	if failure != nil {
		return failure
	}
	until, err := workflow.ParseTime(v)
	if err != nil {
		return journal.Failuref(journal.CodeExpression, "%v", err)
	}
	now := t.machine().now
	due := max(journal.TimeOf(until), now)
	if due > now.Add(workflow.MaxDuration) {
		return journal.Failuref(journal.CodeExpression, "%s is more than 100 years ahead", until.Format(time.RFC3339))
	}
	t.setDelay(due)
	return nil
}

func endSleep(t *task) {
	t.reportResult(sleepSubject, workflow.OK, nil)
	t.succeed(workflow.OK, nil, nil)
}
