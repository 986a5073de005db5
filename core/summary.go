package core

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/record"
)

type runItem struct {
	ID         string `json:"id,omitzero"`
	Status     string `json:"status"`
	Deployment string `json:"deployment"`
	record.ArtifactRef
	TraceCount int    `json:"trace_count"`
	StartedAt  string `json:"started_at,omitzero"`
	EndedAt    string `json:"ended_at,omitzero"`
	WakeAt     string `json:"wake_at,omitzero"`
	StartedBy  string `json:"started_by,omitzero"`
	RerunOf    string `json:"rerun_of,omitzero"`
}

func itemOfRun(run record.Run) runItem {
	item := runItem{
		ID: run.ID, Status: string(run.Status), Deployment: run.Deployment, ArtifactRef: run.Artifact,
		TraceCount: run.TraceCount, StartedAt: stamp(run.StartedAt), StartedBy: run.StartedBy, RerunOf: run.RerunOf,
	}
	if run.Status.Ended() {
		item.EndedAt = stamp(run.UpdatedAt)
	} else if run.Status == record.Waiting && !run.WakeAt.IsZero() {
		item.WakeAt = stamp(run.WakeAt)
	}
	return item
}

type runSummary struct {
	runItem
	// ResumedBy is who answered last. The trace has each answer.
	ResumedBy   string `json:"resumed_by,omitzero"`
	CancelledBy string `json:"cancelled_by,omitzero"`

	Output     jsontext.Value     `json:"output,omitzero"`
	Error      *engine.Failure    `json:"error,omitzero"`
	Interrupts []engine.Interrupt `json:"interrupts"`
	// MoreInterrupts counts the open ones that the reply has no room for.
	MoreInterrupts int `json:"more_interrupts,omitzero"`
	findings
	bounds
	advice
}

// summarize shows a run. With a path, the output is that part of it, whole.
func summarize(run record.Run, path string, full bool) (s runSummary, err error) {
	detail, err := engine.DetailOf(run)
	if err != nil {
		return s, err
	}
	s.runItem, s.findings = itemOfRun(run), found(detail.Warnings)
	s.ResumedBy, s.CancelledBy = detail.ResumedBy, detail.CancelledBy
	if path != "" && run.Status == record.Completed {
		if detail.Output, err = part(detail.Output, path); err != nil {
			return s, err
		}
	}
	s.Output, s.Error = s.bound("/output", detail.Output, full || path != ""), s.boundFailure("/error", detail.Error, full)
	s.showInterrupts(detail.Interrupts, full)
	s.suggestNext(run)
	return s, nil
}

func (s *runSummary) showInterrupts(open []engine.Interrupt, full bool) {
	bytes := 0
	for i, interrupt := range open {
		if bytes > maxPageBytes && !full {
			s.MoreInterrupts = len(open) - i
			return
		}
		at := "/interrupts/" + strconv.Itoa(i)
		interrupt.Request = s.bound(at+"/request", interrupt.Request, full)
		interrupt.ResumeSchema = s.bound(at+"/resume_schema", interrupt.ResumeSchema, full)
		if s.bound(at+"/message", []byte(interrupt.Message), full) == nil {
			interrupt.Message = ""
		}
		s.Interrupts = append(s.Interrupts, interrupt)
		bytes += 200 + len(interrupt.Message) + len(interrupt.Request) + len(interrupt.ResumeSchema)
	}
}

func (s *runSummary) suggestNext(run record.Run) {
	if len(s.Interrupts) > 0 {
		s.suggest("run.resume", s.Interrupts[0].Answer(run.ID), "answer "+s.Interrupts[0].Step)
	}
	switch run.Status {
	case record.Queued, record.Running, record.Waiting:
		s.suggest("run.inspect", with{"id": run.ID, "wait_seconds": defaultWaitSeconds}, "wait for it; it goes on without you")
	case record.Failed:
		s.suggest("run.trace", with{"id": run.ID, "from": max(run.TraceCount-5, 0)}, "see its last steps")
		s.suggest("run.rerun", with{"id": run.ID, "latest": true}, "once the cause is mended, go on without repeating what succeeded")
	}
	if len(s.Truncated) > 0 || s.MoreInterrupts > 0 {
		s.suggest("run.inspect", with{"id": run.ID, "full": true}, "fetch what is left out; path fetches a part of the output")
	}
}
