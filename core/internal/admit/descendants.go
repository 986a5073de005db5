package admit

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// These limits end a workflow that starts itself without end.
const (
	maxStartDepth  = 32
	maxDescendants = 100_000
)

const (
	// descendantsPerSkippedCount is how many runs a count must have visited for one start to go without a count.
	descendantsPerSkippedCount = 100
	// maxRememberedRoots bounds descendantLimit.uncounted.
	maxRememberedRoots = 1024
)

// descendantLimit holds the descendants of each root run to the limits. The zero value is ready, and safe for concurrent use.
//
// Counting at every start would make a large fan-out quadratic. So a count also clears a few later starts, as far as they fit
// under the limit. Other servers, and starts that are under way, are not seen by that, and can exceed the limit a little.
type descendantLimit struct {
	// counts lets the starts of one root that come together share a count.
	counts singleflight.Group

	mu sync.Mutex
	// uncounted has, by root, the starts that its last count has cleared.
	uncounted map[string]int
}

// allowOneMore gives too_large if a new run with that lineage would exceed a limit.
func (l *descendantLimit) allowOneMore(ctx context.Context, children record.Children, lineage record.Lineage) error {
	if lineage.Depth > maxStartDepth {
		return diag.Errorf(diag.TooLarge,
			"a chain of starts is at most %d deep, and this one began with the run %s", maxStartDepth, lineage.Root)
	}
	if l.takeUncounted(lineage.Root) {
		return nil
	}
	_, err, _ := l.counts.Do(lineage.Root, func() (any, error) {
		// Other steps may wait for this count, so the end of this one must not cut it.
		return nil, l.count(context.WithoutCancel(ctx), children, lineage.Root)
	})
	return err
}

// count gives too_large if the root is at its limit, and otherwise clears some later starts.
func (l *descendantLimit) count(ctx context.Context, children record.Children, root string) error {
	unfinished, err := children.CountUnfinished(ctx, root)
	if err != nil {
		return err
	}
	if unfinished >= maxDescendants {
		return diag.Errorf(diag.TooLarge,
			"the run %s has %d unfinished descendants, which is the most that it may have", root, maxDescendants)
	}
	l.setUncounted(root, min(unfinished/descendantsPerSkippedCount, maxDescendants-unfinished-1))
	return nil
}

func (l *descendantLimit) takeUncounted(root string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.uncounted[root] == 0 {
		return false
	}
	l.uncounted[root]--
	return true
}

func (l *descendantLimit) setUncounted(root string, starts int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if starts == 0 {
		delete(l.uncounted, root)
		return
	}
	if l.uncounted == nil || len(l.uncounted) >= maxRememberedRoots {
		l.uncounted = map[string]int{}
	}
	l.uncounted[root] = starts
}
