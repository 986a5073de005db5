package console

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// pageOperations are the operations that the pages call. No other is served, so that an
// address which hosts only the console doesn't host the whole API by another path.
var pageOperations = []string{
	"status", "source.list", "source.refresh", "cap.list", "cap.inspect",
	"draft.list", "draft.inspect", "artifact.list", "artifact.inspect", "artifact.graph",
	"draft.create", "draft.patch",
	"draft.scope", "draft.rename_steps", "draft.revision", "draft.language", "draft.test", "cap.call", "publish",
	"deploy.list", "deploy.inspect", "deploy.validate", "deploy.history", "deploy.rollback", "deploy.state", "deploy.stats",
	"trigger.list", "trigger.inspect", "trigger.pause", "trigger.resume", "trigger.replay",
	"trigger.save", "trigger.delete", "trigger.next_times", "draft.from_text", "draft.to_yaml",
	"run.start", "run.inspect", "run.list", "run.trace", "run.resume", "run.cancel", "run.rerun",
	"run.rerun_many", "run.cancel_many",
}

// pagesOnly is an Invoker of pageOperations alone. It passes their replies and errors on unchanged.
type pagesOnly struct{ api core.Invoker }

func (p pagesOnly) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	if !slices.Contains(pageOperations, operation) {
		return nil, diag.Errorf(diag.NotFound, "the console doesn't serve %q", operation)
	}
	return p.api.Invoke(ctx, operation, params)
}

// allowedTo lists the operations that a role may call, so that the pages can hide the other buttons.
func allowedTo(role core.Role) []string {
	names := []string{}
	for _, o := range core.Operations() {
		if o.Role <= role && slices.Contains(pageOperations, o.Name) {
			names = append(names, o.Name)
		}
	}
	return names
}
