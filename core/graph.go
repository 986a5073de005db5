package core

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/graph"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func graphOperations() []Operation {
	return []Operation{
		operation("artifact.graph", Viewer, reads,
			"Draw an artifact, or a draft, as Mermaid.", (*WorkflowApi).drawGraph),
	}
}

type graphRequest struct {
	ID      string `json:"id,omitzero" wf:"positional"`
	Version int    `json:"version,omitzero" wf:"min=1"`
	Draft   string `json:"draft,omitzero" jsonschema:"In place of id"`
	unbounded
}

type graphReply struct {
	ID      string         `json:"id"`
	Version int            `json:"version,omitzero"`
	Mermaid jsontext.Value `json:"mermaid,omitzero"`
	Nodes   jsontext.Value `json:"nodes,omitzero"`
	Edges   jsontext.Value `json:"edges,omitzero"`
	// Kinds has an entry for each kind of step in the graph. It is small, so it is never left out.
	Kinds map[string]graph.Kind `json:"kinds"`
	reply.Bounds
}

func (a *WorkflowApi) drawGraph(ctx context.Context, r graphRequest) (graphReply, error) {
	program, err := a.programToDraw(ctx, r)
	if err != nil {
		return graphReply{}, err
	}
	g := graph.Of(program)
	nodes, err := reply.Marshal(g.Nodes)
	if err != nil {
		return graphReply{}, err
	}
	edges, err := reply.Marshal(g.Edges)
	if err != nil {
		return graphReply{}, err
	}
	out := graphReply{ID: cmp.Or(r.ID, r.Draft), Version: program.Version, Kinds: g.Kinds}
	out.Mermaid = out.Bound("/mermaid", value.Encode(g.Mermaid()), r.Full)
	out.Nodes = out.Bound("/nodes", nodes, r.Full)
	out.Edges = out.Bound("/edges", edges, r.Full)
	return out, nil
}

// programToDraw returns the artifact or the draft that the request names. A draft need not be valid.
func (a *WorkflowApi) programToDraw(ctx context.Context, r graphRequest) (*check.Program, error) {
	if (r.ID == "") == (r.Draft == "") {
		return nil, diag.Errorf(diag.InvalidParams, "give exactly one of id and draft")
	}
	if r.ID != "" {
		artifact, err := lookup.Artifact(ctx, a.library, record.ArtifactRef{ID: r.ID, Version: r.Version})
		if err != nil {
			return nil, err
		}
		return artifact.Program, nil
	}
	if r.Version != 0 {
		return nil, diag.Errorf(diag.InvalidParams, "a draft has no version")
	}
	_, checked, err := a.checkedDraft(ctx, r.Draft)
	if err != nil {
		return nil, err
	}
	return checked.Program, nil
}
