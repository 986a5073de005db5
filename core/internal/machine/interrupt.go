package machine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The kinds of interrupt.
const (
	// KindStep is the question of an interrupt step.
	KindStep = "interrupt"
	// KindInDoubt asks what became of a call that may have taken effect.
	KindInDoubt = "in_doubt"
)

// Interrupt is a question that a run has open. Its keys are a stored format, and appear in replies.
type Interrupt struct {
	// ID is never reused within the run, so that a late answer can't approve a later pass of a loop.
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Step is the address of the step that asks.
	Step    string `json:"step"`
	Message string `json:"message"`
	// Cause is what went wrong with a call in doubt, without the rest of the message.
	Cause        string         `json:"cause,omitzero"`
	Request      jsontext.Value `json:"request,omitzero"`
	ResumeSchema jsontext.Value `json:"resume_schema,omitzero"`
	Outcomes     []string       `json:"outcomes"`
	// Role is the lowest that may answer.
	Role      string    `json:"role"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// interruptID names a run's interrupts in the order in which they open, from 1.
func interruptID(number int) string {
	return "i" + strconv.Itoa(number)
}

func (i *Interrupt) size() int {
	return len(i.Message) + len(i.Request) + len(i.ResumeSchema)
}

// CheckAnswer returns the outcome, which may be left out if there is only one,
// and the payload with its defaults. Its error is a *diag.Error.
func (i *Interrupt) CheckAnswer(outcome string, payload any) (string, any, error) {
	choices := strings.Join(i.Outcomes, ", ")
	if outcome == "" && len(i.Outcomes) > 1 {
		return "", nil, diag.Errorf(diag.InvalidParams, "the interrupt %s needs an outcome: one of %s", i.ID, choices)
	}
	outcome = cmp.Or(outcome, i.Outcomes[0])
	if !slices.Contains(i.Outcomes, outcome) {
		return "", nil, diag.Errorf(diag.InvalidParams, "the interrupt %s has no outcome %q; it has %s", i.ID, outcome, choices)
	}
	if ignoresPayload := i.Kind == KindInDoubt && outcome != answerDone; ignoresPayload {
		return outcome, payload, nil
	}
	wanted, _ := schema.Parse(i.ResumeSchema)
	payload = wanted.Type.WithDefaults(payload)
	if issues := wanted.Validate(payload); len(issues) > 0 {
		return "", nil, schema.Refusal("the payload doesn't fit resume_schema", "/payload", issues)
	}
	return outcome, payload, nil
}

// ResumeParams returns the parameters of the run.resume that answers the interrupt.
// What the caller must decide stands in angle brackets.
func (i *Interrupt) ResumeParams(run string) map[string]any {
	params := map[string]any{"id": run, "interrupt": i.ID}
	if len(i.Outcomes) > 1 {
		params["outcome"] = "<" + strings.Join(i.Outcomes, "|") + ">"
	}
	if i.Kind != KindStep {
		return params
	}
	wanted, _ := schema.Parse(i.ResumeSchema)
	defaults := wanted.Type.WithDefaults(map[string]any{})
	if needsPayload := len(wanted.Validate(defaults)) > 0; needsPayload {
		params["payload"] = "<" + wanted.Passed().String() + ">"
	}
	return params
}

// interrupts holds the questions of one run.
type interrupts struct {
	// open has the task of each open interrupt, by the interrupt's id.
	open           map[string]*task
	counts         InterruptCounts
	lastAnsweredBy string
}

// InterruptCounts sums up a run's interrupts. It changes whenever one opens or closes.
type InterruptCounts struct {
	Opened int
	Closed int
	// OpenBytes is the size of those that are open.
	OpenBytes int
}

// InterruptCounts is a cheap way to tell whether Interrupts has changed.
func (m *Machine) InterruptCounts() InterruptCounts {
	return m.interrupts.counts
}

// Interrupts returns the open interrupts, oldest first.
func (m *Machine) Interrupts() []Interrupt {
	var open []Interrupt
	for _, t := range m.interrupts.open {
		open = append(open, *t.interrupt)
	}
	slices.SortFunc(open, func(a, b Interrupt) int { return CompareAddresses(a.ID, b.ID) })
	return open
}

// FirstInterruptAfter returns the oldest open interrupt that is not among the first count that the run opened, or nil.
// The caller must not modify it.
func (m *Machine) FirstInterruptAfter(count int) *Interrupt {
	for number := count + 1; number <= m.interrupts.counts.Opened; number++ {
		if t := m.interrupts.open[interruptID(number)]; t != nil {
			return t.interrupt
		}
	}
	return nil
}

// StepThatAsks returns the step of an open interrupt.
func (m *Machine) StepThatAsks(id string) *workflow.Step {
	return m.interrupts.open[id].step
}

// CheckResume says why the run can't take a Resumed event, or returns nil.
// It finds what Interrupt.CheckAnswer can't know from the stored interrupt alone.
func (m *Machine) CheckResume(event *journal.Event) *diag.Error {
	t := m.interrupts.open[event.Step]
	if t == nil {
		return diag.Errorf(diag.Conflict, "the interrupt %s is no longer open: it has been answered, or has timed out", event.Step)
	}
	if t.step.OutputSchema == nil || event.Outcome != answerDone {
		return nil
	}
	payload, _ := value.Decode(event.Output)
	if issues := t.step.OutputSchema.Validate(payload); len(issues) > 0 {
		return schema.Refusal("the payload doesn't fit the step's output_schema", "/payload", issues)
	}
	return nil
}

// ask makes the task wait for an answer that fits the schema. It fills in the question's id and step.
func (t *task) ask(question *Interrupt, answer *schema.Schema) {
	all := &t.machine().interrupts
	all.counts.Opened++
	question.ID = interruptID(all.counts.Opened)
	question.Step = t.address
	question.ResumeSchema = jsontext.Value(answer.JSON())
	all.counts.OpenBytes += question.size()
	put(&all.open, question.ID, t)
	t.interrupt = question
}

func (t *task) closeInterrupt() {
	if t.interrupt == nil {
		return
	}
	all := &t.machine().interrupts
	delete(all.open, t.interrupt.ID)
	all.counts.Closed++
	all.counts.OpenBytes -= t.interrupt.size()
	t.interrupt = nil
}

// resumed takes the answer to the task's interrupt.
func (t *task) resumed(answer *journal.Event, payload any) {
	t.machine().interrupts.lastAnsweredBy = answer.By
	if t.interrupt.Kind == KindInDoubt {
		t.settleDoubt(answer, payload)
		return
	}
	t.reportResult(interruptSubject, answer.Outcome, payload)
	t.succeed(answer.Outcome, payload, answer)
}
