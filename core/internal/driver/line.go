package driver

import (
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// line holds one run's calls to one source that are ready and have no intent yet.
// Before its first call may go out, the source must be prepared (prepare.go) and
// the run must have a turn (gate.go). Neither blocks the run, and neither writes an intent,
// so a cancel acts at once and a crash leaves nothing in doubt.
//
// Only the run's goroutine touches a line, but for its place, which the gate's lock guards.
type line struct {
	gate  *gate
	place place
	// calls has the oldest first. Some may have been closed since.
	calls []*machine.Call
	// out counts the run's calls to the source that have a turn, and no result yet.
	out int

	// heldSince is when the first call was first held up, or zero.
	heldSince time.Time
	// recheckAt is when the first call's patience may end, or zero.
	recheckAt   journal.Time
	preparation preparation
}

// clearance lets a line's first call leave it: with a turn, or else with the failure that ends it unsent.
type clearance struct {
	line    *line
	call    *machine.Call
	turn    turn
	failure *journal.Failure
	// timeout is what the preparation has left of the step's.
	timeout time.Duration
	// patience is as it was when the call left the line.
	patience patience
}

// lineFor returns the run's line to a source. A run has few, so a list is quicker than a map.
func (r *run) lineFor(source string) *line {
	for _, l := range r.lines {
		if l.gate.source == source {
			return l
		}
	}
	l := &line{gate: r.driver.gateOf(source), place: place{runID: r.row.ID}}
	r.lines = append(r.lines, l)
	return l
}

// nextClearance returns a call that may now be sent or ended, if there is one.
func (r *run) nextClearance() (clearance, bool) {
	for {
		call := r.machine.NextCall()
		if call == nil {
			break
		}
		l := r.lineFor(call.Source)
		l.calls = append(l.calls, call)
	}
	for _, l := range r.lines {
		r.dropClosedCalls(l)
		if len(l.calls) == 0 {
			continue
		}
		if cleared, ok := r.tryToClear(l); ok {
			l.pop()
			return cleared, true
		}
		if l.heldSince.IsZero() {
			l.heldSince = time.Now()
		}
	}
	return clearance{}, false
}

// tryToClear takes the line's first call as far as it can go now. If that is not
// far enough, it sees to it that the run is woken when there is news.
func (r *run) tryToClear(l *line) (clearance, bool) {
	call := l.calls[0]
	limits, isPrepared := r.driver.config.Sources.Prepared(call.Source, r.row.ID)
	cleared := clearance{line: l, call: call, patience: r.patienceOf(l, call, limits)}
	l.recheckAt = cleared.patience.recheckAt

	if !isPrepared || l.preparation.hasAttempt() {
		isDone, failure := r.prepareSource(l, limits, cleared.patience)
		if !isDone {
			return clearance{}, false
		}
		cleared.failure = failure
	}
	cleared.timeout = call.Timeout - l.preparation.delayOf(call)
	if cleared.failure == nil && cleared.timeout <= 0 {
		cleared.failure = timeoutFailure(call.Timeout, "its source was not ready in time")
	}
	if cleared.failure != nil {
		return cleared, true
	}

	if probe, ok := l.preparation.takeProbe(); ok {
		cleared.turn = probe
		return cleared, true
	}
	var hasTurn bool
	cleared.turn, hasTurn = l.gate.take(&l.place, limits, cleared.patience.isPatient)
	return cleared, hasTurn
}

// pop takes the first call out of the line.
func (l *line) pop() {
	l.calls[0] = nil
	if len(l.calls) == 1 {
		l.calls = l.calls[:0] // This keeps the array for the next call.
	} else {
		l.calls = l.calls[1:]
	}
	l.heldSince = time.Time{}
	l.preparation.forgetOutcome()
}

// dropClosedCalls takes out the first calls that the machine no longer wants, such as those of a block that has timed out.
func (r *run) dropClosedCalls(l *line) {
	for len(l.calls) > 0 && !r.machine.Awaits(l.calls[0]) {
		l.pop()
	}
}

// releaseIdleLines gives back whatever the run holds at a gate and has no use for.
func (r *run) releaseIdleLines() {
	for _, l := range r.lines {
		r.dropClosedCalls(l)
		if len(l.calls) == 0 {
			l.stopWaiting()
		}
		if l.out == 0 {
			l.gate.stopCalling(&l.place)
		}
	}
}

func (l *line) stopWaiting() {
	l.recheckAt = 0
	l.preparation.stop()
	l.gate.withdraw(&l.place)
}

// closeLines is for a run that leaves this process. Each call that is out ends its own turn.
func closeLines(lines []*line) {
	for _, l := range lines {
		l.stopWaiting()
		l.gate.stopCalling(&l.place)
	}
}

// awaitedSource returns a source that holds one of the run's calls up, or "".
func (r *run) awaitedSource() string {
	for _, l := range r.lines {
		if len(l.calls) > 0 && !l.heldSince.IsZero() {
			return l.gate.source
		}
	}
	return ""
}

// nextWakeTime returns when the run must look again by itself, or zero: at its earliest timer,
// when a call's patience may end, or when memory may have become free.
func (r *run) nextWakeTime() journal.Time {
	_, due := r.machine.NextTimer()
	if r.lacksMemory {
		return earlier(due, r.driver.now().Add(pollInterval))
	}
	for _, l := range r.lines {
		due = earlier(due, l.recheckAt)
	}
	return due
}

// earlier takes zero for never.
func earlier(a, b journal.Time) journal.Time {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
