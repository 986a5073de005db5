package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The kinds of interrupt, and the answers to one of a call in doubt.
const (
	KindStep    = "interrupt"
	KindInDoubt = "in_doubt"

	answerRetry = "retry"
	answerDone  = "done"
)

// Interrupt is a question that a run has open.
type Interrupt struct {
	ID           string         `json:"id"`
	Kind         string         `json:"kind"`
	Step         string         `json:"step"`
	Message      string         `json:"message"`
	Request      jsontext.Value `json:"request,omitzero"`
	ResumeSchema jsontext.Value `json:"resume_schema,omitzero"`
	Outcomes     []string       `json:"outcomes"`
	Role         string         `json:"role"`
	ExpiresAt    time.Time      `json:"expires_at,omitzero"`
}

func (t *task) beginInterrupt() *Failure {
	f, s := t.f, t.step
	var message, request any = "", map[string]any{}
	due, err := f.deadline(s.Timeout)
	if err == nil && s.Template != nil {
		message, err = f.eval(s.Template)
	}
	if err == nil && s.Request != nil {
		request, err = f.eval(s.Request)
	}
	if err != nil {
		return err
	}
	if t.input = map[string]any{"message": value.Text(message), "request": request}; t.copied(KindStep) {
		return nil
	}
	t.ask(&Interrupt{Kind: KindStep, Message: value.Text(message), Request: value.Encode(request), Outcomes: s.Outcomes, Role: s.Role}, s.ResumeSchema)
	if due != 0 {
		t.interrupt.ExpiresAt = due.Time()
		t.setTimer(due, false)
	}
	return nil
}

func (t *task) askAboutDoubt(message string) {
	request := map[string]any{"use": t.call.Source + "." + t.call.Pinned.Name, "input": t.input}
	t.ask(&Interrupt{
		Kind: KindInDoubt, Request: value.Encode(request), Outcomes: []string{answerRetry, answerDone, workflow.Error}, Role: "operator",
		Message: message + `. Find out, then resume with "done" and its output as the payload, "retry" to send it again, or "error" to fail the step.`,
	}, t.call.Pinned.Output)
}

func (t *task) ask(i *Interrupt, answer *schema.Schema) {
	m := t.f.m
	m.opened, m.asked = m.opened+1, m.asked+1
	i.ID, i.Step, i.ResumeSchema = "i"+strconv.Itoa(m.opened), t.address, jsontext.Value(answer.JSON())
	if m.interrupts == nil {
		m.interrupts = map[string]*task{}
	}
	t.interrupt, m.interrupts[i.ID] = i, t
	m.askedBytes += i.size()
}

func (i *Interrupt) size() int { return len(i.Message) + len(i.Request) + len(i.ResumeSchema) }

// Interrupts returns the open interrupts, oldest first.
func (m *Machine) Interrupts() []Interrupt {
	var open []Interrupt
	for _, t := range m.interrupts {
		open = append(open, *t.interrupt)
	}
	slices.SortFunc(open, func(a, b Interrupt) int { return compareAddresses(a.ID, b.ID) })
	return open
}

// compareAddresses puts each[9] before each[10].
func compareAddresses(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// CheckAnswer returns the outcome, which may be left out if there is only one,
// and the payload with its defaults. Its error is a *diag.Error.
func (i *Interrupt) CheckAnswer(outcome string, payload any) (string, any, error) {
	if outcome == "" && len(i.Outcomes) > 1 {
		return "", nil, diag.Errorf(diag.InvalidParams, "the interrupt %s needs an outcome: one of %s", i.ID, strings.Join(i.Outcomes, ", "))
	}
	if outcome = cmp.Or(outcome, i.Outcomes[0]); !slices.Contains(i.Outcomes, outcome) {
		return "", nil, diag.Errorf(diag.InvalidParams, "the interrupt %s has no outcome %q; it has %s", i.ID, outcome, strings.Join(i.Outcomes, ", "))
	}
	if i.Kind == KindInDoubt && outcome != answerDone {
		return outcome, payload, nil
	}
	wanted, _ := schema.Parse(i.ResumeSchema)
	payload = wanted.Type.WithDefaults(payload)
	if issues := wanted.Validate(payload); len(issues) > 0 {
		return "", nil, schema.Refusal("the payload doesn't fit resume_schema", "/payload", issues)
	}
	return outcome, payload, nil
}

// refuse says why the machine can't take an answer that CheckAnswer has passed, or returns nil.
func (m *Machine) refuse(e *Event) *diag.Error {
	t := m.interrupts[e.Step]
	if t == nil {
		return diag.Errorf(diag.Conflict, "the interrupt %s is no longer open: it has been answered, or has timed out", e.Step)
	}
	if overlay := t.step.OutputSchema; overlay != nil && e.Outcome == answerDone {
		payload, _ := value.Decode(e.Output)
		if issues := overlay.Validate(payload); len(issues) > 0 {
			return schema.Refusal("the payload doesn't fit the step's output_schema", "/payload", issues)
		}
	}
	return nil
}

func (t *task) resumed(e *Event, payload any) {
	m := t.f.m
	if t.interrupt.Kind == KindStep {
		m.witness.done(t, KindStep, e.Outcome, payload)
		t.succeed(e.Outcome, payload, e)
		return
	}
	switch e.Outcome {
	case answerRetry:
		t.again()
	case answerDone:
		outcome := t.f.of.program.Outcomes(t.step)[0]
		m.witness.done(t, t.call.subject(), outcome, payload)
		t.succeed(outcome, payload, e)
	default:
		err := failure(CodeInDoubt, "the call to %s was in doubt, and was declared failed", t.call.Pinned)
		t.record(workflow.Error, nil, err, e)
		t.route(workflow.Error, err)
	}
}

// Answer returns the parameters of the run.resume that answers the interrupt,
// with what is the caller's to decide in angle brackets.
func (i *Interrupt) Answer(run string) map[string]any {
	params := map[string]any{"id": run, "interrupt": i.ID}
	if len(i.Outcomes) > 1 {
		params["outcome"] = "<" + strings.Join(i.Outcomes, "|") + ">"
	}
	wanted, _ := schema.Parse(i.ResumeSchema)
	if i.Kind == KindStep && len(wanted.Validate(wanted.Type.WithDefaults(map[string]any{}))) > 0 {
		params["payload"] = "<" + wanted.Passed().String() + ">"
	}
	return params
}
