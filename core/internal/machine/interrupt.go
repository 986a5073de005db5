package machine

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
)

// The kinds of interrupt.
const (
	// KindStep is the question of an interrupt step.
	KindStep = "interrupt"
	// KindInDoubt asks what became of a call that may have taken effect.
	KindInDoubt = "in_doubt"
	// KindSetAside asks what to do with a run that keeps killing wf. It is the driver's question, and has no step.
	KindSetAside = "set_aside"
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

// These bound a page of interrupts.
const (
	interruptPageBytes = 48 << 10
	// interruptOverhead estimates the bytes of an interrupt's short fields.
	interruptOverhead = 200
)

// FirstPage returns as many interrupts as fit into a reply. A value that a reply leaves out for its size doesn't count.
func FirstPage(open iter.Seq[Interrupt]) []Interrupt {
	var page []Interrupt
	bytes := 0
	for interrupt := range open {
		if bytes > interruptPageBytes {
			break
		}
		page = append(page, interrupt)
		bytes += interruptOverhead
		for _, size := range []int{len(interrupt.Message), len(interrupt.Request), len(interrupt.ResumeSchema)} {
			if size <= journal.MaxShown {
				bytes += size
			}
		}
	}
	return page
}
