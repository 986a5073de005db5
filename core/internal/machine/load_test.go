package machine_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// megabyte is an expression that builds a new text of that size, from small arguments.
var megabyte = fmt.Sprintf("'%s'.replace('x', '%s')", strings.Repeat("x", 1000), strings.Repeat("y", 1000))

func startEvent(language expr.Version) journal.Event {
	limits := journal.Limits{ValueBytes: 32 << 20, Depth: 100, Steps: 1 << 20, Cost: 10_000_000}
	return journal.Event{Kind: journal.Started, At: 1, Start: &journal.Start{Input: []byte("{}"), Limits: limits, Language: int(language)}}
}

// compute runs a workflow until it waits, and counts the events that this takes.
func compute(t *testing.T, steps string, language expr.Version) (*machine.Machine, int) {
	t.Helper()
	m := machine.New(compile(t, `"steps": [`+steps+`]`), "run", nil)
	_, err := m.Apply(startEvent(language))
	events := 1
	for ; err == nil && m.IsBusy(); events++ {
		_, err = m.Apply(journal.Event{Kind: journal.Continued, At: 1})
	}
	if err != nil {
		t.Fatal(err)
	}
	return m, events
}

func heapInUse() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAMachineKnowsAboutWhatItHolds(t *testing.T) {
	const ask = `{"id": "ask", "interrupt": {}}`
	each := func(count int, value string) string {
		return fmt.Sprintf(`{"id": "each", "foreach": "${lists.range(%d)}", "concurrency": %d, "steps": [{"id": "v", "value": "${%s}"}, %s]}`,
			count, count, value, ask)
	}
	for name, steps := range map[string]string{
		"texts":          each(20, megabyte),
		"a shared text":  `{"id": "text", "value": "${` + megabyte + " + " + megabyte + " + " + megabyte + `}"}, ` + each(200, "steps.text"),
		"a shared list":  `{"id": "list", "value": "${lists.range(200000)}"}, ` + each(20, "steps.list"),
		"small objects":  `{"id": "rows", "value": "${lists.range(30000).map(i, {'id': i})}"}, ` + ask,
		"items that ask": each(10_000, "index"),
	} {
		before := heapInUse()
		m, _ := compute(t, steps, expr.Latest)
		held := heapInUse() - before
		if m.Memory() < held/2 || m.Memory() > held*2 {
			t.Errorf("%s: the machine reports %d bytes, and the heap has grown by %d", name, m.Memory(), held)
		}
	}
}

func TestOnlyHeavyWorkIsPacedAndCanBeStopped(t *testing.T) {
	stop := errors.New("stop")
	for code, isHeavy := range map[string]bool{
		"lists.range(100).map(x, x * 2).sum()":    false,
		"lists.range(5000).map(x, x * 2).sum()":   true,
		"lists.range(3000).all(x, x >= 0 && x<9)": false,
		"size(" + megabyte + ")":                  true,
	} {
		m := machine.New(compile(t, `"steps": [{"id": "a", "value": "${`+code+`}"}]`), "run", nil)
		m.SetPace(func() error { return stop })
		if _, err := m.Apply(startEvent(expr.Latest)); errors.Is(err, stop) != isHeavy {
			t.Errorf("%.50s gave %v", code, err)
		}
	}
}

// A stored run of version 1 has an entry for each event, so its number of events must stay.
func TestCostUsesFuelFromVersion2(t *testing.T) {
	const steps = `{"id": "each", "foreach": "${lists.range(50)}", "steps": [{"id": "a", "value": "${lists.range(10000).map(x, x + 1).sum()}"}]}`
	if _, events := compute(t, steps, expr.Version1); events != 1 {
		t.Errorf("version 1 took %d events", events)
	}
	if _, events := compute(t, steps, expr.Version2); events < 10 {
		t.Errorf("version 2 took %d events", events)
	}
}

func TestAListOfManyLargeValuesFailsBeforeTheyAreAllBuilt(t *testing.T) {
	items := strings.Repeat(`"${`+megabyte+`}", `, 300) + "0"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, _ := compute(t, `{"id": "a", "value": [`+items+`]}`, expr.Latest)
	runtime.ReadMemStats(&after)
	if _, failure := m.Result(); failure == nil || !strings.Contains(failure.Message, "max_value_bytes") {
		t.Errorf("it ended with %v", failure)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 200<<20 {
		t.Errorf("it allocated %d MB", allocated>>20)
	}
}
