package driver

import (
	"context"
	"errors"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// preparation is a line's wait for its source to start, and for its session to open.
// That time counts against the timeouts of the calls that wait, unlike the wait for a turn.
type preparation struct {
	// attempt is the one for the line's first call, or nil.
	attempt *prepareAttempt
	// probe is a turn that is kept through the attempt, because the source is down and this run is the one to try it.
	probe *turn
	// began is when the wait began. Ended is when the source was ready, and zero until then.
	began journal.Time
	ended journal.Time
}

// prepareAttempt is one call of Sources.Prepare, on a goroutine of its own.
type prepareAttempt struct {
	cancel context.CancelFunc
	// done is closed once failure and endedAt are set.
	done    chan struct{}
	failure *journal.Failure
	endedAt journal.Time
}

// prepareSource gets the source ready for the line's first call. Until that is done,
// it reports false, and the run is woken when it should ask again.
func (r *run) prepareSource(l *line, limits SourceLimits, patience patience) (isDone bool, failure *journal.Failure) {
	p := &l.preparation
	if p.attempt == nil {
		if patience.isPatient && !l.mayProbe(limits) {
			return false, nil
		}
		// A turn that was kept now could be the one that the holder of the wanted session waits for.
		l.gate.withdraw(&l.place)
		r.startPreparing(l)
	}
	select {
	case <-p.attempt.done:
	default:
		return false, nil
	}
	if p.attempt.failure == nil {
		p.ended = p.attempt.endedAt
	}
	return true, p.attempt.failure
}

// mayProbe reports whether a patient call may try its source. While that is down, only the run that has the turn does.
func (l *line) mayProbe(limits SourceLimits) bool {
	if l.gate.downSince().IsZero() {
		return true
	}
	probe, hasTurn := l.gate.take(&l.place, limits, true)
	if hasTurn {
		l.preparation.probe = &probe
	}
	return hasTurn
}

func (r *run) startPreparing(l *line) {
	d := r.driver
	p := &l.preparation
	call := l.calls[0]
	if isNewWait := p.began == 0 || p.ended != 0; isNewWait {
		p.began = d.now()
		p.ended = 0
	}
	deadline := max(p.began, call.OfferedAt()).Add(call.Timeout)
	ctx, cancel := context.WithTimeout(d.ctx, deadline.Sub(d.now()))
	attempt := &prepareAttempt{cancel: cancel, done: make(chan struct{})}
	p.attempt = attempt

	// The goroutine may outlive r, which is dropped when the run is suspended.
	id := r.row.ID
	g := l.gate
	timeout := call.Timeout
	d.workers.Go(func() {
		defer cancel()
		failure := d.config.Sources.Prepare(ctx, g.source, id)
		if failure != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			failure = timeoutFailure(timeout, failure.Message)
		}
		if ctx.Err() == nil && isOutage(&journal.Event{Error: failure, Delivery: journal.Unsent}) {
			g.noteOutage()
		}
		attempt.failure = failure
		attempt.endedAt = d.now()
		close(attempt.done)
		d.wake(id)
	})
}

// hasAttempt reports whether an attempt's outcome is still to be had, or applies to the line's first call.
func (p *preparation) hasAttempt() bool {
	return p.attempt != nil
}

// delayOf returns how long the call has waited for a source that is now ready.
func (p *preparation) delayOf(call *machine.Call) time.Duration {
	if p.ended == 0 {
		return 0
	}
	return max(p.ended.Sub(max(p.began, call.OfferedAt())), 0)
}

func (p *preparation) takeProbe() (turn, bool) {
	if p.probe == nil {
		return turn{}, false
	}
	probe := *p.probe
	p.probe = nil
	return probe, true
}

// forgetOutcome is called when the line's first call has left. The next one makes an attempt of its own, if it must.
func (p *preparation) forgetOutcome() {
	if p.attempt != nil {
		if p.attempt.hasFailedBeforeTimeout() {
			p.began = 0
		}
		p.attempt.cancel()
		p.attempt = nil
	}
	if probe, ok := p.takeProbe(); ok {
		probe.end()
	}
}

// hasFailedBeforeTimeout reports whether the attempt has ended the wait, though not in success.
func (a *prepareAttempt) hasFailedBeforeTimeout() bool {
	select {
	case <-a.done:
		return a.failure != nil && a.failure.Code != journal.CodeTimeout
	default:
		return false
	}
}

// stop is called when no call is left in the line.
func (p *preparation) stop() {
	p.forgetOutcome()
	*p = preparation{}
}
