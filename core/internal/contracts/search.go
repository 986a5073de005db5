package contracts

import (
	"context"
	"sync"
	"time"
)

// A search asks several sources at once, and goes on without those that are slow to start.

const (
	// searchTimeout is enough for an ordinary source to start, so that the first search finds it.
	searchTimeout = 3 * time.Second
	// commandSearchTimeout takes its place in a process that doesn't serve. A start ends with
	// that process, so no later search would find the source either.
	commandSearchTimeout = 10 * time.Second
	// lateTimeout is for a source that an earlier search has waited for in vain. It is
	// enough to get the listing of one that has started since.
	lateTimeout = 100 * time.Millisecond
)

// search asks, concurrently, those of the sources that have not been asked yet.
func (f *Finder) search(sources []Source) {
	answers := make([]answer, len(sources))
	var asking sync.WaitGroup
	for i, source := range sources {
		if known, asked := f.answers[source.ID]; asked {
			answers[i] = known
			continue
		}
		asking.Go(func() { answers[i] = f.library.askBriefly(f.ctx, source.ID) })
	}
	asking.Wait()
	for i, source := range sources {
		f.answers[source.ID] = answers[i]
	}
}

// askBriefly waits for a source only as long as a search does. The source goes on starting.
func (l *Library) askBriefly(ctx context.Context, source string) answer {
	brief, cancel := context.WithTimeout(ctx, l.timeoutFor(source))
	defer cancel()
	offer, err := l.Offer(brief, source, l.Cached)
	late := brief.Err() != nil // There may be an offer all the same: the last one seen.
	if ctx.Err() == nil {      // A caller that has left says nothing about the source.
		l.setLate(source, late)
	}
	return answer{offer: offer, err: err, late: late}
}

func (l *Library) timeoutFor(source string) time.Duration {
	l.mu.RLock()
	defer l.mu.RUnlock()
	switch {
	case l.late[source]:
		return lateTimeout
	case l.Serving:
		return searchTimeout
	default:
		return commandSearchTimeout
	}
}

func (l *Library) setLate(source string, late bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.late == nil {
		l.late = map[string]bool{}
	}
	l.late[source] = late
}
