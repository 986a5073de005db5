package core

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// Form is what the page of a form trigger is made from.
type Form struct {
	// Trigger is the form's id.
	Trigger string
	// Schema is the workflow's input_schema as its author wrote it, or empty.
	Schema json.RawMessage
	// Fixed names the top-level fields that the trigger's own input gives, and that a submission can't change.
	Fixed []string
	// Paused says that it takes no submission at the moment.
	Paused bool
}

// OpenForm returns the form whose URL ends in "/form/" and the address. It needs no principal, and changes
// nothing. Its error is a *diag.Error, which is not_found for a wrong address.
func (a *WorkflowApi) OpenForm(ctx context.Context, address string) (Form, error) {
	form, err := a.triggers.OpenForm(ctx, address)
	if err != nil {
		return Form{}, reply.AsError(err)
	}
	return Form(form), nil
}

// SubmitForm starts a form's run, and returns its id once that is on disk. Visit stands for one opening of the page:
// the same input from the same visit gets the first run. It needs no principal, and goes on if ctx ends.
// Its errors are those of OpenForm, conflict for a form that is paused, and invalid_params with a diagnostic for each field that is wrong.
func (a *WorkflowApi) SubmitForm(ctx context.Context, address, visit string, input json.RawMessage) (run string, err error) {
	return asDelivery(ctx, a, func(ctx context.Context) (string, error) { return a.triggers.SubmitForm(ctx, address, visit, input) })
}

// formAddress returns a form's path and URL. Whoever knows them can start runs, so a viewer gets neither.
func (a *WorkflowApi) formAddress(ctx context.Context, form record.Trigger) (path, url string) {
	if PrincipalOf(ctx).Role < Operator {
		return "", ""
	}
	address, err := a.triggers.FormAddress(form)
	if err != nil { // trigger.inspect and status say why.
		return "", ""
	}
	return a.webhookAddress("/form/" + address)
}
