package machine_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/snapshot"
)

func TestAValueThatManyItemsHoldIsInASnapshotOnce(t *testing.T) {
	const textBytes, items = 3000, 200
	program := compile(t, `"steps": [{"id": "each", "foreach": "${input.items}", "concurrency": 200,
		"steps": [{"id": "send", "use": "send", "input": {"text": "${input.text}"}}]}]`)
	input := fmt.Sprintf(`{"text": %q, "items": [%s0]}`, strings.Repeat("x", textBytes), strings.Repeat("0,", items-1))
	m, _ := begin(t, program, input, expr.Latest)

	data, err := m.Snapshot(textBytes * items / 10)
	if err != nil {
		t.Fatal(err)
	}
	restored, err := machine.FromSnapshot(program, data)
	if err != nil {
		t.Fatal(err)
	}
	calls := restored.CallsInFlight()
	copies := map[uintptr]bool{}
	for _, call := range calls {
		copies[reflect.ValueOf(call.Input.(map[string]any)["text"]).Pointer()] = true
	}
	if len(calls) != items || len(copies) != 1 {
		t.Errorf("%d calls have %d copies of the text", len(calls), len(copies))
	}

	if _, err := m.Snapshot(textBytes); !errors.Is(err, snapshot.ErrTooLarge) {
		t.Errorf("too low a limit gave %v", err)
	}
	other := compile(t, `"steps": [{"id": "other", "use": "send"}]`)
	if _, err := machine.FromSnapshot(other, data); !errors.Is(err, snapshot.ErrUnusable) {
		t.Errorf("another program gave %v", err)
	}
}
