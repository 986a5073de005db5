package core_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const (
	holdStep   = `{"id": "work", "use": "s.hold", "input": {"who": "${input.who}"}}`
	keyedInput = `"input_schema": {"type": "object", "required": ["who"], "properties": {"who": {}}}`
)

func turnsSetUp(t *testing.T, tune ...func(*core.Options)) *crashRig {
	t.Parallel()
	return crashSetUp(t, tune...)
}

// deployKeyed publishes the workflow "turns", whose key is input.who. Settings are further keys of its "concurrency".
func (r *crashRig) deployKeyed(settings, steps string) {
	r.t.Helper()
	r.publish(`{"name": "turns", ` + keyedInput + `, "concurrency": {` + settings + `"key": "${input.who}"}, "steps": [` + steps + `]}`)
}

func startFor(who any) object {
	return object{"deployment": "turns.default", "input": object{"who": who}, "wait_seconds": 0}
}

func (r *crashRig) beginFor(who any) string {
	r.t.Helper()
	return r.do("run.start", startFor(who)).text("/id")
}

// nextOf returns the next held call, which must be that run's.
func (r *crashRig) nextOf(run string) crashCall {
	r.t.Helper()
	call := r.next()
	if call.Run != run {
		r.t.Fatalf("the run %s has made a call, want %s", call.Run, run)
	}
	return call
}

func (r *crashRig) wantBehind(run, key, ahead string) {
	r.t.Helper()
	r.inspect(run).is("/status", `"queued"`).is("/trace_count", "0").
		is("/waiting_for", fmt.Sprintf(`[{"kind": "turn", "key": %q, "run": %q}]`, key, ahead))
}

func TestRunsOfAKeyTakeTurnsInOrderHoweverTheyEnd(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed("", holdStep)
	var runs []string
	for range 5 {
		runs = append(runs, r.beginFor("ann"))
	}
	call := r.nextOf(runs[0])
	r.wantBehind(runs[4], "ann", runs[0])

	r.do("run.cancel", object{"id": runs[1]}).is("/status", `"cancelled"`).is("/waiting_for", "null")
	r.wantBehind(runs[2], "ann", runs[0])
	call.fail()
	r.nextOf(runs[2])
	r.wantBehind(runs[4], "ann", runs[2])
	r.do("run.cancel", object{"id": runs[2]})
	r.nextOf(runs[3]).finish()
	call = r.nextOf(runs[4])

	// A rerun joins the queue, also that of a run which never had its turn.
	rerun := r.do("run.rerun", object{"id": runs[1], "wait_seconds": 0}).text("/id")
	r.wantBehind(rerun, "ann", runs[4])
	call.finish()
	r.nextOf(rerun).finish()
	r.settled(rerun, "completed")
}

func TestALimitLetsThatManyRunsOfEachKeyGoOn(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed(`"limit": 2, `, askStep)
	first := r.settled(r.beginFor(7), "interrupted").text("/id")
	second := r.settled(r.beginFor("7"), "interrupted").text("/id")
	third := r.beginFor(7)
	fourth := r.beginFor(7)
	r.wantBehind(third, "7", first)
	r.settled(r.beginFor("7\x00"), "interrupted")

	r.resume(second, "", "{}")
	r.settled(third, "interrupted")
	r.wantBehind(fourth, "7", first)

	// A higher limit lets no run pass one that waits.
	r.deployKeyed(`"limit": 5, `, askStep)
	fifth := r.beginFor(7)
	r.wantBehind(fifth, "7", first)
	r.resume(first, "", "{}")
	r.settled(fourth, "interrupted")
	r.settled(fifth, "interrupted")
}

func TestALongQueueTakesNoSlotFromOtherKeys(t *testing.T) {
	r := turnsSetUp(t, crashSlots(2))
	r.deployKeyed("", holdStep)
	r.nextOf(r.beginFor("busy"))
	for range 50 {
		r.do("run.start", startFor("busy")).is("/status", `"queued"`)
	}
	other := r.do("run.start", startFor("other")).is("/status", `"running"`).text("/id")
	r.nextOf(other).finish()
	r.settled(other, "completed")
}

func TestTheQueueOutlastsACrash(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed("", `{"id": "work", "use": "s.peek"}`)
	first := r.beginFor("ann")
	second := r.beginFor("ann")
	r.nextOf(first)
	r.crash()
	r.start()
	call := r.nextOf(first)
	r.wantBehind(second, "ann", first)
	call.finish()
	r.nextOf(second).finish()
	r.settled(second, "completed")
}

func TestAQueuedRunReadsTheStateAtItsTurn(t *testing.T) {
	for name, padding := range map[string]int{"small": 0, "large": 100_000} {
		t.Run(name, func(t *testing.T) {
			r := turnsSetUp(t)
			workflow := `{"name": "turns", ` + keyedInput + `, "concurrency": {}, "state_schema": {"properties": {
					"n": {"type": "integer", "default": 0, "persist": true}, "pad": {"type": "string", "default": "", "persist": true}}},
				"steps": [{"id": "read", "value": "${state.n}"},
					{"id": "long_enough_for_a_snapshot", "foreach": "${lists.range(200)}", "steps": [{"id": "one", "value": 1}]}, ` + askStep + `,
					{"id": "write", "value": "${state.n}", "set": {"n": "${state.n + 1}", "pad": "${input.who}"}}]}`
			r.publish(workflow)
			var runs []string
			for i := range 5 {
				runs = append(runs, r.beginFor(strings.Repeat(fmt.Sprint(i), padding)))
			}
			for i, run := range runs {
				r.settled(run, "interrupted")
				r.resume(run, "", "{}")
				r.settled(run, "completed").is("/output", fmt.Sprint(i))
			}

			// The state that a run has read is kept, although later runs have replaced it.
			r.restart()
			r.do("run.trace", object{"id": runs[1], "full": true}).is("/items/0/output", "1")
			r.do("draft.create", object{"id": "again", "workflow": json.RawMessage(workflow)})
			r.do("draft.test", object{"id": "again", "replay": runs[2]}).is("/output", "2")
		})
	}
}

func TestAQueuedRunTakesTheEventsSinceItWasStarted(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed("", askStep+`, {"id": "paid", "wait": {"event": "paid"}}`)
	first := r.settled(r.beginFor("ann"), "interrupted").text("/id")
	second := r.beginFor("ann")
	r.do("event.send", object{"name": "paid"})
	r.wantBehind(second, "ann", first)
	r.do("run.cancel", object{"id": first})
	r.settled(second, "interrupted")
	r.resume(second, "", "{}")
	r.settled(second, "completed")
}

func TestSkipAnswersWithTheRunThatIsUnderWay(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed(`"when_full": "skip", `, askStep)
	ended := r.beginFor("ann")
	r.do("run.cancel", object{"id": ended})
	own := startFor("ann")
	own["idempotency_key"] = "own"
	first := r.do("run.start", own).is("/skipped", "null").text("/id")
	isFirst := `"` + first + `"`
	r.do("run.start", own).is("/id", isFirst).is("/skipped", "null")

	later := startFor("ann")
	later["idempotency_key"] = "later"
	r.do("run.start", later).is("/id", isFirst).is("/skipped", "true")
	r.do("run.rerun", object{"id": ended, "wait_seconds": 0}).is("/id", isFirst).is("/skipped", "true")
	r.do("run.rerun_many", object{"ids": []string{ended}, "confirm": true}).is("/done", "0").says("/skipped/0/reason", first)
	parent := r.deploy("parent", `{"id": "one", "start": "turns.default", "input": {"who": "ann"}, "key": "k"}`)
	r.settled(r.begin(parent), "completed").is("/output", `{"id": `+isFirst+`, "created": false}`)
	wantEach(t, r.runsWith(object{"deployment": "turns.default"}), "/id", first+" "+ended)

	// Nothing that was skipped has used its key up.
	r.do("run.cancel", object{"id": first})
	child := r.settled(r.begin(parent), "completed").is("/output/created", "true").text("/output/id")
	r.do("run.cancel", object{"id": child})
	r.do("run.start", later).is("/skipped", "null").is("/status", `"running"`)
}

func TestOfStartsThatRaceForAPlaceOneIsNotSkipped(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed(`"when_full": "skip", `, askStep)
	other := r.beside()
	var racers []func() (reply, *diag.Error)
	for range 4 {
		racers = append(racers, r.racer("run.start", startFor("ann")), other.racer("run.start", startFor("ann")))
	}
	results := crashRace(racers...)
	for _, result := range results {
		wantEach(t, r.runsWith(object{}), "/id", result.text("/id"))
	}
}

func TestReplaceWithAFirstSleepIsADebounce(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		h.publish(`{"name": "turns", ` + keyedInput + `, "concurrency": {"when_full": "replace"},
			"steps": [{"id": "quiet", "sleep": "1m"}, {"id": "act", "use": "t.act", "input": {"value": "${input.who}"}}]}`)
		start := func(who, wait int) reply {
			return h.do("run.start", object{"deployment": "turns.default", "input": object{"who": who}, "wait_seconds": wait})
		}
		first := start(1, 50).is("/status", `"waiting"`).text("/id")
		second := start(2, 50).is("/status", `"waiting"`).text("/id")
		for who := range 10 {
			start(who, 0)
		}
		start(42, 100).is("/status", `"completed"`).is("/output/value", "42")
		h.do("run.inspect", object{"id": first}).is("/status", `"cancelled"`).is("/cancelled_by", `"run:`+second+`"`)
		if calls := source.called(); len(calls) != 1 {
			t.Errorf("the calls were %v, want only that of the last run", calls)
		}
	})
}

func TestAReplacementBeginsOnlyWhenTheOldRunHasBeenUndone(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed(`"when_full": "replace", `, `{"id": "book", "use": "s.send", "undo": {"use": "s.peek"}}, `+askStep)
	old := r.settled(r.beginFor("ann"), "interrupted").text("/id")
	between := r.beginFor("ann")
	r.nextOf(old)
	latest := r.beginFor("ann")
	r.settled(between, "cancelled").is("/trace_count", "0")
	r.wantBehind(latest, "ann", old)

	// Neither a crash in the undo nor its failure lets the new run begin.
	r.crash()
	r.start()
	r.nextOf(old).fail()
	r.settled(old, "interrupted").is("/interrupts/0/kind", `"undo_failed"`)
	r.wantBehind(latest, "ann", old)
	r.resume(old, "retry", "{}")
	r.nextOf(old).finish()
	r.settled(latest, "interrupted")
	r.inspect(old).is("/status", `"cancelled"`).is("/cancelled_by", `"run:`+between+`"`)
	r.wantCalls("book book.undo book.undo book.undo book")
}

func TestReplaceCancelsOnlyTheOldestRunOverTheLimit(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed(`"limit": 2, "when_full": "replace", `, askStep)
	first := r.settled(r.beginFor("ann"), "interrupted").text("/id")
	second := r.settled(r.beginFor("ann"), "interrupted").text("/id")
	r.settled(r.beginFor("ann"), "interrupted")
	r.inspect(first).is("/status", `"cancelled"`)
	r.inspect(second).is("/status", `"interrupted"`)
}

func TestWithoutAServerWhoeverWaitsAdvancesTheRunsAhead(t *testing.T) {
	r := turnsSetUp(t, crashLocal)
	r.deployKeyed("", `{"id": "nap", "sleep": "${input.who}"}`)
	first := r.beginFor("300ms")
	r.beginFor("300ms")
	r.settled(r.beginFor("300ms"), "completed")
	r.inspect(first).is("/status", `"completed"`)

	r.deployKeyed(`"when_full": "replace", `, askStep)
	replaced := r.settled(r.beginFor("ann"), "interrupted").text("/id")
	r.beginFor("ann")
	r.settled(r.beginFor("ann"), "interrupted")
	r.inspect(replaced).is("/status", `"cancelled"`)
}

func TestARunWithoutAUsableKeyIsRefused(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed("", askStep)
	r.refused("run.start", startFor(nil), diag.InvalidParams, `"key" of "concurrency"`, "null")
	r.refused("run.start", startFor([]int{1}), diag.InvalidParams, `"concurrency" must give text or a number`)
	r.refused("run.start", startFor(strings.Repeat("k", 1025)), diag.TooLarge, "at most 1024 bytes")
	wantEach(t, r.runsWith(object{}), "/id", "")
}

func TestATriggerWhoseFixedInputGivesNoKeyIsRefused(t *testing.T) {
	r := turnsSetUp(t)
	r.publish(`{"name": "turns", ` + keyedInput + `, "steps": [` + askStep + `]}`)
	save := func(kind string, setting, input any) object {
		return object{"id": "t", "deployment": "turns.default", kind: setting, "input": input}
	}
	empty := object{"who": ""}
	r.do("trigger.save", save("cron", "0 0 29 2 *", empty))
	r.deployKeyed("", askStep)
	r.trigger("t").says("/diagnostics/0/message", "the key is empty")

	r.refused("trigger.save", save("cron", "@daily", empty), diag.InvalidParams, `"concurrency"`, "the key is empty")
	r.refused("trigger.save", save("form", true, empty), diag.InvalidParams, `"concurrency"`, "the key is empty")
	// A visitor fills in what a form leaves open, and a delivery may replace any field.
	r.do("trigger.save", save("form", true, object{}))
	r.do("trigger.save", save("webhook", true, empty))
}

func TestATriggerThatIsSkippedSaysSoAndNeedsNoAttention(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.deployKeyed(`"when_full": "skip", `, askStep)
		first := r.settled(r.beginFor("ann"), "interrupted").text("/id")
		attention := string(encode(r.do("status", "{}").at("/attention")))
		const input = `, "input": {"who": "ann"}`

		secret := r.schedule("hook", "turns.default", `"webhook": true`+input).text("/secret")
		if got := r.deliver("hook", secret, "", ""); got != first {
			t.Errorf("the delivery has given %s, want %s", got, first)
		}
		if got := r.submit(r.schedule("form", "turns.default", `"form": true`+input), "visit", "{}"); got != diag.Conflict {
			t.Errorf("the form has given %s, want a conflict", got)
		}
		r.schedule("cron", "turns.default", `"cron": "* * * * *"`+input)
		elapse(time.Minute + time.Second)
		for _, id := range []string{"hook", "form", "cron"} {
			firing := r.trigger(id)
			wantEach(t, firing.items("/firings"), "/outcome", "skipped")
			firing.says("/firings/0/reason", first)
		}
		r.do("status", "{}").is("/attention", attention)
	})
}

func TestTriggersAndStartStepsJoinTheQueue(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.deployKeyed("", askStep)
		first := r.beginFor("ann")
		secret := r.schedule("hook", "turns.default", `"webhook": true`).text("/secret")
		r.wantBehind(r.deliver("hook", secret, "", `{"who": "ann"}`), "ann", first)
		parent := r.deploy("parent", `{"id": "one", "start": "turns.default", "input": {"who": "ann"}}`)
		r.wantBehind(r.settled(r.begin(parent), "completed").is("/output/created", "true").text("/output/id"), "ann", first)
		r.schedule("cron", "turns.default", `"cron": "* * * * *", "input": {"who": "ann"}`)
		elapse(time.Minute + time.Second)
		r.wantBehind(r.trigger("cron").text("/firings/0/run"), "ann", first)
	})
}

func TestAQueuedRunFailsIfALaterVersionHasMadeTheStateUnfit(t *testing.T) {
	r := turnsSetUp(t)
	withState := func(kind string) string {
		return `{"name": "turns", ` + keyedInput + `, "concurrency": {}, "steps": [` + askStep + `],
			"state_schema": {"properties": {"n": {"type": "` + kind + `", "persist": true}}}}`
	}
	r.publish(withState("integer"))
	first := r.settled(r.beginFor("ann"), "interrupted").text("/id")
	second := r.beginFor("ann")
	r.publish(withState("string"))
	third := r.beginFor("ann")
	r.do("deploy.state", object{"id": "turns.default", "set": object{"n": "text"}})
	r.do("run.cancel", object{"id": first})
	r.settled(second, "failed").is("/error/code", `"invalid_state"`).is("/trace_count", "0")
	r.settled(third, "interrupted")
}

func TestTheCheckWarnsThatASubworkflowTakesNoTurn(t *testing.T) {
	r := turnsSetUp(t)
	r.deployKeyed("", askStep)
	r.beginFor("ann")
	outer := `{"name": "outer", "steps": [{"id": "inner", "workflow": "turns", "input": {"who": "ann"}}]}`
	published := r.do("publish", object{"workflow": json.RawMessage(outer), "input": object{}})
	published.is("/run/status", `"interrupted"`).says("/diagnostics/0/message", "doesn't apply to a subworkflow")
}
