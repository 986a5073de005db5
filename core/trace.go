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
	// Step is an address, or one without item and pass numbers, which stands for them all.
	Step    string `json:"step,omitzero"`
	Outcome string `json:"outcome,omitzero"`
	Tally   bool   `json:"tally,omitzero" jsonschema:"Counts by step, and the run's input"`
	unbounded
}

func (r traceRequest) selects(t engine.Traced) bool {
	return (r.Outcome == "" || t.Outcome == r.Outcome) && (r.Step == "" || t.Step == r.Step || engine.StepOf(t.Step) == r.Step)
}

func (r traceRequest) from(seq int) with {
	params := with{"id": r.ID, "from": seq}
	if r.Step != "" {
		params["step"] = r.Step
	}
	if r.Outcome != "" {
		params["outcome"] = r.Outcome
	}
	return params
}

type traceReply struct {
	page
	TraceCount int            `json:"trace_count"`
	Steps      jsontext.Value `json:"steps,omitzero"`
	Input      jsontext.Value `json:"input,omitzero"`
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
	Next            string          `json:"next,omitzero"`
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
	if r.Tally {
		return a.tally(ctx, run, r)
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

func (a *WorkflowApi) tally(ctx context.Context, run record.Run, r traceRequest) (reply traceReply, err error) {
	if r.From != 0 || r.Limit != 0 || r.Step != "" || r.Outcome != "" {
		return reply, diag.Errorf(diag.InvalidParams, "a tally is of the whole run, so it takes no from, limit, step or outcome")
	}
	input, tallies, err := a.engine.Tallies(ctx, run)
	if err != nil {
		return reply, err
	}
	for _, t := range tallies {
		reply.TraceCount += t.Count
	}
	steps, err := marshal(tallies)
	reply.Steps, reply.Input = reply.bound("/steps", steps, r.Full), reply.bound("/input", input, r.Full)
	return reply, err
}

// readTrace fills one page. Omitted says that the journal doesn't hold all of its values.
func readTrace(run record.Run, r traceRequest, read func(yield func(engine.Traced) bool) error) (reply traceReply, omitted bool, err error) {
	reply.TraceCount = run.TraceCount
	limit := min(cmp.Or(r.Limit, defaultTraceLimit), 1000)
	var failed error
	next := r.From
	err = read(func(t engine.Traced) bool {
		if !r.selects(t) {
			next = t.Seq + 1
			return true
		}
		var left bounds
		fits := false
		if fits, failed = reply.add(showTraced(t, "/items/"+strconv.Itoa(len(reply.Items)), r.Full, &left), limit); fits {
			reply.Truncated, omitted = append(reply.Truncated, left.Truncated...), omitted || len(t.Omitted) > 0
			reply.TraceCount, next = max(reply.TraceCount, t.Seq+1), t.Seq+1
		}
		return fits && len(reply.Items) < limit
	})
	if next < reply.TraceCount {
		reply.suggest("run.trace", r.from(next), "read on")
	}
	return reply, omitted, errors.Join(err, failed)
}

func showTraced(t engine.Traced, at string, full bool, left *bounds) traceItem {
	item := traceItem{
		Seq: t.Seq, Step: t.Step, Use: t.Use, Attempt: t.Attempt, Input: t.Input, Outcome: t.Outcome, Next: t.Jump, Copied: t.Copied,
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
