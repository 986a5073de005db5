package expr

import (
	"errors"
	"fmt"
)

// Limits bounds one evaluation, and says which version of the language it follows.
type Limits struct {
	// Cost is max_expression_cost, the most that one expression may cost. See cost.go for the prices.
	Cost int
	// Bytes is max_value_bytes, the longest text that a string with expressions in it may give.
	Bytes int
	// Version is the version of the language to evaluate by. Zero means Version1.
	Version Version
}

func (l Limits) version() Version { return max(l.Version, Version1) }

// ErrLimit is wrapped by the error of an evaluation that exceeds one of its Limits.
var ErrLimit = errors.New("past the limit")

// limitVerbs is how each version says that a limit was exceeded. A workflow can
// read the message of an error, so a released version keeps its words.
var limitVerbs = [Latest + 1]string{
	Version1: "is past",
	Version2: "is past",
}

// limitError is an ErrLimit in the words of one version.
type limitError struct{ message string }

func (e *limitError) Error() string { return e.message }

func (e *limitError) Unwrap() error { return ErrLimit }

// exceeded returns the error for a subject, such as "the text", that exceeds a setting of the config.
func (l Limits) exceeded(subject, setting string, limit int) error {
	verb := limitVerbs[min(l.version(), Latest)]
	return &limitError{message: fmt.Sprintf("%s %s the limit %s (%d)", subject, verb, setting, limit)}
}
