package core

import (
	"context"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/graph"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// maxWantedBytes is about the length of the type that draft.scope says is wanted.
const maxWantedBytes = 600

// editingOperations answer the questions of whoever edits a draft. None of them changes it.
func editingOperations() []Operation {
	return []Operation{
		operation("draft.scope", Viewer, reads,
			"List what an expression at a path can read, with types.", (*WorkflowApi).scopeInDraft),
		operation("draft.rename_steps", Viewer, reads,
			"Give the patch that renames steps, with all references to them. It changes nothing.", (*WorkflowApi).renameSteps),
		operation("draft.revision", Viewer, reads,
			"Show a draft's revision, without checking it.", (*WorkflowApi).draftRevision),
		operation("draft.language", Viewer, reads,
			"Show the JSON Schema of a workflow, and describe each kind of step.", (*WorkflowApi).describeLanguage),
		operation("draft.from_text", Viewer, reads,
			"Read a workflow from JSON or YAML text, as from a file. It stores nothing.", (*WorkflowApi).readWorkflowText),
		operation("draft.to_yaml", Viewer, reads,
			"Write a workflow as YAML.", (*WorkflowApi).writeWorkflowYAML),
	}
}

// draftOrWorkflow names a stored draft, or holds a document.
type draftOrWorkflow struct {
	ID       string          `json:"id,omitzero" wf:"positional"`
	Workflow json.RawMessage `json:"workflow,omitzero" jsonschema:"In place of id"`
}

// draftOf returns the stored draft, or one without an id and a revision that holds the document.
func (a *WorkflowApi) draftOf(ctx context.Context, r draftOrWorkflow) (record.Draft, error) {
	if (r.ID == "") == (r.Workflow == nil) {
		return record.Draft{}, diag.Errorf(diag.InvalidParams, "give exactly one of id and workflow")
	}
	if r.ID == "" {
		return record.Draft{Workflow: r.Workflow}, nil
	}
	return lookup.Draft(ctx, a.store.Drafts, r.ID)
}

type scopeRequest struct {
	draftOrWorkflow
	Path   string  `json:"path" jsonschema:"Such as /steps/@read/input/x"`
	Text   *string `json:"text,omitzero" jsonschema:"To complete, such as ${steps.a."`
	Cursor *int    `json:"cursor,omitzero" wf:"min=0"`
}

type scopeReply struct {
	// Wanted is the type that the value at the path must have.
	Wanted string `json:"wanted"`
	expr.Completion
}

func (a *WorkflowApi) scopeInDraft(ctx context.Context, r scopeRequest) (scopeReply, error) {
	text, err := r.textBeforeCursor()
	if err != nil {
		return scopeReply{}, err
	}
	draft, err := a.draftOf(ctx, r.draftOrWorkflow)
	if err != nil {
		return scopeReply{}, err
	}
	scope, err := a.library.ScopeAt(ctx, draft.Workflow, r.Path)
	if err != nil {
		return scopeReply{}, err
	}
	out := scopeReply{Wanted: scope.Wanted.Describe(maxWantedBytes)}
	if r.Text == nil {
		out.Items = expr.Readable(scope)
	} else {
		out.Completion = expr.Complete(scope, text)
	}
	return out, nil
}

// textBeforeCursor counts characters, as a diagnostic does. The cursor is at the end unless it is given.
func (r scopeRequest) textBeforeCursor() (string, error) {
	var characters []rune
	if r.Text != nil {
		characters = []rune(*r.Text)
	}
	if r.Cursor == nil {
		return string(characters), nil
	}
	if *r.Cursor > len(characters) {
		return "", diag.Errorf(diag.InvalidParams, "the cursor is at %d, and the text has %d characters", *r.Cursor, len(characters))
	}
	return string(characters[:*r.Cursor]), nil
}

type renameRequest struct {
	draftOrWorkflow
	Steps  json.RawMessage `json:"steps,omitzero" jsonschema:"The new id of each, as in {\"old\": \"new\"}"`
	Fields json.RawMessage `json:"fields,omitzero" jsonschema:"Of outputs: {step: {old: new}}"`
}

func (r renameRequest) newNames() (expr.NewNames, error) {
	var names expr.NewNames
	switch {
	case r.Steps == nil && r.Fields == nil:
		return names, diag.Errorf(diag.InvalidParams, "give steps or fields")
	case r.Steps != nil && json.Unmarshal(r.Steps, &names.Steps) != nil:
		return names, diag.Errorf(diag.InvalidParams, `steps must give each step's new id as text, as in {"old": "new"}`)
	case r.Fields != nil && json.Unmarshal(r.Fields, &names.Fields) != nil:
		return names, diag.Errorf(diag.InvalidParams, `fields must give each new name as text, as in {"step": {"old": "new"}}`)
	case len(names.Steps) > 0 && len(names.Fields) > 0:
		return names, diag.Errorf(diag.InvalidParams, "give steps or fields, and not both")
	}
	return names, nil
}

type renameReply struct {
	// Revision is the one that the patch is for.
	Revision int `json:"revision,omitzero"`
	workflow.Renaming
}

func (a *WorkflowApi) renameSteps(ctx context.Context, r renameRequest) (renameReply, error) {
	names, err := r.newNames()
	if err != nil {
		return renameReply{}, err
	}
	draft, err := a.draftOf(ctx, r.draftOrWorkflow)
	if err != nil {
		return renameReply{}, err
	}
	decoded, err := contracts.DecodeDocument(draft.Workflow)
	if err != nil {
		return renameReply{}, err
	}
	parsed, _, err := a.library.Parse(decoded)
	if err != nil {
		return renameReply{}, err
	}
	renaming, err := parsed.RenameSteps(decoded, names)
	return renameReply{Revision: draft.Revision, Renaming: renaming}, err
}

func (a *WorkflowApi) draftRevision(ctx context.Context, r byID) (draftItem, error) {
	draft, err := lookup.Draft(ctx, a.store.Drafts, r.ID)
	if err != nil {
		return draftItem{}, err
	}
	return newDraftItem(draft), nil
}

type languageReply struct {
	// Schema is the JSON Schema of a workflow. The schemas of the kinds refer to its "$defs".
	Schema jsontext.Value `json:"schema"`
	// Kinds are in the order of the manual.
	Kinds []stepKind `json:"kinds"`
	// Form has the same keys with the labels and controls of the console's editor.
	Form jsontext.Value `json:"form"`
}

// stepKind describes a kind of step.
type stepKind struct {
	// Name is as in a graph's node. It is also the key that gives a step this kind.
	Name string `json:"name"`
	graph.Kind
	// Title is its name for people.
	Title string `json:"title"`
	// Starter is a new step of this kind. A call has none, since cap.inspect gives one for each capability.
	Starter jsontext.Value `json:"starter,omitzero"`
	// Schema is that of an object with the kind's own key, and then the other keys that only some kinds have.
	Schema jsontext.Value `json:"schema"`
	// Failures lists the outcomes with which such a step can fail.
	Failures []string `json:"failures"`
	// AlwaysFails says that no route leads on from such a step, and Branches that its blocks have names.
	AlwaysFails bool `json:"always_fails,omitzero"`
	Branches    bool `json:"branches,omitzero"`
}

func (*WorkflowApi) describeLanguage(context.Context, struct{}) (languageReply, error) {
	out := languageReply{Schema: jsontext.Value(workflow.DocumentSchema()), Form: jsontext.Value(workflow.FormSchema())}
	for _, kind := range workflow.Kinds() {
		d := workflow.Describe(kind)
		described := stepKind{
			Name:        graph.KindName(kind),
			Kind:        graph.KindOf(d, &d.Look),
			Title:       d.Title,
			Schema:      jsontext.Value(d.Schema()),
			Failures:    append([]string{workflow.Error}, d.Failures...),
			AlwaysFails: d.AlwaysFails,
			Branches:    d.Branches,
		}
		if d.Starter != "" {
			described.Starter = jsontext.Value(d.Starter)
		}
		out.Kinds = append(out.Kinds, described)
	}
	return out, nil
}

// withGraph is the parameter with which an editor gets a draft's graph in the same reply as its diagnostics.
type withGraph struct {
	Graph bool `json:"graph,omitzero"`
}

// draftGraph is a graph as artifact.graph gives it with "full", but without Mermaid.
type draftGraph struct {
	Nodes []graph.Node          `json:"nodes"`
	Edges []graph.Edge          `json:"edges"`
	Kinds map[string]graph.Kind `json:"kinds"`
	// Outcomes has those with which a step succeeds, by its node's path. It lacks a step whose capability is unknown.
	Outcomes map[string][]string `json:"outcomes"`
}

// graphOf returns nil unless the graph is asked for.
func (w withGraph) graphOf(checked *contracts.Draft) *draftGraph {
	if !w.Graph {
		return nil
	}
	g := graph.Of(checked.Program)
	out := &draftGraph{Nodes: g.Nodes, Edges: g.Edges, Kinds: g.Kinds, Outcomes: map[string][]string{}}
	for _, s := range checked.Steps {
		if outcomes := checked.Outcomes(s); outcomes != nil {
			out.Outcomes[s.Path] = outcomes
		}
	}
	return out
}
