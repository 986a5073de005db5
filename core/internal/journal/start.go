package journal

import (
	"cmp"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Start is what a run begins with. It holds everything beside the workflow that
// decides what the run computes, so that a replay computes the same after the
// config has changed or wf has been upgraded.
type Start struct {
	Input jsontext.Value `json:"input"`
	// Vars are the deployment's, with their defaults. Only a run of a workflow with a "vars_schema" has them.
	Vars jsontext.Value `json:"vars,omitzero"`
	// State is the deployment's persisted state, unless StateVersion refers to that.
	State jsontext.Value `json:"state,omitzero"`
	// StateVersion stands for a large state. An entry with it needs feature.StateVersions.
	StateVersion StateVersion `json:"state_version,omitzero"`
	// Values is the state by key, shared and never modified. With a StateVersion, it must be set before a machine takes the start.
	Values map[string]any `json:"-"`

	Limits Limits `json:"limits"`
	// Language is the version of the expression language. Zero means the first.
	Language int `json:"language,omitzero"`
	// Jitter says that the pauses before retries vary. It needs no feature, since a replay doesn't depend on when a timer is due.
	Jitter bool `json:"jitter,omitzero"`
	// LinkKey signs the run's approval links. Only a run of a workflow with a "notify" has one, and no reply shows it.
	LinkKey string `json:"link_key,omitzero"`
	// Warnings are those of the deployment's check, which the run's summary shows.
	Warnings []diag.Diagnostic `json:"warnings,omitzero"`
	// ScheduledAt is the due time of the trigger that started the run, or the run that it reruns.
	ScheduledAt Time `json:"scheduled_at,omitzero"`
	// Events is set for a workflow with a wait step.
	Events EventWindow `json:"events,omitzero"`
	// TakesTurns says that no step begins before an Admitted event, which brings the state. It needs feature.Turns.
	// TurnKey is what the "key" of the workflow's "concurrency" has given.
	TakesTurns bool   `json:"takes_turns,omitzero"`
	TurnKey    string `json:"turn_key,omitzero"`
	// Trace is set if the process that created the run exports traces.
	Trace *Trace `json:"trace,omitzero"`
	// Past holds, for a rerun, what the earlier runs did at each address, and the marks of final.go.
	Past map[string]PastStep `json:"past,omitzero"`
	// Confirmed lets a rerun repeat an effect.
	Confirmed bool `json:"confirmed,omitzero"`
}

// StateVersion names an immutable version of a deployment's large state.
type StateVersion struct {
	// Chain and Seq name the last record.StateRow that belongs to it.
	Chain string `json:"chain"`
	Seq   int    `json:"seq"`
	// Hash covers that row, and those before it.
	Hash string `json:"hash"`
}

// SetVars takes nil for a workflow that has no vars.
func (s *Start) SetVars(vars any) {
	s.Vars = nil
	if vars != nil {
		s.Vars = value.Encode(vars)
	}
}

// RefersToState reports whether the run's state is stored apart from its journal.
func (s *Start) RefersToState() bool { return s.StateVersion.Chain != "" }

// TakeStateOf replaces the persisted state with that of another start.
func (s *Start) TakeStateOf(other *Start) {
	s.State = other.State
	s.StateVersion = other.StateVersion
	s.Values = other.Values
}

// DecodeValues sets Values from State, unless it is set.
func (s *Start) DecodeValues() (err error) {
	if s.Values != nil {
		return nil
	}
	if s.RefersToState() {
		return errors.New("the state that the run refers to has not been loaded")
	}
	s.Values, err = DecodeState(s.State)
	return err
}

// DecodeState reads the JSON of a persisted state, or of vars. It returns nil for none.
func DecodeState(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	v, err := value.Decode(data)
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
	// BreaksSchema says that Output doesn't fit all of its schema, so that it may not suit every version of the workflow.
	BreaksSchema bool `json:"breaks_schema,omitzero"`
	// Role is the lowest role that could have given an interrupt's answer.
	Role string `json:"role,omitzero"`
	// Stored is a hash of the step's writes that were stored with it, by "persist": "step".
	Stored string `json:"stored,omitzero"`
	// Undos counts the earlier runs that have undone a result at this address, or have begun to.
	Undos int `json:"undos,omitzero"`
	// Suspect is set for an effect that may have been undone by hand. No replay depends on it.
	Suspect Suspect `json:"suspect,omitzero"`
}

// Suspect says why an effect may no longer hold.
type Suspect struct {
	// Handler is the address of a later effect on an error's route.
	Handler string `json:"handler"`
	// Order sorts the suspect effects of a run by their time.
	Order int `json:"order"`
}

// AddEffects tells a rerun of another run's effects and stored writes. It copies none of that run's results,
// and drops its own where that run has undone them.
func (s *Start) AddEffects(other Start) {
	for address, theirs := range other.Past {
		own := s.Past[address]
		if theirs.Undos > own.Undos {
			own = PastStep{Stored: own.Stored, Undos: theirs.Undos}
		} else if !theirs.HadEffect && theirs.Stored == "" {
			continue
		}
		own.HadEffect = own.HadEffect || theirs.HadEffect
		own.Stored = cmp.Or(own.Stored, theirs.Stored)
		own.Suspect = cmp.Or(own.Suspect, theirs.Suspect)
		s.Past[address] = own
	}
}
