package core

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// maxInterruptsNamed bounds the open interrupts that an error lists.
const maxInterruptsNamed = 20

type resumeRequest struct {
	byID
	Interrupt string          `json:"interrupt,omitzero" jsonschema:"Its id; needed when several are open"`
	Outcome   string          `json:"outcome,omitzero" jsonschema:"Needed when it has several"`
	Payload   json.RawMessage `json:"payload,omitzero" wf:"loose"`
	waiting
}

// resumeRun consumes the interrupt only once the answer and the sources have passed their checks.
func (a *WorkflowApi) resumeRun(ctx context.Context, r resumeRequest) (reply.RunSummary, error) {
	run, err := lookup.Run(ctx, a.store.Runs, r.ID)
	if err != nil {
		return reply.RunSummary{}, err
	}
	answer, err := r.checkAnswer(run, PrincipalOf(ctx), a.decoder)
	if err != nil {
		return reply.RunSummary{}, reply.Advise(err, "run.inspect", reply.Params{"id": run.ID}, "see where the run stands")
	}
	artifact, err := a.library.Artifact(ctx, run.Artifact)
	if err != nil {
		return reply.RunSummary{}, err
	}
	if problems := a.library.Judge(ctx, artifact, run.Bindings, lister(a.catalog, Live)); diag.HasErrors(problems) {
		return reply.RunSummary{}, resumeBlocked(problems)
	}
	if err := a.driver.Request(ctx, run, answer); err != nil {
		return reply.RunSummary{}, err
	}
	return a.awaitRun(ctx, run.ID, r.wait(), r.view())
}

func resumeBlocked(problems []diag.Diagnostic) error {
	err := diag.Errorf(diag.ResumeBlocked, "the run can't go on, and its interrupt stays open: %s", problems[0].Message)
	err.Diagnostics = reply.Found(problems).Diagnostics
	return reply.Advise(err, "source.list", reply.Params{},
		"see the sources; resume again once they are as the run needs them")
}

// checkAnswer checks the caller's role, the outcome and the payload against the
// interrupt that they answer. It returns the event that resumes the run.
func (r resumeRequest) checkAnswer(run record.Run, caller Principal, decoder inputs.Decoder) (journal.Event, error) {
	interrupt, err := findOpenInterrupt(run, r.Interrupt)
	if err != nil {
		return journal.Event{}, err
	}
	if needed := RoleNamed(interrupt.Role); caller.Role < needed {
		return journal.Event{}, forbidden("answering "+interrupt.Step, needed, caller)
	}
	wanted, _ := schema.Parse(interrupt.ResumeSchema) // wf wrote it, from a schema that had passed the check.
	given, err := decoder.Decode(r.Payload, wanted)
	if err != nil {
		return journal.Event{}, err
	}
	nearMisses := wanted.Type.NearMisses(given)
	outcome, payload, err := interrupt.CheckAnswer(r.Outcome, given)
	if err != nil {
		return journal.Event{}, err
	}
	// A call in doubt is answered with the call's own output, whose keys the caller didn't choose.
	if len(nearMisses) > 0 && interrupt.Kind == machine.KindStep {
		return journal.Event{}, schema.Refusal("the payload doesn't fit resume_schema", "/payload", nearMisses)
	}
	return journal.Event{
		Kind:    journal.Resumed,
		Step:    interrupt.ID,
		Outcome: outcome,
		Output:  value.Encode(payload),
		By:      caller.Name,
	}, nil
}

// findOpenInterrupt returns the run's open interrupt of that id. The id may be empty if only one is open.
func findOpenInterrupt(run record.Run, id string) (*machine.Interrupt, error) {
	detail, err := replay.DetailOf(run)
	if err != nil {
		return nil, err
	}
	open := detail.Interrupts
	if len(open) == 0 {
		return nil, diag.Errorf(diag.Conflict, "the run %s is %s, and has no open interrupt", run.ID, run.Status)
	}
	if id == "" && len(open) == 1 {
		return &open[0], nil
	}
	if id == "" {
		return nil, diag.Errorf(diag.InvalidParams, "several interrupts are open, so name one: %s", nameInterrupts(open))
	}
	i := slices.IndexFunc(open, func(interrupt machine.Interrupt) bool { return interrupt.ID == id })
	if i < 0 {
		return nil, diag.Errorf(diag.Conflict, "the interrupt %q is not open; open now: %s", id, nameInterrupts(open))
	}
	return &open[i], nil
}

func nameInterrupts(open []machine.Interrupt) string {
	var names []string
	for _, interrupt := range open[:min(len(open), maxInterruptsNamed)] {
		names = append(names, interrupt.ID+" ("+interrupt.Step+")")
	}
	return strings.Join(names, ", ")
}

// cancelRun answers a repeated cancel as it did the first.
func (a *WorkflowApi) cancelRun(ctx context.Context, r byID) (reply.RunSummary, error) {
	run, err := lookup.Run(ctx, a.store.Runs, r.ID)
	if err != nil {
		return reply.RunSummary{}, err
	}
	if run.Status == record.Cancelled {
		return reply.Summarize(run, reply.View{})
	}
	refusal := a.driver.Request(ctx, run, journal.Event{Kind: journal.Cancelled, By: PrincipalOf(ctx).Name})
	summary, err := a.awaitRun(ctx, run.ID, 0, reply.View{})
	// The request is refused if another cancel came first, but the caller has what they asked for.
	if err == nil && summary.Status == string(record.Cancelled) {
		return summary, nil
	}
	if err := cmp.Or(refusal, err); err != nil {
		return reply.RunSummary{}, err
	}
	return summary, nil
}
