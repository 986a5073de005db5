package core

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// maxToolName is the longest name that every MCP client takes.
const maxToolName = 64

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// toolName returns the MCP tool that runs a deployment, or "" if it is not offered as one.
func toolName(d record.Deployment) string {
	if !d.Tool {
		return ""
	}
	return "flow_" + notInToolName.ReplaceAllString(d.ID, "_")
}

// checkToolName refuses a deployment whose tool name is too long or is taken.
// Two ids, such as a.b and a_b, can give the same name.
func checkToolName(ctx context.Context, deployments record.Deployments, d record.Deployment) error {
	name := toolName(d)
	if name == "" {
		return nil
	}
	if len(name) > maxToolName {
		return diag.Errorf(diag.InvalidParams,
			"the tool's name %s has more than %d characters; give the deployment a shorter id", name, maxToolName)
	}
	clashes, err := selectDeployments(ctx, deployments, func(other record.Deployment) bool {
		return other.ID != d.ID && toolName(other) == name
	})
	if err != nil || len(clashes) == 0 {
		return err
	}
	return diag.Errorf(diag.Conflict, "the deployment %s is the tool %s already; give this one another id",
		clashes[0].ID, name)
}

type toolItem struct {
	ID string `json:"id"`
	record.ArtifactRef
	ToolName    string          `json:"tool_name"`
	Description string          `json:"description,omitzero"`
	InputSchema json.RawMessage `json:"input_schema"`
	// OutputSchema is the declared one, to which every run is held. An inferred one promises less.
	OutputSchema json.RawMessage `json:"output_schema,omitzero"`
}

// listTools reaches no source, since a front asks for it often. It leaves out a
// tool that needs a newer wf, which this one can neither describe nor run.
func listTools(
	ctx context.Context, deployments record.Deployments, library *contracts.Library, r reply.PageRequest,
) (reply.Page, error) {
	tools, err := selectDeployments(ctx, deployments, func(d record.Deployment) bool { return d.Tool && d.ID > r.Cursor })
	if err != nil {
		return reply.Page{}, err
	}
	var items []toolItem
	for _, d := range tools {
		if len(items) > r.Size() { // The one beyond the page shows that another page follows.
			break
		}
		artifact, err := library.Artifact(ctx, d.Artifact)
		if feature.IsMissing(err) {
			continue
		}
		if err != nil {
			return reply.Page{}, err
		}
		item := toolItem{
			ID:          d.ID,
			ArtifactRef: d.Artifact,
			ToolName:    toolName(d),
			Description: artifact.Description,
			InputSchema: artifact.Program.Input.JSON(),
		}
		if declared := artifact.Program.Output; declared != nil {
			item.OutputSchema = declared.JSON()
		}
		items = append(items, item)
	}
	return reply.Fill(r, items, func(item toolItem) (any, string, error) { return item, item.ID, nil })
}
