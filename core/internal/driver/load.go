package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// claim takes over a run that is suspended, or that no live process owns, and hands it the requests.
// It returns record.ErrConflict if the run has an owner, or has ended.
func (d *Driver) claim(ctx context.Context, id string, requests ...*request) error {
	if d.resumeForRequests(id, requests) {
		return nil
	}
	if err := d.addWorker(); err != nil {
		return err
	}
	// A claim that was cancelled half way could leave the run owned, with no goroutine to advance it.
	row, err := d.store.Owners.Claim(context.WithoutCancel(ctx), id)
	if err != nil {
		d.workers.Done()
		return err
	}
	hasSlot := d.slots.take(1) == 1
	d.adopt(row, hasSlot, requests...)
	return nil
}

// adopt starts the goroutine of a run that has been claimed. The caller has counted it as a worker.
func (d *Driver) adopt(row record.Run, hasSlot bool, requests ...*request) {
	r := d.newRun(row, hasSlot)
	r.requests = requests
	go r.own(r.load)
}

// load brings a claimed run's machine to where its journal ends, and settles the calls that were out.
func (r *run) load() error {
	if replay.IsSetAside(r.row) {
		return r.serveSetAside()
	}
	if err := r.beginTrial(); err != nil {
		return err
	}
	if parked, ok := r.driver.parked.take(r.row); ok {
		r.setMachine(parked.machine)
		r.progress = parked.progress
	} else if err := r.replayWithRetries(); err != nil {
		return err
	}
	// A row that can't be read is only written again.
	stored, _ := replay.DetailOf(r.row)
	r.rowShows = rowContents{interrupts: r.machine.InterruptCounts(), waits: stored.WaitingFor, asked: stored.Asked, usage: stored.Usage}
	r.rowShows.isUndoing = stored.Undoing
	r.mailbox.mayBeWoken.Store(true)
	return r.settleOrphans()
}

// replayWithRetries waits for a store that is unavailable. Any other fault makes the journal unreadable.
//
// The exception is a run that needs a newer wf. Only a store with no FeatureFilter
// lets this process claim one. It then stays as it is until this process has ended.
func (r *run) replayWithRetries() error {
	retry := storeRetry{run: r, action: "reading the journal"}
	for {
		err := r.replay()
		if err == nil {
			return nil
		}
		isHalting := r.driver.ctx.Err() != nil
		if isHalting || errors.Is(err, errNoMemory) || feature.IsMissing(err) || errors.Is(err, journal.ErrUnreadable) {
			return err
		}
		if !errors.Is(err, record.ErrUnavailable) {
			return fmt.Errorf("%w: %w", journal.ErrUnreadable, err)
		}
		if !retry.pause(err, r.driver.draining) {
			return err
		}
	}
}

func (r *run) replay() error {
	reader := r.driver.reader
	reader.Pace = r.paceReplay
	m, progress, err := reader.Restore(r.driver.ctx, r.row)
	if err != nil {
		return err
	}
	r.setMachine(m)
	for _, l := range r.lines {
		l.calls = nil // The new machine offers them again.
	}
	r.progress = *progress
	r.row.TraceCount = progress.Traced
	return nil
}

// settleOrphans ends each call that has an intent and no result. The machine then
// offers it again if it is idempotent, and else takes it to be in doubt.
func (r *run) settleOrphans() error {
	now := r.driver.now()
	for _, call := range r.machine.CallsInFlight() {
		if !r.machine.Awaits(call) {
			continue // An earlier orphan's failure has closed it.
		}
		failure := journal.Failuref(journal.CodeCrashed, "wf stopped while the call was out")
		orphan := journal.Event{Kind: journal.Returned, At: now, Step: call.Address, Error: failure, Delivery: journal.Orphaned}
		orphan.Deferred = r.isExcused() && !call.MayHaveEffect()
		if err := r.apply(orphan); err != nil {
			return err
		}
	}
	return nil
}
