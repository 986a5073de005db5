package driver

import (
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
)

const (
	// The pause between probes of a source that is down doubles between these two.
	minProbePause = 250 * time.Millisecond
	maxProbePause = 10 * time.Second
	// maxHold bounds how long one Retry-After holds back a source's other calls.
	maxHold = time.Hour
)

// health is what the latest calls say of a source. It holds back only patient calls:
// those that would wait for the source anyway, if they were sent and refused.
// The gate's lock guards it.
type health struct {
	// downSince is when calls stopped getting through, or zero. While it is set, one call in
	// each probePause goes out as a probe. The first answer lets all the others follow.
	downSince   time.Time
	probePause  time.Duration
	nextProbeAt time.Time

	// window is how many calls the source took at once when it last said 429, or zero
	// for no limit. It grows by one with each answer, until no call is waiting.
	window int
	// heldSince and heldUntil span the Retry-Afters that are in force, or were last.
	heldSince time.Time
	heldUntil time.Time
}

func (h *health) isDown() bool { return !h.downSince.IsZero() }

func (h *health) isHeld() bool { return time.Now().Before(h.heldUntil) }

func (h *health) isTroubled() bool { return h.isDown() || h.isHeld() || h.window > 0 }

func (h *health) isFull(turns int) bool { return h.window > 0 && turns >= h.window }

func (h *health) nextAttemptAt() time.Time { return later(h.nextProbeAt, h.heldUntil) }

// noteAttempt makes the next probe wait for this one, but not for ever, since it may hang.
func (h *health) noteAttempt() {
	if h.isDown() {
		h.nextProbeAt = time.Now().Add(h.probePause)
		h.probePause = min(2*h.probePause, maxProbePause)
	}
}

func (h *health) noteDown() {
	if !h.isDown() {
		h.downSince = time.Now()
		h.probePause = minProbePause
		h.noteAttempt()
	}
}

// noteThrottled takes the number of calls that the source is still working on.
func (h *health) noteThrottled(accepted int, retryAfter time.Duration) {
	h.window = max(accepted, 1)
	if retryAfter > 0 {
		if !h.isHeld() {
			h.heldSince = time.Now()
		}
		h.heldUntil = later(h.heldUntil, time.Now().Add(retryAfter))
	}
	if accepted == 0 {
		h.noteDown()
	}
}

func (h *health) noteAnswer(hasQueue bool) {
	h.downSince = time.Time{}
	h.nextProbeAt = time.Time{}
	if h.window > 0 && hasQueue {
		h.window++
	} else {
		h.window = 0
	}
}

// isOutage reports whether a call never left because its source can't be reached.
func isOutage(event *journal.Event) bool {
	if event.Error == nil || event.Delivery != journal.Unsent {
		return false
	}
	return event.Error.Code == diag.SourceUnavailable || event.Error.Code == capability.ConnectionLost
}

// endWith gives a turn back, and tells the gate what its call has shown of the source.
func (t turn) endWith(result *journal.Event) {
	g := t.gate
	var hold time.Duration
	if result.Throttled && result.RetryAt != 0 {
		hold = min(result.RetryAt.Sub(g.driver.now()), maxHold)
	}
	if t.isShared && hold > 0 {
		g.holdOtherServers(hold)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	g.endLocked(t)
	switch {
	case result.Throttled:
		if hold > maxProbePause && !g.health.isHeld() {
			g.driver.log.Info("a source has answered 429, and its waiting calls are held back", "source", g.source, "for", hold)
		}
		g.health.noteThrottled(g.turns, hold)
	case isOutage(result):
		g.health.noteDown()
	case result.Delivery == journal.Answered:
		g.health.noteAnswer(g.patient.Len() > 0)
		if t.isDuringHold {
			g.health.heldUntil = time.Time{}
		}
	}
}

// holdOtherServers passes a Retry-After on, for a source that has a rate.
func (g *gate) holdOtherServers(hold time.Duration) {
	g.mu.Lock()
	hasRate := g.limits.Spacing > 0
	g.mu.Unlock()
	if hasRate {
		// If this fails, each server learns of the Retry-After from a call of its own.
		_ = g.driver.store.Turns.Delay(g.driver.ctx, g.source, hold)
	}
}

// noteOutage is for a source that could not be prepared, which takes no turn.
func (g *gate) noteOutage() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.health.noteDown()
}

// downSince returns when the source's outage began, or zero if there is none.
func (g *gate) downSince() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.health.downSince
}

// refusingSince returns since when the source has been down or has asked to wait, or zero if it takes calls.
func (g *gate) refusingSince() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.health.isHeld() && !g.health.isDown() {
		return g.health.heldSince
	}
	return g.health.downSince
}
