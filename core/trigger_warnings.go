package core

import (
	"context"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/attention"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/record"
)

// maxTriggersChecked bounds the triggers that are checked when their deployment changes.
const maxTriggersChecked = 1000

// triggerWarnings tells whoever changes a deployment which of its triggers
// no longer fit. The change stands without them, so it ignores the store's errors.
func triggerWarnings(ctx context.Context, triggers *trigger.Service, d record.Deployment) []diag.Diagnostic {
	listed, _ := triggers.Store.Triggers.List(ctx, d.ID, record.Page{Limit: maxTriggersChecked})
	var warnings []diag.Diagnostic
	for _, each := range listed {
		t, err := triggers.Store.Triggers.Get(ctx, each.ID) // A list leaves the input out.
		if err != nil {
			continue
		}
		if problems := misfits(ctx, triggers, t, d); len(problems) > 0 {
			warnings = append(warnings, diag.Warning(diag.InvalidValue, "/input_schema",
				"save the trigger %s again: %s", t.ID, problems[0].Message))
		}
	}
	return warnings
}

// misfits warns of each way in which a trigger's input and templates don't fit its deployment.
func misfits(ctx context.Context, triggers *trigger.Service, t record.Trigger, d record.Deployment) []diag.Diagnostic {
	err := triggers.CheckInput(ctx, t, d)
	if feature.IsMissing(err) {
		return nil
	}
	if err == nil {
		return triggers.TemplateProblems(ctx, t, d) // It has found no error, and so these are warnings.
	}
	refusal := reply.AsError(err)
	if len(refusal.Diagnostics) == 0 {
		return []diag.Diagnostic{diag.Warning(diag.InvalidValue, "/input", "%s", refusal.Message)}
	}
	problems := slices.Clone(refusal.Diagnostics)
	for i := range problems {
		problems[i].Severity = diag.SeverityWarning
	}
	return problems
}

func isAboutInput(d diag.Diagnostic) bool { return strings.HasPrefix(d.Path, "/input") }

// firstMisfit returns at most one warning. It has none for a trigger that can't be read, as after a delete.
func (a *WorkflowApi) firstMisfit(ctx context.Context, id string) []diag.Diagnostic {
	t, err := a.store.Triggers.Get(ctx, id)
	if err != nil {
		return nil
	}
	d, err := a.store.Deployments.Get(ctx, t.Deployment)
	if err != nil {
		return nil
	}
	problems := misfits(ctx, a.triggers, t, d)
	if len(problems) == 0 {
		return nil
	}
	return problems[:1]
}

// serverWarnings has a warning if one of the triggers is a schedule, and no server is there to fire it.
func (a *WorkflowApi) serverWarnings(ctx context.Context, triggers ...record.Trigger) []diag.Diagnostic {
	if !slices.ContainsFunc(triggers, attention.NeedsServer) || !a.attention.LacksServer(ctx) {
		return nil
	}
	return []diag.Diagnostic{diag.Warning(diag.NoServer, "", attention.NoServer)}
}
