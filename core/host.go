package core

import (
	"context"
	"fmt"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/record"
)

// host gives the engine the catalog and the artifacts.
type host struct{ api *WorkflowApi }

func (h host) Program(ctx context.Context, ref record.ArtifactRef) (*check.Program, error) {
	artifact, err := h.api.library.Artifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	return artifact.Program, nil
}

func (h host) Contract(ctx context.Context, source string, pinned *check.Contract) (*check.Contract, *engine.Failure) {
	offer, err := h.api.library.Offer(ctx, source, h.api.library.Cached)
	if err != nil {
		d := contracts.Unreachable(err, "")
		return nil, &engine.Failure{Code: d.Code, Message: d.Message}
	}
	item := offer.Item(pinned.Name)
	if item == nil {
		return nil, &engine.Failure{Code: diag.CapabilityMissing, Message: fmt.Sprintf("%s no longer has the capability %q", source, pinned.Name)}
	}
	return item.Contract(pinned.Form).Contract, nil
}

func (h host) Call(ctx context.Context, source string, call capability.Call) capability.Result {
	result := h.api.catalog.Call(ctx, source, call)
	if result.Error == nil {
		h.api.observe(ctx, source, call, result.Output)
	}
	return result
}

func (a *WorkflowApi) observe(ctx context.Context, source string, call capability.Call, output []byte) {
	offer := a.library.Known(source)
	if offer == nil || offer.Item(call.Capability) == nil {
		return
	}
	if err := a.library.Observe(ctx, offer.Item(call.Capability), call.Form, output); err != nil {
		a.log.Debug("an output's shape could not be kept", "source", source, "error", err)
	}
}

func (h host) EndRun(id string) {
	if sessions, ok := h.api.catalog.(SessionCatalog); ok {
		sessions.EndRun(id)
	}
}

func (a *WorkflowApi) lister(freshness Freshness) contracts.Lister {
	return func(ctx context.Context, source string) (*capability.Listing, error) {
		return a.catalog.Listing(ctx, source, freshness)
	}
}

func (a *WorkflowApi) sourceIDs(ctx context.Context) ([]contracts.Source, error) {
	infos, err := a.catalog.Sources(ctx)
	var sources []contracts.Source
	for _, info := range infos {
		sources = append(sources, contracts.Source{ID: info.ID, Platform: info.Origin == OriginPlatform})
	}
	return sources, err
}
