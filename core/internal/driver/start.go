package driver

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/linktoken"
)

// Start creates a run, and returns its row as that stands after up to wait.
// It sets the row's id, times and state. If the store refuses to create the run,
// the error of record.Journal.Commit comes back as it is, and nothing has been sent.
func (d *Driver) Start(
	ctx context.Context, row record.Run, program *check.Program, start journal.Start, wait time.Duration,
) (record.Run, error) {
	start.Trace = d.newTrace(ctx)
	if err := d.addWorker(); err != nil {
		// A webhook's sender may not try again, and a start step must not fail because of a stop.
		if row.Firing != nil || row.ChildKey != nil {
			return d.storeForNextOwner(row, program, start)
		}
		return row, err
	}
	<-d.recovered // Else a new run could take the slot of one that was queued before a restart.

	now := d.now()
	row = d.newRow(row, now)
	r := d.newRun(row, d.slots.takeForNewRun())
	callerWaits := new(atomic.Bool)
	callerWaits.Store(wait > 0)
	defer callerWaits.Store(false)
	r.callerWaits = callerWaits
	r.setMachine(replay.NewMachine(program, row))
	r.isNew = true

	w := d.watch(row.ID)
	defer d.unwatch(w)
	created := make(chan error, 1)
	r.afterCommit = append(r.afterCommit, func(err error) {
		row = r.row
		created <- err
	})
	go r.own(func() error {
		return r.begin(now, d.WithRules(start), program)
	})
	if err := <-created; err != nil {
		return row, err
	}
	return d.await(ctx, row, w, wait)
}

func (d *Driver) newRow(row record.Run, now journal.Time) record.Run {
	row.ID = d.ids.next(now)
	row.StartedAt = now.Time()
	row.Epoch = 1
	return row
}

// WithRules returns the start with the limits, the language version and the jitter that a new run gets.
func (d *Driver) WithRules(start journal.Start) journal.Start {
	start.Limits = d.limits().Run
	start.Language = int(expr.Latest)
	start.Jitter = true
	return start
}

// begin applies a new run's first event.
func (r *run) begin(at journal.Time, start journal.Start, program *check.Program) error {
	needs := needsOfNewRun(program)
	if start.TakesTurns {
		r.askForPlace(program, start.TurnKey)
		needs = union(needs, []string{feature.Turns})
	}
	if slices.Contains(needs, feature.Notify) {
		start.LinkKey = linktoken.NewKey()
	}
	if hasWaitSteps(needs) {
		window, err := r.driver.openEventWindow(at, start.Events)
		if err != nil {
			return err
		}
		start.Events = window
	}
	if err := r.apply(journal.Event{Kind: journal.Started, At: at, Start: &start}); err != nil {
		return err
	}
	if start.RefersToState() {
		needs = union(needs, []string{feature.StateVersions})
	}
	r.pending[0].Needs = union(r.pending[0].Needs, needs)
	return nil
}

// needsOfEveryRun is shared by many runs, and never modified.
var needsOfEveryRun = []string{feature.Expressions(expr.Latest)}

func needsOfNewRun(program *check.Program) []string {
	return union(needsOfEveryRun, program.Needs)
}

// union joins two sorted lists. It modifies neither, and may return one of them.
func union(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
