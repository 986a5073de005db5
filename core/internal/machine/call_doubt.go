package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The answers to an interrupt about a call in doubt. The third is workflow.Error.
const (
	answerRetry = "retry"
	answerDone  = "done"
)

const doubtInstructions = `. Find out, then resume with "done" and its output as the payload, ` +
	`"retry" to send it again, or "error" to fail the step.`

// callIsInDoubt handles a call that may have taken effect, and so is never sent again unasked.
// It follows the step's in_doubt route, or else asks a person. A frame that is
// stopping would follow no route, so then a person is asked in any case.
// Inside a "notify" nobody is asked, since that would hold up the answer to its own question.
func (t *task) callIsInDoubt(event *journal.Event) {
	t.reportPossibleEffect()
	t.recordAttempt(workflow.InDoubt, nil, event.Error, event)
	t.routeOrAskAboutDoubt(event.Error.Message)
}

// giveUpCall ends the step with the failure of a call that gets no further attempt. But a call that may have
// to be undone is in doubt if one of its attempts got no answer, although sending it twice would do no harm.
func (t *task) giveUpCall(failure *journal.Failure) {
	unanswered := t.call.unanswered
	if countsAsMade := t.undos != nil; unanswered == nil || countsAsMade {
		t.routeFailure(workflow.Error, failure)
		return
	}
	t.call.unanswered = nil
	t.routeOrAskAboutDoubt(unanswered.Message)
}

func (t *task) routeOrAskAboutDoubt(cause string) {
	failure := journal.Failuref(journal.CodeInDoubt, "%s may or may not have taken effect: %s", t.call.Pinned, cause)
	hasRoute := t.routed().step.Target(workflow.InDoubt, false) != ""
	if hasRoute && !t.isStopping() || t.frame.notice != nil {
		t.routeFailure(workflow.InDoubt, failure)
		return
	}
	t.stopWaiting()
	request := map[string]any{"use": t.call.Source + "." + t.call.Pinned.Name, "input": t.input}
	question := &Interrupt{
		Kind:     KindInDoubt,
		Message:  failure.Message + doubtInstructions,
		Cause:    cause,
		Request:  value.Encode(request),
		Outcomes: []string{answerRetry, answerDone, workflow.Error},
		Role:     "operator",
	}
	t.ask(question, t.call.Pinned.Output)
}

// settleDoubt takes a person's word on what became of the call.
func (t *task) settleDoubt(answer *journal.Event, payload any) {
	switch answer.Outcome {
	case answerRetry:
		t.retryCall()
	case answerDone:
		outcome := t.outcomes()[0]
		t.reportResult(t.call.subject, outcome, payload)
		t.succeed(outcome, payload, answer)
	default:
		failure := journal.Failuref(journal.CodeInDoubt, "the call to %s was in doubt, and was declared failed", t.call.Pinned)
		t.recordAttempt(workflow.Error, nil, failure, answer)
		t.routeFailure(workflow.Error, failure)
	}
}
