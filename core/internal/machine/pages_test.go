package machine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

func apply(t *testing.T, m *machine.Machine, event journal.Event) {
	t.Helper()
	if _, err := m.Apply(event); err != nil {
		t.Fatal(err)
	}
}

// Of each page, the machine should keep only what "items" takes.
func TestTheItemsOfPagesCountAsMemoryAndAreInASnapshot(t *testing.T) {
	const pages, itemBytes = 20, 200_000
	program := compile(t, `"steps": [{"id": "all", "use": "list",
		"pages": {"items": ["${page.kept}"], "while": "${page.more}", "next": {"n": "${page_index}"}}}]`)
	m := machine.New(program, "run", nil)
	apply(t, m, startEvent(expr.Latest))
	text := strings.Repeat("x", itemBytes)
	answer := func(more bool) {
		output := fmt.Appendf(nil, `{"kept": %q, "dropped": %[1]q, "more": %t}`, text, more)
		apply(t, m, journal.Event{Kind: journal.Returned, Step: m.NextCall().Address, Outcome: "ok", Output: output})
	}
	for range pages {
		answer(true)
	}
	if held := m.Memory(); held < pages*itemBytes*3/4 || held > pages*itemBytes*5/4 {
		t.Errorf("the machine reports %d bytes for items of %d", held, pages*itemBytes)
	}

	snapshot, err := m.Snapshot(16 << 20)
	if err != nil {
		t.Fatal(err)
	}
	m, err = machine.FromSnapshot(program, snapshot)
	if err != nil {
		t.Fatal(err)
	}
	answer(false)
	output, failure := m.Result()
	if items, _ := output.([]any); len(items) != pages+1 || items[0] != text {
		t.Errorf("the run ended with %d items, and the failure %v", len(items), failure)
	}
}

func TestJitterIsTheSameInAReplayAndAbsentFromAnEarlierRun(t *testing.T) {
	program := compile(t, `"steps": [{"id": "a", "use": "call", "retry": {"attempts": 5, "backoff": "25m"}}]`)
	pausesOf := func(id string, jitter bool) (pauses [4]time.Duration) {
		m := machine.New(program, id, nil)
		start := startEvent(expr.Latest)
		start.Start.Jitter = jitter
		apply(t, m, start)
		for i := range pauses {
			apply(t, m, journal.Event{Kind: journal.Returned, At: m.Now(), Step: "a", Error: journal.Failuref("call_failed", "no")})
			_, due := m.NextTimer()
			pauses[i] = due.Sub(m.Now())
			apply(t, m, journal.Event{Kind: journal.Woke, At: due, Step: "a"})
		}
		return pauses
	}
	if got := pausesOf("one", false); got != [4]time.Duration{25 * time.Minute, 50 * time.Minute, time.Hour, time.Hour} {
		t.Errorf("a run without jitter waits %v", got)
	}
	first := pausesOf("one", true)
	if again, other := pausesOf("one", true), pausesOf("two", true); again != first || other == first {
		t.Errorf("a run waits %v, its replay %v, and another run %v", first, again, other)
	}
}
