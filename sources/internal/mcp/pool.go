package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/capability"
)

const reclaimEvery = time.Second

var (
	errStopped       = errors.New("the source was stopped")
	errNewCredential = errors.New("its credential has changed")
	errRunEnded      = errors.New("the run has ended")
)

// gate is a lock that a context can stop waiting for.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) bool {
	select {
	case g <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (g gate) leave() { <-g }

// slot holds one session after another: the shared one, or one run's.
type slot struct {
	source  *source
	perRun  bool
	session atomic.Pointer[session]
	called  atomic.Bool
	// failure is that of the last try to open a session.
	failure atomic.Pointer[fault]

	opening gate
	// reported is the lost session that the run has been told of. opening guards it.
	reported *session

	life context.Context
	end  context.CancelCauseFunc
}

func (s *source) newSlot(perRun bool) *slot {
	place := &slot{source: s, perRun: perRun, opening: newGate()}
	place.life, place.end = context.WithCancelCause(s.life)
	return place
}

func (s *source) slotOf(run string) *slot {
	if !s.perRun || run == "" {
		return s.shared
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runs[run] == nil {
		s.runs[run] = s.newSlot(true)
	}
	return s.runs[run]
}

func (s *source) Keeps(run string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[run] != nil && s.runs[run].session.Load().usable()
}

func (s *source) EndRun(run string) {
	if shared := s.shared.session.Load(); shared != nil {
		shared.forget(run)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if place := s.runs[run]; place != nil {
		place.end(errRunEnded)
		delete(s.runs, run)
	}
}

func (p *slot) firstCall() bool { return !p.called.Swap(true) }

// use does work on the slot's session. Work that never left, because the session
// turned out to be gone, is done once more on the next.
func (p *slot) use(ctx context.Context, work func(*session) *fault) *fault {
	for again := true; ; again = false {
		s, f := p.acquire(ctx)
		if f != nil {
			return f
		}
		f = work(s)
		s.release()
		if f == nil {
			return nil
		}
		if !again || f.delivery != capability.Unsent || s.usable() || ctx.Err() != nil {
			return f.hidden(s.hide)
		}
	}
}

// dropOutdated retires a shared session whose credential has been replaced. A
// run keeps its own, which has state that the run can't do without.
func (p *slot) dropOutdated(ctx context.Context) {
	if s := p.session.Load(); !p.perRun && s.usable() && p.source.Auth.Outdated(ctx, s.credential) {
		s.retire(errNewCredential)
	}
}

// acquire returns a session that must be released. Callers that wait together
// for a new one share the outcome of one try.
func (p *slot) acquire(ctx context.Context) (*session, *fault) {
	p.dropOutdated(ctx)
	if s := p.session.Load(); s.hold() {
		return s, nil
	}
	earlier := p.failure.Load()
	if ctx.Err() != nil || !p.opening.enter(ctx) {
		return nil, abandoned(ctx, capability.Unsent, "waiting for a session")
	}
	defer p.opening.leave()
	old := p.session.Load()
	if old.hold() {
		return old, nil
	}
	if f := p.failure.Load(); f != earlier {
		return nil, f
	}
	if p.perRun && old != p.reported {
		p.reported = old
		return nil, sessionLost(old.whyLost()).hidden(old.hide)
	}
	s, f := p.open(ctx)
	if f != nil {
		if ctx.Err() == nil {
			p.failure.Store(f)
		}
		return nil, f
	}
	s.replaces = old != nil
	p.session.Store(s)
	return s, nil
}

// open takes a place in the pool for a run's session, until that has closed.
func (p *slot) open(ctx context.Context) (*session, *fault) {
	if !p.perRun {
		return p.source.open(ctx, p.life, func() {})
	}
	places := p.source.places
	for {
		select {
		case places <- struct{}{}:
			return p.source.open(ctx, p.life, func() { <-places })
		case <-time.After(reclaimEvery):
			p.source.reclaim(ctx)
		case <-p.life.Done():
			return nil, faultf(capability.Unsent, codeCancelled, "%v", context.Cause(p.life))
		case <-ctx.Done():
			return nil, abandoned(ctx, capability.Unsent, fmt.Sprintf("waiting for a session: other runs hold all %d (max_sessions)", cap(places)))
		}
	}
}

// reclaim closes the sessions of runs that ended in another process. Of all the
// calls that wait, one a second does so.
func (s *source) reclaim(ctx context.Context) {
	s.mu.Lock()
	if s.RunEnded == nil || time.Since(s.reclaimed) < reclaimEvery {
		s.mu.Unlock()
		return
	}
	s.reclaimed = time.Now()
	runs := maps.Clone(s.runs)
	s.mu.Unlock()
	for run, place := range runs {
		if place.session.Load() != nil && s.RunEnded(ctx, run) {
			s.EndRun(run)
		}
	}
}

func sessionLost(why string) *fault {
	return faultf(capability.Unsent, capability.SessionLost, "this run's session is gone, with its state: %s", why)
}
