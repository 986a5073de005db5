package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Deed is what an earlier run did at one address.
type Deed struct {
	// Hash covers what was asked, and of whom. It is empty if there is no result to copy.
	Hash    string         `json:"hash,omitzero"`
	Outcome string         `json:"outcome,omitzero"`
	Output  jsontext.Value `json:"output,omitzero"`
	// Effect says that a call that is not idempotent succeeded, or may have.
	Effect bool `json:"effect,omitzero"`
	// Role is the least that could have given an interrupt's answer.
	Role string `json:"role,omitzero"`
}

func (c *Call) subject() string { return c.Source + "\x00" + c.Pinned.Name + "\x00" + c.Pinned.Form }

func (t *task) hash(subject string) string {
	sum := sha256.Sum256(value.Encode([]any{subject, t.input}))
	return hex.EncodeToString(sum[:16])
}

// copied ends the step with the earlier run's result, if that was asked the same.
func (t *task) copied(subject string) bool {
	m := t.f.m
	deed := m.start.Past[t.address]
	if deed.Hash == "" || deed.Hash != t.hash(subject) || !t.hasOutcome(deed.Outcome) {
		return false
	}
	output, _ := value.Decode(deed.Output)
	if checkOutput(output, t.step.OutputSchema, t.step.ResumeSchema) != nil {
		return false
	}
	t.succeed(deed.Outcome, output, nil)
	if items := m.trace.items; len(items) > 0 {
		items[len(items)-1].Copied = true
	}
	return true
}

// history gathers a run's deeds while it is replayed. Its methods do nothing on nil.
type history struct {
	deeds map[string]Deed
	// from is the step from which on nothing is copied. Early holds the addresses begun before it was reached.
	from    string
	reached bool
	early   map[string]bool
}

func (h *history) begin(t *task) {
	if h == nil || h.from == "" {
		return
	}
	if h.reached = h.reached || t.step.ID == h.from || t.address == h.from; !h.reached {
		h.early[t.address] = true
	}
}

func (h *history) done(t *task, subject, outcome string, output any) {
	if h != nil {
		effect := t.call != nil && t.call.sent && !t.call.idempotent
		h.deeds[t.address] = Deed{t.hash(subject), outcome, value.Encode(output), effect, t.step.Role}
	}
}

func (h *history) doubt(t *task) {
	if h != nil && t.call.sent && !t.call.idempotent {
		h.deeds[t.address] = Deed{Effect: true}
	}
}

// Recall returns the start of a rerun: a run's input, and what it and
// the runs before it did. Found says whether it began the step from.
func (e *Engine) Recall(ctx context.Context, run record.Run, from string) (start Start, found bool, err error) {
	m, err := e.newMachine(ctx, run)
	if err != nil {
		return start, false, err
	}
	m.witness = &history{deeds: map[string]Deed{}, from: from, early: map[string]bool{}}
	err = e.read(ctx, run.ID, func(_ record.Entry, entry *Entry) (bool, error) { return true, m.Replay(entry) })
	if err != nil {
		return start, false, err
	}
	for _, call := range m.calls { // A run that is under way, or was given up, has some out.
		m.witness.doubt(call.task)
	}
	past := map[string]Deed{}
	maps.Copy(past, m.start.Past)
	for address, deed := range m.witness.deeds {
		deed.Effect = deed.Effect || past[address].Effect
		past[address] = deed
	}
	for address, deed := range past {
		switch {
		case from == "" || m.witness.early[address]:
		case deed.Effect:
			past[address] = Deed{Effect: true}
		default:
			delete(past, address)
		}
	}
	return Start{Input: m.start.Input, ScheduledAt: m.start.ScheduledAt, Past: past}, m.witness.reached, nil
}

// AddEffects makes a rerun's start know of the effects of another run, and copy none of its results.
func (s *Start) AddEffects(other Start) {
	for address, deed := range other.Past {
		if own := s.Past[address]; deed.Effect {
			own.Effect = true
			s.Past[address] = own
		}
	}
}

// Repeats returns the addresses of the effects that a rerun is known to risk
// repeating. One that shows only later fails the run, unless that is confirmed.
func (e *Engine) Repeats(program *check.Program, run record.Run, start Start) []string {
	repeats := map[string]bool{}
	for address, deed := range start.Past {
		if deed.Effect && deed.Hash == "" {
			repeats[address] = true
		}
	}
	start.Limits, start.Confirmed = e.limits.Run, true
	m := NewMachine(program, run.ID, bindingMap(run.Bindings))
	err := m.fold(&Event{Kind: Started, At: e.now(), Start: &start})
	for err == nil && m.Busy() {
		err = m.fold(&Event{Kind: Continued, At: e.now()})
	}
	for address := range m.calls {
		if start.Past[address].Effect {
			repeats[address] = true
		}
	}
	return slices.SortedFunc(maps.Keys(repeats), compareAddresses)
}
