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
	// minInterruptBytes is the least that a run's open interrupts may hold together. They are all in its row.
	minInterruptBytes = 8 << 20
)

// work does all that the run can do without waiting, up to what fits one commit.
func (r *run) work() error {
	// Timers go first, so that a timeout which is due comes before an answer which is late.
	if err := r.fireDueTimers(); err != nil {
		return err
	}
	if err := r.applyRequests(); err != nil {
		return err
	}
	if failure := r.checkSize(); failure != nil {
		return r.apply(journal.Event{Kind: journal.Aborted, Error: failure})
	}
	if !r.mayStartWork() {
		return nil
	}
	if r.onlyComputes() {
		if err := r.apply(journal.Event{Kind: journal.Continued}); err != nil {
			return err
		}
	}
	calls, err := r.takeReadyCalls()
	if err != nil {
		return err
	}
	return r.recordIntents(calls)
}

// onlyComputes reports whether steps are waiting to run, and no event has come to run them.
func (r *run) onlyComputes() bool {
	return r.machine.IsBusy() && len(r.pending) == 0
}

func (r *run) fireDueTimers() error {
	for len(r.pending) < maxPending {
		address, due := r.machine.NextTimer()
		if due == 0 || due > r.driver.now() {
			break
		}
		if err := r.apply(journal.Event{Kind: journal.Woke, Step: address}); err != nil {
			return err
		}
	}
	return nil
}

// checkSize returns a failure if the run has grown too large to go on.
func (r *run) checkSize() *journal.Failure {
	if r.machine.HasEnded() || r.machine.IsAborting() {
		return nil
	}
	limits := r.driver.config.Limits
	if r.journalBytes > limits.RunBytes {
		return journal.Failuref(diag.TooLarge, "the run's journal exceeds max_run_bytes (%d)", limits.RunBytes)
	}
	// Only a run that goes on asking is stopped, so one that waits can always be answered.
	limit := max(minInterruptBytes, 2*limits.Run.ValueBytes)
	if r.machine.InterruptCounts().OpenBytes > limit && r.onlyComputes() {
		return journal.Failuref(diag.TooLarge,
			`the run's open interrupts hold more than %d bytes; give each a smaller "request", or lower "concurrency"`, limit)
	}
	return nil
}

// takeReadyCalls returns the calls that need an intent before they go out. It ends
// the others on the spot: a local call, which is quick and has no effect, and a call that can't be sent.
func (r *run) takeReadyCalls() ([]*preparedCall, error) {
	d := r.driver
	var remote []*preparedCall
	stepsBefore := r.machine.Steps()
	localBytes := 0
	for len(r.inFlight)+len(remote) < maxInFlight {
		hasComputedEnough := r.machine.Steps()-stepsBefore >= machine.StepsPerEvent
		if len(r.pending) >= maxPending || localBytes >= maxLocalBytes || hasComputedEnough {
			break
		}
		call := r.machine.NextCall()
		if call == nil {
			break
		}
		prepared, failure := d.prepare(d.ctx, r.machine, call)
		var result journal.Event
		switch {
		case failure != nil:
			result = unsentResult(call, failure)
		case prepared.contract.Local:
			result = d.send(d.ctx, prepared)
			localBytes += len(result.Output)
		default:
			remote = append(remote, prepared)
			continue
		}
		// A result that the halt has brought about says nothing of the call.
		if err := d.ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.apply(result); err != nil {
			return nil, err
		}
	}
	return remote, nil
}

// recordIntents adds an intent for each call to the latest pending entry, and puts the call in the outbox.
func (r *run) recordIntents(calls []*preparedCall) error {
	if len(calls) == 0 {
		return nil
	}
	if len(r.pending) == 0 {
		if err := r.apply(journal.Event{Kind: journal.Continued}); err != nil {
			return err
		}
	}
	latest := r.pending[len(r.pending)-1]
	for _, call := range calls {
		if !r.machine.Awaits(call.Call) {
			continue // A later failure in the same commit has closed it.
		}
		intent := journal.Intent{Step: call.Address, Idempotent: call.isIdempotent(), InputHash: journal.HashInput(call.request.Input)}
		latest.Sent = append(latest.Sent, intent)
		r.machine.MarkSent(call.Call, intent.Idempotent)
		r.outbox = append(r.outbox, call)
	}
	return nil
}
