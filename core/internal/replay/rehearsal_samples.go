package replay

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// Sample is the latest attempt of a step in a rehearsal.
type Sample struct {
	SampleAttempt
	// Count is the number of attempts, over all items and passes.
	Count int `json:"count"`
	// First is the first attempt, unless that is the latest.
	// It is the one at which the rehearsal would have stopped without a mock.
	First *SampleAttempt `json:"first,omitzero"`
}

// SampleAttempt is an attempt with its whole values.
type SampleAttempt struct {
	// Step is the attempt's address.
	Step    string           `json:"step"`
	Use     string           `json:"use,omitzero"`
	Input   jsontext.Value   `json:"input,omitzero"`
	Outcome string           `json:"outcome"`
	Output  jsontext.Value   `json:"output,omitzero"`
	Error   *journal.Failure `json:"error,omitzero"`
}

// Samples has a Sample for each step that has ended, by its address without item and pass numbers.
type Samples map[string]*Sample

// add notes an attempt that the event has led to. It does nothing on nil.
func (all Samples) add(item journal.Item, event journal.Event) {
	if all == nil {
		return
	}
	id := machine.StepOf(item.Step)
	if all[id] == nil {
		all[id] = &Sample{}
	}
	sample := all[id]
	sample.Count++
	if sample.Count > 1 {
		if item.Error != nil && item.Error.Code == journal.CodeCancelled {
			return // The attempt whose failure has cut this one short says more.
		}
		if sample.First == nil {
			sample.First = new(sample.SampleAttempt)
		}
	}
	if item.Caused {
		item.Output = event.Output
	}
	sample.SampleAttempt = SampleAttempt{
		Step:    item.Step,
		Use:     item.Use,
		Input:   item.Input,
		Outcome: item.Outcome,
		Output:  item.Output,
		Error:   item.Error,
	}
}
