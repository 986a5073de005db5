package check

import (
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// A source may describe its errors, but an artifact doesn't pin that description. So it never decides a
// value's type or refuses a workflow: a template is typed a second time with it, only for warnings.

// errorCodeType has the codes with which a step can fail whose source describes its errors.
// The most common come first, since a message shows only the start of the list.
var errorCodeType = &schema.Type{Kind: schema.String, Enum: []any{
	capability.CallFailed, capability.ConnectionLost, journal.CodeTimeout, diag.SourceUnavailable, diag.AuthMissing,
	diag.Forbidden, diag.TooLarge, journal.CodeInvalidInput, journal.CodeInvalidOutput, journal.CodeInDoubt,
	journal.CodeTooManyPages, journal.CodePageRepeated, journal.CodeExpression, journal.CodeInvalidState,
	journal.CodeCrashed, journal.CodeCancelled, journal.CodeSessionLost, journal.CodeMockMissing,
	diag.CapabilityMissing, diag.BindingMissing, diag.SourceDrift, diag.InvalidConfig,
	diag.NotFound, diag.Unavailable, diag.Internal, capability.Refused,
}}

// describeErrors notes the type of a step's errors, if its source describes them.
func (c *checker) describeErrors(s *workflow.Step, contract *Contract) {
	describer, ok := c.catalog.(ErrorDescriber)
	if !ok || contract.Recipe != nil {
		return
	}
	if data := describer.ErrorData(contract.Source); data != nil {
		// With makes "data" required. The step that reads it has often made sure of that by the code.
		c.errorTypes[s] = errorType.With("code", errorCodeType).With("data", data)
	}
}

// describedPlace is a place at which errors have the types that their sources describe.
type describedPlace struct{ place }

// Variable implements expr.Env.
func (p describedPlace) Variable(name string) *schema.Type {
	t := p.place.Variable(name)
	if name != workflow.ErrorVariable {
		return t
	}
	_, owner := p.stepVariable(name)
	return p.described(t, owner)
}

// Step implements expr.Env.
func (p describedPlace) Step(variable, id string) (*schema.Type, string) {
	t, why := p.place.Step(variable, id)
	if variable != "errors" {
		return t, why
	}
	return p.described(t, p.c.ByID[id]), why
}

// described returns t, or in place of errorType what is known of the errors of s.
func (p describedPlace) described(t *schema.Type, s *workflow.Step) *schema.Type {
	if known := p.c.errorTypes[s]; t == errorType && known != nil {
		return known
	}
	return t
}

// warnByDescribedErrors reports what the sources' descriptions add to the problems that a template is known to have.
func (c *checker) warnByDescribedErrors(p place, t *expr.Template, known []diag.Diagnostic) {
	if len(c.errorTypes) == 0 || diag.HasErrors(known) {
		return
	}
	_, _, found := t.Type(describedPlace{p})
	for _, d := range found {
		isSame := func(old diag.Diagnostic) bool { return old.Path == d.Path && old.Message == d.Message }
		if !slices.ContainsFunc(known, isSame) {
			d.Severity = diag.SeverityWarning
			c.report(p.step, d)
		}
	}
}
