package core_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/record"
)

// askingItems is a step that opens count interrupts at once. The item n asks as i<n+1>.
func askingItems(count int) string {
	return fmt.Sprintf(`{"id": "each", "foreach": "${lists.range(%d)}", "concurrency": %[1]d, "steps": [
		{"id": "ask", "interrupt": {"message": "Order ${item}?", "role": "admin", "resume_schema": {"type": "object",
			"properties": {"note": {"type": "string", "default": "none"}}}}}]}`, count)
}

// bytesOf adds up a commit's snapshot, entries and row detail.
func bytesOf(c record.Commit) int64 {
	bytes := len(c.Snapshot)
	for _, entry := range c.Entries {
		bytes += len(entry.Data)
	}
	if c.Create != nil {
		bytes += len(c.Create.Detail)
	}
	if c.State != nil {
		bytes += len(c.State.Detail)
	}
	return int64(bytes)
}

func TestWhatIsWrittenDoesNotGrowWithTheOpenInterrupts(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	var written atomic.Int64
	meter := func(c record.Commit) error {
		written.Add(bytesOf(c))
		return nil
	}
	r.through(func(s *record.Store) { s.Journal = crashJournal{Journal: s.Journal, commit: meter} })
	toOpen := map[int]int64{}
	toAnswer := map[int]int64{}
	for _, count := range []int{10, 1000, 10_000} {
		id := r.begin(r.deploy(fmt.Sprint("w", count), askingItems(count)))
		r.settled(id, "interrupted")
		toOpen[count] = written.Swap(0)
		r.do("run.resume", object{"id": id, "interrupt": fmt.Sprint("i", count/2)}).is("/trace_count", "1")
		toAnswer[count] = written.Swap(0)
	}
	if toAnswer[10] == 0 || 2*toAnswer[10_000] > 5*toAnswer[10] {
		t.Errorf("by the number of open interrupts, an answer wrote these bytes: %v", toAnswer)
	}
	if toOpen[10_000] > 12*toOpen[1000] {
		t.Errorf("by the number of interrupts, opening them wrote these bytes: %v", toOpen)
	}
}

func TestASummaryListsAllInterruptsThatFitAndElseTheOldest(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", askingItems(200)))
	r.settled(id, "interrupted").is("/interrupts/19/id", `"i20"`).is("/interrupts/20", "null").is("/more_interrupts", "180")
	r.attention()[0].is("/step", `"each[0].ask"`).is("/more_interrupts", "199")
	if row, _ := r.db.Ports().Runs.Get(t.Context(), id); !slices.Contains(row.Needs, feature.MoreInterrupts) {
		t.Errorf("an older wf could take the run, which needs only %v", row.Needs)
	}

	r.do("run.resume", object{"id": id, "interrupt": "i1"}).is("/interrupts/19/id", `"i21"`).is("/more_interrupts", "179")
	r.do("run.resume", object{"id": id, "interrupt": "i100"}).is("/more_interrupts", "178")
	r.restart()
	full := r.do("run.inspect", object{"id": id, "full": true}).is("/more_interrupts", "null")
	full.is("/interrupts/20/id", `"i22"`).is("/interrupts/98/id", `"i101"`).is("/interrupts/197/message", `"Order 199?"`).is("/interrupts/198", "null")

	for number := 200; number > 150; number-- {
		r.do("run.resume", object{"id": id, "interrupt": fmt.Sprint("i", number)})
	}
	r.inspect(id).is("/interrupts/147/id", `"i150"`).is("/more_interrupts", "null")
	r.do("run.cancel", object{"id": id}).is("/interrupts", "[]")
}

func TestAnAnswerToAnUnlistedInterruptIsCheckedLikeAnyOther(t *testing.T) {
	for name, steps := range map[string]string{
		"parked": askingItems(300),
		"owned by another process": `{"id": "p", "parallel": {"a": {"steps": [` + askingItems(300) + `]},
			"b": {"steps": [{"id": "work", "use": "s.hold"}]}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			owner := crashSetUp(t)
			id := owner.begin(owner.deploy("w", steps))
			owner.eventually("all the questions", func() bool { return owner.inspect(id).at("/more_interrupts") == int64(280) })
			r := owner.beside(crashLocal)
			answer := func(interrupt, rest string) string {
				return fmt.Sprintf(`{"id": %q, "interrupt": %q, "wait_seconds": 0%s}`, id, interrupt, rest)
			}

			operator := core.WithPrincipal(t.Context(), core.Principal{Name: "clerk", Role: core.Operator})
			_, err := r.api.Invoke(operator, "run.resume", json.RawMessage(answer("i250", "")))
			if err == nil || diag.AsError(err).Code != diag.Forbidden {
				t.Fatalf("an operator's answer gave %v", err)
			}
			r.refused("run.resume", answer("", ""), diag.InvalidParams, "several interrupts")
			r.refused("run.resume", answer("i301", ""), diag.Conflict, `"i301" is not open`, "i1 (")
			r.refused("run.resume", answer("i250", `, "outcome": "maybe"`), diag.InvalidParams, `no outcome "maybe"`)
			refusal := r.refused("run.resume", answer("i250", `, "payload": {"note": 1}`), diag.InvalidParams, "resume_schema")
			if len(refusal.Diagnostics) != 1 || len(refusal.NextActions) != 1 {
				t.Errorf("the refusal is %+v", refusal)
			}

			r.do("run.resume", answer("i250", "")).is("/more_interrupts", "279").is("/resumed_by", `"tester"`)
			r.do("run.resume", answer("i251", `, "payload": {"note": "given"}`))
			r.refused("run.resume", answer("i250", ""), diag.Conflict, `"i250" is not open`)
			trace := r.do("run.trace", object{"id": id})
			trace.is("/items/0/output", `{"note": "none"}`).is("/items/1/output", `{"note": "given"}`).says("/items/0/step", "each[249].ask")
			r.do("run.cancel", object{"id": id})
		})
	}
}

func TestRacingAnswersCloseEachInterruptOnce(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", askingItems(300)))
	r.settled(id, "interrupted")
	var answers []func() (reply, *diag.Error)
	for i := range 40 {
		answers = append(answers, r.racer("run.resume", object{"id": id, "interrupt": fmt.Sprint("i", i/2+101), "wait_seconds": 0}))
	}
	codes := map[string]int{}
	for _, result := range crashRace(answers...) {
		codes[result.code]++
	}
	if codes[""] != 20 || codes[diag.Conflict] != 20 {
		t.Errorf("the answers gave the codes %v", codes)
	}
	r.inspect(id).is("/more_interrupts", "260").is("/trace_count", "20")
}

// The released wf listed every open interrupt in the row, and raised no alert while another branch slept.
func TestARowThatListsAllItsInterruptsGoesOn(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		id := r.begin(r.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [`+askingItems(300)+`]}, "b": {"steps": [{"id": "nap", "sleep": "5s"}]}}}`))
		elapse(time.Second)
		all := r.do("run.inspect", object{"id": id, "full": true}).is("/status", `"waiting"`).at("/interrupts")
		ports := r.db.Ports()
		row, err := ports.Owners.Claim(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		state := record.RunState{Status: row.Status, UpdatedAt: row.UpdatedAt, WakeAt: row.WakeAt, Asking: true, Detail: encode(object{"interrupts": all})}
		if err := ports.Journal.Commit(t.Context(), record.Commit{Run: id, Epoch: row.Epoch, State: &state}); err != nil {
			t.Fatal(err)
		}
		alerting(&r.options)
		r.restart()
		r.publish(alertFlow)

		summary := r.inspect(id)
		if listed := len(summary.items("/interrupts")); listed < 100 || summary.at("/more_interrupts") != int64(300-listed) {
			t.Errorf("the summary lists %d interrupts, and counts %v more", listed, summary.at("/more_interrupts"))
		}
		r.do("run.resume", object{"id": id, "interrupt": "i300", "wait_seconds": 0}).is("/more_interrupts", "279")
		elapse(10 * time.Second)
		wantEach(t, r.runsOf("alert.default"), "/output/id", id)
	})
}

func TestATestOfADraftAnswersMoreInterruptsThanASummaryLists(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	r.do("draft.create", `{"id": "w", "workflow": {"name": "w", "steps": [`+askingItems(300)+`]}}`)
	r.do("draft.test", `{"id": "w", "mocks": {"ask": {"output": {}}}}`).is("/status", `"completed"`)
	r.do("draft.test", `{"id": "w", "full": true}`).is("/status", `"interrupted"`).is("/interrupts/299/id", `"i300"`)
}
