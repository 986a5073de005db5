package store

import (
	"context"
	"slices"
	"sync"
)

// maxGroup is the size at which a group stops taking in more jobs. Without it,
// callers who keep arriving could hold off the commit forever.
const maxGroup = 512

// gatherJobs is how many jobs the leader lets gather while more are on their way.
const gatherJobs = 32

// writer groups concurrent writes into one transaction.
//
// It has no goroutine, so a write that arrives alone is handed to nobody. The
// caller that finds the writer idle becomes the leader: it runs its own job and
// those of the callers who wait, commits, and passes the lead to the first caller
// who came too late.
//
// The callers of one group mostly come back at once with their next write. So the
// next group stays open until each of them has had a processor, and the leader
// applies their jobs meanwhile. That needs no timer, since they are all ready to run.
type writer struct {
	backend backend
	// tx is used only by the leader.
	tx *tx

	mu sync.Mutex
	// idle is signalled when hasLeader becomes false.
	idle sync.Cond
	// gathered is signalled when hasGathered becomes true.
	gathered sync.Cond
	waiting  []*writeJob
	// resuming counts the callers whose jobs are done, and who have yet to get a processor.
	resuming  int
	hasLeader bool
	closed    bool
}

// writeJob is one caller's write.
type writeJob struct {
	change func(*tx) error
	// exclusive says that no other process may write meanwhile.
	exclusive bool
	// err is the outcome. The caller may read it once it has been woken, or has led.
	err error
	// wake is made only for a job that has to wait, and gets one value.
	wake chan wakeReason
}

type wakeReason bool

const (
	jobDone  wakeReason = false
	takeLead wakeReason = true
)

func newWriter(b backend) *writer {
	w := &writer{backend: b, tx: newTx(b)}
	w.idle.L = &w.mu
	w.gathered.L = &w.mu
	return w
}

// submit returns once the job is on disk, or has failed. ctx ends the wait only
// until a leader takes the job up, so an error of ctx means that nothing was written.
func (w *writer) submit(ctx context.Context, job *writeJob) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.backend.Outage(); err != nil {
		return err
	}
	isLeader, err := w.enter(job)
	if err != nil {
		return err
	}
	if isLeader {
		w.lead(job)
	} else {
		w.follow(ctx, job)
	}
	if job.err != nil {
		return w.backend.WrapError(job.err)
	}
	return nil
}

// enter makes the caller the leader if there is none, and otherwise queues its job.
func (w *writer) enter(job *writeJob) (isLeader bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return false, closedError(w.backend)
	}
	if !w.hasLeader {
		w.hasLeader = true
		return true, nil
	}
	job.wake = make(chan wakeReason, 1)
	w.waiting = append(w.waiting, job)
	w.signalIfGathered()
	return false, nil
}

// follow waits until a leader has done the job, or has passed the lead to this caller.
func (w *writer) follow(ctx context.Context, job *writeJob) {
	var reason wakeReason
	select {
	case reason = <-job.wake:
	case <-ctx.Done():
		if w.withdraw(job) {
			job.err = ctx.Err()
			return
		}
		reason = <-job.wake
	}
	if reason == takeLead {
		w.lead(job)
	} else {
		w.addResuming(-1)
	}
}

func (w *writer) addResuming(callers int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.resuming += callers
	w.signalIfGathered()
}

// hasGathered reports whether the leader should go on. The caller holds mu.
func (w *writer) hasGathered() bool {
	return w.resuming == 0 || len(w.waiting) >= gatherJobs
}

func (w *writer) signalIfGathered() {
	if w.hasGathered() {
		w.gathered.Signal()
	}
}

// gather leaves the processor to the last group's callers, until enough of them
// have come back, or all have had the chance.
func (w *writer) gather() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.hasGathered() {
		w.gathered.Wait()
	}
}

// withdraw takes a job out of the queue. It reports false if a leader came first.
func (w *writer) withdraw(job *writeJob) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.waiting, job)
	if i < 0 {
		return false
	}
	w.waiting = slices.Delete(w.waiting, i, i+1)
	return true
}

// lead commits one group, which begins with the leader's own job.
func (w *writer) lead(own *writeJob) {
	w.gather() // Before the transaction, this also gives other processes a chance to write.
	group := w.commitGroup(own)
	w.addResuming(len(group) - 1)
	for _, follower := range group[1:] {
		follower.wake <- jobDone
	}
	w.backend.Maintain(len(group))
	w.passLead()
}

func (w *writer) passLead() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == 0 {
		w.hasLeader = false
		w.idle.Broadcast()
		return
	}
	w.waiting[0].wake <- takeLead
	w.waiting = slices.Delete(w.waiting, 0, 1)
}

// commitGroup runs first and the jobs that join it. It returns them all, each with its outcome.
func (w *writer) commitGroup(first *writeJob) []*writeJob {
	group := []*writeJob{first}
	exclusive := first.exclusive || w.hasExclusiveWaiting()
	if err := w.tx.begin(exclusive); err != nil {
		// All who wait would meet the same fault, each after a timeout of its own.
		group = w.takeWaiting(group, true)
		failAll(group, err)
		return group
	}
	group, err := w.applyGroup(group, exclusive)
	if err == nil {
		err = w.tx.commit()
	}
	if err == nil {
		return group
	}
	w.tx.rollback()
	if len(group) == 1 || w.backend.MayHaveCommitted(err) {
		failAll(group, err)
	} else {
		w.commitSeparately(group)
	}
	return group
}

// applyGroup runs the jobs, and takes in those that arrive meanwhile. It returns
// the grown group, also with an error that spoils the transaction.
func (w *writer) applyGroup(group []*writeJob, exclusive bool) ([]*writeJob, error) {
	for i := 0; i < len(group); i++ {
		err := w.apply(group[i])
		isLast := i == len(group)-1
		if isLast && len(group) < maxGroup {
			w.gather()
			group = w.takeWaiting(group, exclusive)
		}
		if err != nil {
			return group, err
		}
	}
	return group, nil
}

// apply runs a job and records its outcome. It returns the job's error only if
// that spoils the transaction.
func (w *writer) apply(job *writeJob) error {
	job.err = w.tx.apply(job.change)
	if w.tx.dirty {
		return job.err
	}
	return nil
}

// commitSeparately gives each job a transaction of its own, so that only those
// fail that would have failed alone.
func (w *writer) commitSeparately(group []*writeJob) {
	for i, job := range group {
		if err := w.tx.begin(job.exclusive); err != nil {
			failAll(group[i:], err)
			return
		}
		err := w.apply(job)
		if err == nil {
			err = w.tx.commit()
		}
		if err != nil {
			w.tx.rollback()
			job.err = err
		}
	}
}

func isExclusive(job *writeJob) bool { return job.exclusive }

func (w *writer) hasExclusiveWaiting() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.waiting, isExclusive)
}

// takeWaiting moves the waiting jobs to the group, in order. Unless the
// transaction is exclusive, it stops before the first job that needs one that is.
func (w *writer) takeWaiting(group []*writeJob, exclusive bool) []*writeJob {
	w.mu.Lock()
	defer w.mu.Unlock()
	count := len(w.waiting)
	if !exclusive {
		if i := slices.IndexFunc(w.waiting, isExclusive); i >= 0 {
			count = i
		}
	}
	group = append(group, w.waiting[:count]...)
	w.waiting = slices.Delete(w.waiting, 0, count)
	return group
}

func failAll(group []*writeJob, err error) {
	for _, job := range group {
		job.err = err
	}
}

// close refuses new writes, and waits for those that have been submitted.
func (w *writer) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	for w.hasLeader {
		w.idle.Wait()
	}
}
