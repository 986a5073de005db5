// Package projectapi has the form in which a project travels: project.apply takes it, and
// project.export gives it. Core and the command line both use these types, so they can't drift apart.
package projectapi

import (
	"encoding/json"

	"github.com/wf/wf/core/record"
)

// Content is what a project has. Core keeps each Trigger as JSON, for the handler of
// trigger.save. The command line has it as it stands in the project file.
type Content[Trigger any] struct {
	Workflows   []Workflow   `json:"workflows,omitzero" jsonschema:"Subworkflows first, and older versions first"`
	Deployments []Deployment `json:"deployments,omitzero"`
	Triggers    []Trigger    `json:"triggers,omitzero" jsonschema:"Each has the parameters of trigger.save, and may have paused"`
}

// Workflow is one version of a project's workflow.
type Workflow struct {
	Workflow json.RawMessage `json:"workflow"`
	// Version is the number by which the project names this document. The server's number may be another.
	Version int `json:"version,omitzero"`
}

// Deployment is one of a project's deployments.
type Deployment struct {
	ID string `json:"id"`
	// Artifact and Version name a Workflow.
	Artifact string           `json:"artifact"`
	Version  int              `json:"version,omitzero"`
	Bindings []record.Binding `json:"bindings,omitempty"`
	Vars     json.RawMessage  `json:"vars,omitzero"`
	Tool     bool             `json:"tool,omitzero"`
}
