package capability

import (
	"encoding/json"
	"fmt"
	"time"
)

// Call asks a source to run one capability.
type Call struct {
	Capability string
	// Input has been validated against the capability's input schema.
	Input json.RawMessage
	// Form is the output form wanted; empty means the capability's own.
	Form string
	// Run and Step are the run's id and the step's address. Together they are a
	// key that stays the same over retries. Both are empty outside a run.
	Run, Step string
	// TraceParent and TraceState are the W3C Trace Context of the call's span, for a source to pass
	// on as traceparent and tracestate. Both are empty unless the run is traced.
	TraceParent, TraceState string
	// Resumed says that this run has called this source before, so that a source
	// which keeps a session for each run can tell a lost one from a first call.
	Resumed bool
	// Bindings maps the run's logical sources to concrete ones. It is read-only.
	Bindings map[string]string
	// Files has the files that the input refers to, and takes those that the output will.
	Files Files
}

// Delivery says how far a failed call got, and so whether it may have had an effect.
type Delivery int

const (
	// Answered means that the source gave this result.
	Answered Delivery = iota
	// Unsent means that the call provably never left.
	Unsent
	// Unanswered means that the call may have taken effect.
	Unanswered
)

// Result is the end of a Call: an output, or an Error.
type Result struct {
	// Outcome defaults to the capability's first.
	Outcome string
	Output  json.RawMessage
	Error   *Failure
	// Delivery matters only beside an Error.
	Delivery Delivery
	// RetryAfter is the least wait before another attempt.
	RetryAfter time.Duration
	// Throttled says that the source refused the call for now and did nothing, as HTTP's 429 does.
	// A run that nobody waits for then sends it again later. It matters only beside an Error.
	Throttled bool
	// SessionReopened says that the source's earlier session was lost.
	SessionReopened bool
	// Log has a few lines for the call's trace item. The source bounds them, since the journal stores them all.
	Log []string
}

// Failure is what a workflow reads as errors.<step>.
type Failure struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// The codes of a Failure that sources share.
const (
	// CallFailed is an error that the capability itself reported.
	CallFailed = "call_failed"
	// ConnectionLost is a process or connection that ended before the answer.
	ConnectionLost = "connection_lost"
	// SessionLost is a run's own session, gone with its state.
	SessionLost = "session_lost"
	// InvalidInput is an input that fits its schema, and still can't be sent.
	InvalidInput = "invalid_input"
	// InvalidOutput is an answer that can't be made into an output.
	InvalidOutput = "invalid_output"
	// Refused is a model that would not answer.
	Refused = "refused"
)

// Failed returns the Result of a call that gave no output.
func Failed(delivery Delivery, code, format string, args ...any) Result {
	return Result{Delivery: delivery, Error: &Failure{Code: code, Message: fmt.Sprintf(format, args...)}}
}
