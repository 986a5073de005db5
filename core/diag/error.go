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
	Code        string       `json:"code"`
	Message     string       `json:"message"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	NextActions []NextAction `json:"next_actions,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with one of the codes above.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err's chain, else err as an internal one.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Internal, Message: err.Error()}
}
