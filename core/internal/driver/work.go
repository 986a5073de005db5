package driver

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

const (
	// maxInFlight bounds one run's calls that are out at once.
	maxInFlight = 1000
	// maxPending bounds the entries of one commit.
	maxPending = 1000
	// maxLocalBytes bounds the results of local calls in one commit.
	maxLocalBytes = 4 << 20
	// maxInputBytes bounds the inputs of one run's calls that are out at once. Each is a copy, even of a value that they share.
	maxInputBytes = 128 << 20
	// minInterruptBytes is the least that a run's open interrupts may hold together.
	minInterruptBytes = 8 << 20
)

// work does all that the run can do without waiting, up to what fits one commit.
func (r *run) work() error {
	// Timers go first, so that a timeout which is due comes before an answer which is late.
	if err := r.applyEventsAndTimers(); err != nil {
		return err
	}
	if err := r.applyRequests(); err != nil {
		return err
	}
	if err := r.takeTurn(); err != nil {
		return err
	}
	if failure := r.checkSize(); failure != nil {
		return r.apply(journal.Event{Kind: journal.Aborted, Error: failure})
	}
	mayGrow := r.holdMemory(r.machine.Memory() + r.inputBytes)
	r.lacksMemory = !mayGrow && !r.machine.IsAborting() // A run that is failing only shrinks.
	if !r.mayStartWork() {
		return nil
	}
	if r.onlyComputes() && r.permit != nil {
		if err := r.apply(journal.Event{Kind: journal.Continued}); err != nil {
			return err
		}
	}
	if err := r.clearCalls(); err != nil {
		return err
	}
	if _, err := r.takeEvents(r.machine.FuelUsed()); err != nil { // Waits may have begun since.
		return err
	}
	return r.recordIntents()
}

// onlyComputes reports whether steps are waiting to run, and no event has come to run them.
func (r *run) onlyComputes() bool {
	return r.machine.IsBusy() && len(r.pending) == 0
}

// hasWorkedEnough reports whether a series of events should end, so that the run commits, has its size
// checked and takes requests. FuelBefore is what the machine had used when the series began.
func (r *run) hasWorkedEnough(fuelBefore int) bool {
	return len(r.pending) >= maxPending || r.machine.FuelUsed()-fuelBefore >= machine.StepsPerEvent
}

// mayHaveMoreCallsOut reports whether the calls that are out leave room for another.
func (r *run) mayHaveMoreCallsOut() bool {
	return len(r.inFlight)+len(r.outbox) < maxInFlight && r.inputBytes < maxInputBytes
}

// applyEventsAndTimers fires a timer only once the waits have taken the events that were sent before it was due.
func (r *run) applyEventsAndTimers() error {
	if err := r.findWokenWaits(); err != nil {
		return err
	}
	fuelBefore := r.machine.FuelUsed()
	for {
		if isDone, err := r.takeEvents(fuelBefore); !isDone {
			return err
		}
		address := r.dueTimer()
		if address == "" || r.hasWorkedEnough(fuelBefore) {
			return nil
		}
		if err := r.apply(journal.Event{Kind: journal.Woke, Step: address}); err != nil {
			return err
		}
	}
}

// dueTimer returns the address of the earliest timer if that is due, and else "".
func (r *run) dueTimer() string {
	address, due := r.machine.NextTimer()
	if due == 0 || due > r.driver.now() {
		return ""
	}
	return address
}

// checkSize returns a failure if the run has grown too large to go on.
func (r *run) checkSize() *journal.Failure {
	if r.machine.HasEnded() || r.machine.IsAborting() {
		return nil
	}
	limits := r.driver.limits()
	if r.progress.Bytes > limits.RunBytes {
		return journal.Failuref(diag.TooLarge, "the run's journal exceeds max_run_bytes (%d)", limits.RunBytes)
	}
	if failure := r.checkMemory(); failure != nil {
		return failure
	}
	// Only a run that goes on asking is stopped, so one that waits can always be answered.
	limit := max(minInterruptBytes, 2*limits.Run.ValueBytes)
	if r.machine.InterruptCounts().OpenBytes > limit && r.onlyComputes() {
		return journal.Failuref(diag.TooLarge,
			`the run's open interrupts hold more than %d bytes; give each a smaller "request", or lower "concurrency"`, limit)
	}
	return nil
}

// clearCalls puts the calls that may go out into the outbox. It ends some calls on the
// spot instead: a local call, which is quick and has no effect, and a call that can't be sent.
func (r *run) clearCalls() error {
	fuelBefore := r.machine.FuelUsed()
	localBytes := 0
	for {
		isCommitFull := r.hasWorkedEnough(fuelBefore) || localBytes >= maxLocalBytes
		r.isCutShort = isCommitFull || !r.mayHaveMoreCallsOut()
		if r.isCutShort {
			return nil
		}
		cleared, ok := r.nextClearance()
		if !ok {
			return nil
		}
		result, hasEnded := r.sendOrQueue(cleared)
		if !hasEnded {
			continue
		}
		// A result that the halt has brought about says nothing of the call.
		if err := r.driver.ctx.Err(); err != nil {
			return err
		}
		localBytes += len(result.Output)
		r.deferIfPatient(cleared.call, cleared.patience, &result)
		if err := r.apply(result); err != nil {
			return err
		}
	}
}

// sendOrQueue returns the result of a call that ends on the spot, and else puts the call in the outbox.
func (r *run) sendOrQueue(cleared clearance) (result journal.Event, hasEnded bool) {
	d := r.driver
	if cleared.failure != nil {
		return unsentResult(cleared.call, cleared.failure), true
	}
	checked, failure := d.checkCall(d.ctx, r.machine, cleared.call)
	if failure == nil && !checked.contract.Local {
		cleared.line.out++
		r.inputBytes += len(checked.request.Input)
		r.outbox = append(r.outbox, &sentCall{checkedCall: checked, clearance: cleared})
		return journal.Event{}, false
	}
	if failure != nil {
		result = unsentResult(cleared.call, failure)
	} else {
		result = d.send(d.ctx, checked)
	}
	cleared.turn.endWith(&result)
	return result, true
}

// recordIntents adds an intent for each call in the outbox to the latest pending entry.
func (r *run) recordIntents() error {
	if len(r.outbox) == 0 {
		return nil
	}
	if len(r.pending) == 0 {
		if err := r.apply(journal.Event{Kind: journal.Continued}); err != nil {
			return err
		}
	}
	latest := r.pending[len(r.pending)-1]
	wanted := r.outbox[:0]
	for _, call := range r.outbox {
		if !r.machine.Awaits(call.Call) { // A later failure in the same commit has closed it.
			r.countAsBack(call)
			call.turn.end()
			continue
		}
		intent := journal.Intent{Step: call.Address, Idempotent: call.isIdempotent(), InputHash: journal.HashInput(call.request.Input)}
		latest.Sent = append(latest.Sent, intent)
		r.machine.MarkSent(call.Call, intent.Idempotent)
		wanted = append(wanted, call)
	}
	r.outbox = wanted
	return nil
}
