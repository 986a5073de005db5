package workflow

import (
	"time"

	"github.com/wf/wf/core/internal/expr"
)

// ErrorVariable is the name under which Retry.If reads the attempt's failure.
const ErrorVariable = "error"

// Retry says how a failed call is repeated.
type Retry struct {
	// Path is the JSON Pointer of the step's "retry", if it has one.
	Path string
	// Attempts counts the first attempt too, so 1 means no retry.
	Attempts int
	// Backoff is the wait after the first failure. It doubles up to MaxBackoff, which is never less.
	Backoff    time.Duration
	MaxBackoff time.Duration
	// If is nil where any failure is retried.
	If *expr.Template
}

// The defaults of the keys of "retry".
const (
	defaultAttempts   = 3
	defaultBackoff    = time.Second
	defaultMaxBackoff = time.Hour
)

var retryObject = newObjectType("retry", `"retry"`, []key{
	{
		name:    "attempts",
		doc:     "In all. Default: 3.",
		schema:  countSchema,
		form:    formField{isCommon: true},
		aliases: []string{"retries", "max_attempts", "max"},
	},
	{
		name:    "backoff",
		doc:     `The wait after the first failure, which then doubles. Default: "1s".`,
		schema:  durationSchema,
		form:    formField{label: "First wait", isCommon: true},
		aliases: []string{"delay"},
	},
	{
		name:    "max_backoff",
		doc:     `The longest wait. Default: "1h".`,
		schema:  durationSchema,
		form:    formField{label: "Longest wait"},
		aliases: []string{"max_delay", "max_interval", "max_wait"},
	},
	{
		name:    "if",
		doc:     `A condition on "error", the attempt's failure. Default: any failure is retried.`,
		schema:  conditionSchema,
		form:    formField{label: "Retry only if", isCommon: true},
		aliases: []string{"when", "on", "while", "condition"},
	},
})

func readRetry(p *parser, step *object) Retry {
	none := Retry{Attempts: 1}
	if !step.has("retry") {
		return none
	}
	if n, isCount := step.values["retry"].(int64); isCount && n > 0 {
		d := p.problem(step.at("retry"), `"retry" is an object: {"attempts": %d}`, n)
		d.Fix = Put("replace", d.Path, map[string]any{"attempts": n})
		return none
	}
	o := step.child("retry", retryObject)
	if o == nil {
		return none
	}
	retry := Retry{Path: o.path, Attempts: o.count("attempts", defaultAttempts), If: o.template("if")}
	retry.Backoff, retry.MaxBackoff = readBackoffs(o)
	return retry
}

// readBackoffs lets a default give way to the other key's value.
func readBackoffs(o *object) (first, longest time.Duration) {
	first, hasFirst := o.fixedDuration("backoff")
	longest, hasLongest := o.fixedDuration("max_backoff")
	switch {
	case !hasFirst && !hasLongest:
		return defaultBackoff, defaultMaxBackoff
	case !hasFirst:
		return min(defaultBackoff, longest), longest
	case !hasLongest:
		return first, max(defaultMaxBackoff, first)
	case longest < first:
		o.p.problem(o.at("max_backoff"), `"max_backoff" (%s) is less than "backoff" (%s), which is the first wait`, longest, first)
	}
	return first, longest
}
