package core

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

const defaultTraceLimit = 20

type traceRequest struct {
	byID
	From  int `json:"from,omitzero" wf:"min=0"`
	Limit int `json:"limit,omitzero" wf:"min=1" jsonschema:"Default 20"`
	// Step is an address, or one without item and pass numbers, which stands for them all.
	Step string `json:"step,omitzero"`
	// Within is an address. It selects that step's items and those of all inside it, such as an agent's turns.
	Within  string `json:"within,omitzero"`
	Outcome string `json:"outcome,omitzero"`
	Failed  bool   `json:"failed,omitzero" jsonschema:"Only final failures"`
	Tally   bool   `json:"tally,omitzero" jsonschema:"Counts by step, and the run's input"`
	Full    bool   `json:"full,omitzero" jsonschema:"Also values over 16 KiB, and over MCP the HTTP headers"`
}

// selector returns the test of all the request's filters.
func (r traceRequest) selector(ctx context.Context, journals replay.Reader, run record.Run) (func(replay.Traced) bool, error) {
	if !r.Failed {
		return r.selects, nil
	}
	// Only the rest of the trace says whether an attempt was its step's last.
	failedAt := map[string]int{}
	err := journals.Trace(ctx, run, r.From, func(item replay.Traced) bool {
		if item.Error != nil && item.Error.Code != journal.CodeCancelled {
			failedAt[item.Step] = item.Seq
		} else {
			delete(failedAt, item.Step)
		}
		return true
	})
	return func(item replay.Traced) bool {
		seq, hasFailed := failedAt[item.Step]
		return hasFailed && seq == item.Seq && r.selects(item)
	}, err
}

// selects reports whether an item passes the filters that need no other item.
func (r traceRequest) selects(item replay.Traced) bool {
	if r.Outcome != "" && item.Outcome != r.Outcome {
		return false
	}
	if r.Within != "" && !machine.IsWithin(item.Step, r.Within) {
		return false
	}
	if r.Step == "" {
		return true
	}
	return item.Step == r.Step || machine.StepOf(item.Step) == r.Step
}

// paramsFrom returns the parameters that go on reading at an item, with the same filters.
func (r traceRequest) paramsFrom(seq int) reply.Params {
	params := reply.Params{"id": r.ID, "from": seq}
	if r.Step != "" {
		params["step"] = r.Step
	}
	if r.Within != "" {
		params["within"] = r.Within
	}
	if r.Outcome != "" {
		params["outcome"] = r.Outcome
	}
	if r.Failed {
		params["failed"] = true
	}
	return params
}

type traceReply struct {
	reply.Page
	TraceCount int `json:"trace_count"`
	// Steps, Input and Vars are given only for a tally.
	Steps jsontext.Value `json:"steps,omitzero"`
	Input jsontext.Value `json:"input,omitzero"`
	Vars  jsontext.Value `json:"vars,omitzero"`
	reply.Bounds
	reply.Advice
}

type traceItem struct {
	Seq             int               `json:"seq"`
	Step            string            `json:"step"`
	Use             string            `json:"use,omitzero"`
	Attempt         int               `json:"attempt"`
	Input           jsontext.Value    `json:"input,omitzero"`
	Outcome         string            `json:"outcome"`
	Next            string            `json:"next,omitzero"`
	Output          jsontext.Value    `json:"output,omitzero"`
	Error           *journal.Failure  `json:"error,omitzero"`
	Warnings        []diag.Diagnostic `json:"warnings,omitzero"`
	Log             []string          `json:"log,omitzero"`
	StartedAt       string            `json:"started_at"`
	DurationMS      float64           `json:"duration_ms"`
	Usage           *journal.Usage    `json:"usage,omitzero"`
	SessionReopened bool              `json:"session_reopened,omitzero"`
	Copied          bool              `json:"copied,omitzero"`
	Event           string            `json:"event,omitzero"`
	By              string            `json:"by,omitzero"`
}

func (a *WorkflowApi) traceRun(ctx context.Context, r traceRequest) (traceReply, error) {
	run, err := lookup.Run(ctx, a.store.Runs, r.ID)
	if err != nil {
		return traceReply{}, err
	}
	if r.Tally {
		return tallyRun(ctx, a.journals, run, r)
	}
	selects, err := r.selector(ctx, a.journals, run)
	if err != nil {
		return traceReply{}, err
	}
	page := newTracePage(run, r, selects)
	if err := a.journals.Trace(ctx, run, r.From, page.add); err != nil {
		return traceReply{}, err
	}
	needsReplay := r.Full && page.lacksValues
	if !needsReplay {
		return page.finish()
	}

	// The journal doesn't hold large inputs. Replaying the run from its start works them out.
	page = newTracePage(run, r, selects)
	err = a.journals.WholeTrace(ctx, run, r.From, page.add)
	if errors.Is(err, record.ErrNotFound) {
		return traceReply{}, diag.Errorf(diag.NotFound,
			"large inputs are worked out from the workflow, and %s version %d has been deleted",
			run.Artifact.ID, run.Artifact.Version)
	}
	if err != nil {
		return traceReply{}, err
	}
	return page.finish()
}

func tallyRun(ctx context.Context, journals replay.Reader, run record.Run, r traceRequest) (traceReply, error) {
	selectsPage := r.From != 0 || r.Limit != 0
	filters := r.Step != "" || r.Within != "" || r.Outcome != "" || r.Failed
	if selectsPage || filters {
		return traceReply{}, diag.Errorf(diag.InvalidParams,
			"a tally is of the whole run, so it takes no from, limit, step, within, outcome or failed")
	}
	tally, err := journals.Tally(ctx, run)
	if err != nil {
		return traceReply{}, err
	}
	steps, err := reply.Marshal(tally.Steps)
	if err != nil {
		return traceReply{}, err
	}
	var out traceReply
	for _, step := range tally.Steps {
		out.TraceCount += step.Count
	}
	out.Steps = out.Bound("/steps", steps, r.Full)
	out.Input = out.Bound("/input", tally.Input, r.Full)
	out.Vars = out.Bound("/vars", tally.Vars, r.Full)
	return out, nil
}

// tracePage fills one page with the items that the engine yields.
type tracePage struct {
	request  traceRequest
	selects  func(replay.Traced) bool
	maxItems int

	out traceReply
	// next is the Seq of the first item that has been neither shown nor filtered out.
	next int
	// lacksValues says that the journal doesn't hold all values of the items that are shown.
	lacksValues bool
	err         error
}

func newTracePage(run record.Run, r traceRequest, selects func(replay.Traced) bool) *tracePage {
	return &tracePage{
		request:  r,
		selects:  selects,
		maxItems: min(cmp.Or(r.Limit, defaultTraceLimit), reply.MaxPageItems),
		out:      traceReply{TraceCount: run.TraceCount},
		next:     r.From,
	}
}

// add takes the trace's next item, and reports whether the page wants more.
func (p *tracePage) add(traced replay.Traced) bool {
	if !p.selects(traced) {
		p.next = traced.Seq + 1
		return true
	}
	path := "/items/" + strconv.Itoa(len(p.out.Items))
	item, omitted := newTraceItem(traced, path, p.request.Full)
	fits, err := p.out.Add(item, p.maxItems)
	if !fits {
		p.err = err
		return false
	}
	p.next = traced.Seq + 1
	p.out.TraceCount = max(p.out.TraceCount, p.next) // The run may have gone on since its row was read.
	p.out.Truncated = append(p.out.Truncated, omitted...)
	if len(traced.Omitted) > 0 {
		p.lacksValues = true
	}
	return len(p.out.Items) < p.maxItems
}

func (p *tracePage) finish() (traceReply, error) {
	if p.err != nil {
		return traceReply{}, p.err
	}
	if p.next < p.out.TraceCount {
		p.out.Suggest("run.trace", p.request.paramsFrom(p.next), "read on")
	}
	return p.out, nil
}

// newTraceItem returns the item for a place in the reply, and the values that it leaves out.
func newTraceItem(traced replay.Traced, path string, full bool) (traceItem, []journal.Omission) {
	took := time.Duration(traced.Event.At-traced.Started) * time.Microsecond
	item := traceItem{
		Seq:        traced.Seq,
		Step:       traced.Step,
		Use:        traced.Use,
		Attempt:    traced.Attempt,
		Input:      traced.Input,
		Outcome:    traced.Outcome,
		Next:       traced.Jump,
		StartedAt:  reply.Timestamp(traced.Started.Time()),
		DurationMS: reply.Milliseconds(took),
		Copied:     traced.Copied,
	}
	// One event can end several steps. Its own fields belong only to the step that it was about.
	if traced.Caused {
		item.SessionReopened = traced.Event.Reopened
		item.Warnings = traced.Event.Warnings
		item.Usage = traced.Event.Usage
		item.Log = traced.Event.Log
		item.By = traced.Event.By
		if traced.Event.Kind == journal.Received {
			item.Event = journal.EventID(traced.Event.EventSeq)
		}
	}
	var left reply.Bounds
	for _, omission := range traced.Omitted {
		omission.Path = path + omission.Path
		left.Truncated = append(left.Truncated, omission)
	}
	item.Output = left.Bound(path+"/output", traced.Output, full)
	item.Error = left.BoundFailure(path+"/error", traced.Error, full)
	return item, left.Truncated
}
