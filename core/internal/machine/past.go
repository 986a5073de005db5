package machine

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A rerun copies a step's result if the earlier run asked the same at the same
// address. This file has both halves: a replay of the earlier run reports its
// results to an Observer, and the rerun finds them in its Start.Past.

// Observer learns what a run has done while the run is replayed.
type Observer interface {
	StepBegan(step *workflow.Step, address string)
	// StepFailed tells of a step's failure, whether or not a route catches it.
	StepFailed(step *workflow.Step, address string)
	// StepDid gives a result that a rerun may copy, or an effect that it must
	// know of. It replaces whatever was reported for the address before.
	StepDid(address string, past journal.PastStep)
	// StepStored gives the hash of the writes that are stored with a step. An empty hash takes that back.
	StepStored(address, hash string)
	// StepUndone says that the step's undo has begun, and later that it is complete.
	StepUndone(address string, isComplete bool)
}

// Observe sets the machine's observer. It is called before the first event.
func (m *Machine) Observe(observer Observer) {
	m.observer = observer
}

// subject says of whom a step asks. It is a function, because only a rerun needs the text.
// The text goes into stored hashes, so it never changes.
type subject func() string

// requestHash covers what the task asks, and of whom.
func (t *task) requestHash(of subject) string {
	return hashOf([]any{of(), t.input})
}

func hashOf(v any) string {
	sum := sha256.Sum256(value.Encode(v))
	return hex.EncodeToString(sum[:16])
}

// reportResult tells the observer of a result that a rerun may copy.
func (t *task) reportResult(of subject, outcome string, output any) {
	if observer := t.observer(); observer != nil {
		observer.StepDid(t.address, t.pastStep(of, outcome, output))
	}
}

// withdrawResult tells the observer that a rerun must not copy the result at an address.
func (m *Machine) withdrawResult(address string) {
	if m.observer != nil {
		m.observer.StepDid(address, journal.PastStep{})
	}
}

func (t *task) pastStep(of subject, outcome string, output any) journal.PastStep {
	return journal.PastStep{
		Hash:      t.requestHash(of),
		Outcome:   outcome,
		Output:    value.Encode(output),
		HadEffect: t.call != nil && t.call.IsEffectForRerun(),
		Role:      t.step.Role,
	}
}

// reportPossibleEffect tells the observer of a call that has no result to copy, and yet may have done its work.
func (t *task) reportPossibleEffect() {
	if observer := t.observer(); observer != nil && t.call.IsEffectForRerun() {
		observer.StepDid(t.address, journal.PastStep{HadEffect: true})
	}
}

// EffectsAtRisk returns, in no fixed order, the addresses of the earlier run's effects that sending the call may repeat.
// A model that is asked anew may make any call at any address, so all that it did from that turn on is at risk.
func (c *Call) EffectsAtRisk() []string {
	past := c.task.machine().start.Past
	if past[c.Address].HadEffect {
		return []string{c.Address}
	}
	if !c.Step.IsTurn() || c.task.owner.conversation.hasAskedModel {
		return nil
	}
	agent := c.task.owner
	var addresses []string
	for address, step := range past {
		rest, isOfAgent := strings.CutPrefix(address, agent.address+".turn[")
		if !isOfAgent || !step.HadEffect {
			continue
		}
		number, _, _ := strings.Cut(rest, "]")
		if turn, _ := strconv.Atoi(number); turn >= agent.conversation.turns-1 {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// HasChanged reports whether the earlier run has a result at the call's address, but for another request.
func (c *Call) HasChanged() bool {
	past := c.task.pastResult()
	return past.Hash != "" && past.Hash != c.task.requestHash(c.subject)
}

// copyPastResult ends the step with the earlier run's result, and reports whether it could.
// That takes the same request, and a result that still fits the step.
func (t *task) copyPastResult(of subject) bool {
	m := t.machine()
	past := t.pastResult()
	if past.Hash == "" || past.Hash != t.requestHash(of) || !t.hasOutcome(past.Outcome) {
		return false
	}
	output, _ := value.Decode(past.Output)
	fits := checkOutputIn(m.limits.dialect(), output, t.step.OutputSchema, t.step.PayloadSchema(past.Outcome)) == nil
	mayBeEmpty := IsNoPayload(output) && t.isPayloadOptional(past.Outcome)
	if !fits && !mayBeEmpty {
		return false
	}
	t.isCopied = true
	if t.frame.undo == nil && m.start.IsFinal(t.address) {
		t.markFinal()
	}
	t.succeed(past.Outcome, output, nil)
	if item := m.tracer.latest(); item != nil {
		item.Copied = true
	}
	return true
}
