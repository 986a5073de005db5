package driver

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// A run that is set aside is never replayed. Only its row changes: that asks a person
// a question, which the journal doesn't know. They may cancel the run, or grant it one more trial.

// errReleased tells a run's goroutine that a commit has given up the ownership, before the run had a machine.
var errReleased = errors.New("the run has been released")

// serveSetAside takes the place of a replay. It applies the first request that has come,
// and else sets the run aside. The sender of any further request tries again.
func (r *run) serveSetAside() error {
	d := r.driver
	old, _ := replay.DetailOf(r.row) // A row that can't be read is only written again.
	detail := machine.Detail{Warnings: old.Warnings, Asked: old.Asked}
	row := r.row
	row.RunState = record.RunState{UpdatedAt: d.now().Time(), Needs: r.row.Needs}

	wasSetAside := len(old.Interrupts) > 0 && old.Interrupts[0].Kind == machine.KindSetAside
	question := r.setAsideQuestion()
	if wasSetAside {
		question = old.Interrupts[0]
	}
	event := r.takeRequestFor(question)
	switch event.Kind {
	case journal.Cancelled:
		row.Status = record.Cancelled
		detail.CancelledBy = event.By
		detail.Error = journal.Failuref(journal.CodeCancelled,
			"the run was cancelled after it had been set aside; nothing was undone, and a call that it had out may have taken effect")
	case journal.Resumed:
		row.Status = record.Queued
		row.WakeAt = row.UpdatedAt
		row.Deaths.Trials = replay.MaxTrials - 1
		detail.ResumedBy = event.By
	default:
		row.Status = record.Interrupted
		row.Asking = true
		detail.Interrupts = []machine.Interrupt{question}
		detail.WaitingFor = []machine.Wait{{Kind: machine.ForAnswer}}
	}
	row.Detail = journal.Marshal(detail)

	c := record.Commit{Run: row.ID, Epoch: row.Epoch, State: &row.RunState, Deaths: &row.Deaths, Answers: r.verdicts}
	if isNews := row.Asking && !wasSetAside; isNews {
		d.log.Error("the run is set aside, because wf has died again and again while computing it", "run", row.ID)
		if d.config.Alert != nil {
			c.Alert = d.config.Alert(row, &question)
		}
	}
	if err := r.write(c, nil); err != nil {
		return err
	}
	r.row = row
	if row.Status == record.Queued {
		d.wakeScheduler()
	}
	return errReleased
}

func (r *run) setAsideQuestion() machine.Interrupt {
	message := fmt.Sprintf("wf has died %d times without this run advancing, more than once while it was computing this run. "+
		"The run is set aside, so that the others can go on. Cancel it, or resume it with \"retry\" once wf has more memory.",
		r.row.Deaths.Count)
	return machine.Interrupt{
		ID:       "aside" + strconv.FormatInt(r.row.Epoch, 10),
		Kind:     machine.KindSetAside,
		Message:  message,
		Outcomes: []string{"retry"},
		Role:     "operator",
	}
}

// takeRequestFor returns the event of the run's first request, if that is a cancel or answers the question. It refuses any other.
func (r *run) takeRequestFor(question machine.Interrupt) journal.Event {
	if len(r.requests) == 0 {
		return journal.Event{}
	}
	event := r.requests[0].event
	if event.Kind == journal.Cancelled || event.Step == question.ID {
		r.settleFirstRequest(nil)
		return event
	}
	r.settleFirstRequest(diag.Errorf(diag.Conflict, "the run %s is set aside, and takes only an answer to %s", r.row.ID, question.ID))
	return journal.Event{}
}
