package store

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/wf/wf/store/internal/postgres"
)

// maxGroup ends the growth of a transaction that callers keep joining.
const maxGroup = 512

// writer groups concurrent writes into one transaction. It has no goroutine:
// the caller that finds it idle leads a transaction, takes along all who wait,
// and passes the lead to the first who came too late.
type writer struct {
	backend backend
	tx      tx // the leader's

	mu      sync.Mutex
	idle    sync.Cond
	waiting []*job
	led     bool
	closed  bool
}

type job struct {
	change func(*tx) error
	// alone says that no other process may write meanwhile.
	alone bool
	err   error
	// wake tells a waiting caller that it is to lead (true), or is done.
	wake chan bool
}

func (w *writer) submit(ctx context.Context, j *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if node := w.tx.node; node != nil {
		if err := node.Away(); err != nil {
			return err
		}
	}
	w.mu.Lock()
	switch {
	case w.closed:
		w.mu.Unlock()
		return closedError(w.backend)
	case !w.led:
		w.led = true
		w.mu.Unlock()
		w.lead(j)
	default:
		j.wake = make(chan bool, 1)
		w.waiting = append(w.waiting, j)
		w.mu.Unlock()
		w.follow(ctx, j)
	}
	if j.err != nil {
		return w.backend.Explain(j.err)
	}
	return nil
}

func (w *writer) follow(ctx context.Context, j *job) {
	var lead bool
	select {
	case lead = <-j.wake:
	case <-ctx.Done():
		if w.withdraw(j) {
			j.err = ctx.Err()
			return
		}
		lead = <-j.wake
	}
	if lead {
		runtime.Gosched() // lets the last group's callers come back and join this one
		w.lead(j)
	}
}

// withdraw reports whether the job had not been taken up yet.
func (w *writer) withdraw(j *job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.waiting, j)
	if i >= 0 {
		w.waiting = slices.Delete(w.waiting, i, i+1)
	}
	return i >= 0
}

func (w *writer) lead(own *job) {
	group := w.commit(own)
	for _, j := range group[1:] {
		j.wake <- false
	}
	w.backend.Tidy(len(group))
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == 0 {
		w.led = false
		w.idle.Broadcast()
		return
	}
	w.waiting[0].wake <- true
	w.waiting = slices.Delete(w.waiting, 0, 1)
}

// commit settles first and those who join it, and returns them all.
func (w *writer) commit(first *job) []*job {
	group, alone := []*job{first}, first.alone || w.anyAlone()
	if err := w.tx.begin(alone); err != nil {
		return fail(w.gather(group, true), err)
	}
	var err error
	for i := 0; i < len(group) && err == nil; i++ {
		err = w.apply(group[i])
		if i == len(group)-1 && len(group) < maxGroup {
			group = w.gather(group, alone)
		}
	}
	switch err = w.tx.finish(err); {
	case err == nil:
	case len(group) == 1 || errors.Is(err, postgres.ErrUnsure):
		fail(group, err)
	default:
		w.commitEach(group)
	}
	return group
}

// commitEach gives each job a transaction of its own, so that only those fail
// that would have failed alone.
func (w *writer) commitEach(group []*job) {
	for i, j := range group {
		if err := w.tx.begin(j.alone); err != nil {
			fail(group[i:], err)
			return
		}
		if err := w.tx.finish(w.apply(j)); err != nil {
			j.err = err
		}
	}
}

func isAlone(j *job) bool { return j.alone }

func (w *writer) anyAlone() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.waiting, isAlone)
}

// gather adds those who wait, up to the first for whom the transaction won't do.
func (w *writer) gather(group []*job, alone bool) []*job {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := len(w.waiting)
	if first := slices.IndexFunc(w.waiting, isAlone); first >= 0 && !alone {
		n = first
	}
	group = append(group, w.waiting[:n]...)
	w.waiting = slices.Delete(w.waiting, 0, n)
	return group
}

// apply returns the job's error only if that spoils the transaction.
func (w *writer) apply(j *job) error {
	if j.err = w.tx.apply(j.change); w.tx.touched {
		return j.err
	}
	return nil
}

func fail(group []*job, err error) []*job {
	for _, j := range group {
		j.err = err
	}
	return group
}

// close refuses new writes and waits for the others.
func (w *writer) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	for w.led {
		w.idle.Wait()
	}
}
