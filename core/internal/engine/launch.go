package engine

import (
	"context"
	"time"
)

// launch sends the calls whose intents are on disk, drops those no longer wanted, and waits.
func (r *run) launch() error {
	m, outbox := r.machine, r.outbox
	for _, call := range m.abandoned {
		if cancel := r.inFlight[call]; cancel != nil {
			cancel()
			delete(r.inFlight, call)
		}
	}
	r.outbox, m.abandoned = nil, nil
	_, due := m.NextTimer()
	alone := len(m.calls) == 1 && due == 0 && !m.Busy()
	for _, o := range outbox {
		ctx, cancel := context.WithTimeout(r.e.ctx, o.Timeout)
		r.inFlight[o.Call] = cancel
		limits := m.start.Limits
		call := func() callEnd {
			defer cancel()
			event := r.e.sendWithin(ctx, o, limits)
			event.At = r.e.now()
			return callEnd{o.Call, event}
		}
		if !alone || !r.baton.putDown(o.Call) {
			r.e.workers.Go(func() { r.handIn(call()) })
		} else if end := call(); r.baton.pickUp(o.Call) {
			return r.takeReturns(end)
		} else {
			r.handIn(end)
			return errTakenOver
		}
	}
	return r.wait()
}

func (r *run) handIn(end callEnd) {
	select {
	case r.returns <- end:
	case <-r.done:
	}
}

var ready = func() <-chan time.Time {
	c := make(chan time.Time)
	close(c)
	return c
}()

// wait blocks until there is something to do, and takes in all that has come by then.
func (r *run) wait() error {
	m := r.machine
	var wake <-chan time.Time
	if r.mayStart() && (m.Busy() || len(m.calls) > len(r.inFlight) && len(r.inFlight) < maxInFlight) {
		wake = ready
	} else if _, due := m.NextTimer(); due != 0 {
		timer := time.NewTimer(time.Duration(due-r.e.now()) * time.Microsecond)
		defer timer.Stop()
		wake = timer.C
	}
	var draining <-chan struct{}
	if len(r.inFlight) == 0 {
		draining = r.e.draining
	}
	select {
	case end := <-r.returns:
		return r.takeReturns(end)
	case request := <-r.inbox:
		r.requests = append(r.requests, request)
	case <-wake:
	case <-draining:
	case <-r.e.ctx.Done():
	}
	return r.e.ctx.Err()
}

func (r *run) takeReturns(end callEnd) error {
	for {
		// A call that the end of the grace period cut short is left for the next owner to judge.
		if err := r.e.ctx.Err(); err != nil {
			return err
		}
		if delete(r.inFlight, end.call); r.machine.Awaits(end.call) {
			if err := r.apply(end.event); err != nil {
				return err
			}
		}
		select {
		case end = <-r.returns:
		default:
			return nil
		}
	}
}
