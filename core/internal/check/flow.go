package check

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

func (c *checker) buildFlow() {
	c.flow = &flow{
		steps: make([]stepNodes, len(c.Steps)), ends: map[*workflow.Block]*node{}, whens: map[*expr.Template]*node{},
		exits: map[*workflow.Block][]*workflow.Step{}, numbers: map[expr.Fact]int{}, about: map[expr.Fact][]int{},
		suffice: map[expr.Fact][]expr.Fact{}, loops: map[*workflow.Block]bool{},
	}
	start := new(node)
	c.flow.link(start, c.flowOfBlock(c.Body), nil)
	c.flow.solve(start)
}

// flowOfBlock returns the point at which the block starts.
func (c *checker) flowOfBlock(b *workflow.Block) *node {
	c.flow.ends[b] = new(node)
	routes := c.routesOf(b)
	for i, s := range b.Steps {
		c.flowOfStep(s, routes[i])
	}
	return c.pointAt(b, 0)
}

func (c *checker) pointAt(b *workflow.Block, index int) *node {
	if index == len(b.Steps) {
		return c.flow.ends[b]
	}
	return &c.flow.steps[b.Steps[index].Order].enter
}

// results returns the subjects that are cleared when a step is entered.
func results(s *workflow.Step) []expr.Fact {
	facts := []expr.Fact{expr.Present("steps", s.ID), expr.Present("errors", s.ID)}
	for _, inner := range s.Inner {
		facts = append(facts, expr.Present("steps", inner.ID), expr.Present("errors", inner.ID))
	}
	return facts
}

// writes returns the state that a step sets, and what is then surely there.
func writes(s *workflow.Step) (subjects, present []expr.Fact) {
	if s.Set == nil {
		return nil, nil
	}
	for key, t := range s.Set.Fields {
		subjects = append(subjects, expr.Present("state", key))
		if !t.MayBeAbsent() {
			present = append(present, expr.Present("state", key))
		}
	}
	return subjects, present
}

// innerWrites returns the state that the steps inside s may set.
func innerWrites(s *workflow.Step) (subjects []expr.Fact) {
	for _, inner := range s.Inner {
		written, _ := writes(inner)
		subjects = append(subjects, written...)
	}
	return slices.Clip(subjects)
}

// given returns what is known once a condition has held.
func (f *flow) given(condition *expr.Template) []expr.Fact {
	facts := condition.Guards(true)
	for _, claim := range condition.Claims() {
		f.number(claim.Fact, claim.Subjects...)
		facts = append(facts, claim.Fact)
	}
	return facts
}

// provide returns the fact that holds both after a step has succeeded and after it was skipped, if there is one.
func (f *flow) provide(s *workflow.Step, cleared []expr.Fact) []expr.Fact {
	provided := expr.Provided(s.ID)
	needed, subjects := []expr.Fact{provided}, []expr.Fact{cleared[0]}
	for _, claim := range s.If.Claims() {
		needed, subjects = append(needed, claim.Fact), append(subjects, claim.Subjects...)
	}
	if len(needed) == 1 || slices.ContainsFunc(subjects[1:], func(read expr.Fact) bool { return slices.Contains(cleared, read) }) {
		return nil
	}
	f.number(provided, subjects...)
	f.suffice[cleared[0]] = needed
	return needed[:1]
}

func (c *checker) flowOfStep(s *workflow.Step, routes []route) {
	f, at, cleared := c.flow, &c.flow.steps[s.Order], results(s)
	succeeded := cleared[0]
	f.link(&at.enter, &at.run, nil, f.given(s.If)...)
	provided, overwritten := f.provide(s, cleared), innerWrites(s)
	inside := new(node)
	f.link(&at.run, inside, cleared)

	var caseEnds []*node
	switch s.Kind {
	case workflow.Switch:
		caseEnds = c.flowOfCases(s, cleared)
	case workflow.Group:
		f.link(inside, c.flowOfBlock(s.Blocks[0]), nil)
		f.link(f.ends[s.Blocks[0]], &at.done, nil, succeeded)
	case workflow.Foreach:
		f.link(inside, c.flowOfBlock(s.Blocks[0]), append(overwritten, expr.Bound(s.As), expr.Bound("index")))
		f.link(inside, &at.done, overwritten, succeeded)
	case workflow.Parallel:
		f.link(c.flowOfBranches(s, inside), &at.done, overwritten, succeeded)
	case workflow.Fail:
	default:
		f.link(inside, &at.done, nil, succeeded)
	}

	written, present := writes(s)
	for _, r := range routes {
		to, output := c.pointAt(s.Block, r.to), s
		switch r.way {
		case skipped:
			unless := new(node)
			f.link(&at.enter, unless, nil, s.If.Guards(false)...)
			f.link(unless, to, cleared, provided...)
			output = nil
		case failed:
			f.link(inside, to, overwritten, cleared[1], expr.Ended(s.ID))
			output = nil
		case success:
			from := &at.done
			if s.Kind == workflow.Switch {
				from = caseEnds[r.caseIndex]
			}
			f.link(from, to, written, append(slices.Concat(present, provided), expr.Ended(s.ID))...)
		}
		f.loops[s.Block] = f.loops[s.Block] || r.to <= s.Index
		if r.to == len(s.Block.Steps) {
			f.exits[s.Block] = append(f.exits[s.Block], output)
		}
	}
}

// flowOfBranches returns the point at which all branches have ended. It joins them two at a time.
func (c *checker) flowOfBranches(s *workflow.Step, fork *node) *node {
	f, joined := c.flow, fork
	for i, b := range s.Blocks {
		f.link(fork, c.flowOfBlock(b), nil)
		if i == 0 {
			joined = f.ends[b]
			continue
		}
		both := &node{joins: []*node{joined, f.ends[b]}}
		f.link(joined, both, nil)
		f.link(f.ends[b], both, nil)
		joined = both
	}
	return joined
}

// flowOfCases returns the point after each case, and last the one where none matched.
func (c *checker) flowOfCases(s *workflow.Step, cleared []expr.Fact) []*node {
	f, at := c.flow, &c.flow.steps[s.Order]
	var ends []*node
	finish := func(from *node, forget []expr.Fact) {
		ends = append(ends, new(node))
		f.link(from, ends[len(ends)-1], forget, cleared[0])
		f.link(ends[len(ends)-1], &at.done, nil)
	}
	test := &at.run
	for _, each := range s.Cases {
		taken, rest := new(node), new(node)
		f.link(test, taken, nil, f.given(each.When)...)
		f.link(taken, c.flowOfBlock(each.Body), cleared)
		finish(f.ends[each.Body], nil)
		if each.When != nil {
			f.whens[each.When] = test
			f.link(test, rest, nil, each.When.Guards(false)...)
		}
		test = rest
	}
	finish(test, cleared)
	return ends
}
