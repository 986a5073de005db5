package check

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// flow is the graph of every path through a workflow. Solved, it says what is
// surely known at each point: which steps have succeeded, which guards have held.
//
// This is a forward data-flow analysis. A fact is known at a point only if it is known on
// every path there. A fact is about subjects, such as a step's output or a state key,
// and is forgotten on an edge where one of them may change.
type flow struct {
	// steps has the points of each step, by its Order.
	steps []stepNodes
	// ends has the point at which each block's output is evaluated.
	ends map[*workflow.Block]*node
	// points has the point of each template that has one of its own, such as a case's condition.
	points map[*expr.Template]*node
	// exits lists the steps at which a block can end; nil stands for an end with no output.
	exits map[*workflow.Block][]*workflow.Step
	// loops marks the blocks in which some route leads back.
	loops map[*workflow.Block]bool
	// failures has the edges of each step's routed failures.
	failures map[*workflow.Step][]edge
	// caseEnds has the stepFlow.caseEnds of each step that has cases.
	caseEnds map[*workflow.Step][]*node

	// numbers gives each fact its number in a factSet.
	numbers map[expr.Fact]int
	// about lists, for a subject, the numbers of the facts that are about it.
	about map[expr.Fact][]int
	// premises lists, for the success of a step with an "if", facts from which together it follows.
	premises map[expr.Fact][]expr.Fact
}

func newFlow(steps int) *flow {
	return &flow{
		steps:    make([]stepNodes, steps),
		ends:     map[*workflow.Block]*node{},
		points:   map[*expr.Template]*node{},
		exits:    map[*workflow.Block][]*workflow.Step{},
		loops:    map[*workflow.Block]bool{},
		failures: map[*workflow.Step][]edge{},
		caseEnds: map[*workflow.Step][]*node{},
		numbers:  map[expr.Fact]int{},
		about:    map[expr.Fact][]int{},
		premises: map[expr.Fact][]expr.Fact{},
	}
}

// stepNodes are the points of one step.
type stepNodes struct {
	// enter is before the step's "if".
	enter node
	// run is after its "if", where its own templates are evaluated.
	run node
	// done is after its success, and before its "set".
	done node
}

// node is a point of the graph.
type node struct {
	// known is nil while no path reaches the node.
	known factSet
	edges []edge
	// joins makes the node wait for all of these, and know what any of them does.
	joins []*node

	// visited and changed are marks for solve.
	visited, changed bool
}

func (n *node) isReached() bool { return n.known != nil }

// edge first forgets all that is known of some subjects, then learns the facts of some numbers.
type edge struct {
	to      *node
	forgets []expr.Fact
	learns  []int
	// isFailure marks the route of a step's failure.
	isFailure bool
}

func (e edge) isSuccess() bool { return !e.isFailure }

// reach returns n and the nodes that it leads to, along the edges that follows accepts.
func (n *node) reach(follows func(edge) bool) map[*node]bool {
	reached := map[*node]bool{n: true}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].edges {
			if !reached[e.to] && follows(e) {
				reached[e.to] = true
				queue = append(queue, e.to)
			}
		}
	}
	return reached
}

// learns reports whether a fact becomes known on an edge.
func (g *flow) learns(e edge, fact expr.Fact) bool {
	n, seen := g.numbers[fact]
	return seen && slices.Contains(e.learns, n)
}

func (g *flow) nodesOf(s *workflow.Step) *stepNodes { return &g.steps[s.Order] }

// pointAt returns the point before a block's step. The number of its steps stands for its end.
func (g *flow) pointAt(b *workflow.Block, index int) *node {
	if index == len(b.Steps) {
		return g.ends[b]
	}
	return &g.nodesOf(b.Steps[index]).enter
}

// link adds an edge, which forgets what is known of some subjects and then learns some facts.
func (g *flow) link(from, to *node, forgets []expr.Fact, learns ...expr.Fact) {
	e := edge{to: to, forgets: forgets}
	for _, fact := range learns {
		e.learns = append(e.learns, g.number(fact, fact.Subject()))
	}
	from.edges = append(from.edges, e)
}

// bind returns a point after from at which the variables are new, so that nothing is known of outer ones of the same names.
func (g *flow) bind(from *node, variables []variable) *node {
	var hidden []expr.Fact
	for _, v := range variables {
		hidden = append(hidden, expr.Bound(v.name))
	}
	to := new(node)
	g.link(from, to, hidden)
	return to
}

// join returns the point at which both of two concurrent paths have ended.
func (g *flow) join(a, b *node) *node {
	joined := &node{joins: []*node{a, b}}
	g.link(a, joined, nil)
	g.link(b, joined, nil)
	return joined
}

// number returns a fact's number. The first call for a fact says which subjects it is about.
func (g *flow) number(fact expr.Fact, subjects ...expr.Fact) int {
	if n, seen := g.numbers[fact]; seen {
		return n
	}
	n := len(g.numbers)
	g.numbers[fact] = n
	for _, subject := range subjects {
		g.about[subject] = append(g.about[subject], n)
	}
	return n
}

// solve works out what is known at every node. It takes them in an order in which
// only loops lead back, so that a few sweeps settle them.
func (g *flow) solve(start *node) {
	order := start.appendPostorder(nil)
	slices.Reverse(order)
	start.known = emptySet(len(g.numbers))
	start.changed = true
	for {
		if !g.sweep(order) {
			return
		}
	}
}

// sweep passes on what each changed node knows, and reports whether there was such a node.
func (g *flow) sweep(order []*node) bool {
	anyChanged := false
	for _, n := range order {
		if n.changed {
			n.changed = false
			anyChanged = true
			g.propagate(n)
		}
	}
	return anyChanged
}

func (n *node) appendPostorder(order []*node) []*node {
	n.visited = true
	for _, e := range n.edges {
		if !e.to.visited {
			order = e.to.appendPostorder(order)
		}
	}
	return append(order, n)
}

func (g *flow) propagate(n *node) {
	for _, e := range n.edges {
		known := n.known
		for _, subject := range e.forgets {
			known = known.without(g.about[subject])
		}
		e.to.arrive(known.with(e.learns))
	}
}

// arrive takes in what is known on one path to the node, and marks the node if that changes it.
func (n *node) arrive(known factSet) {
	for _, branch := range n.joins {
		if !branch.isReached() {
			return
		}
		known = known.union(branch.known)
	}
	if n.isReached() {
		known = n.known.intersection(known)
		if known.equal(n.known) {
			return
		}
	}
	n.known = known
	n.changed = true
}

// holds reports whether a fact is known at a point. Everything holds at a point
// that is never reached, so that dead steps give no errors.
func (g *flow) holds(at *node, fact expr.Fact) bool {
	if !at.isReached() {
		return true
	}
	n, seen := g.numbers[fact]
	return seen && at.known.has(n)
}

// follows reports whether a fact has premises, and all of them hold at a point.
func (g *flow) follows(at *node, fact expr.Fact) bool {
	premises := g.premises[fact]
	for _, premise := range premises {
		if !g.holds(at, premise) {
			return false
		}
	}
	return len(premises) > 0
}
