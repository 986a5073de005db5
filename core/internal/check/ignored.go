package check

import (
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/internal/lazy"
)

// stepMention matches where an expression names a step, as in steps.a, errors['a'], steps.?a or has(steps.a).
// Its groups are the "has(", the variable, the "?" and the id.
var stepMention = lazy.Regexp(`(has\(\s*)?\b(steps|errors)(?:\.|\[)(\??)['"]?(\w+(?:-[A-Za-z]\w*)*)`)

// mentions holds the ids of the steps that expressions name.
type mentions struct {
	// read has every such step.
	read map[string]bool
	// tested has those of which some expression asks how they ended.
	tested map[string]bool
}

// findMentions goes through the templates that have been typed, which by now are all of them.
func (c *checker) findMentions() mentions {
	found := mentions{read: map[string]bool{}, tested: map[string]bool{}}
	for root := range c.types {
		root.Walk(func(t *expr.Template) {
			for _, part := range t.Parts {
				found.add(part.Text)
			}
		})
	}
	return found
}

func (m mentions) add(text string) {
	for _, match := range stepMention().FindAllStringSubmatch(text, -1) {
		isGuarded := match[1] != "" || match[3] != ""
		readsError := match[2] == "errors"
		id := match[4]
		m.read[id] = true
		if isGuarded || readsError {
			m.tested[id] = true
		}
	}
}

// findIgnoredOutcomes warns where a failure or a refusal leads to the very steps
// that success does, and nothing tells them apart: the undo that runs after
// every payment, the payment that is made on "no".
func (c *checker) findIgnoredOutcomes() {
	if diag.HasErrors(c.diagnostics) {
		return
	}
	// Most workflows have no such step, and then nothing has to be searched.
	mentioned := sync.OnceValue(c.findMentions)
	for _, s := range c.Steps {
		following := s.Following()
		successes := c.Outcomes(s)
		if following == nil || successes == nil {
			continue
		}
		first := successes[0]
		r, sharesTarget := routeTo(s, following.ID)
		firstIsUnrouted := s.Target(first, true) == ""
		switch {
		case sharesTarget && firstIsUnrouted && !mentioned().tested[s.ID]:
			c.report(s, diag.Warning(diag.IgnoredOutcome, r.Path,
				`%q runs on %q, but also on %q, which is not routed and so goes on to the following step; `+
					`route %[3]q elsewhere, or to %[1]q if that is meant`,
				following.ID, r.Outcome, first))
		case c.asksForDecision(s) && !mentioned().read[s.ID]:
			c.report(s, diag.Warning(diag.IgnoredOutcome, s.Path,
				`nothing reads steps.%s (%s), so %q runs whatever the answer is; give it an "if"`,
				s.ID, c.output(s), following.ID))
		}
	}
}

// routeTo returns the first of a step's routes that leads to the target.
func routeTo(s *workflow.Step, target string) (workflow.Route, bool) {
	for _, r := range s.Routes {
		if r.Target == target {
			return r, true
		}
	}
	return workflow.Route{}, false
}

// asksForDecision reports whether the step is a recipe that gives a person's choice as its output.
func (c *checker) asksForDecision(s *workflow.Step) bool {
	contract := c.Contracts[s]
	if contract == nil || contract.Recipe == nil {
		return false
	}
	return slices.ContainsFunc(contract.Recipe.Steps, func(inner *workflow.Step) bool {
		return inner.Description().AsksPerson && len(inner.Successes()) > 1
	})
}
