package store

import (
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

// hourly stores the deployment d and a trigger of it that is due at noon.
func (f *fixture) hourly(id string) record.Trigger {
	f.t.Helper()
	ok(f.t, f.Deployments.Put(f.t.Context(), record.Deployment{ID: "d", Artifact: report}))
	ok(f.t, f.Triggers.Put(f.t.Context(), record.Trigger{ID: id, Deployment: "d", Cron: "@hourly", DueAt: noon}))
	return must(f.Triggers.Get(f.t.Context(), id))
}

func firingOf(t record.Trigger) record.Firing {
	return record.Firing{Trigger: t.ID, DueAt: t.DueAt, At: t.DueAt, Advance: &record.Advance{Revision: t.Revision, From: t.DueAt, To: t.DueAt.Add(time.Hour)}}
}

func (f *fixture) fire(run string, firing record.Firing) error {
	r := newRun(run, running())
	r.Firing = &firing
	return f.commit(record.Commit{Create: r, Entries: entry(0)})
}

func TestTriggersAreStoredUnderTheirRevision(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.hourly("b")
		want := record.Trigger{
			ID: "a", Deployment: "gone", Input: binary, Cron: "@daily", Timezone: "UTC", Secret: "s", Settings: binary,
			SkipMissed: true, AllowOverlap: true, Paused: true, DueAt: noon.Add(time.Hour), UpdatedAt: noon, UpdatedBy: "ada",
		}
		is(t, f.Triggers.Put(ctx, want), record.ErrNotFound)
		want.Deployment = "d"
		for ; want.Revision < 2; want.Revision++ {
			ok(t, f.Triggers.Put(ctx, want))
			is(t, f.Triggers.Put(ctx, want), record.ErrConflict)
		}
		equal(t, must(f.Triggers.Get(ctx, "a")), want)
		want.Input = nil
		equal(t, must(f.Triggers.List(ctx, "d", record.Page{Limit: 1})), []record.Trigger{want})
		equal(t, must(f.Triggers.List(ctx, "other", record.Page{})), nil)
		equal(t, must(f.Triggers.Due(ctx, noon.Add(-time.Nanosecond))), nil)
		equal(t, must(f.Triggers.Due(ctx, want.DueAt)), []record.Due{{Trigger: "b", Deployment: "d", At: noon}, {Trigger: "a", Deployment: "d", At: want.DueAt}})

		equal(t, usersOf(t, f.Deployments.Delete(ctx, "d")), []string{"trigger a", "trigger b"})
		ok(t, f.Triggers.Delete(ctx, "a"))
		is(t, f.Triggers.Delete(ctx, "a"), record.ErrNotFound)
	})
}

func TestADueTimeGoesToOneRunAndOnlyWithIt(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, nodes, trigger := t.Context(), []*fixture{f, f.beside()}, f.hourly("t")
		f.create("taken", running())
		is(t, f.fire("taken", firingOf(trigger)), record.ErrConflict)
		equal(t, must(f.Triggers.Get(ctx, "t")), trigger)

		oneWinner(t, together(8, func(i int) error { return nodes[i%2].fire(name(i), firingOf(trigger)) }))
		is(t, f.Triggers.Pass(ctx, firingOf(trigger)), record.ErrConflict)
		is(t, f.Triggers.Put(ctx, trigger), record.ErrConflict)
		after := must(f.Triggers.Get(ctx, "t"))
		equal(t, []time.Time{after.LastDue, after.DueAt}, []time.Time{noon, noon.Add(time.Hour)})
		equal(t, ids(f.Runs.List(ctx, record.RunFilter{}, record.Page{})), []string{"taken", after.LastRun})

		ok(t, f.Triggers.Pass(ctx, firingOf(after)))
		equal(t, must(f.Triggers.Get(ctx, "t")).LastRun, after.LastRun)
	})
}

func TestDeliveriesToSeveralProcessesAreNumberedWithoutGaps(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, nodes := t.Context(), []*fixture{f, f.beside(), f.beside()}
		webhooks := []string{f.hourly("a").ID, f.hourly("b").ID}
		for _, err := range together(120, func(i int) error {
			firing := record.Firing{Trigger: webhooks[i%2], At: noon, Intended: true}
			if i%5 == 0 {
				return nodes[i%3].Triggers.Pass(ctx, firing)
			}
			return nodes[i%3].fire(name(i), firing)
		}) {
			ok(t, err)
		}
		for _, webhook := range webhooks {
			kept := must(f.Triggers.Firings(ctx, webhook, 100))
			equal(t, len(kept), keptFirings)
			equal(t, []int64{kept[0].Number, kept[keptFirings-1].Number}, []int64{60, 41})
		}
	})
}

func TestTheLastRefusedDeliveriesOutlastOtherFirings(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.hourly("t")
		for _, outcome := range []string{"refused", "ignored"} {
			firing := record.Firing{Trigger: "t", At: noon, Outcome: outcome, Intended: outcome == "ignored", Request: binary}
			for _, err := range together(30, func(int) error { return f.Triggers.Pass(ctx, firing) }) {
				ok(t, err)
			}
		}
		kept := must(f.Triggers.Firings(ctx, "t", 100))
		equal(t, len(kept), 40)
		equal(t, []int64{kept[19].Number, kept[20].Number, kept[39].Number}, []int64{41, 30, 11})
		equal(t, must(f.Deliveries.Request(ctx, "t", 11)), binary)
	})
}

func TestOnlyTheLatestFiringsAndTheLastThatPassedAreKept(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, later := t.Context(), noon.Add(time.Hour)
		trigger := f.hourly("t")
		passed := []record.Firing{{Trigger: "t", Number: 1, At: noon, Outcome: "skipped", Reason: string(binary)}}
		ok(t, f.Triggers.Pass(ctx, passed[0]))
		equal(t, must(f.Triggers.Passed(ctx, later, 5)), passed)
		for _, err := range together(30, func(i int) error { return f.fire(name(i), record.Firing{Trigger: "t", At: later}) }) {
			ok(t, err)
		}
		equal(t, must(f.Triggers.Firings(ctx, "t", 100))[keptFirings:], passed)
		equal(t, must(f.Triggers.Passed(ctx, noon, 5)), passed)
		equal(t, must(f.Triggers.Passed(ctx, later, 5)), nil)
		ok(t, f.Triggers.Put(ctx, trigger))
		equal(t, must(f.Triggers.Passed(ctx, noon, 5)), nil)

		ok(t, f.Triggers.Delete(ctx, "t"))
		ok(t, f.fire("late", record.Firing{Trigger: "t"}))
		equal(t, must(f.Triggers.Firings(ctx, "t", 100)), nil)
	})
}

func TestAnAlertComesWithItsCommitAndGoesToOneRun(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, nodes, later := t.Context(), []*fixture{f, f.beside()}, noon.Add(time.Hour)
		alert, failed := record.Alert{ID: "a", At: noon, Summary: binary}, parked(record.Failed)
		f.create("r", running())
		is(t, f.commit(record.Commit{Run: "r", Epoch: 2, State: &failed, Alert: &alert}), record.ErrConflict)
		equal(t, must(f.Alerts.Due(ctx, noon, 5)), nil)
		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: &failed, Alert: &alert}))
		ok(t, f.commit(record.Commit{Create: newRun("same", failed), Alert: &alert}))

		ok(t, f.Alerts.Postpone(ctx, "a", later, string(binary)))
		equal(t, must(f.Alerts.Due(ctx, noon, 5)), nil)
		equal(t, must(f.Alerts.Due(ctx, later, 5)), []record.Alert{alert})
		count, reason, err := f.Alerts.Backlog(ctx)
		equal(t, []any{count, reason, err}, []any{1, string(binary), nil})

		oneWinner(t, together(8, func(i int) error {
			run := newRun(name(i), running())
			run.Alert = "a"
			return nodes[i%2].commit(record.Commit{Create: run})
		}))
		equal(t, len(ids(f.Runs.List(ctx, record.RunFilter{Status: record.Running}, record.Page{}))), 1)
		ok(t, f.Alerts.Drop(ctx, "a"))
		count, reason, err = f.Alerts.Backlog(ctx)
		equal(t, []any{count, reason, err}, []any{0, "", nil})
	})
}

func TestTheLooksOfAnIdleServerUseAnIndex(t *testing.T) {
	f := seeded(t, backends["sqlite"](t))
	for query, want := range map[string][]string{
		dueTriggers: {"SEARCH triggers USING INDEX triggers_due (due_at<?)"},
		dueAlerts:   {"SEARCH alerts USING INDEX alerts_due (due_at<?)"},
		passedFirings: {
			"SEARCH triggers USING INDEX triggers_passed (passed>?)", "SEARCH firings USING PRIMARY KEY (trigger_id=? AND n=?)", "USE TEMP B-TREE FOR ORDER BY",
		},
	} {
		equal(t, must(list(f.store.dbs[roleWorkflow].read(t.Context()), "EXPLAIN QUERY PLAN "+query, make(args, 2),
			func(step *string) []any { return []any{new(int), new(int), new(int), step} })), want)
	}
}

func TestAFiringKeepsItsRequest(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.hourly("t")
		ok(t, f.fire("a", record.Firing{Trigger: "t", At: noon}))
		ok(t, f.Triggers.Pass(ctx, record.Firing{Trigger: "t", At: noon, Intended: true, Request: binary}))
		equal(t, must(f.Triggers.Firings(ctx, "t", 1)), []record.Firing{{Trigger: "t", Number: 2, At: noon, HasRequest: true}})
		equal(t, must(f.Triggers.Passed(ctx, noon, 5)), nil)
		equal(t, must(f.Deliveries.Request(ctx, "t", 2)), binary)
		_, err := f.Deliveries.Request(ctx, "t", 1)
		is(t, err, record.ErrNotFound)
	})
}
