// Package engine runs workflows. A Machine is a pure function of a program and
// the events of its journal; an Engine feeds machines, and makes each event
// durable before anything that follows from it leaves the process.
package engine

import (
	"errors"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
)

// entryVersion is the format of the entries written. Every earlier one must stay readable.
const entryVersion = 1

// Entry is one line of the journal: an event, and what followed from it.
type Entry struct {
	Version int `json:"v"`
	Event
	// Sent lists the calls that may go out once the entry is on disk.
	Sent []Intent `json:"sent,omitzero"`
	// Trace is for readers. A replay works it out again.
	Trace []Item `json:"trace,omitzero"`
}

// Time is microseconds since 1970.
type Time int64

// TimeOf returns t as a Time.
func TimeOf(t time.Time) Time { return Time(t.UnixMicro()) }

// Time returns t in UTC.
func (t Time) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

func (t Time) add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// EventKind says what has happened.
type EventKind string

// The kinds of event.
const (
	Started EventKind = "start"
	// Returned ends the call at Step.
	Returned EventKind = "result"
	// Resumed answers the interrupt whose id is Step.
	Resumed EventKind = "resume"
	// Woke fires the timer at Step.
	Woke EventKind = "timer"
	// Continued lets pure steps go on, or only carries intents.
	Continued EventKind = "continue"
	Cancelled EventKind = "cancel"
	// Aborted fails the run with Error, past every route.
	Aborted EventKind = "abort"
)

// Event is all that a Machine learns of the world.
type Event struct {
	Kind    EventKind      `json:"kind"`
	At      Time           `json:"at"`
	Start   *Start         `json:"start,omitzero"`
	Step    string         `json:"step,omitzero"`
	Outcome string         `json:"outcome,omitzero"`
	Output  jsontext.Value `json:"output,omitzero"`
	Error   *Failure       `json:"error,omitzero"`
	// Fate says what became of a failed call, if its source didn't answer it.
	Fate     Fate   `json:"fate,omitzero"`
	RetryAt  Time   `json:"retry_at,omitzero"`
	Reopened bool   `json:"reopened,omitzero"`
	By       string `json:"by,omitzero"`

	// decoded saves decoding Output again, when the event is new.
	decoded any
}

// Fate is what became of a call that failed without an answer.
type Fate string

// The fates of a call.
const (
	Unsent     Fate = "unsent"
	Unanswered Fate = "unanswered"
	// Orphaned is a call that was out when its run's owner ended.
	Orphaned Fate = "orphaned"
)

// Start is what a run begins with. The limits are in it so that a replay meets the same ones.
type Start struct {
	Input jsontext.Value `json:"input"`
	// State is the deployment's persisted state.
	State    jsontext.Value    `json:"state,omitzero"`
	Limits   Limits            `json:"limits"`
	Warnings []diag.Diagnostic `json:"warnings,omitzero"`
	// ScheduledAt is the due time of the trigger that started the run, or the one that it reruns.
	ScheduledAt Time `json:"scheduled_at,omitzero"`
	// Past holds, for a rerun, what the earlier run did, by address.
	Past map[string]Deed `json:"past,omitzero"`
	// Confirmed lets a rerun repeat an effect.
	Confirmed bool `json:"confirmed,omitzero"`
}

// Limits bounds one run.
type Limits struct {
	ValueBytes int `json:"bytes"`
	Depth      int `json:"depth"`
	Steps      int `json:"steps"`
	Cost       int `json:"cost"`
}

// Intent says that a call is about to go out.
type Intent struct {
	Step       string `json:"step"`
	Idempotent bool   `json:"idempotent,omitzero"`
}

// Failure is why a step, or a run, failed.
type Failure struct {
	Code    string         `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
	// Step is the address at which it arose.
	Step string `json:"step,omitzero"`
}

// The codes of the failures that the engine itself gives.
const (
	CodeFailed        = "failed"
	CodeExpression    = "expression_error"
	CodeInvalidInput  = "invalid_input"
	CodeInvalidOutput = "invalid_output"
	CodeInvalidState  = "invalid_state"
	CodeTimeout       = "timeout"
	CodeInDoubt       = "in_doubt"
	CodeCrashed       = "crashed"
	CodeCancelled     = "cancelled"
	CodeUnreadable    = "journal_unreadable"
)

func failure(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// errUnreadable is a journal that no retry will make sense of.
var errUnreadable = errors.New("the journal can't be replayed")

var tolerant = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// encode is for the engine's own types, whose raw parts are valid JSON.
func encode(v any) []byte {
	data, err := jsonv2.Marshal(v, tolerant)
	if err != nil {
		panic(err)
	}
	return data
}

func decodeEntry(data []byte) (*Entry, error) {
	var e Entry
	if err := jsonv2.Unmarshal(data, &e, tolerant); err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	if e.Version < 1 || e.Version > entryVersion {
		return nil, fmt.Errorf("%w: an entry has format %d, and this wf reads up to %d", errUnreadable, e.Version, entryVersion)
	}
	return &e, nil
}
