package driver

import (
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// deferCutCalls is called when the grace of a stop has ended. It records that the idempotent
// calls in flight were cut, so that the next owner sends them again and counts no crash.
// Any other call in flight is left as it is, for the next owner to find in doubt.
func (r *run) deferCutCalls() {
	if isMidCommit := r.machine == nil || len(r.pending) > 0 || len(r.outbox) > 0; isMidCommit || len(r.inFlight) == 0 {
		return
	}
	r.row.Deaths = record.Deaths{} // This process is not dying of the run, so there is nothing to try.
	for _, call := range r.machine.CallsInFlight() {
		if call.MayHaveEffect() || !r.machine.Awaits(call) {
			continue
		}
		failure := journal.Failuref(journal.CodeCancelled, "wf was stopped while the call was out, and sends it again")
		cut := journal.Event{Kind: journal.Returned, Step: call.Address, Error: failure, Delivery: journal.Unanswered, Deferred: true}
		if err := r.apply(cut); err != nil {
			return
		}
		r.takeInFlight(call)
	}
	_ = r.commit() // If this fails, the stop counts as a crash, which is safe.
}

// storeForNextOwner creates a run in a driver that drains. It makes no call, so it needs no goroutine.
func (d *Driver) storeForNextOwner(row record.Run, program *check.Program, start journal.Start) (record.Run, error) {
	now := d.now()
	r := d.makeRun(d.newRow(row, now), false)
	r.machine = replay.NewMachine(program, r.row)
	if d.config.Tracer != nil {
		r.machine.CollectSpans()
	}
	r.isNew = true
	if err := r.begin(now, d.WithRules(start), program); err != nil {
		return row, err
	}
	if err := r.commit(); err != nil {
		return row, err
	}
	return r.row, nil
}
