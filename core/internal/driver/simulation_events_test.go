package driver_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wf/wf/core/internal/journal"
)

// simEvents waits for one key in a loop, then from three items at once beside a slow
// call. Its last wait has a timeout that ends at about the time at which its event comes.
const simEvents = `{"name": "events", "output": "${steps.loop}", "steps": [
	{"id": "loop", "foreach": [1, 2], "steps": [
		{"id": "order1", "use": "s.order", "input": {"key": "k"}},
		{"id": "wait1", "wait": {"event": "e", "key": "k", "schema": {"type": "object"}}}]},
	{"id": "both", "parallel": {
		"a": {"steps": [{"id": "stall", "use": "s.stall", "timeout": "700ms", "next": {"error": "$end", "in_doubt": "$end"}}], "output": 1},
		"b": {"steps": [{"id": "each", "foreach": [1, 2, 3], "concurrency": 3, "steps": [
			{"id": "order2", "use": "s.order", "input": {"key": "k"}},
			{"id": "wait2", "wait": {"event": "e", "key": "k", "schema": {"type": "object"}}}]}]}}},
	{"id": "order3", "use": "s.order", "input": {"key": "last"}},
	{"id": "race", "wait": {"event": "e", "key": "last", "schema": {"type": "object"}, "timeout": "100ms"}, "next": {"timeout": "$end"}}]}`

func TestAnEventIsTakenExactlyOnceWhereverItsRunIsCut(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	simulateWorkflow(t, simEvents, func(s *simulation) {
		for i, cut := range s.uncut.cuts {
			s.compareSnapshotWithReplay(cut)
			recovered := s.run(cut)
			s.wantTheSame(fmt.Sprintf("after cut %d", i), recovered)
			seen["the last wait ended with "+s.wantEachEventTakenOnce(recovered)]++
			for when, count := range recovered.arrivals {
				seen[when] += count
			}
		}
	})
	t.Log(seen)
	for _, want := range []string{
		beforeTheWait, afterAnEmptyRead, whileTheRunIsOwned, whileTheRunIsAway,
		"the last wait ended with ok", "the last wait ended with timeout",
	} {
		if seen[want] == 0 {
			t.Errorf("this never happened: %s", want)
		}
	}
}

// wantEachEventTakenOnce reads the journal of a run of simEvents, and returns the outcome of its last wait.
func (s *simulation) wantEachEventTakenOnce(w *world) string {
	var taken, want []int64
	var raceOutcomes []string
	for _, stored := range w.entries {
		entry, err := journal.Decode(stored.Data)
		s.check(err)
		if entry.Kind == journal.Received && entry.Error == nil && entry.Step != "race" {
			taken = append(taken, entry.EventSeq)
		}
		for _, item := range entry.Trace {
			if item.Step == "race" && item.Outcome != "passed_over" {
				raceOutcomes = append(raceOutcomes, item.Outcome)
			}
		}
	}
	for _, event := range w.events.stored {
		if event.Key == "k" && event.Payload[0] == '{' {
			want = append(want, event.Seq)
		}
	}
	if len(want) != 5 || !slices.Equal(taken, want) || len(raceOutcomes) != 1 {
		s.t.Fatalf("of the events %v the run took %v, and its last wait ended with %v", want, taken, raceOutcomes)
	}
	return raceOutcomes[0]
}
