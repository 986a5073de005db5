package core

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/mocks"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// These bound the reply of draft.test, unless the caller asks for all of it.
const (
	maxPathShown  = 500
	maxCallsShown = 20
)

type testRequest struct {
	draftOrWorkflow
	Input   json.RawMessage   `json:"input,omitzero" wf:"loose"`
	Vars    json.RawMessage   `json:"vars,omitzero"`
	State   json.RawMessage   `json:"state,omitzero"`
	Run     json.RawMessage   `json:"run,omitzero"`
	Mocks   json.RawMessage   `json:"mocks,omitzero" jsonschema:"{step id: {output, outcome, error}}, or lists for a loop"`
	Cases   []json.RawMessage `json:"cases,omitzero" jsonschema:"Several tests: [{input, mocks, state}]"`
	Replay  string            `json:"replay,omitzero" jsonschema:"A run whose results stand in"`
	Samples bool              `json:"samples,omitzero"`
	unbounded
}

type testReply struct {
	Draft string `json:"draft"`
	Valid bool   `json:"valid"`
	testResult
	// Cases has a result for each of the request's cases. The reply's own result then has only the check's diagnostics.
	Cases []testResult `json:"cases,omitzero"`
	reply.Advice
}

type testResult struct {
	Status     record.Status       `json:"status,omitzero"`
	Output     jsontext.Value      `json:"output,omitzero"`
	Error      *journal.Failure    `json:"error,omitzero"`
	Interrupts []machine.Interrupt `json:"interrupts"`
	machine.UndoSummary
	// Path has the addresses of the steps that ran, in order.
	Path       []string `json:"path"`
	TraceCount int      `json:"trace_count"`
	// Calls shows what the first steps that use a capability would send.
	Calls []testCall `json:"calls"`
	// Log has the first lines that code steps have logged.
	Log []string `json:"log,omitzero"`
	// Unreached has the ids of the steps that have not begun. Only a full reply has it.
	Unreached []string `json:"unreached,omitzero"`
	// Samples and MissingMock are given if samples are asked for.
	Samples     replay.Samples `json:"samples,omitzero"`
	MissingMock *missingMock   `json:"missing_mock,omitzero"`
	reply.Findings
	reply.Bounds
}

type testCall struct {
	Step  string         `json:"step"`
	Use   string         `json:"use"`
	Input jsontext.Value `json:"input,omitzero"`
}

// testDraft runs a draft in memory. Nothing is stored, and no source is called.
func (a *WorkflowApi) testDraft(ctx context.Context, r testRequest) (testReply, error) {
	draft, err := a.draftToTest(ctx, r.draftOrWorkflow)
	if err != nil {
		return testReply{}, err
	}
	isPublished := r.ID != draft.ID
	r.ID = draft.ID // The next actions must not name a draft that doesn't exist.
	checked, err := checkWorkflow(ctx, a.library, draft.Workflow)
	if err != nil {
		return testReply{}, err
	}
	out := testReply{Draft: draft.ID, Valid: checked.Valid()}
	out.Findings = reply.Found(checked.Diagnostics)
	if !out.Valid && r.ID == "" {
		out.Suggest("draft.test", r.again(fixedWorkflow), "fix the errors, and test it again")
		return out, nil
	}
	if !out.Valid {
		suggestDraftFix(&out.Advice, draft, out.Diagnostics)
		return out, nil
	}

	if len(r.Cases) > 0 {
		err = a.testCases(ctx, checked.Program, r, &out)
	} else {
		err = a.testOnce(ctx, checked, r, &out)
	}
	if isPublished {
		out.NextActions = slices.DeleteFunc(out.NextActions, func(action diag.NextAction) bool { return action.Operation == "publish" })
	}
	return out, err
}

// draftToTest is draftOf, but takes the id of no draft for that of an artifact. Its latest version is then a draft without an id.
func (a *WorkflowApi) draftToTest(ctx context.Context, r draftOrWorkflow) (record.Draft, error) {
	draft, err := a.draftOf(ctx, r)
	if err == nil || reply.AsError(err).Code != diag.NotFound {
		return draft, err
	}
	artifact, artifactErr := lookup.Artifact(ctx, a.library, record.ArtifactRef{ID: r.ID})
	if artifactErr != nil {
		return record.Draft{}, err
	}
	return record.Draft{Workflow: artifact.Workflow}, nil
}

// testOnce fills the reply to a request without cases.
func (a *WorkflowApi) testOnce(ctx context.Context, checked *contracts.Draft, r testRequest, out *testReply) error {
	shown, result, err := a.rehearse(ctx, checked.Program, r)
	if err != nil {
		return err
	}
	out.testResult = shown
	out.Findings = reply.Found(slices.Concat(checked.Diagnostics, shown.Diagnostics))
	out.suggestNext(result, r)
	return nil
}

// rehearse runs one test. The diagnostics of its result are those of the mocks.
func (a *WorkflowApi) rehearse(ctx context.Context, program *check.Program, r testRequest) (testResult, replay.Rehearsed, error) {
	set, err := mocks.Read(program, r.Mocks)
	if err != nil {
		return testResult{}, replay.Rehearsed{}, err
	}
	replayed, err := a.replayInto(ctx, set, r.Replay)
	if err != nil {
		return testResult{}, replay.Rehearsed{}, err
	}
	rehearsal, err := a.newRehearsal(ctx, set.Program, r, replayed)
	if err != nil {
		return testResult{}, replay.Rehearsed{}, err
	}
	rehearsal.Mock = set.Next
	if r.Samples {
		rehearsal.Samples = replay.Samples{}
	}
	result, err := rehearsal.Run(ctx)
	if err != nil {
		return testResult{}, replay.Rehearsed{}, err
	}
	var out testResult
	out.Diagnostics = slices.Concat(set.Unused(), set.Outdated())
	out.showResult(result, r.Full)
	if r.Full {
		out.Unreached = mocks.Unreached(set.Program, result)
	}
	if r.Samples {
		out.Samples = rehearsal.Samples
		out.MissingMock = missingMockOf(result)
	}
	return out, result, nil
}

// newRehearsal checks what a test starts with, which goes before what a replayed run started with. The caller sets its Mock.
func (a *WorkflowApi) newRehearsal(ctx context.Context, program *check.Program, r testRequest, replayed journal.Start) (replay.Rehearsal, error) {
	var input any
	var err error
	if r.Input == nil {
		input, err = a.decoder.FromStore(replayed.Input, program.Input, program.Name)
	} else {
		input, err = a.decoder.FromCaller(r.Input, program.Input, program.Name)
	}
	if err != nil {
		return replay.Rehearsal{}, err
	}
	run, err := mocks.ReadRun(r.Run)
	if err != nil {
		return replay.Rehearsal{}, err
	}
	start := journal.Start{Input: value.Encode(input), State: replayed.State, Values: replayed.Values, ScheduledAt: run.ScheduledAt}
	if r.State != nil {
		if err := mocks.CheckState(program, r.State); err != nil {
			return replay.Rehearsal{}, err
		}
		start.TakeStateOf(&journal.Start{State: jsontext.Value(r.State)})
	}
	vars, err := a.varsOfTest(ctx, r.Vars, replayed.Vars, program.Workflow)
	if err != nil {
		return replay.Rehearsal{}, err
	}
	start.SetVars(vars)
	return replay.Rehearsal{
		Program:     program,
		Start:       a.driver.WithRules(start),
		RunID:       run.ID,
		StartedAt:   run.StartedAt,
		WholeInputs: r.Full,
		CallLocal:   a.driver.CallLocal,
	}, nil
}

// varsOfTest returns the given vars, else the replayed run's, else those that a publish would keep.
func (a *WorkflowApi) varsOfTest(ctx context.Context, given, replayed []byte, w *workflow.Workflow) (any, error) {
	earlier := replayed
	if w.Vars != nil && given == nil && replayed == nil {
		deployed, err := a.store.Deployments.Get(ctx, workflow.DefaultDeployment(w.Name))
		if err != nil && !errors.Is(err, record.ErrNotFound) {
			return nil, err
		}
		earlier = deployed.Vars
	}
	checked, err := a.decoder.Vars(ctx, given, earlier, w)
	if err != nil {
		return nil, err
	}
	return inputs.VarsOfRun(checked, w)
}

// replayInto gives the mocks an earlier run's results, and returns what that run started with. The id "" names no run.
func (a *WorkflowApi) replayInto(ctx context.Context, set *mocks.Set, id string) (journal.Start, error) {
	if id == "" {
		return journal.Start{}, nil
	}
	run, err := lookup.Run(ctx, a.store.Runs, id)
	if err != nil {
		return journal.Start{}, err
	}
	return a.readForReplay(ctx, run, set.Replay)
}

// readForReplay gives each item of a run's whole trace to add, and returns what the run started with.
func (a *WorkflowApi) readForReplay(ctx context.Context, run record.Run, add func(replay.Traced)) (journal.Start, error) {
	_, err := lookup.Artifact(ctx, a.library, run.Artifact)
	if feature.IsMissing(err) {
		return journal.Start{}, err
	}
	if err != nil {
		return journal.Start{}, diag.Errorf(diag.NotFound, "the run %s can't be replayed: %v", run.ID, err)
	}
	err = a.journals.WholeTrace(ctx, run, 0, func(item replay.Traced) bool {
		add(item)
		return true
	})
	if err != nil {
		return journal.Start{}, err
	}
	start, err := a.journals.StartOf(ctx, run)
	if err != nil {
		return journal.Start{}, err
	}
	err = a.journals.LoadState(ctx, &start)
	return start, err
}

func (out *testResult) showResult(result replay.Rehearsed, full bool) {
	out.Status = record.Status(result.Status)
	out.TraceCount = len(result.Trace)
	out.Output = out.Bound("/output", result.Output, full)
	out.Error = out.BoundFailure("/error", result.Error, full)
	out.Interrupts = out.BoundInterrupts(result.Interrupts, full)
	out.UndoSummary = result.UndoSummary
	out.showLog(result.Log, full)
	inputBytes := 0
	for i, item := range result.Trace {
		if full || i < maxPathShown {
			out.Path = append(out.Path, item.Step)
		}
		callFits := len(out.Calls) < maxCallsShown && inputBytes < journal.MaxShown
		if item.Use != "" && !isRefused(item) && (full || callFits) {
			out.addCall(testCall{Step: item.Step, Use: item.Use, Input: item.Input}, item.Omitted, full)
			inputBytes += len(item.Input)
		}
	}
}

// isRefused reports whether wf has kept a call back, as it does if a person rejects it or a model's arguments are invalid.
func isRefused(item journal.Item) bool {
	if item.Caused || item.Error == nil {
		return false
	}
	return item.Error.Code == journal.CodeRejected || item.Error.Code == journal.CodeInvalidInput
}

func (out *testResult) showLog(lines []string, full bool) {
	bytes := 0
	for _, line := range lines {
		bytes += len(line)
		if bytes > journal.MaxShown && !full {
			out.Log = append(out.Log, `… "full" shows the rest of the log`)
			return
		}
		out.Log = append(out.Log, line)
	}
}

// addCall shows a call. If its input is left out, the reply says so.
func (out *testResult) addCall(call testCall, omitted []journal.Omission, full bool) {
	path := "/calls/" + strconv.Itoa(len(out.Calls)) + "/input"
	call.Input = out.Bound(path, call.Input, full)
	for _, omission := range omitted {
		if omission.Path == "/input" {
			omission.Path = path
			out.Truncated = append(out.Truncated, omission)
		}
	}
	out.Calls = append(out.Calls, call)
}

// These stand in a next action for a workflow that is not stored.
const (
	sameWorkflow  = "<the same workflow>"
	fixedWorkflow = "<the workflow, fixed>"
)

func (out *testReply) suggestNext(result replay.Rehearsed, r testRequest) {
	switch {
	case result.Status == machine.Completed:
		out.suggestPublishing(r)
	case result.Error == nil && len(result.Interrupts) == 0:
		out.suggestLookAt(r, "the step that waits for ever")
	case result.Error == nil && result.Interrupts[0].Kind == machine.KindUndoFailed:
		out.suggestLookAt(r, "the undo that failed")
	case result.Error == nil:
		out.Suggest("draft.test", r.withMockFor(result.Interrupts[0].Step), "test what follows the interrupt")
	case result.Error.Code == journal.CodeMockMissing:
		out.Suggest("draft.test", r.withMockFor(result.Error.Step), "test on")
	default:
		out.suggestLookAt(r, "the step that failed")
	}
}

func (out *testReply) suggestPublishing(r testRequest) {
	if r.ID == "" {
		out.Suggest("publish", reply.Params{"workflow": sameWorkflow}, "save and deploy it; with input, run it too")
		return
	}
	suggestPublish(&out.Advice, r.ID)
}

func (out *testReply) suggestLookAt(r testRequest, culprit string) {
	if r.ID == "" {
		out.Suggest("draft.test", r.again(fixedWorkflow), "fix "+culprit+", unless the test meant that")
		return
	}
	out.Suggest("draft.inspect", reply.Params{"id": r.ID}, "see "+culprit)
}

// withMockFor returns the parameters that repeat the test with a mock for one more step.
func (r testRequest) withMockFor(step string) reply.Params {
	params := r.again(sameWorkflow)
	params["mocks"] = "<as before, and one for " + step + ">"
	return params
}

// again returns the parameters that repeat the test. If it was of a workflow, the placeholder stands for that.
func (r testRequest) again(placeholder string) reply.Params {
	params := reply.Params{"id": r.ID}
	if r.ID == "" {
		params = reply.Params{"workflow": placeholder}
	}
	if r.Mocks != nil {
		params["mocks"] = "<as before>"
	}
	if r.Cases != nil {
		params["cases"] = "<as before>"
	}
	if r.Input != nil {
		params["input"] = sameInput(r.Input)
	}
	if r.Vars != nil {
		params["vars"] = sameInput(r.Vars)
	}
	if r.State != nil {
		params["state"] = sameInput(r.State)
	}
	if r.Run != nil {
		params["run"] = sameInput(r.Run)
	}
	if r.Replay != "" {
		params["replay"] = r.Replay
	}
	return params
}
