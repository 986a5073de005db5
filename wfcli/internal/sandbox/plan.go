package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
)

// Deployment is one of a project's, with its workflow.
type Deployment struct {
	project.Deployment
	// Document is that of a Checked which is valid, and Version the number of its file in the project, or 0.
	Document json.RawMessage
	Version  int
}

// Plan checks deployments and triggers as wf apply would on a server that has none of them.
// The diagnostics' paths start with /deployments or /triggers, and the index in that list.
func (s *Sandbox) Plan(ctx context.Context, name string, deployments []Deployment, triggers []project.Trigger) ([]diag.Diagnostic, error) {
	if len(deployments)+len(triggers) == 0 {
		return nil, nil
	}
	for _, t := range triggers {
		isPlanned := slices.ContainsFunc(deployments, func(d Deployment) bool { return d.ID == t.Deployment })
		ref := reference{deployment: t.Deployment}
		if _, wasTried := s.saved[ref]; isPlanned || wasTried {
			continue
		}
		if _, err := s.supply(ctx, ref); err != nil {
			return nil, err
		}
	}
	plan, err := call[struct {
		Diagnostics []diag.Diagnostic
		Breaks      []struct{ Kind, ID, Message string }
	}](ctx, s, "project.apply", planRequest(name, deployments, triggers))
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(plan.Diagnostics, isBesideThePoint)
	// On an empty server, only a bound source that is down breaks a deployment.
	for _, note := range plan.Breaks {
		i := slices.IndexFunc(deployments, func(d Deployment) bool { return d.ID == note.ID })
		if note.Kind == "deployment" && i >= 0 {
			found = append(found, diag.Warning(diag.SourceUnavailable, fmt.Sprintf("/deployments/%d/bindings", i), "%s", note.Message))
		}
	}
	return found, nil
}

// isBesideThePoint is true for what Check has reported, and for what only a real server can tell, such as whether it has a secret.
func isBesideThePoint(d diag.Diagnostic) bool {
	isAboutServer := slices.Contains([]string{diag.NoServer, diag.AuthMissing, diag.SourceUnavailable}, d.Code)
	return strings.HasPrefix(d.Path, "/workflows") || isAboutServer && d.Severity == diag.SeverityWarning
}

func planRequest(name string, deployments []Deployment, triggers []project.Trigger) params {
	var artifacts []string
	workflows := []params{}
	planned := []params{}
	for _, d := range deployments {
		document := object.Parse(d.Document)
		artifact := reference{workflow: document.Text("name"), version: d.Version}.name()
		if !slices.Contains(artifacts, artifact) {
			artifacts = append(artifacts, artifact)
			workflows = append(workflows, params{"workflow": document.With("name", object.Encode(artifact)).JSON()})
		}
		bindings := []record.Binding{}
		for _, logical := range slices.Sorted(maps.Keys(d.Bindings)) {
			bindings = append(bindings, record.Binding{Logical: logical, Concrete: d.Bindings[logical]})
		}
		entry := params{"id": d.ID, "artifact": artifact, "bindings": bindings, "tool": d.Tool}
		if d.Vars != nil {
			entry["vars"] = d.Vars
		}
		planned = append(planned, entry)
	}
	return params{"name": name, "workflows": workflows, "deployments": planned, "triggers": triggers}
}
