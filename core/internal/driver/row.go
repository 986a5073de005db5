package driver

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// A run's row says where the run stands, so that a list, a summary or the scheduler
// needs no replay. Writing it costs more than appending an entry, so a commit does
// that only when the row would say something new.

// rowContents stands for the part of a row's Detail that can change while its status stays.
type rowContents struct {
	interrupts machine.InterruptCounts
	waits      []machine.Wait
	// asked is the row's Detail.Asked. The questions that it counts have raised their alerts.
	asked     int
	usage     journal.Usage
	isUndoing bool
}

// rowContents returns what a row with that status would show now.
func (r *run) rowContents(status record.Status) rowContents {
	var few [2]machine.Wait
	waits := r.machine.AppendWaits(few[:0])
	// The machine doesn't know which of its calls are out, and which are held up.
	if !r.hasCallsOut() {
		waits = slices.DeleteFunc(waits, func(w machine.Wait) bool { return w.Kind == machine.ForCall })
	}
	if r.isHeldBack && !status.Ended() {
		waits = append(waits, machine.Wait{Kind: machine.ForTurn, Key: r.machine.Start().TurnKey})
	} else if r.onlyWaitsForMemory() {
		// It is about to give up its places at the sources, so it waits for none of them.
		waits = append(waits, machine.Wait{Kind: machine.ForMemory})
	} else if source := r.awaitedSource(); source != "" && status != record.Queued && !status.Ended() {
		waits = append(waits, machine.Wait{Kind: machine.ForSource, Source: source})
	}
	kept := r.rowShows.waits // Most commits wait for the same as the last, and so need no new list.
	if !slices.Equal(waits, kept) {
		kept = append([]machine.Wait(nil), waits...)
	}
	interrupts := r.machine.InterruptCounts()
	return rowContents{interrupts: interrupts, waits: kept, asked: interrupts.Opened, usage: r.machine.Usage(), isUndoing: r.machine.IsUndoing()}
}

// isRowOutdated reports whether the stored row differs from the one that the run has come to.
func (r *run) isRowOutdated(state record.RunState, shows rowContents) bool {
	if !state.Owned || state.Status != r.row.Status || len(state.Needs) != len(r.row.Needs) {
		return true
	}
	if shows.isUndoing != r.rowShows.isUndoing {
		return true
	}
	questionsDiffer := shows.interrupts != r.rowShows.interrupts || shows.asked != r.rowShows.asked
	return questionsDiffer || shows.usage != r.rowShows.usage || !slices.Equal(shows.waits, r.rowShows.waits)
}

// nextState decides the run's status, and whether this process keeps the run. It leaves the Detail out.
func (r *run) nextState() record.RunState {
	now := r.driver.now()
	state := record.RunState{Status: record.Status(r.machine.Status()), UpdatedAt: now.Time(), Needs: r.needs()}
	if state.Status.Ended() {
		return state
	}

	if r.isHeldBack {
		state.Status = record.Queued
		state.AwaitsTurn = true
		return state
	}
	if r.onlyWaitsForSources() || r.onlyWaitsForMemory() {
		state.Status = record.Waiting
		state.Owned = true
		return state
	}
	if state.Status == record.Running {
		if r.hasCallsOut() || r.mayStartWork() {
			state.Owned = true
			return state
		}
		// The queue is in the order of the starts, so a run that returns to it loses no turn.
		state.Status = record.Queued
		state.WakeAt = min(now, journal.TimeOf(r.row.StartedAt)).Time()
		return state
	}

	_, due := r.machine.NextTimer()
	if due == 0 {
		return state // Only an answer or an event can wake it.
	}
	// A short wait isn't worth parking the run, and replaying it afterwards.
	isShortWait := state.Status == record.Waiting && due <= now.Add(pollInterval)
	if isShortWait && r.mayStartWork() {
		state.Owned = true
		return state
	}
	state.WakeAt = due.Time()
	return state
}

func (r *run) hasCallsOut() bool {
	return len(r.inFlight) > 0 || len(r.outbox) > 0
}

// needs returns the features that the journal will need with the pending entries.
// The row has them too, so that an older wf can pass over the run without claiming it.
func (r *run) needs() []string {
	needs := r.row.Needs
	for _, entry := range r.pending {
		needs = union(needs, entry.Needs)
	}
	return needs
}

// refersToFiles reports whether an event brings a stored file into its run.
func refersToFiles(event *journal.Event) bool {
	hasFile := func(data []byte) bool { return len(record.FileIDs(data)) > 0 }
	start := event.Start
	if start == nil {
		return hasFile(event.Output)
	}
	for _, past := range start.Past {
		if hasFile(past.Output) {
			return true
		}
	}
	return hasFile(start.Input) || hasFile(start.State)
}

func (r *run) withDetail(state record.RunState, shows rowContents) record.RunState {
	detail := r.machine.Detail()
	detail.WaitingFor = shows.waits
	state.Detail = journal.Marshal(detail)
	if brief := detail.Brief(); brief != (machine.Brief{}) {
		state.Brief = journal.Marshal(brief)
	}
	state.Asking = len(detail.Interrupts) > 0
	if detail.MoreInterrupts > 0 {
		state.Needs = union(state.Needs, []string{feature.MoreInterrupts})
	}
	return state
}

// alertFor returns the alert that a commit which leads to the row raises, or nil. A question
// is news in the commit that opens it, whatever the run's other branches do, and again only if its "notify" fails.
func (r *run) alertFor(row record.Run) *record.Alert {
	alert := r.driver.config.Alert
	if alert == nil {
		return nil
	}
	if row.Status == record.Failed {
		return alert(row, nil)
	}
	question := cmp.Or(
		r.machine.FirstFailedNoticeAfter(r.rowShows.interrupts.FailedNotices),
		r.machine.FirstInterruptAfter(r.rowShows.asked),
	)
	if question == nil {
		return nil
	}
	return alert(row, question)
}
