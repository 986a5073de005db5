package code

import (
	"context"
	"runtime"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/code/worker"
)

const (
	// idleTime is how long a worker waits for its next call.
	idleTime = time.Minute
	// spareWorkers are for checks and draft.test, so that those don't wait behind the steps of runs.
	spareWorkers = 2
)

// MaxConcurrent returns how many steps of runs may compute at once. It exceeds
// the cores of a small machine, so that a few slow steps don't hold up all others.
func MaxConcurrent() int { return min(max(runtime.GOMAXPROCS(0), 4), 16) }

// Source runs and checks code. It is safe for concurrent use.
type Source struct {
	pool *pool
}

// New returns a Source that has no worker yet. A result may have at most maxValueBytes.
func New(maxValueBytes int) *Source {
	return &Source{pool: newPool(MaxConcurrent()+spareWorkers, idleTime, maxValueBytes)}
}

// Call runs or checks the code in the call's input: see capability.CodeSource.
func (s *Source) Call(ctx context.Context, call capability.Call) capability.Result {
	request := worker.Frame{Kind: worker.Run, Data: call.Input}
	if call.Capability == capability.CheckCode {
		request.Kind = worker.Check
	}
	p, err := s.pool.take(ctx)
	if err != nil {
		return capability.Failed(capability.Unsent, diag.Internal, "no worker could run the code: %v", err)
	}
	defer s.pool.release(p)
	return p.exchange(ctx, request)
}

// Close ends the workers, also those that are busy, and returns once they have gone.
func (s *Source) Close() { s.pool.close() }
