package code

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

var errClosed = errors.New("wf is shutting down")

// pool starts workers as calls need them, and keeps them for the next calls.
type pool struct {
	// slots has an item for each call that holds a worker.
	slots         chan struct{}
	idleTime      time.Duration
	maxValueBytes int

	// mu guards the fields below, and the idleTimer of each process.
	mu sync.Mutex
	// all has every worker that has not been stopped.
	all map[*process]bool
	// idle has the most recently used last. That one is taken first, so that the others can end.
	idle   []*process
	closed bool
}

func newPool(size int, idleTime time.Duration, maxValueBytes int) *pool {
	return &pool{
		slots:         make(chan struct{}, size),
		idleTime:      idleTime,
		maxValueBytes: maxValueBytes,
		all:           map[*process]bool{},
	}
}

// take waits for a free slot, and returns a worker that the caller must release.
func (l *pool) take(ctx context.Context) (*process, error) {
	select {
	case l.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, errors.New("all workers were busy")
	}
	for p := l.takeIdle(); p != nil; p = l.takeIdle() {
		if p.isUsable() {
			return p, nil
		}
		l.stop(p)
	}
	p, err := l.start()
	if err != nil {
		<-l.slots
	}
	return p, err
}

// takeIdle returns nil if no worker is idle.
func (l *pool) takeIdle() *process {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return nil
	}
	p := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	p.idleTimer.Stop()
	return p
}

func (l *pool) start() (*process, error) {
	p, err := startProcess(l.maxValueBytes)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	l.all[p] = true
	isClosed := l.closed
	l.mu.Unlock()
	if isClosed {
		l.stop(p)
		return nil, errClosed
	}
	return p, nil
}

// release frees the caller's slot, and keeps its worker if that can serve again.
func (l *pool) release(p *process) {
	defer func() { <-l.slots }()
	if !p.isUsable() {
		l.stop(p)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.idle = append(l.idle, p)
		p.idleTimer = time.AfterFunc(l.idleTime, func() { l.stopIfIdle(p) })
	}
}

func (l *pool) stopIfIdle(p *process) {
	l.mu.Lock()
	i := slices.Index(l.idle, p)
	if i >= 0 {
		l.idle = slices.Delete(l.idle, i, i+1)
	}
	l.mu.Unlock()
	if i >= 0 {
		l.stop(p)
	}
}

func (l *pool) stop(p *process) {
	p.child.Kill()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.all, p)
}

func (l *pool) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, p := range l.idle {
		p.idleTimer.Stop()
	}
	l.idle = nil
	for p := range l.all {
		p.child.Kill()
	}
}
