package core_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/wf/wf/core/diag"
)

// crashRounds runs a race many times: within one process, and between two on one store.
func crashRounds(t *testing.T, race func(t *testing.T, a, b *crashRig, round int)) {
	for name, rounds := range map[string]int{"one process": 25, "two processes": 8} {
		t.Run(name, func(t *testing.T) {
			a := crashSetUp(t)
			b := a
			if name == "two processes" {
				b = a.beside()
			}
			for round := range rounds {
				race(t, a, b, round)
			}
		})
	}
}

// crashWinner expects one reply, and one of the codes from each other racer.
func crashWinner(t *testing.T, results []crashResult, codes ...string) (winner int) {
	t.Helper()
	winner, losers := -1, 0
	for i, result := range results {
		if result.code == "" {
			winner = i
		}
		for _, code := range codes {
			if result.code == code {
				losers++
			}
		}
	}
	if winner < 0 || losers != len(results)-1 {
		t.Fatalf("want one winner, got %+v", results)
	}
	return winner
}

func TestOfTwoResumesOneWins(t *testing.T) {
	const ask = `{"id": "ask", "interrupt": {}}, {"id": "act", "use": "s.send", "input": "${steps.ask}"}`
	resume := func(t *testing.T, a, b *crashRig, id string) string {
		answer := func(r *crashRig, n int) func() (reply, *diag.Error) {
			return r.racer("run.resume", object{"id": id, "interrupt": "i1", "payload": object{"n": n}, "wait_seconds": 0})
		}
		return fmt.Sprintf(`{"n": %d}`, crashWinner(t, crashRace(answer(a, 0), answer(b, 1), answer(b, 2)), diag.Conflict))
	}
	t.Run("of a parked run", func(t *testing.T) {
		crashRounds(t, func(t *testing.T, a, b *crashRig, round int) {
			id := a.begin(a.deploy("w", ask))
			want := resume(t, a, b, id)
			a.settled(id, "completed").is("/output", want)
			if calls := len(a.source.called()); calls != round+1 {
				t.Fatalf("%d calls in %d rounds", calls, round+1)
			}
		})
	})
	t.Run("of a run with a call out", func(t *testing.T) {
		crashRounds(t, func(t *testing.T, a, b *crashRig, _ int) {
			id := a.begin(a.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [`+ask+`]}, "b": {"steps": [{"id": "b", "use": "s.hold"}]}}}`))
			call := a.next()
			want := resume(t, b, b, id)
			call.finish()
			a.settled(id, "completed").is("/output/a", want)
		})
	})
}

func TestOfCancelAndFinishOneWins(t *testing.T) {
	crashRounds(t, func(t *testing.T, a, b *crashRig, round int) {
		id := a.begin(a.deploy("w", `{"id": "a", "use": "s.hold"}`))
		call := a.next()
		finish := func() (reply, *diag.Error) {
			for range round % 8 { // Each read gives the cancel a longer start.
				_, _ = a.try("run.inspect", object{"id": id})
			}
			call.finish()
			return reply{}, nil
		}
		code := crashRace(b.racer("run.cancel", object{"id": id}), finish)[0].code
		status, known := map[string]string{"": "cancelled", diag.Conflict: "completed"}[code]
		if !known {
			t.Fatalf("the cancel gave %s", code)
		}
		a.settled(id, status).is("/trace_count", `1`)
	})
}

func TestTwoStartsWithOneKeyMakeOneRun(t *testing.T) {
	crashRounds(t, func(t *testing.T, a, b *crashRig, round int) {
		start := object{"deployment": a.deploy("w", `{"id": "a", "use": "s.send"}`), "idempotency_key": fmt.Sprint(round), "wait_seconds": 120}
		results := crashRace(a.racer("run.start", start), b.racer("run.start", start), b.racer("run.start", start))
		for _, result := range results {
			if result.text("/status") != "completed" || result.text("/id") != results[0].text("/id") || len(a.source.called()) != round+1 {
				t.Fatalf("%s %s beside %s, after the calls %v", result.code, result.raw, results[0].raw, a.source.called())
			}
		}
	})
}

func TestOfTwoRerunsOneWins(t *testing.T) {
	crashRounds(t, func(t *testing.T, a, b *crashRig, round int) {
		rerun := object{"id": a.failed(`{"id": "a", "use": "s.hold"}`), "wait_seconds": 0}
		other := maps.Clone(rerun)
		if round%2 == 1 {
			other["idempotency_key"] = "other"
		}
		results := crashRace(a.racer("run.rerun", rerun), b.racer("run.rerun", other))
		winner := crashWinner(t, results, diag.Conflict, diag.ConfirmationRequired)
		a.next().finish()
		a.settled(results[winner].text("/id"), "completed")
	})
}

func TestTwoRerunsWithOneKeyAreOne(t *testing.T) {
	crashRounds(t, func(t *testing.T, a, b *crashRig, _ int) {
		id := a.failed(`{"id": "a", "use": "s.hold"}`)
		rerun := object{"id": id, "idempotency_key": "once", "confirm": true, "wait_seconds": 0}
		results := crashRace(a.racer("run.rerun", rerun), b.racer("run.rerun", rerun))
		started := results[0].text("/id")
		if started == "" || started != results[1].text("/id") {
			t.Fatalf("%s %s beside %s %s", results[0].code, results[0].raw, results[1].code, results[1].raw)
		}
		a.next().finish()
		a.settled(started, "completed")
	})
}

// A deployment may go while its runs go on. Its artifact may not.
func TestOfDeleteAndStartOneWins(t *testing.T) {
	crashRounds(t, func(t *testing.T, a, b *crashRig, round int) {
		name := fmt.Sprint("w", round)
		deployment := a.deploy(name, `{"id": "ask", "interrupt": {}}, {"id": "a", "use": "s.send"}`)
		remove := func() (reply, *diag.Error) {
			if _, err := b.try("deploy.delete", object{"id": deployment, "confirm": true}); err != nil {
				t.Errorf("deleting the deployment: %v", err)
			}
			return b.try("artifact.delete", object{"id": name, "confirm": true})
		}
		start := func() (reply, *diag.Error) {
			for range round % 8 * 4 {
				_, _ = a.try("run.list", `{"limit": 1}`)
			}
			return a.try("run.start", object{"deployment": deployment})
		}
		results := crashRace(start, remove)
		if crashWinner(t, results, diag.NotFound, diag.InUse) == 0 {
			id := results[0].text("/id")
			b.resume(id, "submitted", `{}`)
			b.settled(id, "completed")
		} else {
			a.do("run.list", object{"deployment": deployment}).is("/items", `[]`)
		}
	})
}
