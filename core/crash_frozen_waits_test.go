package core_test

import (
	"time"

	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// frozenAPIs are sources of their own, since an outage holds back all the calls of one.
type frozenAPIs struct{ down, busy *moodySource }

// withFrozenAPIs also adds the source slow, with that tool.
func withFrozenAPIs(r *crashRig, peek tool) frozenAPIs {
	apis := frozenAPIs{down: &moodySource{}, busy: &moodySource{}}
	r.sources["down"] = newSource(tool{name: "api", do: apis.down.call})
	r.sources["busy"] = newSource(tool{name: "api", do: apis.busy.call})
	r.sources["slow"] = newSource(peek)
	r.restart()
	return apis
}

// freezeWaits adds the waits that show mainly in a run's row. It ends in a crash, so those that keep their owner stay as they are.
func freezeWaits(r *crashRig) {
	limits := r.options.Limits
	r.options.Limits.MaxActiveRuns = 10
	r.options.Limits.MaxMemory = 3 << 19
	apis := withFrozenAPIs(r, r.source.tools["peek"])
	freezeSetAside(r)
	waitsFor := func(deployment, kind string) {
		r.inspect(r.beginMany(deployment, 1)[0]).is("/waiting_for/0/kind", `"`+kind+`"`)
	}

	apis.down.refuseWith(connectionRefused)
	waitsFor(r.deploy("outage", `{"id": "a", "use": "down.api", "input": {"n": 1}}`), "source")
	apis.busy.refuseWith(tooManyRequests(time.Minute))
	waitsFor(r.deploy("throttled", `{"id": "a", "use": "busy.api", "input": {"n": 2}}`), "source")

	r.deploy("helper", `{"id": "ask", "interrupt": {}}, {"id": "tell", "use": "wf.event.send", "input": {"name": "helped", "payload": 7}}`)
	waitsFor(r.deploy("helped", `{"id": "one", "start": "helper.default"},
		{"id": "done", "wait": {"event": "helped", "schema": {"type": "integer"}}}`), "event")
	r.do("event.send", `{"name": "helped", "payload": "no number"}`)
	r.settled(r.firstRun("helper"), "interrupted")
	waitFor(r.host, r.runsOf("helped.default")[0], time.Second).says("/waiting_for/0/passed_over", "integer")

	r.settled(r.begin(r.deploy("crowd", askingItems(200))), "interrupted").is("/more_interrupts", "180")

	large := r.deploy("large", megabyteStep("a")+`, {"id": "call", "use": "slow.peek"}, {"id": "size", "value": "${size(steps.a)}"}`)
	r.begin(large)
	r.next()
	elapse(time.Second) // It is the younger run that waits.
	waitsFor(large, "memory")

	r.crash()
	r.options.Limits = limits
	r.start()
}

// freezeSetAside writes the deaths into the row, since a test's own process can't die.
func freezeSetAside(r *crashRig) {
	id := r.begin(r.deploy("deadly", `{"id": "call", "use": "slow.peek"}, {"id": "a", "value": 3}`))
	r.next()
	ports := r.db.Ports()
	row, err := ports.Runs.Get(r.t.Context(), id)
	if err == nil {
		deaths := record.Deaths{Count: 4, Trials: replay.MaxTrials}
		err = ports.Journal.Commit(r.t.Context(), record.Commit{Run: id, Epoch: row.Epoch, Deaths: &deaths})
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.crash()
	r.start()
	r.settled(id, "interrupted").is("/interrupts/0/kind", `"set_aside"`)
}

func thawWaits(r *crashRig) {
	apis := withFrozenAPIs(r, tool{name: "peek", idempotent: true})
	for workflow, output := range map[string]string{"outage": `{"n": 1}`, "throttled": `{"n": 2}`} {
		for _, run := range r.runsOf(workflow + ".default") {
			run.is("/waiting_for/0/kind", `"source"`)
			r.settled(run.text("/id"), "completed").is("/output", output)
		}
	}
	if _, effects := apis.down.seen(); effects != 1 {
		r.t.Fatalf("the run had %d effects", effects)
	}
	r.do("run.trace", object{"id": r.firstRun("throttled")}).is("/items/0/error/message", `"429"`).is("/items/1/attempt", "2")

	parent := r.firstRun("helped")
	r.inspect(parent).says("/waiting_for/0/passed_over", "integer")
	child := r.settled(r.firstRun("helper"), "interrupted").is("/parent", `"`+parent+`"`).text("/id")
	r.resume(child, "submitted", `{}`)
	r.settled(child, "completed")
	r.settled(parent, "completed").is("/output", "7")

	crowd := r.firstRun("crowd")
	r.inspect(crowd).is("/more_interrupts", "180")
	r.do("run.resume", object{"id": crowd, "interrupt": "i200"}).is("/more_interrupts", "179")
	r.do("run.cancel", object{"id": crowd})

	deadly := r.firstRun("deadly")
	r.inspect(deadly).is("/interrupts/0/kind", `"set_aside"`)
	r.resume(deadly, "retry", `{}`)
	r.settled(deadly, "completed").is("/output", "3")

	large := r.runsOf("large.default")
	large[1].is("/waiting_for", `[{"kind": "memory"}]`)
	for _, run := range large {
		r.settled(run.text("/id"), "completed").is("/output", "1000000")
	}
}
