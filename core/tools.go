package core

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// maxToolName is the longest name that every MCP client takes.
const maxToolName = 64

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// toolName is empty for a deployment that is not offered as a tool.
func toolName(d record.Deployment) string {
	if !d.Tool {
		return ""
	}
	return "flow_" + notInToolName.ReplaceAllString(d.ID, "_")
}

func (a *WorkflowApi) checkTool(ctx context.Context, d record.Deployment) error {
	name := toolName(d)
	if name == "" {
		return nil
	}
	if len(name) > maxToolName {
		return diag.Errorf(diag.InvalidParams, "the tool's name %s has more than %d characters; give the deployment a shorter id", name, maxToolName)
	}
	var taken error
	err := a.eachDeployment(ctx, func(other record.Deployment) {
		if other.ID != d.ID && toolName(other) == name {
			taken = diag.Errorf(diag.Conflict, "the deployment %s is the tool %s already; give this one another id", other.ID, name)
		}
	})
	return cmp.Or(err, taken)
}

type toolItem struct {
	ID string `json:"id"`
	record.ArtifactRef
	ToolName    string          `json:"tool_name"`
	Description string          `json:"description,omitzero"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// listTools reaches no source, since a front asks it often.
func (a *WorkflowApi) listTools(ctx context.Context, r paged) (page, error) {
	var tools []record.Deployment
	err := a.eachDeployment(ctx, func(d record.Deployment) {
		if d.Tool && d.ID > r.Cursor && len(tools) <= r.limit() {
			tools = append(tools, d)
		}
	})
	if err != nil {
		return page{}, err
	}
	items := make([]toolItem, len(tools))
	for i, d := range tools {
		artifact, err := a.library.Artifact(ctx, d.Artifact)
		if err != nil {
			return page{}, err
		}
		items[i] = toolItem{d.ID, d.Artifact, toolName(d), artifact.Description, artifact.Program.Input.JSON()}
	}
	return fill(r, items, func(item toolItem) (any, string) { return item, item.ID })
}
