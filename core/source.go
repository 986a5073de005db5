package core

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const defaultReadChars = 16_000

func sourceOperations() []Operation {
	return []Operation{
		operation("source.list", Viewer, reads, "List the sources of capabilities, with their status.", (*WorkflowApi).listSources),
		operation("source.inspect", Viewer, reads, "Show a source's status, counts and diagnostics.", (*WorkflowApi).inspectSource),
		operation("source.refresh", Author, writes, "Reach a source now and read its catalog again.", (*WorkflowApi).refreshSource),
		operation("source.resources", Viewer, reads, "List a source's resources, without content.", (*WorkflowApi).listResources),
		operation("source.prompts", Viewer, reads, "List a source's prompts.", (*WorkflowApi).listPrompts),
		operation("source.read", Author, reads, "Read the text of a source's resource.", (*WorkflowApi).readResource),
		operation("source.add", Admin, writes, "Add a source, written as in the config file, and keep it across restarts.", (*WorkflowApi).addSource),
		operation("source.enable", Admin, writes, "Enable a stored source.", enableSource(true)),
		operation("source.disable", Admin, writes, "Disable a stored source, and close its sessions.", enableSource(false)),
		operation("source.delete", Admin, destroys, "Delete a stored source that nothing is bound to.", (*WorkflowApi).deleteSource),
	}
}

type sourceReply struct {
	SourceInfo
	advice
}

func (a *WorkflowApi) listSources(ctx context.Context, r paged) (page, error) {
	sources, err := a.catalog.Sources(ctx)
	if err != nil {
		return page{}, err
	}
	return fillFrom(r, sources, func(s SourceInfo) any { return s })
}

func (a *WorkflowApi) sourceInfo(ctx context.Context, id string) (SourceInfo, error) {
	sources, err := a.catalog.Sources(ctx)
	if i := slices.IndexFunc(sources, func(s SourceInfo) bool { return s.ID == id }); i >= 0 {
		return sources[i], nil
	}
	list := func(context.Context, record.Page) ([]SourceInfo, error) { return sources, nil }
	return SourceInfo{}, notFound(ctx, cmp.Or(err, record.ErrNotFound), "source", id, "source.list", list, func(s SourceInfo) string { return s.ID })
}

// describeSource reaches the source as freshness says. That it is down is part of the reply.
func (a *WorkflowApi) describeSource(ctx context.Context, id string, freshness Freshness) (reply sourceReply, err error) {
	offer, _ := a.library.Offer(ctx, id, a.lister(freshness))
	if reply.SourceInfo, err = a.sourceInfo(ctx, id); err != nil {
		return reply, err
	}
	if offer != nil {
		reply.Diagnostics = slices.Clone(reply.Diagnostics)
		for _, item := range offer.Items {
			for _, note := range item.Contract(item.Form).Notes {
				reply.Diagnostics = append(reply.Diagnostics, diag.Warning(diag.SchemaRelaxed, note.Path, "a rule of %s is not enforced: %s", item.Name, note.Message))
			}
		}
		reply.Diagnostics = found(reply.Diagnostics).Diagnostics
	}
	if slices.ContainsFunc(reply.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.AuthMissing }) {
		reply.suggestCredential()
	}
	switch reply.Status {
	case SourceUnavailable:
		reply.suggest("source.refresh", with{"id": id}, "try again once the cause is mended")
	case SourceReady, SourceIdle:
		reply.suggest("cap.list", with{"source": id}, "see what it can do")
	}
	return reply, nil
}

func (a *advice) suggestCredential() {
	a.suggest("guide", with{"topic": diag.AuthMissing}, "see how to mend the credential; wf auth set stores one")
}

func (a *WorkflowApi) inspectSource(ctx context.Context, r byID) (sourceReply, error) {
	return a.describeSource(ctx, r.ID, Cached)
}

func (a *WorkflowApi) refreshSource(ctx context.Context, r byID) (sourceReply, error) {
	return a.describeSource(ctx, r.ID, Refreshed)
}

type inventoryRequest struct {
	byID
	paged
}

func (a *WorkflowApi) listResources(ctx context.Context, r inventoryRequest) (page, error) {
	listing, err := a.catalog.Listing(ctx, r.ID, Cached)
	if err != nil {
		return page{}, err
	}
	return fillFrom(r.paged, listing.Resources, func(item capability.Resource) any { return item })
}

func (a *WorkflowApi) listPrompts(ctx context.Context, r inventoryRequest) (page, error) {
	listing, err := a.catalog.Listing(ctx, r.ID, Cached)
	if err != nil {
		return page{}, err
	}
	return fillFrom(r.paged, listing.Prompts, func(item capability.Prompt) any { return item })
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

func (a *WorkflowApi) registry() (SourceRegistry, error) {
	registry, ok := a.catalog.(SourceRegistry)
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
	registry, err := a.registry()
	if err == nil {
		err = registry.AddSource(ctx, spec)
	}
	if err != nil {
		return sourceReply{}, err
	}
	if r.Idle {
		info, err := a.sourceInfo(ctx, spec.ID)
		return sourceReply{SourceInfo: info}, err
	}
	return a.describeSource(ctx, spec.ID, Live)
}

func enableSource(enabled bool) func(*WorkflowApi, context.Context, byID) (sourceReply, error) {
	return func(a *WorkflowApi, ctx context.Context, r byID) (sourceReply, error) {
		registry, err := a.registry()
		if err == nil {
			err = registry.EnableSource(ctx, r.ID, enabled)
		}
		if err != nil {
			return sourceReply{}, err
		}
		return a.describeSource(ctx, r.ID, Cached)
	}
}

func (a *WorkflowApi) deleteSource(ctx context.Context, r deleteRequest) (deleted, error) {
	registry, err := a.registry()
	if err != nil {
		return deleted{}, err
	}
	info, err := a.sourceInfo(ctx, r.ID)
	if err != nil {
		return deleted{}, err
	}
	// If the config has the id too, deleting the stored one takes nothing from a deployment.
	if info.Origin == OriginStore {
		if users, err := a.usersOfSource(ctx, r.ID); err != nil || len(users) > 0 {
			return deleted{}, cmp.Or[error](err, inUse("the source "+r.ID, users))
		}
	}
	if info.Origin == OriginStore || a.isStored(ctx, r.ID) {
		if err := r.confirm("source.delete", with{"id": r.ID}, "delete the stored source %s and end its sessions", r.ID); err != nil {
			return deleted{}, err
		}
	}
	if err := registry.DeleteSource(ctx, r.ID); err != nil {
		return deleted{}, err
	}
	a.library.Forget(r.ID)
	return deleted{r.ID, true}, nil
}

func (a *WorkflowApi) isStored(ctx context.Context, id string) bool {
	stored, err := a.store.Registry.List(ctx)
	return err != nil || slices.ContainsFunc(stored, func(s record.StoredSource) bool { return s.ID == id })
}

func (a *WorkflowApi) usersOfSource(ctx context.Context, id string) ([]string, error) {
	var users []string
	err := a.eachDeployment(ctx, func(d record.Deployment) {
		if len(users) < 20 && slices.ContainsFunc(d.Bindings, func(b record.Binding) bool { return b.Concrete == id }) {
			users = append(users, "deployment "+d.ID)
		}
	})
	if err != nil {
		return nil, err
	}
	runs, err := a.store.Runs.Using(ctx, id)
	for _, run := range runs {
		users = append(users, "run "+run)
	}
	return users, err
}
