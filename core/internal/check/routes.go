package check

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
)

// route is one way from a step to another of its block.
type route struct {
	way way
	// to is an index in the block, whose length stands for its end.
	to int
	// caseIndex is the case of a switch; the number of cases stands for none.
	caseIndex int
	path      string
}

type way int

const (
	success way = iota
	failed
	skipped
)

// routesOf checks a block's routing, and returns the routes of each step. A
// route that is wrong is left out, which can cause no error downstream.
func (c *checker) routesOf(b *workflow.Block) [][]route {
	before := len(c.diagnostics)
	routes := make([][]route, len(b.Steps))
	for i, s := range b.Steps {
		routes[i] = c.routesOfStep(s)
	}
	if len(c.diagnostics) == before && !c.Incomplete && c.loopsEnd(b, routes) {
		c.findUnreachable(b, routes)
	}
	return routes
}

func (c *checker) routesOfStep(s *workflow.Step) []route {
	var routes []route
	add := func(r route, target workflow.Route) {
		var ok bool
		if r.to, ok = c.target(s, target); ok {
			r.path = target.Path
			routes = append(routes, r)
		}
	}
	if s.If != nil {
		add(route{way: skipped}, workflow.Route{})
	}
	if s.Kind == workflow.Fail {
		return routes
	}
	hasDefault := false
	for i, each := range s.Cases {
		if hasDefault = each.When == nil; each.Jump.Target != "" {
			add(route{caseIndex: i}, each.Jump)
		}
	}
	for _, r := range c.routedOutcomes(s) {
		if r.Outcome == workflow.Error || r.Outcome == workflow.TimedOut || r.Outcome == workflow.InDoubt {
			add(route{way: failed}, r)
			continue
		}
		to, ok := c.target(s, r)
		for i := 0; ok && i <= len(s.Cases); i++ {
			if i < len(s.Cases) && s.Cases[i].Jump.Target == "" || i == len(s.Cases) && !hasDefault {
				routes = append(routes, route{to: to, caseIndex: i, path: r.Path})
			}
		}
	}
	return routes
}

var foreignOutcomes = map[string]string{
	"success": workflow.OK, "default": workflow.OK, "done": workflow.OK,
	"fail": workflow.Error, "failed": workflow.Error, "failure": workflow.Error,
}

// routedOutcomes returns a route for each outcome that leads on, the first one too.
func (c *checker) routedOutcomes(s *workflow.Step) []workflow.Route {
	own := c.Outcomes(s)
	if own == nil {
		if slices.ContainsFunc(s.Routes, func(r workflow.Route) bool { return r.Outcome != workflow.Error && r.Outcome != workflow.InDoubt }) {
			return s.Routes
		}
		return append([]workflow.Route{{}}, s.Routes...)
	}
	all := append(slices.Clone(own), workflow.Error)
	switch s.Kind {
	case workflow.Use:
		all = append(all, workflow.InDoubt)
	case workflow.Group, workflow.Interrupt:
		all = append(all, workflow.TimedOut)
	}
	unrouted := slices.DeleteFunc(slices.Clone(all), func(o string) bool { return s.Target(o, o == own[0]) != "" })
	var routes []workflow.Route
	lost := false
	for _, r := range s.Routes {
		if r.Outcome != "" && !slices.Contains(all, r.Outcome) {
			if r.Outcome = c.unknownOutcome(s, r, all, unrouted); r.Outcome == "" {
				lost = true
				continue
			}
			unrouted = slices.DeleteFunc(unrouted, func(o string) bool { return o == r.Outcome })
		}
		routes = append(routes, r)
	}
	if slices.Contains(unrouted, own[0]) {
		routes = append(routes, workflow.Route{})
	}
	if left := slices.DeleteFunc(unrouted, func(o string) bool { return !slices.Contains(own[1:], o) }); len(left) > 0 && !lost {
		path := s.Path
		if len(s.Routes) > 0 {
			path += "/next"
		}
		c.report(s, diag.Problem(diag.OutcomeUnrouted, path, `nothing says where "%s" leads; route each outcome, as in "next": {%q: "<step>"}, or to "$end"`, strings.Join(left, `" or "`), left[0]))
	}
	return routes
}

// unknownOutcome returns the outcome that was meant, or "".
func (c *checker) unknownOutcome(s *workflow.Step, r workflow.Route, all, unrouted []string) string {
	d := c.report(s, diag.Problem(diag.UnknownOutcome, r.Path, "the step has no outcome %q; it has %s", r.Outcome, strings.Join(all, ", ")))
	if r.Outcome == workflow.TimedOut && s.Kind == workflow.Use {
		d.Message += ". A call that times out gives error if it is idempotent, else in_doubt"
	}
	near := diag.Nearest(r.Outcome, unrouted)
	if meant := foreignOutcomes[r.Outcome]; slices.Contains(unrouted, meant) {
		near = []string{meant}
	}
	if len(near) == 0 {
		return ""
	}
	d.Fix = workflow.Rename(r.Path, near[0])
	return near[0]
}

// target returns the index that a route leads to; with no target, the following step's.
func (c *checker) target(s *workflow.Step, r workflow.Route) (int, bool) {
	to := c.ByID[r.Target]
	switch {
	case r.Target == "":
		return s.Index + 1, true
	case r.Target == workflow.End:
		return len(s.Block.Steps), true
	case to != nil && to.Block == s.Block:
		return to.Index, true
	case to != nil:
		c.report(s, diag.Problem(diag.UnknownStep, r.Path, `%q is in another block, and "next" stays within its own; leave a block with "$end" or a "fail", and route its step`, r.Target))
		return 0, false
	}
	if c.Incomplete {
		return 0, false
	}
	if c.unknownSteps > maxSoughtSteps {
		c.report(s, diag.Problem(diag.UnknownStep, r.Path, "there is no step %q", r.Target))
		return 0, false
	}
	names := []string{workflow.End}
	for _, sibling := range s.Block.Steps {
		names = append(names, sibling.ID)
	}
	d := c.report(s, diag.Problem(diag.UnknownStep, r.Path, "there is no step %q%s", r.Target, diag.Hint(r.Target, names)))
	if near := diag.Nearest(r.Target, names); len(near) == 1 {
		d.Fix = workflow.Put("replace", r.Path, near[0])
	}
	return 0, false
}
