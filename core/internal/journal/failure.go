package journal

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Failure is why a step or a run failed.
type Failure struct {
	Code    string         `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
	// Step is the address at which it arose.
	Step string `json:"step,omitzero"`
	// Hint is added to Message if the failure ends its run. Until then a workflow can read Message, which must replay the same.
	Hint string `json:"-"`
}

// WithHint returns the failure with its Hint at the end of its Message.
func (f *Failure) WithHint() *Failure {
	hinted := *f
	hinted.Message += f.Hint
	hinted.Hint = ""
	return &hinted
}

// The codes of the failures that the engine gives, or treats specially. Sources add their own.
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
	CodeMockMissing   = "mock_missing"
	CodeTooManyPages  = "too_many_pages"
	CodePageRepeated  = "page_repeated"
	// CodeRejected is that of a tool call which a person has not approved.
	CodeRejected = "rejected"
	// CodeSessionLost comes from a source, as capability.SessionLost.
	CodeSessionLost = "session_lost"
)

// Failuref returns a Failure with a formatted message.
func Failuref(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At returns a copy of the failure that names the step at the address.
func (f *Failure) At(address string) *Failure {
	located := *f
	located.Step = address
	return &located
}
