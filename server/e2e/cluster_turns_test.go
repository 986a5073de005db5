//go:build unix

package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// runsSeenFor returns the runs whose effects with that tag have arrived, in order. A run
// stands there twice if an effect of another has come between two of its own.
func (l *ledger) runsSeenFor(tag string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var runs []string
	for _, name := range l.arrivals {
		if run, ok := strings.CutPrefix(name, tag+" "); ok {
			runs = append(runs, run)
		}
	}
	return slices.Compact(runs)
}

func TestRunsOfAKeyKeepTheirOrderThoughANodeIsKilled(t *testing.T) {
	t.Parallel()
	url, ledger := newDatabase(t), newLedger(t)
	nodes := []node{ledger.node(t, url), ledger.node(t, url), ledger.node(t, url)}
	killed, survivor := nodes[0], nodes[1]
	const effect = `"use": "ledger.add", "idempotent": true, "input": {"body": {"name": "${input.tag} ${run.id}"}}`
	// The sleep lets a run move to another node while it has its turn.
	survivor.Call("publish", `{"workflow": {"name": "turns", "concurrency": {"key": "${input.tag}"},
		"input_schema": {"type": "object", "required": ["tag"], "properties": {"tag": {"type": "string"}}},
		"steps": [{"id": "in", `+effect+`}, {"id": "nap", "if": "${input.tag == 'moving'}", "sleep": "300ms"}, {"id": "out", `+effect+`}]}}`,
	).Want(t, "diagnostics", "[]")
	started := map[string][]string{}
	startOnEachNode := func(tag string, count int) (last string) {
		for i := range count {
			last = nodes[i%len(nodes)].start("turns", tag)
			started[tag] = append(started[tag], last)
		}
		return last
	}

	// The first run of this key has its call out on the node that is killed. Its queue is longer than all the nodes' slots.
	last := startOnEachNode("hold", 20)
	first := started["hold"][0]
	ledger.await(t, "hold "+first)
	survivor.await(startOnEachNode("free", 6)).Want(t, "status", "completed")
	survivor.Call("run.inspect", fmt.Sprintf(`{"id": %q}`, last)).Want(t, "status", "queued", "waiting_for/0/run", first)

	startOnEachNode("moving", 6)
	killed.Kill()
	ledger.release()
	for tag, runs := range started {
		for _, run := range runs {
			survivor.await(run).Want(t, "status", "completed")
		}
		if seen := ledger.runsSeenFor(tag); !slices.Equal(seen, runs) {
			t.Errorf("the effects of the key %s came from\n%v\nwant\n%v", tag, seen, runs)
		}
	}
}
