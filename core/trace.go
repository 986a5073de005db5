package core

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/record"
)

const defaultTraceLimit = 20

type traceRequest struct {
	byID
	From  int `json:"from,omitzero" wf:"min=0"`
	Limit int `json:"limit,omitzero" wf:"min=1" jsonschema:"Default 20"`
	unbounded
}

type traceReply struct {
	page
	TraceCount int `json:"trace_count"`
	bounds
	advice
}

type traceItem struct {
	Seq             int             `json:"seq"`
	Step            string          `json:"step"`
	Use             string          `json:"use,omitzero"`
	Attempt         int             `json:"attempt"`
	Input           jsontext.Value  `json:"input,omitzero"`
	Outcome         string          `json:"outcome"`
	Output          jsontext.Value  `json:"output,omitzero"`
	Error           *engine.Failure `json:"error,omitzero"`
	StartedAt       string          `json:"started_at"`
	DurationMS      float64         `json:"duration_ms"`
	SessionReopened bool            `json:"session_reopened,omitzero"`
	Copied          bool            `json:"copied,omitzero"`
	By              string          `json:"by,omitzero"`
}

func (a *WorkflowApi) traceRun(ctx context.Context, r traceRequest) (traceReply, error) {
	run, err := a.run(ctx, r.ID)
	if err != nil {
		return traceReply{}, err
	}
	reply, omitted, err := readTrace(run, r, func(yield func(engine.Traced) bool) error { return a.engine.Trace(ctx, r.ID, r.From, yield) })
	if err == nil && omitted && r.Full {
		reply, _, err = readTrace(run, r, func(yield func(engine.Traced) bool) error { return a.engine.WholeTrace(ctx, run, r.From, yield) })
		if errors.Is(err, record.ErrNotFound) {
			err = diag.Errorf(diag.NotFound, "large inputs are worked out from the workflow, and %s version %d has been deleted", run.Artifact.ID, run.Artifact.Version)
		}
	}
	return reply, err
}

// readTrace fills one page. Omitted says that the journal doesn't hold all of its values.
func readTrace(run record.Run, r traceRequest, read func(yield func(engine.Traced) bool) error) (reply traceReply, omitted bool, err error) {
	reply.TraceCount = run.TraceCount
	limit := min(cmp.Or(r.Limit, defaultTraceLimit), 1000)
	var failed error
	err = read(func(t engine.Traced) bool {
		var left bounds
		fits := false
		if fits, failed = reply.add(showTraced(t, "/items/"+strconv.Itoa(len(reply.Items)), r.Full, &left), limit); fits {
			reply.Truncated, omitted = append(reply.Truncated, left.Truncated...), omitted || len(t.Omitted) > 0
			reply.TraceCount = max(reply.TraceCount, t.Seq+1)
		}
		return fits && len(reply.Items) < limit
	})
	if next := r.From + len(reply.Items); next < reply.TraceCount {
		reply.suggest("run.trace", with{"id": run.ID, "from": next}, "read on")
	}
	return reply, omitted, errors.Join(err, failed)
}

func showTraced(t engine.Traced, at string, full bool, left *bounds) traceItem {
	item := traceItem{
		Seq: t.Seq, Step: t.Step, Use: t.Use, Attempt: t.Attempt, Input: t.Input, Outcome: t.Outcome, Copied: t.Copied,
		StartedAt: stamp(t.Started.Time()), DurationMS: milliseconds(time.Duration(t.Event.At-t.Started) * time.Microsecond),
	}
	for _, omission := range t.Omitted {
		omission.Path = at + omission.Path
		left.Truncated = append(left.Truncated, omission)
	}
	item.Output, item.Error = left.bound(at+"/output", t.Output, full), left.boundFailure(at+"/error", t.Error, full)
	if t.Caused {
		item.SessionReopened, item.By = t.Event.Reopened, t.Event.By
	}
	return item
}
