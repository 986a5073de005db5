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
		m := t.machine()
		m.interrupts.noteAnswer(Answer{Step: t.address, Outcome: m.start.Past[t.address].Outcome, At: m.now, Copied: true})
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
	t.describeAnswers(question)
	if deadline != 0 {
		question.ExpiresAt = deadline.Time()
		t.setTimeout(deadline)
	}
	t.ask(question, step.ResumeSchema)
	t.startNotice()
	return nil
}

// describeAnswers tells a question what each outcome takes, so that an answer can be checked without the machine.
func (t *task) describeAnswers(question *Interrupt) {
	if defaults := t.input.(map[string]any)["defaults"]; defaults != nil {
		question.Defaults = value.Encode(defaults)
	}
	if t.step.OutcomeSchemas != nil {
		documents := map[string]any{}
		for outcome, own := range t.step.OutcomeSchemas {
			documents[outcome] = own.Doc
		}
		question.OutcomeSchemas = value.Encode(documents)
	}
	for _, outcome := range t.step.Outcomes {
		if t.isPayloadOptional(outcome) {
			question.PayloadOptional = append(question.PayloadOptional, outcome)
		}
	}
}

// isPayloadOptional reports whether an interrupt's outcome may lack the payload that its schema requires.
func (t *task) isPayloadOptional(outcome string) bool {
	wanted := t.step.PayloadSchema(outcome)
	if wanted == nil || len(wanted.Validate(wanted.Type.WithDefaults(map[string]any{}))) == 0 {
		return false
	}
	invocation := t.frame.invocation
	return !invocation.program.NeedsPayload(t.step, outcome, invocation != t.machine().root.invocation)
}

// evalQuestion makes the step's message, request and defaults the task's input.
func (t *task) evalQuestion() *journal.Failure {
	message, failure := t.frame.evalOr(t.step.Template, "")
	if failure != nil {
		return failure
	}
	request, failure := t.frame.evalOr(t.step.Request, map[string]any{})
	if failure != nil {
		return failure
	}
	defaults, failure := t.frame.evalOr(t.step.Defaults, nil)
	if failure != nil {
		return failure
	}
	input := map[string]any{"message": value.Text(message), "request": request}
	if defaults != nil { // The input is hashed for reruns, so it has the key only where the step does.
		input["defaults"] = defaults
	}
	t.input = input
	return nil
}

func timeOutInterrupt(t *task) {
	t.stopNotice()
	t.fail(workflow.TimedOut, journal.Failuref(journal.CodeTimeout, "nobody answered %s within its timeout", t.step.ID))
}
