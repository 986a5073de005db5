package driver

import (
	"fmt"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// An outage is waited out. If a call never left or was answered 429, and its failure
// would fail a run that nobody is waiting for, the call is deferred: the machine
// offers it again and counts no failure. It then waits at its source's gate.
//
// After the source's outage_wait the call is tried once more, and that result stands.

// patience says whether a call waits while its source is in trouble.
type patience struct {
	isPatient bool
	// since is when the call began to wait for the source, or zero if it has not.
	since journal.Time
	// limit is the source's outage_wait.
	limit time.Duration
	// recheckAt is the earliest time at which a patient call may stop being so.
	recheckAt journal.Time
}

// patienceOf judges a line's first call.
func (r *run) patienceOf(l *line, call *machine.Call, limits SourceLimits) patience {
	p := patience{limit: limits.OutageWait}
	if p.limit == 0 || r.hasCaller() || !call.FailureWouldFailRun(nil) {
		return p
	}
	p.since = call.DeferredSince()
	if p.since == 0 && !l.heldSince.IsZero() {
		// The call has not been refused itself, but may stand in the queue because others were.
		if refusingSince := l.gate.refusingSince(); !refusingSince.IsZero() {
			waited := time.Since(later(refusingSince, l.heldSince))
			p.since = r.driver.now().Add(-waited)
		}
	}
	now := r.driver.now()
	p.recheckAt = now.Add(p.limit)
	if p.since != 0 {
		p.recheckAt = p.since.Add(p.limit)
	}
	p.isPatient = now < p.recheckAt
	if !p.isPatient {
		p.recheckAt = 0
	}
	return p
}

// hasCaller reports whether whoever started the run is still waiting for it.
func (r *run) hasCaller() bool {
	return r.callerWaits != nil && r.callerWaits.Load()
}

// deferIfPatient turns a call's failure into a deferral, or else says in it why wf waits no longer.
// Before is the call's patience as it left its line. Its caller may have left since.
func (r *run) deferIfPatient(call *machine.Call, before patience, result *journal.Event) {
	if !result.Throttled && !isOutage(result) {
		return
	}
	if before.limit == 0 || r.hasCaller() || !call.FailureWouldFailRun(result.Error) {
		return
	}
	now := r.driver.now()
	since := before.since
	if since == 0 {
		since = now
	}
	giveUpAt := since.Add(before.limit)
	switch {
	case now >= giveUpAt:
		result.Error.Message += fmt.Sprintf("; wf gave up after waiting %s for the source (outage_wait)", before.limit)
	case result.RetryAt > giveUpAt:
		result.Error.Message += fmt.Sprintf("; wf gave up, because the source asks for a longer wait than its outage_wait (%s)", before.limit)
	default:
		result.Deferred = true
		result.DeferredSince = since
	}
}
