package core

import (
	"context"
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/record"
)

// checkSource reaches a source now, and puts no edit into service if the catalog can help it.
func (a *WorkflowApi) checkSource(ctx context.Context, id string) (*SourceEdit, error) {
	if catalog, ok := a.catalog.(CheckingCatalog); ok {
		return catalog.CheckSource(ctx, id)
	}
	_, err := a.catalog.Listing(ctx, id, Refreshed)
	return nil, err
}

func (a *WorkflowApi) pingSource(ctx context.Context, id string) error {
	if catalog, ok := a.catalog.(CheckingCatalog); ok {
		return catalog.PingSource(ctx, id)
	}
	return nil
}

// reachSource starts a source and connects to its server. Unlike a refresh, it loads no edited code into a process that runs.
func (a *WorkflowApi) reachSource(ctx context.Context, id string) error {
	if _, err := a.checkSource(ctx, id); err != nil {
		return err
	}
	return a.pingSource(ctx, id)
}

// sourceChecks is what came of checking the sources of a deployment.
type sourceChecks struct {
	// failures has a warning for each check that failed. The source may go on serving what it had.
	failures []diag.Diagnostic
	// edits has a warning for each edit that is not in service.
	edits []diag.Diagnostic
	// unreachable has the error of each source whose server takes no connection.
	unreachable map[string]error
}

func (a *WorkflowApi) checkSourcesOf(ctx context.Context, d record.Deployment) sourceChecks {
	checks := sourceChecks{unreachable: map[string]error{}}
	var checked []string
	for _, binding := range d.Bindings {
		id := binding.Concrete
		if slices.Contains(checked, id) {
			continue
		}
		checked = append(checked, id)
		edit, err := a.checkSource(ctx, id)
		if err != nil {
			warning := diag.Warning(diag.SourceUnavailable, "/bindings", "the refresh failed: %v", err)
			checks.failures = append(checks.failures, warning)
			continue
		}
		if edit != nil {
			checks.edits = append(checks.edits, a.editWarning(ctx, d, id, edit))
		}
		checks.unreachable[id] = a.pingSource(ctx, id)
	}
	return checks
}

// lister gives live listings, but none of an unreachable source, which would list all the same.
func (c sourceChecks) lister(catalog Catalog) contracts.Lister {
	return func(ctx context.Context, id string) (*capability.Listing, error) {
		if err := c.unreachable[id]; err != nil {
			return nil, err
		}
		return catalog.Listing(ctx, id, Live)
	}
}

// editWarning says that an edit is not in service, and what it would do to the deployment if that is known.
func (a *WorkflowApi) editWarning(ctx context.Context, d record.Deployment, source string, edit *SourceEdit) diag.Diagnostic {
	warning := diag.Warning(diag.SourceEdited, "/bindings",
		"%s of the source %q has changed, and the edit is not in service; source.refresh loads it", edit.What, source)
	if edit.Listing == nil {
		return warning
	}
	if problems := a.problemsWith(ctx, d, source, SourceTrial{Listing: edit.Listing}); len(problems) > 0 {
		warning.Message += ", and this deployment then can't run: " + problems[0].Message
	}
	return warning
}
