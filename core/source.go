package core

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

const defaultReadChars = 16_000

func sourceOperations() []Operation {
	return []Operation{
		operation("source.list", Viewer, reads,
			"List the sources of capabilities, with their status.", (*WorkflowApi).listSources),
		operation("source.inspect", Viewer, reads,
			"Show a source's status, counts and diagnostics.", (*WorkflowApi).inspectSource),
		operation("source.refresh", Author, writes,
			"Reach a source now and read its catalog again.", (*WorkflowApi).refreshSource),
		operation("source.resources", Viewer, reads,
			"List a source's resources, without content.", (*WorkflowApi).listResources),
		operation("source.prompts", Viewer, reads,
			"List a source's prompts.", (*WorkflowApi).listPrompts),
		operation("source.contracts", Viewer, reads,
			"Give a source's contracts as a lock file holds them.", (*WorkflowApi).listContracts),
		operation("source.read", Author, reads,
			"Read the text of a source's resource.", (*WorkflowApi).readResource),
		operation("source.add", Admin, writes,
			"Add a source, written as in the config file, and keep it across restarts.", (*WorkflowApi).addSource),
		operation("source.update", Admin, writes,
			"Replace a stored source, and report the deployments that this breaks.", (*WorkflowApi).updateSource),
		operation("source.enable", Admin, writes,
			"Enable a stored source.", setSourceEnabled(true)),
		operation("source.disable", Admin, writes,
			"Disable a stored source, and close its sessions.", setSourceEnabled(false)),
		operation("source.delete", Admin, destroys,
			"Delete a stored source that nothing is bound to.", (*WorkflowApi).deleteSource),
	}
}

type sourceReply struct {
	SourceInfo
	// Checked is SourceInfo.Checked, for an operation that has just tried the source.
	Checked string `json:"checked,omitzero"`
	reply.Advice
}

func (a *WorkflowApi) listSources(ctx context.Context, r reply.PageRequest) (reply.Page, error) {
	sources, err := a.catalog.Sources(ctx)
	if err != nil {
		return reply.Page{}, err
	}
	return reply.FillFromAll(r, sources, reply.AsIs)
}

// findSource describes a source without reaching it.
func findSource(ctx context.Context, catalog Catalog, id string) (SourceInfo, error) {
	sources, err := catalog.Sources(ctx)
	if err != nil {
		return SourceInfo{}, err
	}
	ids := lookup.IDs(sources, func(s SourceInfo) string { return s.ID })
	i := slices.Index(ids, id)
	if i < 0 {
		return SourceInfo{}, lookup.NotFound("source", id, ids, "source.list")
	}
	return sources[i], nil
}

type inspectSourceReply struct {
	sourceReply
	// Settings are only for an admin.
	Settings json.RawMessage `json:"settings,omitzero"`
}

func (a *WorkflowApi) inspectSource(ctx context.Context, r byID) (inspectSourceReply, error) {
	described, err := a.describeSource(ctx, r.ID, Cached)
	if err != nil {
		return inspectSourceReply{}, err
	}
	out := inspectSourceReply{sourceReply: described}
	if catalog, ok := a.catalog.(UpdatingCatalog); ok && PrincipalOf(ctx).Role >= Admin {
		out.Settings, err = catalog.SourceSettings(ctx, r.ID)
	}
	return out, err
}

// refreshSource reads the source's entry in the config again, but only for an admin: an entry may name any program.
func (a *WorkflowApi) refreshSource(ctx context.Context, r byID) (sourceReply, error) {
	isAdmin := PrincipalOf(ctx).Role >= Admin
	var reloadErr error
	if isAdmin && a.reloader != nil {
		reloadErr = a.reloader.ReloadSource(ctx, r.ID)
	}
	if _, err := a.catalog.Listing(ctx, r.ID, Refreshed); err == nil {
		_ = a.pingSource(ctx, r.ID) // The source's status has the outcome.
	}
	out, err := a.describeChecked(ctx, r.ID, Known)
	if err != nil || out.Origin != OriginConfig {
		return out, err
	}
	if reloadErr != nil {
		warning := diag.Warning(diag.InvalidConfig, "", "the source keeps its earlier settings: %v", reloadErr)
		out.Diagnostics = append(out.Diagnostics, warning)
	}
	if !isAdmin && out.Status == SourceUnavailable {
		out.Suggest("config.reload", reply.Params{}, "if the fix is in the config file, have an admin read that again")
	}
	return out, nil
}

// describeChecked is describeSource for an operation that tries the source.
func (a *WorkflowApi) describeChecked(ctx context.Context, id string, freshness Freshness) (sourceReply, error) {
	out, err := a.describeSource(ctx, id, freshness)
	out.Checked = out.SourceInfo.Checked
	return out, err
}

// describeSource reaches the source as far as freshness says. A source that is
// down is no error: the reply has its status and the cause.
func (a *WorkflowApi) describeSource(ctx context.Context, id string, freshness Freshness) (sourceReply, error) {
	var offer *contracts.Offer
	if listing, _ := a.catalog.Listing(ctx, id, freshness); listing != nil {
		offer = a.library.OfferOf(id, listing)
	}
	info, err := findSource(ctx, a.catalog, id)
	if err != nil {
		return sourceReply{}, err
	}
	out := sourceReply{SourceInfo: info}
	if offer != nil {
		out.Diagnostics = reply.Found(diag.AppendNew(slices.Clone(info.Diagnostics), offer.RelaxedRules()...)).Diagnostics
	}
	if slices.ContainsFunc(out.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.AuthMissing }) {
		suggestCredential(&out.Advice)
	}
	switch out.Status {
	case SourceUnavailable:
		out.Suggest("source.refresh", reply.Params{"id": id}, "try again once the cause is fixed")
	case SourceReady, SourceIdle:
		out.Suggest("cap.list", reply.Params{"source": id}, "see what it can do")
	}
	return out, nil
}

func suggestCredential(advice *reply.Advice) {
	advice.Suggest("guide", reply.Params{"topic": diag.AuthMissing},
		"see how to fix the credential; wf auth set stores one")
}

// sourcePageRequest asks for a page of what one source offers.
type sourcePageRequest struct {
	byID
	reply.PageRequest
}

func (a *WorkflowApi) listResources(ctx context.Context, r sourcePageRequest) (reply.Page, error) {
	listing, err := a.catalog.Listing(ctx, r.ID, Cached)
	if err != nil {
		return reply.Page{}, err
	}
	return reply.FillFromAll(r.PageRequest, listing.Resources, reply.AsIs)
}

func (a *WorkflowApi) listPrompts(ctx context.Context, r sourcePageRequest) (reply.Page, error) {
	listing, err := a.catalog.Listing(ctx, r.ID, Cached)
	if err != nil {
		return reply.Page{}, err
	}
	return reply.FillFromAll(r.PageRequest, listing.Prompts, reply.AsIs)
}

type readRequest struct {
	byID
	URI      string `json:"uri" wf:"positional"`
	MaxChars int    `json:"max_chars,omitzero" wf:"min=1" jsonschema:"Default 16000"`
}

func (a *WorkflowApi) readResource(ctx context.Context, r readRequest) (ResourceText, error) {
	resources, ok := a.catalog.(ResourceCatalog)
	if !ok {
		return ResourceText{}, diag.Errorf(diag.Unavailable, "this server's sources have no resources")
	}
	return resources.ReadResource(ctx, r.ID, r.URI, cmp.Or(r.MaxChars, defaultReadChars))
}

func asRegistry(catalog Catalog) (SourceRegistry, error) {
	registry, ok := catalog.(SourceRegistry)
	if !ok {
		return nil, diag.Errorf(diag.Unavailable, "this server's sources can't be changed")
	}
	return registry, nil
}

type addSourceRequest struct {
	Source json.RawMessage `json:"source" jsonschema:"As in the config file: {kind, id, ...}"`
	Idle   bool            `json:"idle,omitzero" jsonschema:"Don't start it now"`
}

func (a *WorkflowApi) addSource(ctx context.Context, r addSourceRequest) (sourceReply, error) {
	var spec SourceSpec
	if err := json.Unmarshal(r.Source, &spec); err != nil {
		return sourceReply{}, diag.Errorf(diag.InvalidParams, "%v", err)
	}
	registry, err := asRegistry(a.catalog)
	if err != nil {
		return sourceReply{}, err
	}
	if err := registry.AddSource(ctx, spec); err != nil {
		return sourceReply{}, err
	}
	if !r.Idle {
		return a.describeChecked(ctx, spec.ID, Refreshed)
	}
	info, err := findSource(ctx, a.catalog, spec.ID)
	if err != nil {
		return sourceReply{}, err
	}
	return sourceReply{SourceInfo: info}, nil
}

// setSourceEnabled returns the handler of source.enable or source.disable.
func setSourceEnabled(enabled bool) func(*WorkflowApi, context.Context, byID) (sourceReply, error) {
	return func(a *WorkflowApi, ctx context.Context, r byID) (sourceReply, error) {
		registry, err := asRegistry(a.catalog)
		if err != nil {
			return sourceReply{}, err
		}
		if err := registry.EnableSource(ctx, r.ID, enabled); err != nil {
			return sourceReply{}, err
		}
		return a.describeSource(ctx, r.ID, Cached)
	}
}

func (a *WorkflowApi) deleteSource(ctx context.Context, r deleteRequest) (deleteReply, error) {
	registry, err := asRegistry(a.catalog)
	if err != nil {
		return deleteReply{}, err
	}
	info, err := findSource(ctx, a.catalog, r.ID)
	if err != nil {
		return deleteReply{}, err
	}
	// If the config has the id too, its source is the one in use, and deleting the stored one breaks nothing.
	if info.Origin == OriginStore {
		if err := checkSourceUnused(ctx, a.store, r.ID); err != nil {
			return deleteReply{}, err
		}
	}
	// The registry refuses a source that isn't stored, and nobody need confirm that first.
	if info.Origin == OriginStore || mayBeStored(ctx, a.store.Registry, r.ID) {
		err := r.require("source.delete", reply.Params{"id": r.ID},
			"delete the stored source %s and end its sessions", r.ID)
		if err != nil {
			return deleteReply{}, err
		}
	}
	if err := registry.DeleteSource(ctx, r.ID); err != nil {
		return deleteReply{}, err
	}
	a.library.Forget(r.ID)
	return deleted(r.ID), nil
}

// mayBeStored reports whether a source is in the store. If the store can't tell, it says yes.
func mayBeStored(ctx context.Context, registry record.Registry, id string) bool {
	stored, err := registry.List(ctx)
	return err != nil || slices.ContainsFunc(stored, func(s record.StoredSource) bool { return s.ID == id })
}

// checkSourceUnused gives in_use while a deployment, or a run that has not ended, is bound to a source.
func checkSourceUnused(ctx context.Context, store record.Store, id string) error {
	deployments, err := deploymentsBoundTo(ctx, store.Deployments, id)
	if err != nil {
		return err
	}
	runs, err := store.Runs.Using(ctx, id)
	if err != nil {
		return err
	}
	var users []string
	for _, d := range deployments[:min(len(deployments), maxUsersShown)] {
		users = append(users, "deployment "+d.ID)
	}
	for _, run := range runs {
		users = append(users, "run "+run)
	}
	if len(users) > 0 {
		return reply.InUse("the source "+id, users)
	}
	return nil
}
