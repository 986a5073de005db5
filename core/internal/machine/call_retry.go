package machine

import (
	"strconv"
	"time"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// FailureWouldFailRun reports whether the workflow has nothing of its own for a failure of this call: no further
// attempt, no route, and no foreach that goes on. Failure is nil while the call has not been made.
// That an agent would tell its model of a tool's failure doesn't count: waiting for the source is the better answer.
func (c *Call) FailureWouldFailRun(failure *journal.Failure) bool {
	for t := c.task; t != nil; t = t.frame.parent {
		isHandled := t.step.KeepGoing || t.routed().step.Target(workflow.Error, false) != ""
		if isHandled || t.isStopping() {
			return false
		}
	}
	if c.failures+1 >= c.Step.Retry.Attempts {
		return true
	}
	if failure == nil {
		return c.deferredSince != 0 // Then "retry.if" has turned down the failure that is likely to come again.
	}
	// This is asked between two events, where no work may be paced.
	c.task.machine().meter = expr.Meter{}
	isWanted, _ := c.task.wantsRetry(failure)
	return !isWanted
}

// wantsRetry asks the step's "retry.if" about a failure. It also returns the failure to
// report, which says so if the condition is false or has failed.
func (t *task) wantsRetry(failure *journal.Failure) (bool, *journal.Failure) {
	condition := t.step.Retry.If
	if condition == nil {
		return true, failure
	}
	holds, broken := t.frame.evalConditionWith(condition, "retry.if", locals{workflow.ErrorVariable: failureValue(failure)})
	if broken == nil && holds {
		return true, failure
	}
	reason := "is false"
	if broken != nil {
		reason = "has failed: " + broken.Message
	}
	explained := *failure
	explained.Message += `; it is not retried, because "retry.if" ` + reason
	return false, &explained
}

// pauseBeforeRetry returns how long the task waits after its call's latest failure.
func (t *task) pauseBeforeRetry() time.Duration {
	m := t.machine()
	retry := t.step.Retry
	pause := backoff(retry, t.call.failures)
	if !m.start.Jitter {
		return pause
	}
	// The range lies above the pause, and moves below it as that nears max_backoff.
	longest := min(pause+pause/4, retry.MaxBackoff)
	shortest := max(longest-longest/5, retry.Backoff)
	// A hash differs between runs and steps as a random number would, and is the same in a replay.
	hash := hashOf([]any{m.id, t.address, int64(t.call.failures)})
	draw, _ := strconv.ParseInt(hash[:15], 16, 64) // Fifteen hex digits always fit.
	return shortest + time.Duration(draw)%(longest-shortest+1)
}

// backoff returns the pause after that many failures, without jitter.
func backoff(retry workflow.Retry, failures int) time.Duration {
	pause := retry.Backoff
	for range failures - 1 {
		if pause == 0 || pause == retry.MaxBackoff {
			break
		}
		pause = min(2*pause, retry.MaxBackoff)
	}
	return pause
}

// retryCall offers the call as a new attempt. That is a new Call, so that a late result of the old one is not taken for its own.
func (t *task) retryCall() {
	t.stopWaiting()
	next := *t.call
	next.sent = false
	t.call = &next
	t.attempt++
	t.startedAt = t.machine().now
	t.offerCall()
}
