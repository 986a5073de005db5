package core_test

import (
	"testing"
	"time"

	"github.com/wf/wf/core/diag"
)

const crashRerunSteps = `{"id": "id", "use": "wf.std.uuid"}, {"id": "a", "use": "s.send", "input": {"id": "${steps.id}"}},
	{"id": "b", "use": "s.read"}, {"id": "c", "use": "s.hold"}, {"id": "d", "use": "s.send"}`

// failed returns a run of the steps that has failed at its first held call.
func (r *crashRig) failed(steps string) string {
	r.t.Helper()
	id := r.begin(r.deploy("w", steps))
	r.next().fail()
	r.settled(id, "failed")
	return id
}

// rerun returns the new run's id at once.
func (r *crashRig) rerun(params object) string {
	r.t.Helper()
	params["wait_seconds"] = 0
	return r.do("run.rerun", params).is("/rerun_of", `"`+params["id"].(string)+`"`).text("/id")
}

func TestARerunCopiesWhatSucceeded(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(`{"id": "nap", "sleep": "1ms"}, ` + crashRerunSteps)
	second := r.rerun(object{"id": first})
	r.refused("run.rerun", object{"id": second}, diag.Conflict, "running")
	r.next().fail()
	r.settled(second, "failed")
	r.do("run.delete", object{"id": first, "confirm": true})

	third := r.rerun(object{"id": second})
	r.next().finish()
	r.settled(third, "completed")
	r.wantCalls("a b c c c d")
	r.do("run.trace", object{"id": third}).is("/items/0/copied", `true`).is("/items/3/copied", `true`).is("/items/4/copied", `null`)
}

func TestARerunCopiesAnAnswerToTheSameRequest(t *testing.T) {
	r := crashSetUp(t)
	first := r.begin(r.deploy("w", `{"id": "ask", "interrupt": {"request": {"sum": 5}}}`))
	r.resume(first, "submitted", `{"ok": true}`)
	r.settled(r.rerun(object{"id": first}), "completed").is("/output", `{"ok": true}`)
	r.deploy("w", `{"id": "ask", "interrupt": {"request": {"sum": 500}}}`)
	r.settled(r.rerun(object{"id": first, "latest": true}), "interrupted")
}

func TestARerunFromAStepConfirmsEachEffect(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(crashRerunSteps)
	r.refused("run.rerun", object{"id": first, "from_step": "bb"}, diag.InvalidParams, `"bb"`)
	r.refused("run.rerun", object{"id": first, "from_step": "a"}, diag.ConfirmationRequired, ": a;")
	second := r.rerun(object{"id": first, "from_step": "b"})
	r.next().fail()
	r.settled(second, "failed")
	third := r.rerun(object{"id": second, "from_step": "a", "confirm": true})
	r.next().finish()
	r.settled(third, "completed")
	r.wantCalls("a b c  b c  a b c d")
}

func TestFromStepAlsoCoversResultsThatARerunNeverReached(t *testing.T) {
	r := crashSetUp(t)
	const rest = `{"id": "b", "use": "s.read"}, {"id": "c", "use": "s.hold"}`
	first := r.failed(rest)
	r.deploy("w", `{"id": "a", "use": "s.peek"}, `+rest)
	second := r.rerun(object{"id": first, "latest": true})
	r.next().fail()
	r.settled(second, "failed")
	third := r.rerun(object{"id": second, "from_step": "a"})
	r.next().finish()
	r.next().finish()
	r.settled(third, "completed")
	r.wantCalls("b c  a  a b c")
}

func TestARerunKeepsItsVersionUnlessAskedForTheLatest(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(`{"id": "a", "use": "s.send", "input": {"n": 1}}, {"id": "b", "use": "s.hold"}`)
	r.deploy("w", `{"id": "a", "use": "s.send", "input": {"n": 1}}, {"id": "mended", "use": "s.read"}`)
	pinned := r.rerun(object{"id": first})
	r.next().fail()
	r.settled(pinned, "failed").is("/version", `1`)
	r.settled(r.rerun(object{"id": first, "latest": true}), "completed").is("/version", `2`)
	r.wantCalls("a b b mended")
}

func TestARerunSendsAChangedEffectOnlyIfConfirmed(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(`{"id": "a", "use": "s.send", "input": {"n": 1}}, {"id": "b", "use": "s.hold"}`)
	r.deploy("w", `{"id": "a", "use": "s.send", "input": {"n": 2}}`)
	r.refused("run.rerun", object{"id": first, "latest": true}, diag.ConfirmationRequired, ": a;")

	r.deploy("w", `{"id": "new", "use": "s.read", "input": {"n": 2}}, {"id": "a", "use": "s.send", "input": "${steps.new}"}`)
	late := r.rerun(object{"id": first, "latest": true})
	r.settled(late, "failed").is("/error/code", `"confirmation_required"`).is("/error/step", `"a"`)
	r.wantCalls("a b new")
	r.settled(r.rerun(object{"id": late, "confirm": true}), "completed")
	r.wantCalls("a b new a")
}

func TestARerunOfACallInDoubtNeedsConfirming(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", `{"id": "a", "use": "s.hold"}`))
	r.next()
	r.do("run.cancel", object{"id": id})
	r.refused("run.rerun", object{"id": id}, diag.ConfirmationRequired, ": a;")
	again := r.rerun(object{"id": id, "confirm": true})
	r.next().finish()
	r.settled(again, "completed")
}

func TestARerunWithAKeyStartsOnce(t *testing.T) {
	r := crashSetUp(t)
	id := r.failed(`{"id": "a", "use": "s.hold"}`)
	var started []string
	for _, key := range []string{"first", "second"} {
		rerun := r.rerun(object{"id": id, "idempotency_key": key})
		r.next().fail()
		r.settled(rerun, "failed")
		started = append(started, rerun)
	}
	for i, key := range []string{"first", "second"} {
		if again := r.rerun(object{"id": id, "idempotency_key": key, "confirm": true}); again != started[i] {
			t.Errorf("the key %q gives %s, and gave %s", key, again, started[i])
		}
	}
	r.wantCalls("a a a")
}

func TestASecondRerunKnowsOfTheFirst(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(crashRerunSteps)
	second := r.rerun(object{"id": first})
	call := r.next()
	r.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, second, "running")
	call.fail()
	r.settled(second, "failed")

	third := r.rerun(object{"id": first}) // The second had no effect of its own.
	r.next().finish()
	r.settled(third, "completed")
	for _, id := range []string{first, second} {
		r.refused("run.rerun", object{"id": id}, diag.ConfirmationRequired, ": c, d;")
	}
	r.settled(r.rerun(object{"id": third}), "completed")
	r.wantCalls("a b c  c  c d")
}

func TestARerunWaitsForALaterTimeThanTheFirstRunDid(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T) {
		r := crashSetUp(t)
		first := r.begin(r.deploy("w", `{"id": "nap", "sleep": {"until": "${timestamp(run.started_at) + duration('10s')}"}}, {"id": "stop", "fail": "no"}`))
		r.downFor(5 * time.Second)
		r.inspect(first).is("/status", `"waiting"`).says("/wake_at", "2000-01-01T00:00:10")
		elapse(10 * time.Second)
		r.inspect(first).is("/status", `"failed"`)

		second := r.rerun(object{"id": first})
		elapse(time.Second)
		r.inspect(second).is("/status", `"waiting"`).says("/wake_at", "2000-01-01T00:00:25")
	})
}
