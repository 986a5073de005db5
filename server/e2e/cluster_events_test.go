//go:build unix

package e2e_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// echoSteps takes two events from outside. It then sends one itself, takes that,
// and would take a second one if there were any. The sleep keeps the run on its node for a while.
const echoSteps = `
	{"id": "nap", "sleep": "10ms"},
	{"id": "two", "foreach": [1, 2], "steps": [{"id": "ping", "wait": {"event": "ping", "key": "${input.tag}"}}]},
	{"id": "tell", "use": "wf.event.send", "input": {"name": "ping", "key": "${input.tag}", "payload": 3}},
	{"id": "own", "wait": {"event": "ping", "key": "${input.tag}"}},
	{"id": "none", "wait": {"event": "ping", "key": "${input.tag}", "timeout": "50ms"}, "next": {"ok": "extra", "timeout": "all"}},
	{"id": "extra", "fail": "an event came twice"},
	{"id": "all", "value": "${steps.two + [steps.own]}"}`

func TestEachEventIsTakenOnceOnThreeNodesOfWhichOneIsKilled(t *testing.T) {
	t.Parallel()
	url, ledger := newDatabase(t), newLedger(t)
	nodes := []node{ledger.node(t, url), ledger.node(t, url), ledger.node(t, url)}
	survivor, killed := nodes[0], nodes[2]
	killed.publish(t, "held", `{"id": "both", "parallel": {"a": {"steps": [{"id": "call", "use": "ledger.add", "idempotent": true,
		"input": {"body": {"name": "hold ${input.tag}"}}}]}, "b": {"steps": [`+echoSteps+`]}}}, {"id": "out", "value": "${steps.both.b}"}`, "")
	killed.publish(t, "echo", echoSteps, "")

	// call goes to the next node that answers. Each request has a key, so one that is cut may be sent again.
	var turn atomic.Int64
	call := func(operation, format string, args ...any) harness.Value {
		var reply harness.Value
		var err error
		for first, i := int(turn.Add(1)), 0; i < len(nodes); i++ {
			if reply, err = nodes[(first+i)%len(nodes)].Try(operation, fmt.Sprintf(format, args...)); err == nil {
				return reply
			}
		}
		t.Errorf("%s: %v", operation, err)
		return reply
	}
	ping := func(tag string, n int) {
		call("event.send", `{"name": "ping", "key": %q, "payload": %d, "idempotency_key": "%[1]s %[2]d"}`, tag, n)
	}

	// This run is certain to be on the node that dies. It gets one event while that lives, and one before another has adopted it.
	held := killed.start("held", "held")
	ledger.await(t, "hold held")
	ping("held", 1)
	harness.Eventually(t, "the first event", func() bool {
		return strings.Contains(survivor.Call("run.trace", map[string]string{"id": held}).String(), "two[0].ping")
	})

	const senders, runsEach = 4, 8
	ids := make([]string, senders*runsEach)
	var started atomic.Int64
	var load sync.WaitGroup
	for sender := range senders {
		load.Go(func() {
			for i := sender; i < len(ids); i += senders {
				tag := fmt.Sprint("run ", i)
				ids[i] = call("run.start", `{"deployment": "echo.default", "input": {"tag": %q}, "idempotency_key": %[1]q, "wait_seconds": 0}`, tag).At("id").String()
				started.Add(1)
				ping(tag, 1)
				ping(tag, 2)
			}
		})
	}
	harness.Eventually(t, "a third of the runs", func() bool { return started.Load() > int64(len(ids)/3) })
	killed.Kill()
	ping("held", 2)
	load.Wait()
	ledger.release()

	for _, id := range append(ids, held) {
		survivor.await(id).Want(t, "status", "completed", "output", "[1,2,3]")
	}
	if stored := len(survivor.Call("event.list", `{"limit": 1000}`).At("items").List()); stored != 3*(len(ids)+1) {
		t.Errorf("%d runs have %d events", len(ids)+1, stored)
	}
}
