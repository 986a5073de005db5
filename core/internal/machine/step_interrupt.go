package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// An interrupt step asks a person, and gives the answer's payload. A rerun copies the answer to the same question.
func init() {
	register(workflow.Interrupt, behavior{begin: beginInterrupt, woke: timeOutInterrupt})
}

func interruptSubject() string { return KindStep }

func beginInterrupt(t *task) *journal.Failure {
	step := t.step
	deadline, failure := t.frame.evalDeadline(step.Timeout)
	if failure != nil {
		return failure
	}
	message, failure := t.frame.evalOr(step.Template, "")
	if failure != nil {
		return failure
	}
	request, failure := t.frame.evalOr(step.Request, map[string]any{})
	if failure != nil {
		return failure
	}
	text := value.Text(message)
	t.input = map[string]any{"message": text, "request": request}
	if t.copyPastResult(interruptSubject) {
		return nil
	}

	question := &Interrupt{
		Kind:     KindStep,
		Message:  text,
		Request:  value.Encode(request),
		Outcomes: step.Outcomes,
		Role:     step.Role,
	}
	if deadline != 0 {
		question.ExpiresAt = deadline.Time()
		t.setTimeout(deadline)
	}
	t.ask(question, step.ResumeSchema)
	return nil
}

func timeOutInterrupt(t *task) {
	t.fail(workflow.TimedOut, journal.Failuref(journal.CodeTimeout, "nobody answered %s within its timeout", t.step.ID))
}
