package check

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
)

// outcomeAliases maps other workflow languages' names for outcomes to ours.
var outcomeAliases = map[string]string{
	"success": workflow.OK,
	"default": workflow.OK,
	"done":    workflow.OK,
	"fail":    workflow.Error,
	"failed":  workflow.Error,
	"failure": workflow.Error,
}

// toFollowingStep is the route of a first outcome that the document doesn't route.
var toFollowingStep = workflow.Route{}

// routedOutcomes checks the outcomes in a step's "next". It returns a route for each
// outcome that leads on, which the first one always does.
func (c *checker) routedOutcomes(s *workflow.Step) []workflow.Route {
	successes := c.Outcomes(s)
	if successes == nil {
		return guessRoutes(s)
	}
	first := successes[0]
	all := slices.Concat(successes, []string{workflow.Error}, s.Description().Failures)
	var unrouted []string
	for _, outcome := range all {
		if s.Target(outcome, outcome == first) == "" {
			unrouted = append(unrouted, outcome)
		}
	}

	var routes []workflow.Route
	allUnderstood := true
	for _, r := range s.Routes {
		if r.Outcome == "" || slices.Contains(all, r.Outcome) {
			routes = append(routes, r)
			continue
		}
		meant := workflow.Meant(r.Outcome, unrouted, outcomeAliases)
		c.reportUnknownOutcome(s, r, all, meant)
		if meant == "" {
			allUnderstood = false
			continue
		}
		r.Outcome = meant
		routes = append(routes, r)
		unrouted = slices.DeleteFunc(unrouted, func(outcome string) bool { return outcome == meant })
	}
	if slices.Contains(unrouted, first) {
		routes = append(routes, toFollowingStep)
	}
	// A route that was not understood may be meant for an outcome that seems to lack one.
	if allUnderstood {
		c.reportUnrouted(s, successes[1:], unrouted)
	}
	return routes
}

// guessRoutes is for a step whose outcomes aren't known. It takes the routes as they are
// written, and lets the step go on to the following one if they are only for failures.
func guessRoutes(s *workflow.Step) []workflow.Route {
	for _, r := range s.Routes {
		if r.Outcome != workflow.Error && r.Outcome != workflow.InDoubt {
			return s.Routes
		}
	}
	return append([]workflow.Route{toFollowingStep}, s.Routes...)
}

// reportUnknownOutcome reports a route for an outcome that the step doesn't have. Meant may be "".
func (c *checker) reportUnknownOutcome(s *workflow.Step, r workflow.Route, all []string, meant string) {
	d := c.report(s, diag.Problem(diag.UnknownOutcome, r.Path,
		"the step has no outcome %q; it has %s", r.Outcome, strings.Join(all, ", ")))
	if advice, ok := rulesOf(s).outcomeAdvice[r.Outcome]; ok {
		d.Message += ". " + advice
	}
	if meant != "" {
		d.Fix = workflow.Rename(r.Path, meant)
	}
}

// reportUnrouted reports those of the unrouted outcomes that must be routed.
func (c *checker) reportUnrouted(s *workflow.Step, mustRoute, unrouted []string) {
	var missing []string
	for _, outcome := range unrouted {
		if slices.Contains(mustRoute, outcome) {
			missing = append(missing, outcome)
		}
	}
	if len(missing) == 0 {
		return
	}
	path := s.Path
	if len(s.Routes) > 0 {
		path += "/next"
	}
	c.report(s, diag.Problem(diag.OutcomeUnrouted, path,
		`nothing says where "%s" leads; route each outcome, as in "next": {%q: "<step>"}, or to "$end"`,
		strings.Join(missing, `" or "`), missing[0]))
}
