package check

import (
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
