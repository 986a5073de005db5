package check

import (
	"regexp"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

var stepMention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(has\(\s*)?\b(steps|errors)(?:\.|\[)(\??)['"]?(\w+(?:-[A-Za-z]\w*)*)`)
})

// mentions says which steps some expression reads, and of which it asks how they ended.
type mentions struct{ read, asked map[string]bool }

func (c *checker) mentions() mentions {
	found := mentions{map[string]bool{}, map[string]bool{}}
	for root := range c.typed {
		root.Walk(func(t *expr.Template) {
			for _, part := range t.Parts {
				for _, m := range stepMention().FindAllStringSubmatch(part.Text, -1) {
					id := m[4]
					found.read[id], found.asked[id] = true, found.asked[id] || m[1] != "" || m[2] == "errors" || m[3] != ""
				}
			}
		})
	}
	return found
}

// findIgnoredOutcomes warns where a failure or a refusal leads to the very steps
// that success does, and nothing tells them apart: the undo that runs after
// every payment, the payment that is made on "no".
func (c *checker) findIgnoredOutcomes() {
	if diag.HasErrors(c.diagnostics) {
		return
	}
	mentioned := sync.OnceValue(c.mentions)
	for _, s := range c.Steps {
		own := c.Outcomes(s)
		if s.Index+1 == len(s.Block.Steps) || own == nil {
			continue
		}
		following := s.Block.Steps[s.Index+1].ID
		shared := slices.IndexFunc(s.Routes, func(r workflow.Route) bool { return r.Target == following })
		if shared >= 0 && s.Target(own[0], true) == "" && !mentioned().asked[s.ID] {
			c.report(s, diag.Warning(diag.IgnoredOutcome, s.Routes[shared].Path,
				`%q runs on %q, but also on %q, which is not routed and so goes on to the following step; route %[3]q elsewhere, or to %[1]q if that is meant`,
				following, s.Routes[shared].Outcome, own[0]))
		} else if c.asksForDecision(s) && !mentioned().read[s.ID] {
			c.report(s, diag.Warning(diag.IgnoredOutcome, s.Path, `nothing reads steps.%s (%s), so %q runs whatever the answer is; give it an "if"`, s.ID, c.output(s), following))
		}
	}
}

// asksForDecision reports whether the step is a recipe that gives a person's choice as its output.
func (c *checker) asksForDecision(s *workflow.Step) bool {
	contract := c.Contracts[s]
	return contract != nil && contract.Recipe != nil &&
		slices.ContainsFunc(contract.Recipe.Steps, func(inner *workflow.Step) bool { return len(inner.Outcomes) > 1 })
}
