package core

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// host gives the driver the artifacts and the sources. Every call of a run goes out through it.
type host struct {
	catalog Catalog
	library *contracts.Library
	files   capability.Files
	log     *slog.Logger
	// storeCalls has, by source, the calls that core answers in the catalog's place.
	storeCalls map[string]storeCall
}

// Program compiles an artifact against the contracts that it pins.
func (h *host) Program(ctx context.Context, ref record.ArtifactRef) (*check.Program, error) {
	artifact, err := h.library.Artifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	return artifact.Program, nil
}

// Prepared takes a source to be ready, and to have no limits, if the catalog can't tell.
func (h *host) Prepared(source, run string) (driver.SourceLimits, bool) {
	catalog, ok := h.catalog.(PreparingCatalog)
	if !ok {
		return driver.SourceLimits{}, true
	}
	limits, isPrepared := catalog.Prepared(source, run)
	return driver.SourceLimits(limits), isPrepared
}

// Prepare is called only for a source that Prepared has found not to be ready.
func (h *host) Prepare(ctx context.Context, source, run string) *journal.Failure {
	failure := h.catalog.(PreparingCatalog).Prepare(ctx, source, run)
	if failure == nil {
		return nil
	}
	return &journal.Failure{Code: failure.Code, Message: value.Preview([]byte(failure.Message), journal.MaxShown/2)}
}

// Contract returns a pinned capability as the concrete source has it now.
func (h *host) Contract(ctx context.Context, source string, pinned *check.Contract) (*check.Contract, *journal.Failure) {
	if pinned == check.CodeContract || source == check.StartSource {
		return pinned, nil
	}
	offer, err := h.library.Offer(ctx, source, h.library.Cached)
	if err != nil {
		problem := contracts.Unreachable(err, "")
		return nil, &journal.Failure{Code: problem.Code, Message: problem.Message}
	}
	item := offer.Item(pinned.Name)
	if item == nil {
		message := fmt.Sprintf("%s no longer has the capability %q", source, pinned.Name)
		return nil, &journal.Failure{Code: diag.CapabilityMissing, Message: message}
	}
	return item.Contract(pinned.Form).Contract, nil
}

// Call sends one call to a source.
func (h *host) Call(ctx context.Context, source string, call capability.Call) capability.Result {
	call.Files = h.files
	if write := h.storeCalls[source]; write != nil {
		return write.send(ctx, call)
	}
	return h.catalog.Call(ctx, source, call)
}

// Observe shows an output to the library, which learns from it what a
// capability without an output schema returns.
func (h *host) Observe(ctx context.Context, contract *check.Contract, input any, output []byte) {
	source := contract.Source
	offer := h.library.Known(source)
	if offer == nil {
		return
	}
	item := offer.Item(contract.Name)
	if item == nil {
		return
	}
	if err := h.library.Observe(ctx, item.Contract(contract.Form), input, output); err != nil {
		h.log.Debug("an output's shape could not be kept", "source", source, "error", err)
	}
}

// EndRun lets the catalog close the sessions that it kept for a run.
func (h *host) EndRun(id string) {
	if sessions, ok := h.catalog.(SessionCatalog); ok {
		sessions.EndRun(id)
	}
}

// lister gives the internal packages, which can't import Catalog, its listings at one freshness.
func lister(catalog Catalog, freshness Freshness) contracts.Lister {
	return func(ctx context.Context, source string) (*capability.Listing, error) {
		return catalog.Listing(ctx, source, freshness)
	}
}

// sourceIDs lists the catalog's sources as package contracts takes them.
func sourceIDs(ctx context.Context, catalog Catalog) ([]contracts.Source, error) {
	infos, err := catalog.Sources(ctx)
	if err != nil {
		return nil, err
	}
	var sources []contracts.Source
	for _, info := range infos {
		sources = append(sources, contracts.Source{ID: info.ID, Platform: info.Origin == OriginPlatform})
	}
	return sources, nil
}
