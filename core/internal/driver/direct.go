package driver

import (
	"context"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
)

// The calls in this file belong to no stored run, so nothing is written before or after them.

// Call sends one call whose input is valid, and checks its output against the contract. It is for cap.call.
func (d *Driver) Call(ctx context.Context, contract *check.Contract, input any) journal.Event {
	ctx, cancel := context.WithTimeout(ctx, machine.DefaultTimeout)
	defer cancel()
	request := capability.Call{Capability: contract.Name, Input: value.Encode(input), Form: contract.Form}
	event := d.call(ctx, contract.Source, contract.ForInput(input), request, nil, machine.DefaultTimeout)
	if event.Error == nil {
		d.config.Sources.Observe(ctx, contract, input, event.Output)
	}
	return event
}

// CallLocal makes a local call of a rehearsal, and returns the event of its end. The event has no time yet.
func (d *Driver) CallLocal(ctx context.Context, m *machine.Machine, call *machine.Call) journal.Event {
	checked, failure := d.checkCall(ctx, m, call)
	if failure != nil {
		return unsentResult(call, failure)
	}
	return d.send(ctx, checked)
}

// RunRecipe runs a recipe for a caller who tries it as a capability. It makes one call at a time, and can't wait.
func (d *Driver) RunRecipe(ctx context.Context, recipe *check.Program, input any) (any, *journal.Failure) {
	m := machine.New(recipe, "", nil)
	start := d.WithRules(journal.Start{Input: value.Encode(input)})
	event := journal.Event{Kind: journal.Started, Start: &start}
	for ctx.Err() == nil {
		event.At = d.now()
		if _, err := m.Apply(event); err != nil {
			return nil, journal.Failuref(diag.Internal, "%v", err)
		}
		if m.HasEnded() {
			return m.Result()
		}
		if m.IsBusy() {
			event = journal.Event{Kind: journal.Continued}
			continue
		}
		call := m.NextCall()
		if call == nil {
			return nil, journal.Failuref(journal.CodeFailed, "%s waits for an answer or a time, so it works only as a step of a workflow", recipe.Name)
		}
		checked, failure := d.checkCall(ctx, m, call)
		if failure != nil {
			event = unsentResult(call, failure)
			continue
		}
		m.MarkSent(call, checked.isIdempotent())
		event = d.send(ctx, checked)
	}
	return nil, journal.Failuref(journal.CodeCancelled, "%v", ctx.Err())
}
