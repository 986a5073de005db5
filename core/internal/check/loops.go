package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
)

// stepGraph has the routes of one block as lists of indexes. The last index stands for the block's end.
type stepGraph struct {
	// forward lists where each step leads, and backward which steps lead to it.
	forward, backward [][]int
}

func newStepGraph(routes [][]route) stepGraph {
	g := stepGraph{forward: make([][]int, len(routes)+1), backward: make([][]int, len(routes)+1)}
	for from, list := range routes {
		for _, r := range list {
			g.forward[from] = append(g.forward[from], r.to)
			g.backward[r.to] = append(g.backward[r.to], from)
		}
	}
	return g
}

// reachable marks every index that the edges lead to from the starts, and the starts themselves.
func reachable(edges [][]int, starts ...int) []bool {
	marked := make([]bool, len(edges))
	queue := starts
	for len(queue) > 0 {
		at := queue[0]
		queue = queue[1:]
		if !marked[at] {
			marked[at] = true
			queue = append(queue, edges[at]...)
		}
	}
	return marked
}

// checkPaths reports the first loop of a block that has no way out.
// If there is none, it warns of the steps that nothing leads to.
func (c *checker) checkPaths(b *workflow.Block, routes [][]route) {
	g := newStepGraph(routes)
	reached := reachable(g.forward, 0)
	if !isEndedFromOutside(b) {
		canLeave := reachable(g.backward, exitsOf(b)...)
		for i, s := range b.Steps {
			if !reached[i] || canLeave[i] {
				continue
			}
			if back := slices.IndexFunc(routes[i], func(r route) bool { return r.to <= i }); back >= 0 {
				c.reportEndlessLoop(s, routes[i][back])
				return
			}
		}
	}
	c.reportUnreachable(b, reached)
}

func (c *checker) reportEndlessLoop(s *workflow.Step, back route) {
	c.report(s, diag.Problem(diag.NoExit, back.path,
		`the loop back to %q has no way out; go back under an "if", or from a case of a "switch"`,
		s.Block.Steps[back.to].ID))
}

// reportUnreachable warns of the first step of each stretch that nothing leads to.
func (c *checker) reportUnreachable(b *workflow.Block, reached []bool) {
	for i := 1; i < len(b.Steps); i++ {
		if reached[i] || !reached[i-1] {
			continue
		}
		s := b.Steps[i]
		c.report(s, diag.Warning(diag.UnreachableStep, s.Path,
			"no path leads to this step: %q doesn't go on to it, and nothing routes here", b.Steps[i-1].ID))
	}
}

// isEndedFromOutside reports whether a timeout of a step around the block, or the answer to its question, ends any loop in it.
// Nothing around an undo ends that.
func isEndedFromOutside(b *workflow.Block) bool {
	for ; b.Owner != nil && !b.IsUndo; b = b.Owner.Block {
		if b.Owner.Timeout != nil || b.Owner.Notify() != nil {
			return true
		}
	}
	return false
}

// exitsOf returns the indexes at which a run can leave the block: its end, and the steps that fail it by design.
func exitsOf(b *workflow.Block) []int {
	exits := []int{len(b.Steps)}
	for i, s := range b.Steps {
		if failsItsBlock(s) {
			exits = append(exits, i)
		}
	}
	return exits
}

// failsItsBlock reports whether a step is a "fail", or has a timeout or an inner "fail" that it doesn't route.
func failsItsBlock(s *workflow.Step) bool {
	// A broken step may be meant as a "fail".
	isFail := func(s *workflow.Step) bool { return s.Description().AlwaysFails || s.Broken }
	if isFail(s) {
		return true
	}
	timesOut := s.Timeout != nil && s.Description().CanTimeOut()
	if timesOut && s.Target(workflow.TimedOut, false) == "" {
		return true
	}
	return s.Target(workflow.Error, false) == "" && slices.ContainsFunc(s.Inner, isFail)
}
