package check

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// flow is the graph of every path through a workflow. Solved, it says what is
// surely known at each point: which steps have succeeded, which guards have held.
type flow struct {
	steps []stepNodes
	ends  map[*workflow.Block]*node
	// whens holds the point at which each case's condition is evaluated.
	whens map[*expr.Template]*node
	// exits lists the steps at which a block can end; nil stands for an end with no output.
	exits map[*workflow.Block][]*workflow.Step

	numbers map[expr.Fact]int
	about   map[expr.Fact][]int
}

// stepNodes are the points before a step's "if", after it, and on its success before its "set".
type stepNodes struct{ enter, run, done node }

type node struct {
	// known is nil while no path reaches the node.
	known factSet
	edges []edge
	// joins makes the node wait for all of these, and know what any of them does.
	joins []*node
}

// edge forgets all that is known of the subjects in ends, then learns.
type edge struct {
	to     *node
	ends   []expr.Fact
	learns []int
}

func (f *flow) link(from, to *node, ends []expr.Fact, learns ...expr.Fact) {
	e := edge{to: to, ends: ends}
	for _, fact := range learns {
		n, seen := f.numbers[fact]
		if !seen {
			n = len(f.numbers)
			f.numbers[fact] = n
			f.about[fact.Subject()] = append(f.about[fact.Subject()], n)
		}
		e.learns = append(e.learns, n)
	}
	from.edges = append(from.edges, e)
}

func (f *flow) solve(start *node) {
	start.known = emptySet(len(f.numbers))
	for queue := []*node{start}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].edges {
			known := queue[0].known
			for _, subject := range e.ends {
				known = known.with(f.about[subject], false)
			}
			if e.to.arrive(known.with(e.learns, true)) {
				queue = append(queue, e.to)
			}
		}
	}
}

// arrive takes in one path, and reports whether the node has changed.
func (n *node) arrive(known factSet) bool {
	for _, branch := range n.joins {
		if branch.known == nil {
			return false
		}
		known = known.combine(branch.known, either)
	}
	if n.known != nil {
		if known = n.known.combine(known, both); known.equal(n.known) {
			return false
		}
	}
	n.known = known
	return true
}

// holds is true of everything at a point that is never reached, so that dead steps give no errors.
func (f *flow) holds(at *node, fact expr.Fact) bool {
	n, seen := f.numbers[fact]
	return at.known == nil || seen && at.known.has(n)
}

func (c *checker) buildFlow() {
	c.flow = &flow{
		steps: make([]stepNodes, len(c.Steps)), ends: map[*workflow.Block]*node{}, whens: map[*expr.Template]*node{},
		exits: map[*workflow.Block][]*workflow.Step{}, numbers: map[expr.Fact]int{}, about: map[expr.Fact][]int{},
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

func (c *checker) flowOfStep(s *workflow.Step, routes []route) {
	f, at, cleared := c.flow, &c.flow.steps[s.Order], results(s)
	succeeded := cleared[0]
	f.link(&at.enter, &at.run, nil, s.If.Guards(true)...)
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
		f.link(inside, c.flowOfBlock(s.Blocks[0]), nil)
		f.link(f.ends[s.Blocks[0]], inside, cleared)
		f.link(inside, &at.done, nil, succeeded)
	case workflow.Parallel:
		joined := new(node)
		if len(s.Blocks) == 0 {
			joined = inside
		}
		for _, b := range s.Blocks {
			f.link(inside, c.flowOfBlock(b), nil)
			f.link(f.ends[b], joined, nil)
			joined.joins = append(joined.joins, f.ends[b])
		}
		f.link(joined, &at.done, nil, succeeded)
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
			f.link(unless, to, cleared)
			output = nil
		case failed:
			f.link(inside, to, nil, cleared[1])
			output = nil
		case success:
			from := &at.done
			if s.Kind == workflow.Switch {
				from = caseEnds[r.caseIndex]
			}
			f.link(from, to, written, present...)
		}
		if r.to == len(s.Block.Steps) {
			f.exits[s.Block] = append(f.exits[s.Block], output)
		}
	}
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
		f.link(test, taken, nil, each.When.Guards(true)...)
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
