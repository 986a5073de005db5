package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// checkOneOf is for a capability that takes exactly one of several fields, such as "prompt" and "messages".
// It reports an input that surely has none of them, or surely several. The source refuses the rest.
func checkOneOf(c *checker, s *workflow.Step, want *schema.Type) {
	if want.OneOf == nil || s.InputLost || s.Input.Fields == nil {
		return
	}
	given := c.valueOf(c.running(s), s.Input)
	var quoted, present []string
	mayHaveOne := false
	for _, name := range want.OneOf {
		quoted = append(quoted, strconv.Quote(name))
		mayHaveOne = mayHaveOne || s.Input.Fields[name] != nil
		if given.Required[name] {
			present = append(present, name)
		}
	}
	choices := strings.Join(quoted, " or ")
	if !mayHaveOne {
		d := c.report(s, diag.Problem(diag.MissingInput, s.Input.Path, "input: %s is required", choices))
		d.Missing = want.OneOf
	}
	if len(present) > 1 {
		c.report(s, diag.Problem(diag.InvalidValue, s.Input.Fields[present[1]].Path, "input: give only one of %s", choices))
	}
}

// requestAlternatives lists the groups of fields of which a call of an http source takes at most one.
var requestAlternatives = [][]string{{pathField, urlField}, {"body", "form", "multipart"}}

// checkRequestAlternatives warns of a call of an http source that surely has two addresses or two bodies, which the
// source refuses. It is no error, because a workflow that never gets to the step works, and must stay valid.
func checkRequestAlternatives(c *checker, s *workflow.Step) {
	contract := c.Contracts[s]
	if contract == nil || contract.addressFields() == nil || s.InputLost || s.Input.Fields == nil {
		return
	}
	given := c.valueOf(c.running(s), s.Input)
	// A field that the capability doesn't take has been reported as unknown.
	isAbsentOrUnknown := func(name string) bool { return !given.Required[name] || contract.Input.Type.Props[name] == nil }
	for _, group := range requestAlternatives {
		present := slices.DeleteFunc(slices.Clone(group), isAbsentOrUnknown)
		if len(present) > 1 {
			c.report(s, diag.Warning(diag.InvalidValue, s.Input.Fields[present[1]].Path,
				"input: every call will fail, because a request can't have both %q and %q; remove one", present[0], present[1]))
		}
	}
}
