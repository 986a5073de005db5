package machine

import (
	"fmt"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A wait step gives the payload of an event: see events.go. A rerun copies the payload of a wait for the same name and key.
func init() {
	register(workflow.Wait, behavior{begin: beginWait, woke: timeOutWait})
}

// PassedOver is the outcome in the trace of an event that did not fit. The step goes on waiting, so no route can name it.
const PassedOver = "passed_over"

func waitSubject() string { return "wait" }

func beginWait(t *task) *journal.Failure {
	topic := Topic{Name: t.step.Awaited().Event}
	input := map[string]any{"event": topic.Name}
	if t.step.Template != nil {
		key, failure := t.evalEventKey()
		if failure != nil {
			return failure
		}
		topic.Key = key
		input["key"] = key
	}
	t.input = input
	deadline, failure := t.frame.evalDeadline(t.step.Timeout)
	if failure != nil {
		return failure
	}
	if t.copyPastResult(waitSubject) {
		return nil
	}
	if deadline != 0 {
		t.setTimeout(deadline)
	}
	t.awaitEvent(topic)
	return nil
}

func (t *task) evalEventKey() (string, *journal.Failure) {
	v, failure := t.frame.eval(t.step.Template)
	if failure != nil {
		return "", failure
	}
	key, err := workflow.EventKey(v)
	if err != nil {
		return "", journal.Failuref(journal.CodeExpression, "%v", err)
	}
	return key, nil
}

// Judge returns the journal's event that brings a payload to the wait. If the payload doesn't
// fit, that has the failure in its place, so a replay never judges it again.
func (w *EventWait) Judge(payload any) journal.Event {
	wanted := w.task.step.OutputSchema
	event := journal.Event{Kind: journal.Received, Step: w.task.address}
	payload = wanted.Type.WithDefaults(payload)
	limits := w.task.machine().limits
	event.Error = limits.CheckSize(payload, "the payload")
	if event.Error != nil {
		return event
	}
	if issues := wanted.ValidateIn(limits.dialect(), payload); len(issues) > 0 {
		event.Error = journal.Failuref(journal.CodeInvalidOutput, "the payload doesn't fit the step's schema: %s", schema.Summary(issues))
		return event
	}
	event.Output = value.Encode(payload)
	event.Decoded = payload
	return event
}

// received takes an event that Judge has made.
func (t *task) received(event *journal.Event, payload any) {
	t.eventWait.markOffered(event.EventSeq)
	if event.Error != nil {
		t.eventWait.passedOver = fmt.Sprintf("%s: %.300s", journal.EventID(event.EventSeq), event.Error.Message)
		t.recordAttempt(PassedOver, nil, event.Error, event)
		return
	}
	put(&t.machine().events.taken, event.EventSeq, true)
	t.reportResult(waitSubject, workflow.OK, payload)
	t.succeed(workflow.OK, payload, event)
}

func timeOutWait(t *task) {
	t.fail(workflow.TimedOut, journal.Failuref(journal.CodeTimeout, "no event %q came within the timeout of %s", t.step.Awaited().Event, t.step.ID))
}
