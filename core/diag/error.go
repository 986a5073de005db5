package diag

import (
	"errors"
	"fmt"
)

// The codes of an Error.
const (
	InvalidParams        = "invalid_params"
	NotFound             = "not_found"
	Conflict             = "conflict"
	ResumeBlocked        = "resume_blocked"
	InUse                = "in_use"
	ConfirmationRequired = "confirmation_required"
	Forbidden            = "forbidden"
	TooLarge             = "too_large"
	Unavailable          = "unavailable"
	NeedsNewerWf         = "needs_newer_wf"
	Internal             = "internal"
)

// Error says why an operation could not be done. Every front carries it whole.
type Error struct {
	// Code is stable, and documented in docs/diagnostics.md.
	Code string `json:"code"`
	// Message says what went wrong. Its words may change in any release.
	Message string `json:"message"`
	// Diagnostics give the causes one by one, such as each wrong parameter.
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// NextActions are calls that are likely to help.
	NextActions []NextAction `json:"next_actions,omitempty"`
}

// Error returns the message, without the code.
func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with one of the codes above.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err's chain. If there is none, it returns one of
// the code internal with err's message. The error must not be nil.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Internal, Message: err.Error()}
}
