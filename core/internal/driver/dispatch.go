package driver

import (
	"slices"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// sentCall is a call from when it has its turn until its result is applied.
type sentCall struct {
	*checkedCall
	clearance
	// ctx is set up once the call is in flight.
	ctx callContext
}

// callResult is the end of a call, on its way back to the run.
type callResult struct {
	call  *machine.Call
	event journal.Event
}

// dispatchAndReceive sends the calls in the outbox, whose intents are on disk by
// now, and then waits until there is something to do.
func (r *run) dispatchAndReceive() error {
	r.cancelAbandonedCalls()
	outbox := r.outbox
	if len(outbox) == 1 && r.hasOnlyOneCallToWaitFor() {
		call := outbox[0]
		r.outbox = slices.Delete(outbox, 0, 1) // This keeps the array for the next call.
		return r.sendInline(call)
	}
	r.outbox = nil
	for _, call := range outbox {
		r.startCall(call)
		r.sendInBackground(call)
	}
	return r.receive()
}

func (r *run) cancelAbandonedCalls() {
	for _, call := range r.machine.TakeAbandoned() {
		if sent := r.takeInFlight(call); sent != nil {
			sent.ctx.cancel()
		}
	}
}

// takeInFlight stops counting a call as in flight. It returns nil if that has been done before.
func (r *run) takeInFlight(call *machine.Call) *sentCall {
	sent := r.inFlight[call]
	if sent != nil {
		delete(r.inFlight, call)
		r.countAsBack(sent)
	}
	return sent
}

// countAsBack is for a call that leaves the outbox unsent, or is no longer in flight.
func (r *run) countAsBack(call *sentCall) {
	call.line.out--
	r.inputBytes -= len(call.request.Input)
}

// startCall counts a call as in flight, and starts its timeout.
func (r *run) startCall(call *sentCall) {
	call.ctx.parent = r.driver.ctx
	call.ctx.deadline = time.Now().Add(call.timeout)
	r.passTraceOn(call.checkedCall)
	r.inFlight[call.Call] = call
}

// sendStarted makes a call that startCall has seen. Any goroutine may run it.
func (d *Driver) sendStarted(call *sentCall) callResult {
	defer call.ctx.cancel()
	event := d.sendWithin(&call.ctx, call.checkedCall)
	event.At = d.now()
	call.turn.endWith(&event)
	return callResult{call: call.Call, event: event}
}

func (r *run) sendInBackground(call *sentCall) {
	r.driver.workers.Go(func() { r.deliverResult(r.driver.sendStarted(call)) })
}

// deliverResult is called by a call's goroutine.
func (r *run) deliverResult(result callResult) {
	select {
	case r.results <- result:
	case <-r.done:
	}
}

// receive blocks until there is something to do: a result, a request, a timer, a turn, or a permit to run more steps.
func (r *run) receive() error {
	d := r.driver
	var wake <-chan time.Time
	if r.hasCallsToClear() || r.machine.AwaitsTurn() {
		wake = immediately
	} else if due := r.nextWakeTime(); due != 0 {
		timer := time.NewTimer(due.Sub(d.now()))
		defer timer.Stop()
		wake = timer.C
	}
	var computing permits
	if r.hasStepsToRun() {
		computing = d.processors.forComputing
	}
	// A drain releases the run, but only once its calls have finished.
	var draining <-chan struct{}
	if len(r.inFlight) == 0 {
		draining = d.draining
	}
	select {
	case result := <-r.results:
		return r.applyResults(result)
	case q := <-r.inbox:
		r.requests = append(r.requests, q)
	case computing <- struct{}{}:
		r.permit = computing
	case <-r.wakeup:
	case <-wake:
	case <-draining:
	case <-d.ctx.Done():
	}
	return d.ctx.Err()
}

// immediately is always ready. Selecting on it still lets a result or a request come in first.
var immediately = func() <-chan time.Time {
	closed := make(chan time.Time)
	close(closed)
	return closed
}()

func (r *run) hasStepsToRun() bool {
	return r.machine.IsBusy() && r.mayStartWork()
}

// hasCallsToClear reports whether the last commit could not hold all the calls that may go out.
func (r *run) hasCallsToClear() bool {
	mayClearMore := r.isCutShort || r.machine.HasReadyCall()
	return mayClearMore && r.mayHaveMoreCallsOut() && r.mayStartWork()
}

// applyResults applies one result, and every other that has come by then, so that they share a commit.
func (r *run) applyResults(result callResult) error {
	fuelBefore := r.machine.FuelUsed()
	for {
		// A call that the halt has cut short is left for the next owner to judge.
		if err := r.driver.ctx.Err(); err != nil {
			return err
		}
		sent := r.takeInFlight(result.call)
		if r.machine.Awaits(result.call) {
			r.deferIfPatient(result.call, sent.patience, &result.event)
			if err := r.apply(result.event); err != nil {
				return err
			}
		}
		if r.hasWorkedEnough(fuelBefore) {
			return nil
		}
		select {
		case result = <-r.results:
		default:
			return nil
		}
	}
}
