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
	if t.owner == nil { // A part has its question from its owner.
		if failure := t.evalQuestion(); failure != nil {
			return failure
		}
	}
	if t.copyPastResult(interruptSubject) {
		return nil
	}

	input := t.input.(map[string]any)
	question := &Interrupt{
		Kind:     KindStep,
		Message:  input["message"].(string),
		Request:  value.Encode(input["request"]),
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

// evalQuestion makes the step's message and request the task's input.
func (t *task) evalQuestion() *journal.Failure {
	message, failure := t.frame.evalOr(t.step.Template, "")
	if failure != nil {
		return failure
	}
	request, failure := t.frame.evalOr(t.step.Request, map[string]any{})
	if failure != nil {
		return failure
	}
	t.input = map[string]any{"message": value.Text(message), "request": request}
	return nil
}

func timeOutInterrupt(t *task) {
	t.fail(workflow.TimedOut, journal.Failuref(journal.CodeTimeout, "nobody answered %s within its timeout", t.step.ID))
}
