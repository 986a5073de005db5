package trigger

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// Anyone can send a request with a wrong proof, so these bound what that costs, for each webhook in each process.
const (
	storeRejectionEvery = time.Second
	logRejectionEvery   = time.Minute
)

// throttle lets something happen at most once in an interval. It is safe for concurrent use.
type throttle struct{ last atomic.Pointer[time.Time] }

func (t *throttle) allows(now time.Time, interval time.Duration) bool {
	last := t.last.Load()
	isDue := last == nil || now.Sub(*last) >= interval
	return isDue && t.last.CompareAndSwap(last, &now)
}

// noteRejection leaves a trace of a request that has not proved the secret. It keeps nothing of the request.
func (s *Service) noteRejection(ctx context.Context, webhook record.Trigger, h *hook, cause error) {
	now := time.Now()
	reason := reply.AsError(cause).Message
	if h.rejectionLogs.allows(now, logRejectionEvery) {
		s.Log.Warn("a webhook rejected a request; it logs at most one a minute", "trigger", webhook.ID, "reason", reason)
	}
	if s.Store.Deliveries == nil || !h.rejectionWrites.allows(now, storeRejectionEvery) {
		return
	}
	if CheckFeatures(webhook) != nil || s.checkArtifactFeatures(ctx, webhook.Deployment) != nil {
		return // Only a newer wf may write to this webhook.
	}
	// The sender must get its 401 whatever the store says, and a store that can't write is reported elsewhere.
	_ = s.Store.Deliveries.Reject(ctx, webhook.ID, now, reason)
}
