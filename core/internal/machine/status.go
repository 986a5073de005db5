package machine

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
)

// Status is where a run, or one step of it, stands. Each value is also a record.Status.
// The machine knows nothing of the queue, so it has no "queued".
type Status string

const (
	// Running means that there are steps to run or calls to wait for.
	Running Status = "running"
	// Waiting means that nothing runs, and a timer or an event will let the run go on.
	Waiting Status = "waiting"
	// Interrupted means that only an answer, or a timeout, can let the run go on.
	Interrupted Status = "interrupted"

	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Status says where the run stands.
func (m *Machine) Status() Status {
	switch {
	case m.ended != "":
		return m.ended
	case m.IsBusy() || m.awaitsTurn || len(m.calls.open) > 0:
		return Running
	case len(m.timers.delays) > 0 || m.AwaitsEvents():
		return Waiting
	}
	return Interrupted
}

// HasEnded reports whether the run has completed, failed or been cancelled.
func (m *Machine) HasEnded() bool { return m.ended != "" }

// IsBusy reports whether there are steps to run that wait only for a Continued event.
func (m *Machine) IsBusy() bool { return len(m.runnable) > 0 && !m.awaitsTurn }

// IsAborting reports whether the run is bound to fail, and only lets its calls finish.
func (m *Machine) IsAborting() bool { return m.fatal != nil }

// ID returns the run's id.
func (m *Machine) ID() string { return m.id }

// Bindings maps the run's logical sources to concrete ones. The caller must not modify it.
func (m *Machine) Bindings() map[string]string { return m.bindings }

// Start returns what the run began with. The caller must not modify it.
func (m *Machine) Start() *journal.Start { return m.start }

// Persists reports whether the workflow, or one of its subworkflows, keeps state between runs.
func (m *Machine) Persists() bool { return m.program.Persists }

// Limits returns the limits that the run began with.
func (m *Machine) Limits() Limits { return m.limits }

// Now returns the time of the latest event.
func (m *Machine) Now() journal.Time { return m.now }

// Steps counts the steps that have been entered so far.
func (m *Machine) Steps() int { return m.steps }

// Usage returns what the run's calls of models have consumed so far.
func (m *Machine) Usage() journal.Usage { return m.usage }

// Result returns the output or the failure of a run that has ended.
func (m *Machine) Result() (any, *journal.Failure) { return m.output, m.failure }

// Detail is what a run's summary shows beyond its status. It is stored in the
// run's row, so that showing a run needs no replay. Its keys are a stored format.
type Detail struct {
	Output jsontext.Value   `json:"output,omitzero"`
	Error  *journal.Failure `json:"error,omitzero"`
	// Interrupts has the oldest that are open: see listedInterrupts. MoreInterrupts counts
	// the rest, which only the machine knows. Older rows list them all.
	Interrupts     []Interrupt       `json:"interrupts,omitzero"`
	MoreInterrupts int               `json:"more_interrupts,omitzero"`
	WaitingFor     []Wait            `json:"waiting_for,omitempty"`
	Warnings       []diag.Diagnostic `json:"warnings,omitzero"`
	// Asked counts the interrupts that the run has opened so far. Older rows lack it.
	Asked int `json:"asked,omitzero"`
	// ResumedBy is who gave the latest answer.
	ResumedBy   string `json:"resumed_by,omitzero"`
	CancelledBy string `json:"cancelled_by,omitzero"`
	// Answers has the latest ones, oldest first. FailedItems counts the items that have
	// failed under "on_error": "continue". Older rows lack both.
	Answers     []Answer `json:"answers,omitempty"`
	FailedItems int      `json:"failed_items,omitzero"`
	// Rejections counts the answers that were a no. Older rows lack it.
	Rejections int `json:"rejections,omitzero"`
	// Usage is the total of the run's calls of models.
	Usage journal.Usage `json:"usage,omitzero"`
	UndoSummary
}

// OpenInterrupts counts the interrupts that are open, listed or not.
func (d Detail) OpenInterrupts() int {
	return len(d.Interrupts) + d.MoreInterrupts
}

// MayOmit reports whether the id may be among the MoreInterrupts. One that had not been asked yet is not.
func (d Detail) MayOmit(id string) bool {
	return d.MoreInterrupts > 0 && compareInterruptIDs(id, interruptID(d.Asked)) <= 0
}

// WaitsFor reports whether the run waits for something of that kind.
func (d Detail) WaitsFor(kind WaitKind) bool {
	return slices.ContainsFunc(d.WaitingFor, func(wait Wait) bool { return wait.Kind == kind })
}

// Detail returns the run's Detail as it stands.
func (m *Machine) Detail() Detail {
	listed := m.listedInterrupts()
	detail := Detail{
		Error:          m.failure,
		Interrupts:     listed,
		MoreInterrupts: len(m.interrupts.open) - len(listed),
		WaitingFor:     m.AppendWaits(nil),
		Warnings:       m.start.Warnings,
		Asked:          m.interrupts.counts.Opened,
		ResumedBy:      m.interrupts.lastAnsweredBy,
		Answers:        m.interrupts.answers,
		Rejections:     m.interrupts.rejections,
		FailedItems:    m.failedItems,
		CancelledBy:    m.cancelledBy,
		Usage:          m.usage,
		UndoSummary:    m.undoSummary(),
	}
	if m.ended == Completed {
		detail.Output = value.Encode(m.output)
	}
	return detail
}
