package machine

import (
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/journal"
)

// The kinds of interrupt.
const (
	// KindStep is the question of an interrupt step.
	KindStep = "interrupt"
	// KindInDoubt asks what became of a call that may have taken effect.
	KindInDoubt = "in_doubt"
	// KindUndoFailed asks whether to retry or skip an undo that has failed.
	KindUndoFailed = "undo_failed"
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
	// Cause is what went wrong with a call in doubt or an undo, without the rest of the message.
	Cause        string         `json:"cause,omitzero"`
	Request      jsontext.Value `json:"request,omitzero"`
	ResumeSchema jsontext.Value `json:"resume_schema,omitzero"`
	Outcomes     []string       `json:"outcomes"`
	// OutcomeSchemas has the schema of each outcome's payload, if they have their own. ResumeSchema is then the first one's.
	OutcomeSchemas jsontext.Value `json:"outcome_schemas,omitzero"`
	// PayloadOptional lists the outcomes that need no payload, although their schema refuses an empty one.
	PayloadOptional []string `json:"payload_optional,omitempty"`
	// Defaults is what the answer's form holds at first.
	Defaults jsontext.Value `json:"defaults,omitzero"`
	// Role is the lowest that may answer.
	Role      string    `json:"role"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Notifies says that the step has a "notify", and so a link. NotifyError is set once that block has failed.
	Notifies    bool             `json:"notifies,omitzero"`
	NotifyError *journal.Failure `json:"notify_error,omitzero"`
}

func (i *Interrupt) size() int {
	return len(i.Message) + len(i.Request) + len(i.ResumeSchema) + len(i.OutcomeSchemas) + len(i.Defaults)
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
		sizes := []int{
			len(interrupt.Message), len(interrupt.Request), len(interrupt.ResumeSchema), len(interrupt.OutcomeSchemas), len(interrupt.Defaults),
		}
		for _, size := range sizes {
			if size <= journal.MaxShown {
				bytes += size
			}
		}
	}
	return page
}
