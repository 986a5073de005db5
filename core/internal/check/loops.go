package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
)

// spread marks every index that the edges lead to from the starts.
func spread(edges [][]int, starts ...int) []bool {
	marked := make([]bool, len(edges))
	for ; len(starts) > 0; starts = starts[1:] {
		if at := starts[0]; !marked[at] {
			marked[at], starts = true, append(starts, edges[at]...)
		}
	}
	return marked
}

func graph(routes [][]route) (forward, backward [][]int) {
	forward, backward = make([][]int, len(routes)+1), make([][]int, len(routes)+1)
	for from, list := range routes {
		for _, r := range list {
			forward[from], backward[r.to] = append(forward[from], r.to), append(backward[r.to], from)
		}
	}
	return forward, backward
}

// loopsEnd reports the first loop of a block that has no way out. A "fail"
// is a way out, and so is the timeout of a block around it, or an unrouted one in it.
func (c *checker) loopsEnd(b *workflow.Block, routes [][]route) bool {
	for owner := b.Owner; owner != nil; owner = owner.Block.Owner {
		if owner.Timeout != nil {
			return true
		}
	}
	isFail := func(s *workflow.Step) bool { return s.Kind == workflow.Fail || s.Broken }
	exits := []int{len(b.Steps)}
	for i, s := range b.Steps {
		expires := s.Timeout != nil && s.Kind != workflow.Use && s.Target(workflow.TimedOut, false) == ""
		if isFail(s) || expires || s.Target(workflow.Error, false) == "" && slices.ContainsFunc(s.Inner, isFail) {
			exits = append(exits, i)
		}
	}
	forward, backward := graph(routes)
	reached, leaves := spread(forward, 0), spread(backward, exits...)
	for i, s := range b.Steps {
		for _, r := range routes[i] {
			if reached[i] && !leaves[i] && r.to <= i {
				c.report(s, diag.Problem(diag.NoExit, r.path, `the loop back to %q has no way out; go back under an "if", or from a case of a "switch"`, b.Steps[r.to].ID))
				return false
			}
		}
	}
	return true
}

// findUnreachable warns of the first step of each stretch that nothing leads to.
func (c *checker) findUnreachable(b *workflow.Block, routes [][]route) {
	forward, _ := graph(routes)
	reached := spread(forward, 0)
	for i, s := range b.Steps {
		if !reached[i] && reached[i-1] {
			c.report(s, diag.Warning(diag.UnreachableStep, s.Path, "no path leads to this step: %q doesn't go on to it, and nothing routes here", b.Steps[i-1].ID))
		}
	}
}
