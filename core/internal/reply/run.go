package reply

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// DefaultWaitSeconds is how long an operation waits for a run, unless the caller says otherwise.
const DefaultWaitSeconds = 25

// lastSteps is how much of a failed run's trace the caller is pointed to.
const lastSteps = 5

// RunItem is what a list and a summary both show of a run.
type RunItem struct {
	ID         string `json:"id,omitzero"`
	Title      string `json:"title,omitzero"`
	Status     string `json:"status"`
	Deployment string `json:"deployment"`
	record.ArtifactRef
	TraceCount int    `json:"trace_count"`
	StartedAt  string `json:"started_at,omitzero"`
	EndedAt    string `json:"ended_at,omitzero"`
	WakeAt     string `json:"wake_at,omitzero"`
	StartedBy  string `json:"started_by,omitzero"`
	RerunOf    string `json:"rerun_of,omitzero"`
	// Parent is the run whose start step has created this one.
	Parent string `json:"parent,omitzero"`
}

// NewRunItem doesn't read the run's Detail, which a store's list leaves out.
func NewRunItem(run record.Run) RunItem {
	item := RunItem{
		ID:          run.ID,
		Title:       run.Title,
		Status:      string(run.Status),
		Deployment:  run.Deployment,
		ArtifactRef: run.Artifact,
		TraceCount:  run.TraceCount,
		StartedAt:   Timestamp(run.StartedAt),
		StartedBy:   run.StartedBy,
		RerunOf:     run.RerunOf,
		Parent:      run.Lineage.Parent,
	}
	if run.Status.Ended() {
		item.EndedAt = Timestamp(run.UpdatedAt)
	}
	if run.Status == record.Waiting && !run.WakeAt.IsZero() {
		item.WakeAt = Timestamp(run.WakeAt)
	}
	return item
}

// RunRow is a run as a list shows it.
type RunRow struct {
	RunItem
	machine.Brief
	// LatestRerun ends the chain of reruns of a run that has failed, was cancelled or has failed items.
	LatestRerun Rerun `json:"latest_rerun,omitzero"`
}

// RunSummary is the reply of every operation that starts, changes or shows one
// run. It is also the input of an alert.
type RunSummary struct {
	RunItem
	// Skipped says that "concurrency" let no run start, and that this is the one which was under way.
	Skipped bool `json:"skipped,omitzero"`
	// ResumedBy is who answered last. The trace has each answer.
	ResumedBy   string `json:"resumed_by,omitzero"`
	CancelledBy string `json:"cancelled_by,omitzero"`
	// Usage is the total of the run's calls of models. A run that has made none has none.
	Usage journal.Usage `json:"usage,omitzero"`
	machine.UndoSummary
	// Rejections counts the answers that were rejected, declined or denied.
	Rejections int `json:"rejections,omitzero"`
	// FailedItems counts the items that have failed under "on_error": "continue".
	FailedItems int `json:"failed_items,omitzero"`

	// Only run.inspect gives these five. TraceID is that of the run's OpenTelemetry trace.
	Input   jsontext.Value `json:"input,omitzero"`
	Vars    jsontext.Value `json:"vars,omitzero"`
	Answers []Answer       `json:"answers,omitzero"`
	Reruns  []Rerun        `json:"reruns,omitzero"`
	TraceID string         `json:"trace_id,omitzero"`

	Output     jsontext.Value      `json:"output,omitzero"`
	Error      *journal.Failure    `json:"error,omitzero"`
	Interrupts []machine.Interrupt `json:"interrupts"`
	// MoreInterrupts counts the open interrupts that the reply doesn't list.
	MoreInterrupts int    `json:"more_interrupts,omitzero"`
	WaitingFor     []Wait `json:"waiting_for,omitzero"`
	Findings
	Bounds
	Advice
}

// Wait is a machine.Wait as a reply shows it.
type Wait struct {
	Kind   machine.WaitKind `json:"kind"`
	Step   string           `json:"step,omitzero"`
	Until  string           `json:"until,omitzero"`
	Source string           `json:"source,omitzero"`
	Event  string           `json:"event,omitzero"`
	Key    string           `json:"key,omitzero"`
	// PassedOver names the last event that did not fit the wait, and says why.
	PassedOver string `json:"passed_over,omitzero"`
	// Run is the oldest of the runs that a wait for a turn is behind.
	Run string `json:"run,omitzero"`
}

func newWaits(waits []machine.Wait) []Wait {
	var shown []Wait
	for _, wait := range waits {
		item := Wait{Kind: wait.Kind, Step: wait.Step, Source: wait.Source, Event: wait.Event, Key: wait.Key, PassedOver: wait.PassedOver}
		if wait.Until != 0 {
			item.Until = Timestamp(wait.Until.Time())
		}
		shown = append(shown, item)
	}
	return shown
}

// View says how much of a run to show. The zero View leaves out large values.
type View struct {
	// Full shows every value, however large.
	Full bool
	// Path is a JSON Pointer. It replaces a completed run's output with that part of it, whole.
	Path string
	// History may be nil. With it, the run's answers are shown too.
	History *History
}

// Summarize shows a run that has the detail, with what the caller may want to do next.
func Summarize(run record.Run, detail machine.Detail, view View) (RunSummary, error) {
	showsPart := view.Path != ""
	if showsPart && run.Status == record.Completed {
		part, err := Part(detail.Output, view.Path)
		if err != nil {
			return RunSummary{}, err
		}
		detail.Output = part
	}
	summary := RunSummary{
		RunItem:     NewRunItem(run),
		ResumedBy:   detail.ResumedBy,
		CancelledBy: detail.CancelledBy,
		Usage:       detail.Usage,
		UndoSummary: detail.UndoSummary,
		Rejections:  detail.Rejections,
		FailedItems: detail.FailedItems,
		WaitingFor:  newWaits(detail.WaitingFor),
		Findings:    Found(detail.Warnings),
	}
	summary.Output = summary.Bound("/output", detail.Output, view.Full || showsPart)
	summary.Error = summary.BoundFailure("/error", detail.Error, view.Full)
	summary.Interrupts = summary.BoundInterrupts(detail.Interrupts, view.Full)
	summary.MoreInterrupts = detail.OpenInterrupts() - len(summary.Interrupts)
	if view.History != nil {
		summary.addHistory(view.History, detail.Answers, view.Full)
	}
	summary.suggestNext(run)
	return summary, nil
}

// BoundInterrupts returns, for the reply's /interrupts, as many of the open
// interrupts as fill a page, each without its large values.
func (b *Bounds) BoundInterrupts(open []machine.Interrupt, full bool) []machine.Interrupt {
	if full {
		return open
	}
	page := machine.FirstPage(slices.Values(open))
	for i := range page {
		interrupt := &page[i]
		path := "/interrupts/" + strconv.Itoa(i)
		interrupt.Request = b.Bound(path+"/request", interrupt.Request, false)
		interrupt.ResumeSchema = b.Bound(path+"/resume_schema", interrupt.ResumeSchema, false)
		interrupt.OutcomeSchemas = b.Bound(path+"/outcome_schemas", interrupt.OutcomeSchemas, false)
		interrupt.Defaults = b.Bound(path+"/defaults", interrupt.Defaults, false)
		interrupt.Message = string(b.Bound(path+"/message", []byte(interrupt.Message), false))
	}
	return page
}

func (s *RunSummary) suggestNext(run record.Run) {
	if len(s.Interrupts) > 0 {
		first := &s.Interrupts[0]
		s.Suggest("run.resume", first.ResumeParams(run.ID), "answer "+cmp.Or(first.Step, first.ID))
	}
	s.suggestEvent()
	switch run.Status {
	case record.Queued, record.Running, record.Waiting:
		s.Suggest("run.inspect", Params{"id": run.ID, "wait_seconds": DefaultWaitSeconds},
			"wait for it; it goes on without you")
	case record.Failed:
		s.suggestTrace(run)
		s.suggestRerun(run)
	}
	if len(s.Truncated) > 0 || s.MoreInterrupts > 0 {
		s.Suggest("run.inspect", Params{"id": run.ID, "full": true},
			"fetch what is left out; path fetches a part of the output")
	}
}

func (s *RunSummary) suggestRerun(run record.Run) {
	why := "once the cause is fixed, go on without repeating what succeeded"
	if len(s.Undone) > 0 {
		why = "once the cause is fixed, go on; the steps that were undone run again"
	}
	s.Suggest("run.rerun", Params{"id": run.ID, "latest": true}, why)
}

// suggestTrace points to the end of a failed run. If a call has failed, its own item says why,
// and the outputs before it, such as the pages of a list, would only be more to read.
func (s *RunSummary) suggestTrace(run record.Run) {
	if s.Error != nil && s.Error.Code == capability.CallFailed {
		s.Suggest("run.trace", Params{"id": run.ID, "step": s.Error.Step}, "see what the failed call sent")
		return
	}
	s.Suggest("run.trace", Params{"id": run.ID, "from": max(run.TraceCount-lastSteps, 0)}, "see its last steps")
}

// suggestEvent names the event of the run's oldest wait, if it has one.
func (s *RunSummary) suggestEvent() {
	i := slices.IndexFunc(s.WaitingFor, func(wait Wait) bool { return wait.Kind == machine.ForEvent })
	if i < 0 {
		return
	}
	wait := s.WaitingFor[i]
	params := Params{"name": wait.Event, "payload": "<object>"}
	if wait.Key != "" {
		params["key"] = wait.Key
	}
	s.Suggest("event.send", params, "end the wait at "+wait.Step+", unless something else sends this event")
}
