//go:build unix

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// Each of three nodes has a parent that offers the same keys, and starts as many runs without a key.
func TestStartsCreateOneRunEachThoughANodeIsKilled(t *testing.T) {
	t.Parallel()
	const items = 40
	url, ledger := newDatabase(t), newLedger(t)
	nodes := []node{ledger.node(t, url), ledger.node(t, url), ledger.node(t, url)}
	survivor, killed := nodes[0], nodes[2]
	survivor.publish(t, "keyed", `{"id": "one", "value": 1}`, "")
	survivor.publish(t, "plain", `{"id": "one", "value": 1}`, "")
	// The held call keeps each parent from ending before the kill.
	survivor.publish(t, "parent", `{"id": "each", "foreach": [`+strings.Repeat("0, ", items-1)+`0], "concurrency": 4, "steps": [
			{"id": "keyed", "start": "keyed.default", "key": "${index}"}, {"id": "plain", "start": "plain.default"}],
			"output": {"keyed": "${steps.keyed}", "plain": "${steps.plain}"}},
		{"id": "hold", "use": "ledger.add", "idempotent": true, "input": {"body": {"name": "hold"}}},
		{"id": "all", "value": "${steps.each}"}`, "")
	list := func(filter string) []harness.Value {
		return survivor.Call("run.list", `{"limit": 200, `+filter+`}`).At("items").List()
	}

	parents := []string{nodes[0].start("parent", ""), nodes[1].start("parent", ""), killed.start("parent", "")}
	harness.Eventually(t, "a child of the last parent", func() bool { return len(list(fmt.Sprintf(`"parent": %q`, parents[2]))) > 0 })
	killed.Kill()
	t.Logf("the killed node's parent had %d children", len(list(fmt.Sprintf(`"parent": %q`, parents[2]))))
	ledger.release()

	// created has the parent of each run that a step says it has created.
	created := map[string]string{}
	for _, parent := range parents {
		for _, item := range survivor.await(parent).Want(t, "status", "completed").At("output").List() {
			created[item.Want(t, "plain/created", "true").At("plain/id").String()] = parent
			if item.At("keyed/created").String() == "true" {
				created[item.At("keyed/id").String()] = parent
			}
		}
	}
	for deployment, want := range map[string]int{"keyed.default": items, "plain.default": items * len(parents)} {
		children := list(fmt.Sprintf(`"deployment": %q`, deployment))
		if len(children) != want {
			t.Errorf("%s has %d runs, want %d", deployment, len(children), want)
		}
		for _, child := range children {
			id := child.At("id").String()
			survivor.await(id).Want(t, "status", "completed", "parent", created[id])
		}
	}
}
