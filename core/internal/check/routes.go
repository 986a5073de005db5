package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
)

// route is one way from a step to another of its block.
type route struct {
	when routeCause
	// outcome is set for onSuccess, if the step's outcomes are known.
	outcome string
	// to is an index in the block, whose length stands for its end.
	to int
	// caseIndex is the case that was taken; the number of cases stands for none.
	caseIndex int
	// path is where the document gives the route, or "" if it is implied.
	path string
}

// routeCause says how a step must end for a route to be taken.
type routeCause int

const (
	onSuccess routeCause = iota
	onFailure
	onSkip
)

// routesOf checks a block's routing, and returns the routes of each step. A
// route that is wrong is left out, which can cause no error downstream.
func (c *checker) routesOf(b *workflow.Block) [][]route {
	before := len(c.diagnostics)
	routes := make([][]route, len(b.Steps))
	for i, s := range b.Steps {
		routes[i] = c.routesOfStep(s)
	}
	// With a route missing, steps would only seem to be unreachable or caught in a loop.
	allRoutesKnown := len(c.diagnostics) == before && !c.Incomplete
	if allRoutesKnown {
		c.checkPaths(b, routes)
	}
	return routes
}

func (c *checker) routesOfStep(s *workflow.Step) []route {
	var routes []route
	if s.If != nil {
		routes = append(routes, route{when: onSkip, to: s.Index + 1})
	}
	if s.Description().AlwaysFails {
		return routes
	}
	for i, each := range s.Cases {
		if !each.Jumps() {
			continue
		}
		if to, ok := c.target(s, each.Jump); ok {
			routes = append(routes, route{when: onSuccess, to: to, caseIndex: i, path: each.Jump.Path})
		}
	}
	for _, r := range c.routedOutcomes(s) {
		to, ok := c.target(s, r)
		if !ok {
			continue
		}
		if workflow.IsFailure(r.Outcome) {
			routes = append(routes, route{when: onFailure, to: to, path: r.Path})
			continue
		}
		outcome := r.Outcome
		if successes := c.Outcomes(s); outcome == "" && successes != nil {
			outcome = successes[0]
		}
		for _, i := range casesThatGoOn(s) {
			routes = append(routes, route{when: onSuccess, outcome: outcome, to: to, caseIndex: i, path: r.Path})
		}
	}
	return routes
}

// casesThatGoOn returns the values of route.caseIndex after which a step follows its own "next".
// A step without cases has one such value, which stands for no case.
func casesThatGoOn(s *workflow.Step) []int {
	var indexes []int
	for i, each := range s.Cases {
		if !each.Jumps() {
			indexes = append(indexes, i)
		}
	}
	if !s.EndsWithDefaultCase() {
		indexes = append(indexes, len(s.Cases))
	}
	return indexes
}

// target returns the index that a route leads to; with no target, the following step's.
// It reports a target that is not in the step's block, and returns false.
func (c *checker) target(s *workflow.Step, r workflow.Route) (int, bool) {
	switch r.Target {
	case "":
		return s.Index + 1, true
	case workflow.End:
		return len(s.Block.Steps), true
	}
	to := c.ByID[r.Target]
	if to == nil {
		c.reportUnknownTarget(s, r)
		return 0, false
	}
	if to.Block != s.Block {
		c.report(s, diag.Problem(diag.UnknownStep, r.Path,
			`%q is in another block, and "next" stays within its own; `+
				`leave a block with "$end" or a "fail", and route its step`, r.Target))
		return 0, false
	}
	return to.Index, true
}

func (c *checker) reportUnknownTarget(s *workflow.Step, r workflow.Route) {
	if c.mayBeUnreadStep(r.Target) {
		return
	}
	var targets []string
	if c.hintsStepIDs() {
		targets = append(targets, workflow.End)
		for _, sibling := range s.Block.Steps {
			targets = append(targets, sibling.ID)
		}
	}
	hint := diag.Hint(r.Target, targets)
	d := c.report(s, diag.Problem(diag.UnknownStep, r.Path, "there is no step %q%s", r.Target, hint))
	if near := diag.Nearest(r.Target, targets); len(near) == 1 {
		d.Fix = workflow.Put("replace", r.Path, near[0])
	}
}
