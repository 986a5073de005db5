package machine

import (
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

const (
	// maxBackoff bounds the pause before a retry, which doubles with each failure.
	maxBackoff = time.Hour
	// maxCrashes is how often an idempotent call is sent again after wf stopped while it was out.
	maxCrashes = 3
)

// returned takes the event that ends the task's call.
func (t *task) returned(event *journal.Event, output any) {
	call := t.call
	if call.sent && event.Delivery != journal.Unsent {
		put(&t.machine().calls.reached, call.Source, true)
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
		t.fail(workflow.Error, journal.Failuref(journal.CodeInvalidOutput,
			"the call gave the outcome %q, which it didn't have when the workflow was saved", event.Outcome))
		return
	}
	t.reportResult(t.call.subject, event.Outcome, output)
	t.succeed(event.Outcome, output, event)
}

// callDeferred offers a call again whose failure was not its own: its source was
// down or busy, or wf was stopped. The driver defers only a call that is safe to repeat.
func (t *task) callDeferred(event *journal.Event) {
	t.recordAttempt(workflow.Error, nil, event.Error, event)
	if t.frame.stopping {
		t.routeFailure(workflow.Error, stopped)
		return
	}
	t.call.deferredSince = event.DeferredSince
	t.retryCall()
}

// callFailed traces a failed attempt that is in no doubt, and then retries or gives up.
func (t *task) callFailed(event *journal.Event) {
	call := t.call
	t.recordAttempt(workflow.Error, nil, event.Error, event)
	if isOutputRefused(event.Error) && event.Delivery != journal.Unsent {
		t.reportPossibleEffect() // The work was done, and only its output was refused.
	}

	hasCrashed := event.Delivery == journal.Orphaned
	var mayRetry bool
	if hasCrashed {
		call.crashes++
		mayRetry = call.crashes <= maxCrashes
	} else {
		call.failures++
		mayRetry = call.failures < t.step.Retry.Attempts && !isPermanent(event.Error)
	}

	switch {
	case !mayRetry:
		t.routeFailure(workflow.Error, event.Error)
	case t.frame.stopping:
		// Another attempt might have worked, so this must not hide the failure that stopped the block.
		t.routeFailure(workflow.Error, stopped)
	case hasCrashed:
		t.retryCall()
	default:
		t.stopWaiting()
		due := t.machine().now.Add(backoff(t.step.Retry.Backoff, call.failures))
		t.setDelay(max(due, event.RetryAt))
	}
}

func isOutputRefused(failure *journal.Failure) bool {
	return failure.Code == journal.CodeInvalidOutput || failure.Code == diag.TooLarge
}

// isPermanent reports whether another attempt is of no use: it would be refused
// again, or would run on a session that has none of the lost session's state.
func isPermanent(failure *journal.Failure) bool {
	return isOutputRefused(failure) || failure.Code == journal.CodeInvalidInput || failure.Code == journal.CodeSessionLost
}

// backoff returns the pause after that many failures.
func backoff(first time.Duration, failures int) time.Duration {
	pause := first
	for range failures - 1 {
		if pause <= 0 || pause >= maxBackoff {
			break
		}
		pause = min(2*pause, maxBackoff)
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
