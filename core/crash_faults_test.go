package core_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

func TestNothingGoesOutWhileAResultIsHeld(t *testing.T) {
	r := crashSetUp(t)
	var full atomic.Bool
	var refusals atomic.Int64
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(record.Commit) error {
			if full.Load() {
				refusals.Add(1)
				return fmt.Errorf("%w: the disk is full", record.ErrUnavailable)
			}
			return nil
		}}
	})
	deployment := r.deploy("w", `{"id": "a", "use": "s.hold", "input": {"n": 1}}, {"id": "b", "use": "s.send", "input": "${steps.a}"}`)
	id := r.begin(deployment)
	call := r.next()
	full.Store(true)
	call.finish()
	r.refused("run.start", object{"deployment": deployment}, diag.Unavailable, "disk is full")
	r.eventually("several attempts", func() bool { return refusals.Load() > 3 })
	r.wantCalls("a")
	full.Store(false)
	r.settled(id, "completed").is("/output", `{"n": 1}`)
	r.wantCalls("a b")
}

func TestAJournalThatCannotBeReadFailsItsRunAndRepeatsNothing(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", `{"id": "a", "use": "s.hold"}`))
	r.next()
	r.crash()
	var reads atomic.Int64
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, read: func() error {
			if reads.Add(1) < 3 {
				return record.ErrUnavailable
			}
			return errors.New("the file is damaged")
		}}
	})
	r.settled(id, "failed").is("/error/code", `"journal_unreadable"`).is("/error/message", `"the journal can't be replayed: the file is damaged"`)
	r.restart()
	r.refused("run.rerun", object{"id": id}, diag.ConfirmationRequired, ": a;")
}

func TestABackupUnderLoadRestoresWhole(t *testing.T) {
	r := crashSetUp(t)
	deployment := r.publish(`{"name": "w", "state_schema": {"type": "object", "properties": {"n": {"type": "integer", "default": 0, "reducer": "add", "persist": true}}},
		"steps": [{"id": "a", "use": "s.read", "set": {"n": 1}}, {"id": "each", "foreach": [1, 2, 3], "steps": [{"id": "b", "use": "s.read"}]}], "output": "${state.n}"}`)
	var acknowledged sync.Map
	var count atomic.Int64
	var stopped atomic.Bool
	var load sync.WaitGroup
	for range 8 {
		load.Go(func() {
			for !stopped.Load() {
				if run, err := r.try("run.start", object{"deployment": deployment}); err == nil {
					acknowledged.Store(run.text("/id"), count.Add(1))
				}
			}
		})
	}
	r.eventually("load", func() bool { return count.Load() >= 40 })
	before, backup := count.Load(), filepath.Join(t.TempDir(), "backup")
	_, err := r.try("store.backup", object{"path": backup})
	stopped.Store(true)
	if load.Wait(); err != nil {
		t.Fatal(err)
	}
	r.refused("store.backup", object{"path": backup}, diag.Conflict, "exists")

	r.dir = backup
	r.restart()
	runs := r.do("run.list", `{"limit": 1000}`)
	for id, n := range acknowledged.Range {
		if n.(int64) <= before {
			r.inspect(id.(string)).is("/status", `"completed"`)
		}
	}
	total := 0
	for ; len(runs.at("/items").([]any)) > 0; runs = r.do("run.list", object{"limit": 1000, "cursor": runs.text("/next_cursor")}) {
		for _, item := range runs.at("/items").([]any) {
			r.settled(item.(object)["id"].(string), "completed")
			total++
		}
		if runs.text("/next_cursor") == "" {
			break
		}
	}
	r.do("run.start", object{"deployment": deployment}).is("/output", fmt.Sprint(total+1))
}

// The clock of a synctest bubble starts in 2000, long before the store was written.
func TestAClockSetBackLosesNothingAndEndsNothingEarly(t *testing.T) {
	r := crashSetUp(t, crashSlots(1))
	ended := r.begin(r.deploy("quick", `{"id": "a", "value": 1}`))
	asleep := r.begin(r.deploy("nap", `{"id": "a", "sleep": "1h"}`))
	asking := r.begin(r.deploy("ask", `{"id": "a", "interrupt": {"timeout": "1h"}}, {"id": "b", "sleep": "1s"}`))
	orphan := r.begin(r.deploy("busy", `{"id": "a", "use": "s.peek"}`))
	r.next()
	queued := r.begin("busy.default")
	r.crash()
	r.source.offer(tool{name: "peek", idempotent: true})

	synctest.Test(t, func(t *testing.T) {
		r.t = t
		early := r.beside(func(o *core.Options) { o.Retention = time.Second })
		early.settled(orphan, "completed")
		early.settled(queued, "completed")
		early.resume(asking, "submitted", `{}`)
		early.settled(asking, "completed")
		if took := early.do("run.trace", object{"id": asking}).at("/items/0/duration_ms"); took != int64(0) {
			t.Errorf("a step took %v ms", took)
		}
		early.settled(asleep, "waiting")
		early.inspect(ended).is("/status", `"completed"`)
	})
}
