package journal

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Start is what a run begins with. It holds everything beside the workflow that
// decides what the run computes, so that a replay computes the same after the
// config has changed or wf has been upgraded.
type Start struct {
	Input jsontext.Value `json:"input"`
	// State is the deployment's persisted state.
	State  jsontext.Value `json:"state,omitzero"`
	Limits Limits         `json:"limits"`
	// Language is the version of the expression language. Zero means the first.
	Language int `json:"language,omitzero"`
	// Warnings are those of the deployment's check, which the run's summary shows.
	Warnings []diag.Diagnostic `json:"warnings,omitzero"`
	// ScheduledAt is the due time of the trigger that started the run, or the run that it reruns.
	ScheduledAt Time `json:"scheduled_at,omitzero"`
	// Past holds, for a rerun, what the earlier runs did at each address.
	Past map[string]PastStep `json:"past,omitzero"`
	// Confirmed lets a rerun repeat an effect.
	Confirmed bool `json:"confirmed,omitzero"`
}

// StateValues returns the persisted state by key. The caller must not modify it.
func (s *Start) StateValues() (map[string]any, error) {
	if len(s.State) == 0 {
		return nil, nil
	}
	v, err := value.Decode(s.State)
	values, _ := v.(map[string]any)
	return values, err
}

// Limits bounds one run. Its fields are the config's max_value_bytes, max_depth,
// max_run_steps and max_expression_cost.
type Limits struct {
	ValueBytes int `json:"bytes"`
	Depth      int `json:"depth"`
	Steps      int `json:"steps"`
	Cost       int `json:"cost"`
}

// PastStep is what an earlier run did at one address.
type PastStep struct {
	// Hash covers what was asked, and of whom. It is empty if there is no result to copy.
	Hash    string         `json:"hash,omitzero"`
	Outcome string         `json:"outcome,omitzero"`
	Output  jsontext.Value `json:"output,omitzero"`
	// HadEffect says that a call which is not idempotent succeeded, or may have.
	HadEffect bool `json:"effect,omitzero"`
	// Role is the lowest role that could have given an interrupt's answer.
	Role string `json:"role,omitzero"`
	// Stored is a hash of the step's writes that were stored with it, by "persist": "step".
	Stored string `json:"stored,omitzero"`
}

// AddEffects tells a rerun of another run's effects and stored writes. It copies none of that run's results.
func (s *Start) AddEffects(other Start) {
	for address, theirs := range other.Past {
		if !theirs.HadEffect && theirs.Stored == "" {
			continue
		}
		own := s.Past[address]
		own.HadEffect = own.HadEffect || theirs.HadEffect
		own.Stored = cmp.Or(own.Stored, theirs.Stored)
		s.Past[address] = own
	}
}
