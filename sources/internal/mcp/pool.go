package mcp

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/capability"
)

// reclaimEvery is how often a full pool looks for sessions whose runs have ended.
const reclaimEvery = time.Second

// The reasons for which the pool ends a session.
var (
	errStopped       = errors.New("the source was stopped")
	errNewCredential = errors.New("its credential has changed")
	errRunEnded      = errors.New("the run has ended")
)

// slot holds one session after another: the shared one, or one run's.
type slot struct {
	source *source
	perRun bool
	// called says that the slot's run has called a tool through it.
	called atomic.Bool

	// openMu is held by the one caller that may open a session. It guards handshakeDone.
	openMu contextMutex
	// handshakeDone is closed once the latest handshake has stored session or openFault.
	// It is nil before the first.
	handshakeDone chan struct{}
	// session is the latest one, which may be lost. It is nil before the first.
	session atomic.Pointer[session]
	// openFault is the latest failure to open a session.
	openFault atomic.Pointer[fault]
	// used is the session of the latest request. One that was only prepared has no state to lose.
	used atomic.Pointer[session]
	// reported is the lost session that the run has been told of.
	reported atomic.Pointer[session]

	// life ends with the slot's run or with the source, and ends the session.
	life context.Context
	end  context.CancelCauseFunc
}

func (s *source) newSlot(perRun bool) *slot {
	sl := &slot{source: s, perRun: perRun, openMu: newContextMutex()}
	sl.life, sl.end = context.WithCancelCause(s.life)
	return sl
}

// slotOf returns the slot that a run uses, and makes it at the run's first request.
func (s *source) slotOf(run string) *slot {
	if s.sharesSession(run) {
		return s.shared
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ownSlotOf(run)
}

func (s *source) sharesSession(run string) bool { return !s.perRun || run == "" }

// ownSlotOf is slotOf for a run that has a session of its own. The caller holds s.mu.
func (s *source) ownSlotOf(run string) *slot {
	if s.runs[run] == nil {
		s.runs[run] = s.newSlot(true)
	}
	return s.runs[run]
}

// Prepared reports whether the run's session is open, or its next call fails at once with session_lost.
func (s *source) Prepared(run string) bool {
	if s.sharesSession(run) {
		return s.Connected()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sl := s.runs[run]
	if sl == nil {
		return false
	}
	sess := sl.session.Load()
	return sess.usable() || sl.isUnreported(sess)
}

// Prepare opens the run's session. It leaves a lost one for the run's next call to report.
func (s *source) Prepare(ctx context.Context, run string) *capability.Failure {
	sl := s.slotUnlessDone(ctx, run)
	if sl == nil {
		return contextFault(ctx, capability.Unsent, "waiting for a session").result().Error
	}
	sess, f := sl.acquire(ctx, func(*session) *fault { return nil })
	if f != nil {
		return f.result().Error
	}
	if sess != nil {
		sess.release()
	}
	return nil
}

// slotUnlessDone is slotOf, but gives a run no slot once ctx has ended. That happens
// before EndRun takes the lock, so no slot is made that EndRun would miss.
func (s *source) slotUnlessDone(ctx context.Context, run string) *slot {
	if s.sharesSession(run) {
		return s.shared
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return nil
	}
	return s.ownSlotOf(run)
}

// Keeps reports whether the run has a working session of its own.
func (s *source) Keeps(run string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	sl := s.runs[run]
	return sl != nil && sl.session.Load().usable()
}

// EndRun ends the run's own session, and doesn't wait for it to close.
func (s *source) EndRun(run string) {
	if shared := s.shared.session.Load(); shared != nil {
		shared.forgetRun(run)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl := s.runs[run]; sl != nil {
		sl.end(errRunEnded)
		delete(s.runs, run)
	}
}

// use does work on the slot's session. Work that was never sent, because the
// session turned out to be gone, is done once more on the next session.
func (sl *slot) use(ctx context.Context, work func(*session) *fault) *fault {
	f, mayRetry := sl.useOnce(ctx, work)
	if mayRetry {
		f, _ = sl.useOnce(ctx, work)
	}
	return f
}

func (sl *slot) useOnce(ctx context.Context, work func(*session) *fault) (f *fault, mayRetry bool) {
	sess, f := sl.acquire(ctx, sl.reportLoss)
	if f != nil {
		return f, false
	}
	sl.used.Store(sess)
	f = work(sess)
	sess.release()
	if f == nil {
		return nil, false
	}
	mayRetry = f.delivery == capability.Unsent && !sess.usable() && ctx.Err() == nil
	return f.hidden(sess.hide), mayRetry
}

// retireOutdated retires a shared session whose credential has been replaced. A
// run keeps its own, which has state that the run can't do without.
func (sl *slot) retireOutdated(ctx context.Context) {
	sess := sl.session.Load()
	if sl.perRun || !sess.usable() {
		return
	}
	if sl.source.Auth.Outdated(ctx, sess.credential) {
		sess.retire(errNewCredential)
	}
}

// acquire returns a session that the caller must release. Callers that wait
// together for a new one share the outcome of one try. If the run has yet to hear
// that its session is lost, acquire opens none, and returns the fault of onLoss.
func (sl *slot) acquire(ctx context.Context, onLoss func(lost *session) *fault) (*session, *fault) {
	sl.retireOutdated(ctx)
	if sess := sl.session.Load(); sess.tryAcquire() {
		return sess, nil
	}

	faultBefore := sl.openFault.Load()
	if ctx.Err() != nil || !sl.openMu.lock(ctx) {
		return nil, contextFault(ctx, capability.Unsent, "waiting for a session")
	}
	defer sl.openMu.unlock()
	if !sl.awaitHandshake(ctx) {
		return nil, contextFault(ctx, capability.Unsent, "connecting")
	}

	// Another caller may have succeeded or failed while this one waited.
	previous := sl.session.Load()
	if previous.tryAcquire() {
		return previous, nil
	}
	if f := sl.openFault.Load(); f != faultBefore {
		return nil, f
	}
	if sl.isUnreported(previous) {
		return nil, onLoss(previous)
	}
	return sl.open(ctx)
}

// isUnreported reports whether the run must still be told if this session is lost.
func (sl *slot) isUnreported(sess *session) bool {
	hasRunState := sl.perRun && sess != nil && sess == sl.used.Load()
	return hasRunState && sess != sl.reported.Load()
}

// reportLoss tells the run, once, that its session is lost. Its next call gets a new one.
func (sl *slot) reportLoss(lost *session) *fault {
	sl.reported.Store(lost)
	return sessionLost(lost.whyLost()).hidden(lost.hide)
}

// reclaim closes the sessions of runs that ended in another process. Of all the
// calls that wait for a permit, one a second does so.
func (s *source) reclaim(ctx context.Context) {
	s.mu.Lock()
	if s.RunEnded == nil || time.Since(s.reclaimedAt) < reclaimEvery {
		s.mu.Unlock()
		return
	}
	s.reclaimedAt = time.Now()
	runs := maps.Clone(s.runs)
	s.mu.Unlock()

	// RunEnded reads the store, so it is called without the lock.
	for run, sl := range runs {
		if sl.session.Load() != nil && s.RunEnded(ctx, run) {
			s.EndRun(run)
		}
	}
}

func sessionLost(why string) *fault {
	return faultf(capability.Unsent, capability.SessionLost, "this run's session is gone, with its state: %s", why)
}
