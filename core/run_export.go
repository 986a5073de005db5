package core

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/mocks"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

type exportRunReply struct {
	Artifact string `json:"artifact"`
	Version  int    `json:"version"`
	// Case is an item of a test file's "cases".
	Case jsontext.Value `json:"case"`
	reply.Findings
}

// exportedCase has the parameters of draft.test, and what its reply should be.
type exportedCase struct {
	Name   string         `json:"name"`
	Input  jsontext.Value `json:"input"`
	Vars   jsontext.Value `json:"vars,omitzero"`
	State  jsontext.Value `json:"state,omitzero"`
	Run    jsontext.Value `json:"run"`
	Mocks  jsontext.Value `json:"mocks"`
	Expect struct {
		Status record.Status    `json:"status"`
		Output jsontext.Value   `json:"output,omitzero"`
		Error  *expectedFailure `json:"error,omitzero"`
		Calls  []testCall       `json:"calls,omitzero"`
	} `json:"expect"`
}

// expectedFailure has no message, since wf may reword its own.
type expectedFailure struct {
	Code string `json:"code"`
	Step string `json:"step,omitzero"`
}

// runExport is a run on its way to a test.
type runExport struct {
	program   *check.Program
	recording mocks.Recording
	// open has the interrupts of a run that is interrupted.
	open []machine.Interrupt
	test exportedCase
}

// exportRun writes a run as a test, and tries that test on the run's own version of the workflow.
func (a *WorkflowApi) exportRun(ctx context.Context, r byID) (exportRunReply, error) {
	run, err := findSupportedRun(ctx, a.store.Runs, r.ID)
	if err != nil {
		return exportRunReply{}, err
	}
	if run.Status != record.Completed && run.Status != record.Failed && run.Status != record.Interrupted {
		refusal := diag.Errorf(diag.Conflict,
			"the run %s is %s; only one that has completed, has failed or is interrupted can be exported", run.ID, run.Status)
		return exportRunReply{}, reply.Advise(refusal, "run.inspect", reply.Params{"id": run.ID}, "see how it stands")
	}
	export, err := a.readForExport(ctx, run)
	if err != nil {
		return exportRunReply{}, err
	}

	// Times clutter a test, so it gets them only if the run depended on which result came first.
	problem, err := a.writeMocks(ctx, export, false)
	if err == nil && problem != "" {
		problem, err = a.writeMocks(ctx, export, true)
	}
	if err != nil {
		return exportRunReply{}, err
	}
	out := exportRunReply{Artifact: run.Artifact.ID, Version: run.Artifact.Version}
	if problem != "" {
		out.Diagnostics = []diag.Diagnostic{diag.Warning(diag.NotReproduced, "", "the test doesn't repeat the run: %s", problem)}
	}
	encoded, err := reply.Marshal(export.test)
	out.Case = mocks.WithTestLinks(encoded)
	return out, err
}

// readForExport fills in all of the test but its mocks and calls.
func (a *WorkflowApi) readForExport(ctx context.Context, run record.Run) (*runExport, error) {
	export := &runExport{}
	start, err := a.readForReplay(ctx, run, export.recording.Add)
	if err != nil {
		return nil, err
	}
	program, err := a.journals.Programs.Program(ctx, run.Artifact)
	if err != nil {
		return nil, err
	}
	export.program = mocks.Lenient(program)
	detail, err := a.journals.WholeDetail(ctx, run)
	if err != nil {
		return nil, err
	}
	export.open = detail.Interrupts
	if err := start.DecodeValues(); err != nil {
		return nil, err
	}

	export.test = exportedCase{
		Name:  run.ID,
		Input: start.Input,
		Vars:  start.Vars,
		State: mocks.EncodeState(program, start.Values),
		Run:   mocks.Run{ID: run.ID, StartedAt: journal.TimeOf(run.StartedAt), ScheduledAt: start.ScheduledAt}.Encode(),
	}
	expect := &export.test.Expect
	expect.Status = run.Status
	if run.Status == record.Completed {
		output, _ := value.Decode(detail.Output) // No output is null.
		expect.Output = mocks.WithTestLinks(value.Encode(output))
	}
	if run.Status == record.Failed && detail.Error != nil {
		expect.Error = &expectedFailure{Code: detail.Error.Code, Step: detail.Error.Step}
	}
	return export, nil
}

// writeMocks gives the test its mocks and its calls. It returns why the test would fail or differ from the run, or "".
func (a *WorkflowApi) writeMocks(ctx context.Context, export *runExport, isTimed bool) (problem string, err error) {
	test := &export.test
	test.Mocks = jsontext.Value("{}")
	test.Expect.Calls = nil
	request := testRequest{
		Input: json.RawMessage(test.Input),
		Vars:  json.RawMessage(test.Vars),
		State: json.RawMessage(test.State),
		Run:   json.RawMessage(test.Run),
	}
	request.Full = true

	// The first rehearsal finds which mocks are needed.
	writer := export.recording.Writer(isTimed, export.open)
	rehearsal, err := a.newRehearsal(ctx, export.program, request, journal.Start{})
	if err != nil {
		return err.Error(), nil
	}
	rehearsal.Mock = writer.Next
	if _, err := rehearsal.Run(ctx); err != nil {
		return "", err
	}
	test.Mocks, err = writer.Mocks()
	if err != nil {
		return "", err
	}

	// The second takes them as they are written.
	set, err := mocks.Read(export.program, test.Mocks)
	if err != nil {
		return err.Error(), nil
	}
	rehearsal.Mock = set.Next
	result, err := rehearsal.Run(ctx)
	if err != nil {
		return "", err
	}
	if problem := export.differenceFrom(result); problem != "" {
		return problem, nil
	}
	var shown testResult
	shown.showResult(result, true)
	test.Expect.Calls = append([]testCall{}, shown.Calls...) // An empty list asserts that nothing is called.
	return "", nil
}

// differenceFrom says how a rehearsal differs from the run, or returns "".
func (e *runExport) differenceFrom(result replay.Rehearsed) string {
	expect := e.test.Expect
	output, _ := value.Decode(result.Output)
	failure := result.Error
	switch {
	case failure != nil && (expect.Error == nil || failure.Code != expect.Error.Code || failure.Step != expect.Error.Step):
		return "it fails with " + failure.Code + ": " + failure.Message
	case record.Status(result.Status) != expect.Status:
		return "it ends as " + string(result.Status)
	case expect.Output != nil && !bytes.Equal(expect.Output, value.Encode(output)):
		return "its output differs"
	case !e.recording.SameCallsIn(result.Trace):
		return "its calls differ"
	}
	return ""
}
