package check

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// stepFlow is one step's part of the flow graph, while that is being built.
type stepFlow struct {
	step *workflow.Step
	*stepNodes
	// inside is the point at which the step's work starts. Its results are forgotten by then.
	inside *node
	// caseEnds is set by a step that has cases: the point after each case, and last
	// the one where none matched. Its routes then leave from these, not from done.
	caseEnds []*node

	// succeeded and failed are the facts that steps.<id> and errors.<id> are there.
	succeeded, failed expr.Fact
	// results has those two facts of the step and of every step inside it. Entering the step clears them.
	results []expr.Fact
	// innerWrites has the state that the steps inside it may set.
	innerWrites []expr.Fact
	// provided is empty, or has a fact that holds both after success and after a skip: see providedFact.
	provided []expr.Fact
}

// buildFlow checks the routes, and builds and solves the flow graph.
func (c *checker) buildFlow() {
	c.flow = newFlow(len(c.Steps))
	start := new(node)
	c.flow.link(start, c.flowOfBlock(c.Body), nil)
	c.flow.solve(start)
}

// flowOfBlock adds a block to the graph, and returns the point at which it starts.
func (c *checker) flowOfBlock(b *workflow.Block) *node {
	c.flow.ends[b] = new(node)
	routes := c.routesOf(b)
	var unanswered []expr.Fact
	for i, s := range b.Steps {
		c.flowOfStep(s, routes[i])
		unanswered = append(unanswered, ruledOut(s, "")...)
	}
	if unanswered == nil {
		return c.flow.pointAt(b, 0)
	}
	start := new(node)
	c.flow.link(start, c.flow.pointAt(b, 0), nil, unanswered...)
	return start
}

func (c *checker) flowOfStep(s *workflow.Step, routes []route) {
	f := &stepFlow{
		step:        s,
		stepNodes:   c.flow.nodesOf(s),
		inside:      new(node),
		succeeded:   expr.Present("steps", s.ID),
		failed:      expr.Present("errors", s.ID),
		innerWrites: innerWrites(s),
	}
	f.results = append([]expr.Fact{f.succeeded, f.failed}, innerResults(s)...)

	c.flow.link(&f.enter, &f.run, nil, c.flow.factsOf(s.If)...)
	f.provided = c.flow.providedFact(f)
	c.flow.link(&f.run, f.inside, f.results)
	if flowOfKind := rulesOf(s).flow; flowOfKind != nil {
		flowOfKind(c, f)
	} else {
		c.flow.link(f.inside, &f.done, nil, f.succeeded)
	}
	for _, r := range routes {
		c.flow.linkRoute(f, r)
	}
	c.undoFlow(f)
}

// linkRoute adds one of the ways out of a step.
func (g *flow) linkRoute(f *stepFlow, r route) {
	s := f.step
	to := g.pointAt(s.Block, r.to)
	if facts := ruledOut(s, r.outcome); facts != nil {
		onRoute := new(node)
		g.link(onRoute, to, nil, facts...)
		to = onRoute
	}
	// A block that ends here has the step's output only if the step succeeded.
	var givesOutput *workflow.Step
	switch r.when {
	case onSkip:
		skipped := new(node)
		g.link(&f.enter, skipped, nil, s.If.Guards(false)...)
		g.link(skipped, to, f.results, f.provided...)
	case onFailure:
		g.link(f.inside, to, f.innerWrites, f.failed, expr.Ended(s.ID))
		failure := &f.inside.edges[len(f.inside.edges)-1]
		failure.isFailure = true
		g.failures[s] = append(g.failures[s], *failure)
	case onSuccess:
		from := &f.done
		if f.caseEnds != nil {
			from = f.caseEnds[r.caseIndex]
		}
		written, present := writes(s)
		g.link(from, to, written, slices.Concat(present, f.provided, []expr.Fact{expr.Ended(s.ID)})...)
		givesOutput = s
	}
	if r.to <= s.Index {
		g.loops[s.Block] = true
	}
	if r.to == len(s.Block.Steps) {
		g.exits[s.Block] = append(g.exits[s.Block], givesOutput)
	}
}

// innerResults returns the facts that the outputs and errors of the steps inside s are there.
func innerResults(s *workflow.Step) []expr.Fact {
	var facts []expr.Fact
	for _, inner := range s.Inner {
		facts = append(facts, expr.Present("steps", inner.ID), expr.Present("errors", inner.ID))
	}
	return facts
}

// writes returns the state that a step sets, and the part of it that is then surely there.
func writes(s *workflow.Step) (written, present []expr.Fact) {
	if s.Set == nil {
		return nil, nil
	}
	for key, t := range s.Set.Fields {
		fact := expr.Present("state", key)
		written = append(written, fact)
		if !t.MayBeAbsent() {
			present = append(present, fact)
		}
	}
	return written, present
}

// innerWrites returns the state that the steps inside s may set.
func innerWrites(s *workflow.Step) []expr.Fact {
	var all []expr.Fact
	for _, inner := range s.Inner {
		written, _ := writes(inner)
		all = append(all, written...)
	}
	return all
}

// factsOf returns what is known once a condition has held. The condition may be nil.
func (g *flow) factsOf(condition *expr.Template) []expr.Fact {
	facts := condition.Guards(true)
	for _, claim := range condition.Claims() {
		g.number(claim.Fact, claim.Subjects...)
		facts = append(facts, claim.Fact)
	}
	return facts
}

// providedFact lets a step with an "if" be read under the same condition later. It returns the
// fact "the step has succeeded, provided that its condition holds", which is true both after
// success and after a skip, until something that the condition reads is changed.
// It returns nothing if the step has no such condition.
func (g *flow) providedFact(f *stepFlow) []expr.Fact {
	claims := f.step.If.Claims()
	if len(claims) == 0 {
		return nil
	}
	provided := expr.Provided(f.step.ID)
	premises := []expr.Fact{provided}
	subjects := []expr.Fact{f.succeeded}
	for _, claim := range claims {
		for _, read := range claim.Subjects {
			if slices.Contains(f.results, read) {
				return nil // The step itself changes what its condition reads.
			}
		}
		premises = append(premises, claim.Fact)
		subjects = append(subjects, claim.Subjects...)
	}
	g.number(provided, subjects...)
	g.premises[f.succeeded] = premises
	return []expr.Fact{provided}
}
