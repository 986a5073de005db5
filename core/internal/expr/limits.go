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
	// Meter, if set, counts the evaluation's work.
	Meter *Meter
}

func (l Limits) version() Version { return max(l.Version, Version1) }

// ErrLimit is wrapped by the error of an evaluation that exceeds one of its Limits.
var ErrLimit = errors.New("exceeds the limit")

// limitError returns the error for a subject, such as "the text", that exceeds a setting of the config.
func limitError(subject, setting string, limit int) error {
	return fmt.Errorf("%s %w %s (%d)", subject, ErrLimit, setting, limit)
}
