package driver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/record"
)

// simOrder makes seven effects, fails, and undoes them. Its undos are retried, fail and ask, are in doubt, or are blocks.
const simOrder = `{"name": "order", "steps": [
	{"id": "first", "use": "s.effect", "undo": {"use": "s.flaky", "input": "${steps.first}"}},
	{"id": "try", "next": {"ok": "$end", "error": "wait"}, "steps": [
		{"id": "a", "use": "s.lost", "undo": {"use": "s.lost", "input": "${steps.a}"}},
		{"id": "each", "foreach": [1, 2, 3], "concurrency": 2, "steps": [
			{"id": "b", "use": "s.effect", "undo": {"use": "s.flaky", "retry": {"backoff": "20ms"}, "input": ["${item}", "${steps.b}"]}}]},
		{"id": "both", "parallel": {
			"x": {"steps": [{"id": "c", "use": "s.effect", "undo": {"use": "s.busy"}}]},
			"y": {"steps": [{"id": "d", "use": "s.effect", "undo": {"steps": [{"id": "one", "use": "s.effect"}, {"id": "two", "use": "s.flaky"}]}}]}}},
		{"id": "f", "fail": "no"}]},
	{"id": "wait", "sleep": "100ms"}]}`

// cancelWithUndo asks until the run has taken the cancel, or has ended.
func (s *simulation) cancelWithUndo(e *driver.Driver, w *world) {
	for {
		<-time.After(s.cancelAfter)
		row, err := w.Get(s.t.Context(), "")
		s.check(err)
		if row.Status.Ended() || e.Cancel(s.t.Context(), row, "", true) == nil {
			return
		}
	}
}

// wantAllUndone expects an undo for each effect, but for the first of a run that completes. The world has seen to it that none is repeated.
func (s *simulation) wantAllUndone(what string, w *world) {
	s.t.Helper()
	var made, undone []string
	for _, address := range w.inOrder {
		step, rest, isUndo := strings.Cut(address, ".undo")
		switch {
		case isUndo && rest != ".one":
			undone = append(undone, step)
		case isUndo:
		case undone != nil:
			s.t.Fatalf("%s, %s took effect after an undo: %v", what, address, w.inOrder)
		case address != "first" || w.row.Status == record.Cancelled:
			made = append(made, address)
		}
	}
	// Concurrent steps have no fixed order, so they count as their block.
	slices.Reverse(undone)
	isSameBlock := func(a, b string) bool { return blockOfOrder(a) == blockOfOrder(b) }
	isLastFirst := slices.EqualFunc(made, undone, isSameBlock)
	slices.Sort(made)
	slices.Sort(undone)
	if !isLastFirst || !slices.Equal(made, undone) {
		s.t.Fatalf("%s, the run is %s, and its effects are %v", what, w.row.Status, w.inOrder)
	}
}

func blockOfOrder(address string) string {
	block, _, _ := strings.Cut(address, "[")
	if strings.HasPrefix(block, "try.both.") {
		return "try.both"
	}
	return block
}

func TestACrashOrACancelAtAnyCommitLeavesEachEffectUndoneOnce(t *testing.T) {
	t.Parallel()
	cutWhileUndoing, cancelled := 0, 0
	simulateWorkflow(t, simOrder, func(s *simulation) {
		s.wantAllUndone("without a cut", s.uncut)
		for i, cut := range s.uncut.cuts {
			if s.random.IntN(8) > 0 {
				continue // The seeds together cover each commit several times.
			}
			if strings.Contains(string(cut.row.Detail), `"undoing":true`) {
				cutWhileUndoing++
			}
			s.compareSnapshotWithReplay(cut)
			s.cancelAfter = 0
			s.wantAllUndone(fmt.Sprintf("after cut %d", i), s.run(cut))

			s.cancelAfter = time.Duration(1+s.random.IntN(20)) * time.Millisecond
			w := s.run(cut)
			s.wantAllUndone(fmt.Sprintf("after cut %d and a cancel", i), w)
			if w.row.Status == record.Cancelled {
				cancelled++
				again := w.cuts[s.random.IntN(len(w.cuts))]
				s.compareSnapshotWithReplay(again)
				s.wantAllUndone(fmt.Sprintf("after cut %d, a cancel and another cut", i), s.run(again))
			}
		}
	})
	if cutWhileUndoing == 0 || cancelled == 0 {
		t.Errorf("%d runs were cut while they were undoing, and %d were cancelled", cutWhileUndoing, cancelled)
	}
}
