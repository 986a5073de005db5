package core

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/mocks"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	maxPathShown  = 500
	maxCallsShown = 20
)

type testRequest struct {
	byID
	Input  json.RawMessage `json:"input,omitzero" wf:"loose"`
	Mocks  json.RawMessage `json:"mocks,omitzero" jsonschema:"{step id: {output, outcome, error}}, or a list of those for a loop"`
	Replay string          `json:"replay,omitzero" jsonschema:"A run whose input and results stand in"`
	unbounded
}

type testReply struct {
	Draft      string             `json:"draft"`
	Valid      bool               `json:"valid"`
	Status     record.Status      `json:"status,omitzero"`
	Output     jsontext.Value     `json:"output,omitzero"`
	Error      *engine.Failure    `json:"error,omitzero"`
	Interrupts []engine.Interrupt `json:"interrupts"`
	Path       []string           `json:"path"`
	TraceCount int                `json:"trace_count"`
	// Calls shows what the first steps that use a capability would send.
	Calls []testCall `json:"calls"`
	findings
	bounds
	advice
}

type testCall struct {
	Step  string         `json:"step"`
	Use   string         `json:"use"`
	Input jsontext.Value `json:"input,omitzero"`
}

func (a *WorkflowApi) testDraft(ctx context.Context, r testRequest) (reply testReply, err error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return reply, err
	}
	reply = testReply{Draft: draft.ID, Valid: checked.Valid(), findings: found(checked.Diagnostics)}
	if !reply.Valid {
		reply.suggestRepair(draft, reply.Diagnostics)
		return reply, nil
	}
	given, _ := value.Decode(r.Mocks)
	byStep, _ := given.(map[string]any)
	set, err := mocks.Read(checked.Program, byStep)
	if err != nil {
		return reply, err
	}
	var start engine.Start
	if r.Replay != "" {
		if start, err = a.replayInto(ctx, set, r.Replay); err != nil {
			return reply, err
		}
	}
	var input any
	if r.Input == nil {
		input, err = a.validOldInput(start.Input, checked.Input, checked.Name)
	} else {
		input, err = a.validInput(r.Input, checked.Input, true, checked.Name)
	}
	if err != nil {
		return reply, err
	}
	result, err := a.engine.Rehearse(ctx, set.Program, engine.Start{Input: value.Encode(input), State: start.State}, set.Next)
	reply.show(result, r)
	return reply, err
}

// replayInto gives the mocks an earlier run's results, and returns what that run started with.
func (a *WorkflowApi) replayInto(ctx context.Context, set *mocks.Set, id string) (start engine.Start, err error) {
	run, err := a.run(ctx, id)
	if err != nil {
		return start, err
	}
	if _, err := a.artifact(ctx, run.Artifact); err != nil {
		return start, diag.Errorf(diag.NotFound, "the run %s can't be replayed: %v", id, err)
	}
	err = a.engine.WholeTrace(ctx, run, 0, func(t engine.Traced) bool {
		set.Replay(t)
		return true
	})
	if err != nil {
		return start, err
	}
	return a.engine.StartOf(ctx, id)
}

func (reply *testReply) show(result engine.Rehearsal, r testRequest) {
	reply.Status, reply.TraceCount = result.Status, len(result.Trace)
	reply.Output, reply.Error = reply.bound("/output", result.Output, r.Full), reply.boundFailure("/error", result.Error, r.Full)
	var summary runSummary
	summary.showInterrupts(result.Interrupts, r.Full)
	reply.Interrupts, reply.Truncated = summary.Interrupts, append(reply.Truncated, summary.Truncated...)
	bytes := 0
	for i, item := range result.Trace {
		if i < maxPathShown || r.Full {
			reply.Path = append(reply.Path, item.Step)
		}
		if item.Use != "" && (len(reply.Calls) < maxCallsShown && bytes < engine.MaxShown || r.Full) {
			for _, omission := range item.Omitted {
				if omission.Path == "/input" {
					omission.Path = "/calls/" + strconv.Itoa(len(reply.Calls)) + omission.Path
					reply.Truncated = append(reply.Truncated, omission)
				}
			}
			reply.Calls, bytes = append(reply.Calls, testCall{item.Step, item.Use, item.Input}), bytes+len(item.Input)
		}
	}
	switch {
	case result.Status == record.Completed:
		reply.suggest("publish", with{"draft": r.ID}, "save and deploy it; with input, run it too")
	case result.Error == nil:
		reply.suggest("draft.test", r.again(result.Interrupts[0].Step), "test what follows the interrupt")
	case result.Error.Code == engine.CodeMockMissing:
		reply.suggest("draft.test", r.again(result.Error.Step), "test on")
	default:
		reply.suggest("draft.inspect", with{"id": r.ID}, "see the step that failed")
	}
}

// again returns the parameters that repeat the test with a mock for one more step.
func (r testRequest) again(step string) with {
	params := with{"id": r.ID, "mocks": "<as before, and one for " + step + ">"}
	if r.Input != nil {
		params["input"] = sameInput(r.Input)
	}
	if r.Replay != "" {
		params["replay"] = r.Replay
	}
	return params
}
