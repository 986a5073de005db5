package core_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/record"
)

// crashDoubts are the ways in which an answer fails to come. Each gives the
// keys of the step, and what the test does once the call is out.
var crashDoubts = map[string]struct {
	keys  string
	cause func(*crashRig)
}{
	"crash":           {`"use": "s.hold"`, func(r *crashRig) { r.next(); r.crash(); r.start() }},
	"timeout":         {`"use": "s.hold", "timeout": "300ms"`, func(r *crashRig) { r.next() }},
	"lost connection": {`"use": "s.lose"`, func(*crashRig) {}},
}

func TestACallInDoubtIsRoutedAndNeverRetried(t *testing.T) {
	for name, doubt := range crashDoubts {
		t.Run(name, func(t *testing.T) {
			r := crashSetUp(t)
			id := r.begin(r.deploy("w", `{"id": "pay", `+doubt.keys+`, "retry": {"attempts": 5, "backoff": "1ms"}, "next": {"ok": "$end", "in_doubt": "check"}},
				{"id": "check", "use": "s.read", "input": {"code": "${errors.pay.code}"}}`))
			doubt.cause(r)
			r.settled(id, "completed").is("/output", `{"code": "in_doubt"}`)
			r.wantCalls("pay check")
		})
	}
}

func TestACallInDoubtAsksAndObeys(t *testing.T) {
	answers := map[string]func(r *crashRig, id string){
		"done": func(r *crashRig, id string) {
			r.resume(id, "done", `{"receipt": 7}`)
			r.settled(id, "completed").is("/output", `{"paid": {"receipt": 7}}`)
			r.wantCalls("pay after")
		},
		"error": func(r *crashRig, id string) {
			r.resume(id, "error", `{}`)
			r.settled(id, "failed").is("/error/code", `"in_doubt"`).is("/error/step", `"pay"`)
			r.wantCalls("pay")
		},
		"retry": func(r *crashRig, id string) {
			r.source.offer(tool{name: "hold"}, tool{name: "lose"}, tool{name: "send"})
			r.do("source.refresh", `{"id": "s"}`)
			r.resume(id, "retry", `{}`)
			r.settled(id, "completed").is("/output", `{"paid": {"sum": 5}}`)
			r.wantCalls("pay pay after")
		},
	}
	for name, doubt := range crashDoubts {
		for outcome, answer := range answers {
			t.Run(name+", "+outcome, func(t *testing.T) {
				r := crashSetUp(t)
				id := r.begin(r.deploy("w", `{"id": "pay", `+doubt.keys+`, "input": {"sum": 5}, "retry": {"attempts": 5, "backoff": "1ms"}},
					{"id": "after", "use": "s.send", "input": {"paid": "${steps.pay}"}}`))
				doubt.cause(r)
				r.settled(id, "interrupted").is("/interrupts/0/kind", `"in_doubt"`).is("/interrupts/0/request/input", `{"sum": 5}`).
					is("/interrupts/0/outcomes", `["retry", "done", "error"]`)
				r.restart()
				answer(r, id)
			})
		}
	}
}

func TestAnIdempotentCallIsSentAgainAfterThreeCrashes(t *testing.T) {
	for crashes, status := range map[int]string{3: "completed", 4: "failed"} {
		r := crashSetUp(t)
		id := r.begin(r.deploy("w", `{"id": "a", "use": "s.send"}, {"id": "b", "use": "s.peek"}`))
		for range crashes {
			if call := r.next(); call.Run != id || call.Step != "b" {
				t.Fatalf("the key is %s %s", call.Run, call.Step)
			}
			r.crash()
			r.start()
		}
		if status == "completed" {
			r.next().finish()
			r.settled(id, status)
		} else {
			r.settled(id, status).is("/error/code", `"crashed"`)
		}
		r.wantCalls("a b b b b")
	}
}

func TestAStepOverridesItsSourceOnIdempotence(t *testing.T) {
	r := crashSetUp(t)
	safe := r.begin(r.deploy("safe", `{"id": "a", "use": "s.hold", "idempotent": true}`))
	unsafe := r.begin(r.deploy("unsafe", `{"id": "a", "use": "s.peek", "idempotent": false}`))
	r.next()
	r.next()
	r.crash()
	r.start()
	r.next().finish()
	r.settled(safe, "completed")
	r.settled(unsafe, "interrupted").is("/interrupts/0/kind", `"in_doubt"`)
}

func TestAnAttemptThatCouldBeRetriedHidesNoFailure(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [{"id": "a", "use": "s.hold", "retry": {"attempts": 2}}]},
		"b": {"steps": [{"id": "ask", "interrupt": {}}, {"id": "b", "fail": "no"}]}}}`))
	call := r.next()
	r.resume(id, "submitted", `{}`)
	call.fail()
	r.settled(id, "failed").is("/error/step", `"p.b.b"`)
}

func TestTenCallsCostElevenCommits(t *testing.T) {
	r := crashSetUp(t)
	var commits atomic.Int64
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(c record.Commit) error {
			// Each call has its intent on disk before it goes out, and no sooner than the one before has ended.
			if before, calls := commits.Add(1)-1, len(r.source.called()); int64(calls) != before {
				t.Errorf("%d calls went out on %d commits", calls, before)
			}
			return nil
		}}
	})
	var steps []string
	for i := range 10 {
		steps = append(steps, fmt.Sprintf(`{"id": "c%d", "use": "s.send"}, {"id": "v%[1]d", "value": 1}, {"id": "u%[1]d", "use": "wf.std.uuid"}`, i))
	}
	r.settled(r.begin(r.deploy("w", strings.Join(steps, ","))), "completed")
	if commits.Load() != 11 {
		t.Errorf("%d commits", commits.Load())
	}
}

func TestAJournalGrowsByWhatChanged(t *testing.T) {
	r := crashSetUp(t)
	var bytes atomic.Int64
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(c record.Commit) error {
			for _, entry := range c.Entries {
				bytes.Add(int64(len(entry.Data)))
			}
			return nil
		}}
	})
	deployment := r.publish(`{"name": "w", "input_schema": {"type": "object", "required": ["items"], "properties": {"items": {"type": "array"}}},
		"state_schema": {"type": "object", "properties": {"all": {"type": "array", "default": [], "reducer": "append"}}}, "output": "${size(state.all)}",
		"steps": [{"id": "each", "foreach": "${input.items}", "steps": [{"id": "a", "use": "s.send", "input": {"text": "` + strings.Repeat("x", 100) + `"}, "set": {"all": ["${steps.a}"]}}]}]}`)
	size := func(items int) int64 {
		r.do("run.start", object{"deployment": deployment, "input": object{"items": make([]int, items)}, "wait_seconds": 120}).is("/output", fmt.Sprint(items))
		return bytes.Swap(0)
	}
	if small, large := size(20), size(200); large > 11*small {
		t.Errorf("20 items took %d bytes, and 200 took %d", small, large)
	}
}

func TestLargeLocalResultsDoNotPileUpInOneCommit(t *testing.T) {
	r := crashSetUp(t, func(o *core.Options) { o.Limits.MaxRunBytes = 2 << 20 })
	deployment := r.deploy("w", `{"id": "each", "foreach": "${lists.range(100)}", "output": 1, "steps": [{"id": "a", "use": "wf.std.constant", "input": {"value": "${input.text}"}}]}`)
	run := r.do("run.start", object{"deployment": deployment, "input": object{"text": strings.Repeat("x", 512<<10)}, "wait_seconds": 120})
	if run.is("/error/code", `"too_large"`).at("/trace_count").(int64) > 12 {
		t.Errorf("the run went far past max_run_bytes: %s", run.raw)
	}
}
