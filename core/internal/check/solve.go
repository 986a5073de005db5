package check

import (
	"slices"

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
	// loops marks the blocks in which some route leads back.
	loops map[*workflow.Block]bool

	numbers map[expr.Fact]int
	about   map[expr.Fact][]int
	// suffice lists, for the success of a step with an "if", facts from which together it follows.
	suffice map[expr.Fact][]expr.Fact
}

// stepNodes are the points before a step's "if", after it, and on its success before its "set".
type stepNodes struct{ enter, run, done node }

type node struct {
	// known is nil while no path reaches the node.
	known factSet
	edges []edge
	// joins makes the node wait for all of these, and know what any of them does.
	joins []*node

	listed, changed bool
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
		e.learns = append(e.learns, f.number(fact, fact.Subject()))
	}
	from.edges = append(from.edges, e)
}

// number gives a new fact its number, and notes the subjects with which it ends.
func (f *flow) number(fact expr.Fact, subjects ...expr.Fact) int {
	n, seen := f.numbers[fact]
	if !seen {
		n = len(f.numbers)
		f.numbers[fact] = n
		for _, subject := range subjects {
			f.about[subject] = append(f.about[subject], n)
		}
	}
	return n
}

// solve takes the nodes in an order in which only loops lead back, so that a few sweeps settle them.
func (f *flow) solve(start *node) {
	order := start.postorder(nil)
	slices.Reverse(order)
	start.known, start.changed = emptySet(len(f.numbers)), true
	for again := true; again; {
		again = false
		for _, n := range order {
			if n.changed {
				n.changed, again = false, true
				f.leave(n)
			}
		}
	}
}

func (n *node) postorder(order []*node) []*node {
	n.listed = true
	for _, e := range n.edges {
		if !e.to.listed {
			order = e.to.postorder(order)
		}
	}
	return append(order, n)
}

func (f *flow) leave(n *node) {
	for _, e := range n.edges {
		known := n.known
		for _, subject := range e.ends {
			known = known.with(f.about[subject], false)
		}
		if e.to.arrive(known.with(e.learns, true)) {
			e.to.changed = true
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
