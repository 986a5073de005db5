package graph

import (
	"slices"

	"github.com/wf/wf/core/internal/workflow"
)

// edgesOf returns the edges that leave a step. Prefix begins the ids in its block, and end is the id of that block's end.
func (g *builder) edgesOf(s *workflow.Step, prefix, end string) []Edge {
	var edges []Edge
	add := func(e Edge, target string) {
		to := g.target(s, target)
		if to == "" {
			return
		}
		e.From = prefix + g.name(s)
		e.To = prefix + to
		if to == workflow.End {
			e.To = end
		}
		edges = append(edges, e)
	}
	for _, c := range s.Cases {
		if c.Jumps() {
			add(Edge{Jump: c.Jump.Target, Label: caseLabel(c)}, c.Jump.Target)
		}
	}
	hasJumps := len(edges) > 0

	first, label := g.firstOutcome(s, hasJumps)
	firstTarget := s.Target(first, true)
	if goesOn(s) {
		add(Edge{Outcome: first, Label: label}, firstTarget)
	}
	for _, route := range s.Routes {
		if route.Outcome != "" && route.Outcome != first {
			add(Edge{Outcome: route.Outcome, Label: shorten(route.Outcome)}, route.Target)
		}
	}
	// A skip leads to the following step. It shares the edge of a success that does too,
	// unless that has a label, which would say that nothing else takes it.
	sharesEdge := goesOn(s) && label == "" && g.target(s, firstTarget) == g.target(s, "")
	if s.If != nil && !sharesEdge {
		add(Edge{Skip: true, Label: "skipped"}, "")
	}
	return edges
}

// firstOutcome returns a step's first outcome, and the label of its edge. That is
// empty unless the edge must be told apart from other outcomes or from jumps.
func (g *builder) firstOutcome(s *workflow.Step, hasJumps bool) (outcome, label string) {
	outcomes := g.program.Outcomes(s)
	outcome = workflow.OK
	if len(outcomes) > 0 {
		outcome = outcomes[0]
	}
	if len(outcomes) > 1 {
		return outcome, shorten(outcome)
	}
	someMatchGoesOn := slices.ContainsFunc(s.Cases, func(c workflow.Case) bool { return c.When != nil && !c.Jumps() })
	if hasJumps && !someMatchGoesOn {
		return outcome, "otherwise"
	}
	return outcome, ""
}

// goesOn reports whether a step can ever follow the route of its first outcome.
func goesOn(s *workflow.Step) bool {
	if s.EndsWithDefaultCase() {
		return slices.ContainsFunc(s.Cases, func(c workflow.Case) bool { return !c.Jumps() })
	}
	return !s.Description().AlwaysFails
}

// target returns the name of the step that a route leads to, or workflow.End. An empty
// target stands for the following step. It returns "" if the target isn't in the step's block.
func (g *builder) target(s *workflow.Step, target string) string {
	if target == workflow.End {
		return workflow.End
	}
	if target == "" {
		if following := s.Following(); following != nil {
			return g.name(following)
		}
		return workflow.End
	}
	if to := g.program.ByID[target]; to != nil && to.Block == s.Block {
		return g.name(to)
	}
	return ""
}
