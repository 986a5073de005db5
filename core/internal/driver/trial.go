package driver

import (
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// A run that kills its process would kill each next owner too. The store counts the owners that
// have died since a run last advanced, but that count also rises for the runs that only stood beside it.
//
// So a run with some deaths is a suspect, and computes only on trial: one suspect at a time, after
// a commit that says so. The commit that follows the computing takes the mark back, and a
// death leaves it. A kill or another run's fault can leave a mark too, so a trial counts for little until its
// work proves to be heavy. A run is set aside (set_aside.go) after two heavy trials, or after many light ones.

const (
	// suspectAfterDeaths is the count of deaths from which a run computes on trial.
	suspectAfterDeaths = 2
	// maxExcusedDeaths is how many deaths are put down to the other runs of a process. No trial
	// covers a call, so one that kills the process must fail as "crashed" in the end.
	maxExcusedDeaths = 6
	// These are what a death during a trial adds to the run's Trials.
	lightTrial = 1
	heavyTrial = replay.MaxTrials / 2
)

// beginTrial is called before the run computes. It does nothing unless the run is a suspect.
func (r *run) beginTrial() error {
	d := r.driver
	if r.isOnTrial || r.row.Deaths.Count < suspectAfterDeaths {
		return nil
	}
	select {
	case d.trial <- struct{}{}:
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
	r.isOnTrial = true
	r.trialWeight = 0
	return r.markTrial(lightTrial)
}

// markTrial stores what a death would now count against the run. It does nothing unless that is more than before.
func (r *run) markTrial(weight int) error {
	if !r.isOnTrial || weight <= r.trialWeight {
		return nil
	}
	r.trialWeight = weight
	marked := r.row.Deaths
	marked.Trials += weight
	return r.writeDeaths(marked)
}

// deathsToCommit returns what the next commit must store of the run's deaths, or nil.
func (r *run) deathsToCommit() *record.Deaths {
	if r.row.Deaths.Count > 0 && slices.ContainsFunc(r.pending, isAdvance) {
		return &record.Deaths{}
	}
	if r.isOnTrial {
		return new(r.row.Deaths)
	}
	return nil
}

// isAdvance reports whether an entry ends a step, and is more than the aftermath of a death.
func isAdvance(entry *journal.Entry) bool {
	return len(entry.Trace) > 0 && entry.Delivery != journal.Orphaned
}

// endTrial lets the next suspect begin. The mark has been taken back.
func (r *run) endTrial() {
	if r.isOnTrial {
		r.isOnTrial = false
		<-r.driver.trial
	}
}

// abandonTrial is for a run that stops computing without a commit, as in a halt.
func (r *run) abandonTrial() {
	if r.isOnTrial {
		_ = r.writeDeaths(r.row.Deaths) // If this fails the mark stays, and one is not enough to set a run aside.
		r.endTrial()
	}
}

func (r *run) writeDeaths(deaths record.Deaths) error {
	return r.write(record.Commit{Run: r.row.ID, Epoch: r.row.Epoch, Deaths: &deaths}, nil)
}

// isExcused reports whether the latest death may have been another run's doing, and so doesn't count against this one's calls.
func (r *run) isExcused() bool {
	deaths := r.row.Deaths
	return !deaths.Alone && 0 < deaths.Count && deaths.Count <= maxExcusedDeaths
}
