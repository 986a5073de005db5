package journal

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
)

// EventKind says what has happened.
type EventKind string

// The kinds of event.
const (
	// Started is a run's first event, and carries its Start.
	Started EventKind = "start"
	// Admitted says that the turn of a run with Start.TakesTurns has come. Its own Start has only the persisted state.
	Admitted EventKind = "turn"
	// Returned ends the call whose address is Step.
	Returned EventKind = "result"
	// Resumed answers the interrupt whose id is Step.
	Resumed EventKind = "resume"
	// Received offers an event that was sent to wf to the wait whose address is Step. With an Error, that passes it over.
	Received EventKind = "event"
	// Woke fires the timer whose address is Step.
	Woke EventKind = "timer"
	// Continued lets a long series of pure steps go on, or only carries intents.
	Continued EventKind = "continue"
	// Cancelled ends the run at once, or with Undo once its steps have been undone.
	Cancelled EventKind = "cancel"
	// Aborted fails the run with Error. No route catches it.
	Aborted EventKind = "abort"
	// Unstored says that writes to the persisted state were refused: those of the step at Step, or with
	// no Step those of the run's completion. It fails the run with Error, also one that has just completed.
	// An entry with it needs feature.UnstoredWrites.
	Unstored EventKind = "unstored"
)

// Event is all that a run learns of the world, the time included.
type Event struct {
	Kind  EventKind `json:"kind"`
	At    Time      `json:"at"`
	Start *Start    `json:"start,omitzero"`
	Step  string    `json:"step,omitzero"`

	// Outcome and Output are a call's result, or an interrupt's answer.
	Outcome string         `json:"outcome,omitzero"`
	Output  jsontext.Value `json:"output,omitzero"`
	Error   *Failure       `json:"error,omitzero"`
	// Warnings say where Output breaks its schema, in places that the workflow doesn't read.
	Warnings []diag.Diagnostic `json:"warnings,omitzero"`
	// Delivery says how far a failed call got.
	Delivery Delivery `json:"fate,omitzero"`
	// RetryAt is the earliest time at which the source wants another attempt.
	RetryAt Time `json:"retry_at,omitzero"`
	// Throttled says that the source refused the call for now, as HTTP's 429 does.
	Throttled bool `json:"throttled,omitzero"`
	// Deferred says that the call is to be sent again, and that this failure doesn't count against "retry".
	// An entry with it needs feature.DeferredCall.
	Deferred bool `json:"deferred,omitzero"`
	// DeferredSince is when a deferred call began to wait for its source. It is zero for one that a stop has cut.
	DeferredSince Time `json:"deferred_since,omitzero"`
	// Reopened says that the call ran on a new session, because the earlier one was lost.
	Reopened bool `json:"reopened,omitzero"`
	// Usage is what a call of a model has consumed, whether it succeeded or failed.
	Usage *Usage `json:"usage,omitzero"`
	// Log has the lines that the call has logged, as a code step does with console.log.
	Log []string `json:"log,omitzero"`
	// EventSeq is the Seq of the record.Event that was received.
	EventSeq int64 `json:"event_seq,omitzero"`
	// By names the person who answered or cancelled, or the sender of an event.
	By string `json:"by,omitzero"`
	// Undo says that a cancel first runs the undos of the steps that have succeeded.
	// It needs no feature, since it changes nothing for a workflow that has no "undo".
	Undo bool `json:"undo,omitzero"`

	// Decoded is Output as a value. A new event may have it, which saves decoding Output again.
	Decoded any `json:"-"`
}

// Delivery says how far a failed call got, and so whether it may have taken effect.
type Delivery string

const (
	// Answered means that the source itself reported the failure.
	Answered Delivery = ""
	// Unsent means that the call provably never left.
	Unsent Delivery = "unsent"
	// Unanswered means that the call left, and no answer came.
	Unanswered Delivery = "unanswered"
	// Orphaned means that the call was out when the process that owned its run ended.
	Orphaned Delivery = "orphaned"
)

// IsUncertain reports whether nobody knows if the call has taken effect.
func (d Delivery) IsUncertain() bool {
	return d == Unanswered || d == Orphaned
}

// RefusedOutput returns the output of a call that succeeded at its source and failed its step, if the failure has kept it.
func (e *Event) RefusedOutput() jsontext.Value {
	// Only a call that its source reported as a success has an outcome.
	if e.Kind != Returned || e.Outcome == "" || e.Error == nil {
		return nil
	}
	return e.Error.Data
}
