package machine

import (
	"errors"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// eval returns a template's value, if that is within the run's limits. A large or costly one uses up fuel.
func (f *frame) eval(template *expr.Template) (any, *journal.Failure) {
	return f.evalWith(template, nil)
}

// evalWith is eval for a template that has variables of its own.
func (f *frame) evalWith(template *expr.Template, own locals) (result any, _ *journal.Failure) {
	m := f.machine
	variables := scope{frame: f, locals: own}
	defer func() { result = variables.views.close(result) }()
	costBefore := m.meter.Cost()
	limits := expr.Limits{Cost: m.limits.Cost, Bytes: m.limits.ValueBytes, Version: m.limits.Language, Meter: &m.meter}
	v, err := template.Eval(&variables, limits)
	if m.limits.Language >= expr.Version2 {
		m.fuel -= (m.meter.Cost() - costBefore) / costPerStep
	}
	if errors.Is(err, expr.ErrLimit) {
		m.fuel = 0
		return nil, journal.Failuref(diag.TooLarge, "%v", err)
	}
	if err != nil {
		return nil, &journal.Failure{Code: journal.CodeExpression, Message: err.Error(), Hint: expr.HintOf(err)}
	}
	bytes, depth := value.Size(v, m.limits.ValueBytes)
	m.fuel -= bytes / bytesPerStep
	if bytes > m.limits.ValueBytes || depth > m.limits.Depth {
		return nil, m.limits.CheckSize(v, "the value of "+template.Path)
	}
	m.noteValue(v, bytes)
	return v, nil
}

// evalOr is eval for an optional key. It returns the fallback for no template.
func (f *frame) evalOr(template *expr.Template, fallback any) (any, *journal.Failure) {
	if template == nil {
		return fallback, nil
	}
	return f.eval(template)
}

// evalCondition evaluates the template under a key such as "if".
// No template counts as true. Null, or an absent value, counts as false.
func (f *frame) evalCondition(template *expr.Template, key string) (bool, *journal.Failure) {
	return f.evalConditionWith(template, key, nil)
}

func (f *frame) evalConditionWith(template *expr.Template, key string, own locals) (bool, *journal.Failure) {
	if template == nil {
		return true, nil
	}
	v, failure := f.evalWith(template, own)
	if failure != nil || v == nil {
		return false, failure
	}
	holds, isBool := v.(bool)
	if !isBool {
		return false, journal.Failuref(journal.CodeExpression, "%q must give true or false, not %s", key, preview(v, 60))
	}
	return holds, nil
}

// evalDeadline evaluates a duration, and returns the time that far from now. It returns 0 for no template.
func (f *frame) evalDeadline(template *expr.Template) (journal.Time, *journal.Failure) {
	if template == nil {
		return 0, nil
	}
	v, failure := f.eval(template)
	if failure != nil {
		return 0, failure
	}
	duration, err := workflow.ParseDuration(v)
	if err != nil {
		return 0, journal.Failuref(journal.CodeExpression, "%v", err)
	}
	return f.machine.now.Add(duration), nil
}

// preview shows the beginning of a value in a message.
func preview(v any, maxBytes int) string {
	return value.Preview(value.Encode(v), maxBytes)
}
