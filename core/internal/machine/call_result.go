package machine

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// maxCrashes is how often an idempotent call is sent again after wf stopped while it was out.
const maxCrashes = 3

// returned takes the event that ends the task's call.
func (t *task) returned(event *journal.Event, output any) {
	call := t.call
	if call.sent && event.Delivery != journal.Unsent {
		put(&t.machine().calls.reached, call.Source, true)
	}
	if event.Delivery.IsUncertain() && call.idempotent && t.hasOwnUndo() {
		call.unanswered = event.Error
	}
	switch {
	case event.Error == nil:
		t.callSucceeded(event, output)
	case event.Deferred:
		t.callDeferred(event)
	case event.Delivery.IsUncertain() && !call.idempotent:
		t.callIsInDoubt(event)
	default:
		t.callFailed(event)
	}
}

func (t *task) callSucceeded(event *journal.Event, output any) {
	if !t.hasOutcome(event.Outcome) {
		t.reportPossibleEffect()
		t.keepUndoOfRefusedCall(output)
		t.fail(workflow.Error, journal.Failuref(journal.CodeInvalidOutput,
			"the call gave the outcome %q, which it didn't have when the workflow was saved", event.Outcome))
		return
	}
	t.reportCallResult(event, output)
	t.succeed(event.Outcome, output, event)
}

// callDeferred offers a call again whose failure was not its own: its source was
// down or busy, or wf was stopped. The driver defers only a call that is safe to repeat.
func (t *task) callDeferred(event *journal.Event) {
	t.recordAttempt(workflow.Error, nil, event.Error, event)
	if t.isStopping() {
		t.giveUpCall(stopped)
		return
	}
	t.call.deferredSince = event.DeferredSince
	t.retryCall()
}

// callFailed traces a failed attempt that is in no doubt, and then retries or gives up.
func (t *task) callFailed(event *journal.Event) {
	mayRetry, failure := t.countFailure(event)
	t.recordAttempt(workflow.Error, nil, failure, event)
	if isOutputRefused(event.Error) && event.Delivery != journal.Unsent {
		t.reportRefusedOutput(event)
		output, _ := value.Decode(event.RefusedOutput()) // Most failures have not kept it.
		t.keepUndoOfRefusedCall(output)
	}

	switch {
	case !mayRetry:
		t.giveUpCall(failure)
	case t.isStopping():
		// Another attempt might have worked, so this must not hide the failure that stopped the block.
		t.giveUpCall(stopped)
	case event.Delivery == journal.Orphaned:
		t.retryCall()
	default:
		t.stopWaiting()
		due := t.machine().now.Add(t.pauseBeforeRetry())
		t.setDelay(max(due, event.RetryAt))
	}
}

// countFailure counts a failed attempt, and reports whether another may follow. It also returns the failure to report.
func (t *task) countFailure(event *journal.Event) (mayRetry bool, failure *journal.Failure) {
	call := t.call
	if event.Delivery == journal.Orphaned {
		call.crashes++
		return call.crashes <= maxCrashes, event.Error
	}
	call.failures++
	if call.failures >= t.step.Retry.Attempts || isPermanent(event.Error) {
		return false, event.Error
	}
	return t.wantsRetry(event.Error)
}

func isOutputRefused(failure *journal.Failure) bool {
	return failure.Code == journal.CodeInvalidOutput || failure.Code == diag.TooLarge
}

// isPermanent reports whether another attempt is of no use: it would be refused
// again, or would run on a session that has none of the lost session's state.
func isPermanent(failure *journal.Failure) bool {
	return isOutputRefused(failure) || failure.Code == journal.CodeInvalidInput || failure.Code == journal.CodeSessionLost
}
