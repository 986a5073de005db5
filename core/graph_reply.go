package core

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// This file has the short names by which graph.go uses the packages reply and lookup.

type bounds struct{ reply.Bounds }

func (b *bounds) bound(path string, data []byte, full bool) jsontext.Value {
	return b.Bound(path, data, full)
}

func marshal(v any) ([]byte, error) { return reply.Marshal(v) }

func (a *WorkflowApi) artifact(ctx context.Context, ref record.ArtifactRef) (*contracts.Artifact, error) {
	return lookup.Artifact(ctx, a.library, ref)
}
