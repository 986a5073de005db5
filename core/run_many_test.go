package core_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// failMany returns runs that have charged and then failed. The deployment is then fixed, so that the latest version ships.
func (r *crashRig) failMany(count int) (ids []string) {
	r.t.Helper()
	deployment := r.deploy("many", chargeStep+`{"id": "stop", "fail": "down"}`)
	for range count {
		ids = append(ids, r.do("run.start", object{"deployment": deployment}).is("/status", `"failed"`).text("/id"))
	}
	r.deploy("many", chargeStep+`{"id": "ship", "use": "s.read"}`)
	return ids
}

func TestRerunManyAsksAndThenSkipsWhatIsNotSafe(t *testing.T) {
	r := crashSetUp(t)
	ids := r.failMany(4)
	refunded := r.failed(refundedOrder)
	byHand := r.do("run.rerun", object{"id": ids[1], "latest": true}).is("/status", `"completed"`).text("/id")

	r.refused("run.rerun_many", object{"deployment": "many.default"}, diag.ConfirmationRequired, "rerun 3 failed runs")
	r.refused("run.rerun_many", object{"ids": ids, "limit": 2}, diag.ConfirmationRequired, "rerun 2 of 3 runs")
	r.refused("run.rerun_many", object{"deployment": "many.default", "ids": ids}, diag.InvalidParams, "not both")
	refusal := r.refused("run.rerun_many", object{"latest": true}, diag.ConfirmationRequired, "rerun 4 failed runs")
	result := r.do("run.rerun_many", refusal.NextActions[0].Params).is("/done", `3`).is("/skipped/1", `null`)
	result.is("/skipped/0/id", `"`+refunded+`"`).is("/skipped/0/code", `"confirmation_required"`).says("/skipped/0/reason", "refund")
	r.do("run.rerun_many", object{"ids": ids[1:2], "confirm": true}).
		is("/skipped", fmt.Sprintf(`[{"id": %q, "code": "conflict", "reason": "it has been rerun as %s"}]`, ids[1], byHand))
	for i, old := range []string{ids[0], ids[2], ids[3]} {
		r.settled(result.text(fmt.Sprint("/started/", i)), "completed").says("/rerun_of", old)
	}
	r.do("run.rerun_many", object{"latest": true, "confirm": true}).is("/done", `0`)
	r.wantCalls("charge charge charge charge  charge ship refund  ship ship ship ship")
}

func TestTheOfferedRerunManyTakesOnlyTheRunsThatWereCounted(t *testing.T) {
	r := crashSetUp(t)
	r.failMany(2)
	r.refused("run.rerun_many", object{"error_code": "timeout"}, diag.ConfirmationRequired, "rerun 0 failed runs")
	request := r.refused("run.rerun_many", object{"error_code": "failed"}, diag.ConfirmationRequired, "rerun 2 failed runs").NextActions[0].Params
	result := r.do("run.rerun_many", request).is("/done", `2`)
	r.settled(result.text("/started/0"), "failed")
	r.do("run.rerun_many", request).is("/done", `0`)
}

func TestManyRunsAreUndoneOnceAndThenRerunUnasked(t *testing.T) {
	r := crashSetUp(t)
	deployment := r.deploy("w", `{"id": "charge", "use": "s.send", "undo": {"use": "s.hold"}}, {"id": "ask", "interrupt": {}}`)
	id := r.do("run.start", object{"deployment": deployment}).text("/id")
	request := object{"undo": true, "confirm": true}
	r.do("run.cancel_many", request).is("/done", `1`)
	refund := r.next()
	r.do("run.cancel_many", request).is("/skipped", `[]`)
	refund.finish()
	r.settled(id, "cancelled")

	result := r.do("run.rerun_many", object{"status": "cancelled", "confirm": true}).is("/done", `1`)
	r.settled(result.text("/started/0"), "interrupted")
	r.wantCalls("charge charge.undo charge")
}

func TestRerunManyInPartsNeverTakesItsOwnReruns(t *testing.T) {
	r := crashSetUp(t)
	ids := r.failMany(3)
	part := r.do("run.rerun_many", object{"limit": 1, "confirm": true}).is("/done", `1`).is("/remaining", string(encode(ids[1:])))
	r.settled(part.text("/started/0"), "failed")
	r.do("run.rerun_many", object{"ids": []string{ids[2], "run_none", ids[1], ids[2]}, "confirm": true}).
		is("/done", `2`).is("/skipped/0/code", `"not_found"`).is("/skipped/1", `null`)
}

func TestAnEmptyFilterOrAnUnknownNameSelectsNoRuns(t *testing.T) {
	r := crashSetUp(t)
	failed := r.failMany(1)[0]
	asking := r.do("run.start", object{"deployment": r.deploy("w", askStep)}).text("/id")
	empty := object{"query": "", "in": "", "deployment": "", "status": "", "error_code": "", "parent": "",
		"since": "", "until": "", "version": nil, "asking": false, "ids": []string{}}
	for _, operation := range []string{"run.rerun_many", "run.cancel_many"} {
		for name, value := range empty {
			r.refused(operation, object{name: nil, "confirm": true}, diag.InvalidParams, name, "empty")
			refusal := r.refused(operation, object{name: value, "confirm": true}, diag.InvalidParams, name, "empty")
			if next := refusal.NextActions[0].Operation; next != "run.list" {
				t.Errorf("%s with an empty %s suggests %s", operation, name, next)
			}
		}
		r.refused(operation, object{"deployment": "w", "confirm": true}, diag.NotFound, `did you mean "w.default"?`)
		r.refused(operation, object{"parent": "run_none", "confirm": true}, diag.NotFound, `no run "run_none"`)
	}
	r.inspect(asking).is("/status", `"interrupted"`)
	wantEach(t, r.runsWith(object{"deployment": "", "status": nil}), "/id", asking+" "+failed)

	r.do("deploy.delete", object{"id": "many.default", "confirm": true})
	r.refused("run.rerun_many", object{"deployment": "many.default"}, diag.ConfirmationRequired, "rerun 1 failed run,")
}

func TestRerunManyKeepsTheOrderOfTheFirstAttempts(t *testing.T) {
	r := crashSetUp(t)
	ids := r.failMany(3)
	attempt := ids[0]
	for range 2 {
		attempt = r.do("run.rerun", object{"id": attempt}).is("/status", `"failed"`).text("/id")
	}
	want := []string{attempt, ids[1], ids[2]}
	first := r.do("run.rerun_many", object{"limit": 1, "confirm": true}).is("/remaining", string(encode(want[1:])))
	want[0] = r.settled(first.text("/started/0"), "failed").is("/rerun_of", `"`+attempt+`"`).text("/id")

	result := r.do("run.rerun_many", object{"ids": want, "latest": true, "confirm": true})
	for i, old := range want {
		r.settled(result.text(fmt.Sprint("/started/", i)), "completed").says("/rerun_of", old)
	}
}

func TestSkippedRunsDoNotUseUpTheLimit(t *testing.T) {
	r := crashSetUp(t)
	r.failed(refundedOrder)
	for _, old := range r.failMany(2) {
		result := r.do("run.rerun_many", object{"limit": 1, "latest": true, "confirm": true})
		result.is("/done", `1`).is("/skipped/0/code", `"confirmation_required"`)
		r.settled(result.text("/started/0"), "completed").says("/rerun_of", old)
	}
}

func TestRerunManySaysThatItReplacesRuns(t *testing.T) {
	r := crashSetUp(t)
	const fail = `{"id": "stop", "fail": "down"}`
	r.deployKeyed(`"when_full": "replace", `, fail)
	r.settled(r.beginFor("ann"), "failed")
	r.deployKeyed("", fail)
	refusal := r.refused("run.rerun_many", object{}, diag.ConfirmationRequired, "in turns.default", "a rerun cancels and undoes")
	if len(refusal.Diagnostics) != 1 {
		t.Errorf("the refusal has the diagnostics %v, want that warning", refusal.Diagnostics)
	}
	r.refused("run.rerun_many", object{"latest": true}, diag.ConfirmationRequired, "by itself; confirm it")
}

func TestRerunManySkipsTheRunsOfADeploymentThatCannotRun(t *testing.T) {
	r := crashSetUp(t)
	r.failMany(2)
	r.source.offer(tool{name: "send"})
	r.do("run.rerun_many", object{"latest": true, "confirm": true}).
		is("/done", `0`).is("/skipped/1/code", `"unavailable"`).says("/skipped/1/reason", "can't run")
}

// crashAtCommit restarts the host with a store that is lost at the nth commit that matches.
func (r *crashRig) crashAtCommit(n int32, matches func(record.Commit) bool) {
	var count atomic.Int32
	r.through(func(s *record.Store) {
		db := r.db
		s.Journal = crashJournal{Journal: s.Journal, commit: func(c record.Commit) error {
			if matches(c) && count.Add(1) == n {
				_ = db.Close()
			}
			return nil
		}}
	})
}

func TestRerunManyCanBeRepeatedAfterACrash(t *testing.T) {
	r := crashSetUp(t)
	ids := r.failMany(6)
	request := object{"latest": true, "confirm": true}
	r.crashAtCommit(4, func(c record.Commit) bool { return c.Create != nil })
	if result, err := r.try("run.rerun_many", request); err == nil {
		t.Fatalf("without its store it answered %v", result)
	}
	r.crash()
	r.start()

	r.do("run.rerun_many", request).is("/done", `3`).is("/skipped", `[]`)
	var rerun []string
	for _, item := range r.do("run.list", object{}).at("/items").([]any) {
		if old, isRerun := item.(map[string]any)["rerun_of"].(string); isRerun {
			r.settled(item.(map[string]any)["id"].(string), "completed")
			rerun = append(rerun, old)
		}
	}
	if slices.Sort(rerun); !slices.Equal(rerun, ids) {
		t.Errorf("the reruns are of %v, want %v", rerun, ids)
	}
}

func TestCancelManyCanBeRepeatedAfterACrash(t *testing.T) {
	r := crashSetUp(t)
	const ask = `{"id": "ask", "interrupt": {}}`
	deployment := r.deploy("w", ask)
	var ids []string
	for range 5 {
		ids = append(ids, r.do("run.start", object{"deployment": deployment}).text("/id"))
	}
	other := r.do("run.start", object{"deployment": r.deploy("other", ask)}).text("/id")
	r.do("run.resume", object{"id": ids[0]}).is("/status", `"completed"`)

	request := r.refused("run.cancel_many", object{"deployment": deployment}, diag.ConfirmationRequired, "cancel 4 unfinished runs").NextActions[0].Params
	r.do("run.cancel_many", object{"deployment": deployment, "limit": 2, "confirm": true}).
		is("/done", `2`).is("/remaining", string(encode([]string{ids[2], ids[1]})))
	r.crash()
	r.start()

	r.do("run.cancel_many", request).is("/done", `2`).is("/skipped", `[]`)
	r.do("run.cancel_many", object{"ids": ids, "confirm": true}).is("/done", `0`).says("/skipped/4/reason", "completed")
	for _, id := range ids[1:] {
		r.inspect(id).is("/status", `"cancelled"`)
	}
	r.inspect(other).is("/status", `"interrupted"`)
}
