package machine

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// Limits are the rules that one run computes by, from its start to its end.
type Limits struct {
	journal.Limits
	Language expr.Version
}

// LimitsOf returns the limits that a start records.
func LimitsOf(start *journal.Start) Limits {
	return Limits{Limits: start.Limits, Language: expr.Version(start.Language)}
}

// dialect is what the patterns of schemas mean for the run. They were corrected together with the expressions.
func (l Limits) dialect() schema.Dialect {
	if l.Language < expr.Version2 {
		return schema.RE2
	}
	return schema.ECMA
}

// CheckSize returns a failure for a value that is too large or too deep. Its message begins with subject.
func (l Limits) CheckSize(v any, subject string) *journal.Failure {
	bytes, depth := value.Size(v, l.ValueBytes)
	if bytes > l.ValueBytes {
		return l.tooManyBytes(subject)
	}
	if depth > l.Depth {
		return journal.Failuref(diag.TooLarge, "%s is nested deeper than max_depth (%d)", subject, l.Depth)
	}
	return nil
}

func (l Limits) tooManyBytes(subject string) *journal.Failure {
	return journal.Failuref(diag.TooLarge, "%s exceeds max_value_bytes (%d)", subject, l.ValueBytes)
}

func (l Limits) tooManySteps() *journal.Failure {
	return journal.Failuref(diag.TooLarge,
		"the run exceeds max_run_steps (%d); look for a loop that doesn't end, or a list that is too long", l.Steps)
}

// CheckOutput returns a failure if the output breaks one of the schemas. A nil schema allows anything.
// It is for a verdict that an event records. One that a replay makes again needs checkOutputIn, and the run's dialect.
func CheckOutput(output any, schemas ...*schema.Schema) *journal.Failure {
	return checkOutputIn(schema.ECMA, output, schemas...)
}

func checkOutputIn(dialect schema.Dialect, output any, schemas ...*schema.Schema) *journal.Failure {
	for _, s := range schemas {
		if s == nil {
			continue
		}
		if issues := s.ValidateIn(dialect, output); len(issues) > 0 {
			return journal.Failuref(journal.CodeInvalidOutput, "the output breaks its schema: %s", schema.Summary(issues))
		}
	}
	return nil
}
