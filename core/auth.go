package core

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/record"
)

// retryPatience is how long a reply waits for the sources of a new credential.
const retryPatience = 15 * time.Second

// AuthCatalog is a Catalog whose sources' credentials can change while it
// serves. No error of its methods holds a secret.
type AuthCatalog interface {
	// SetAuth adds or replaces a record, and ends the backoff of the sources that use it.
	SetAuth(ctx context.Context, id string, record json.RawMessage) error
	// AuthRecords is ordered by id.
	AuthRecords(ctx context.Context) ([]AuthInfo, error)
	DeleteAuth(ctx context.Context, id string) error
}

// AuthInfo is what may be shown of an auth record.
type AuthInfo struct {
	ID, Kind  string
	UpdatedAt time.Time
	// Names are those of its headers or variables.
	Names []string
	// Unreadable says why it can't be decrypted.
	Unreadable string
}

func authOperations() []Operation {
	return []Operation{
		operation("auth.set", Admin, writes, "Store a credential, encrypted, and try the sources that use it.", (*WorkflowApi).setAuth),
		operation("auth.list", Admin, reads, "List the auth records, without their secrets.", (*WorkflowApi).listAuth),
		operation("auth.delete", Admin, destroys, "Delete an auth record that no source uses.", (*WorkflowApi).deleteAuth),
		operation("auth.login", Admin, writes, "Start an OAuth login to an MCP source, or finish it with callback.", (*WorkflowApi).login),
	}
}

func (a *WorkflowApi) vault() (AuthCatalog, error) {
	vault, ok := a.catalog.(AuthCatalog)
	if !ok {
		return nil, diag.Errorf(diag.Unavailable, "this server has no auth records")
	}
	return vault, nil
}

type authItem struct {
	ID         string   `json:"id"`
	Kind       string   `json:"kind"`
	Names      []string `json:"names,omitzero"`
	UsedBy     []string `json:"used_by"`
	UpdatedAt  string   `json:"updated_at"`
	Unreadable string   `json:"unreadable,omitzero"`
}

func (a *WorkflowApi) authItems(ctx context.Context) (items []authItem, err error) {
	vault, err := a.vault()
	if err != nil {
		return nil, err
	}
	records, err := vault.AuthRecords(ctx)
	if err != nil {
		return nil, err
	}
	sources, err := a.catalog.Sources(ctx)
	for _, r := range records {
		item := authItem{ID: r.ID, Kind: r.Kind, Names: r.Names, UpdatedAt: stamp(r.UpdatedAt), Unreadable: r.Unreadable}
		for _, s := range sources {
			if s.AuthRecord == r.ID {
				item.UsedBy = append(item.UsedBy, s.ID)
			}
		}
		items = append(items, item)
	}
	return items, err
}

func (a *WorkflowApi) authItem(ctx context.Context, id string) (authItem, error) {
	items, err := a.authItems(ctx)
	if err != nil {
		return authItem{}, err
	}
	if i := slices.IndexFunc(items, func(item authItem) bool { return item.ID == id }); i >= 0 {
		return items[i], nil
	}
	list := func(context.Context, record.Page) ([]authItem, error) { return items, nil }
	return authItem{}, notFound(ctx, record.ErrNotFound, "auth record", id, "auth.list", list, func(item authItem) string { return item.ID })
}

func (a *WorkflowApi) listAuth(ctx context.Context, r paged) (page, error) {
	items, err := a.authItems(ctx)
	if err != nil {
		return page{}, err
	}
	return fillFrom(r, items, func(item authItem) any { return item })
}

type setAuthRequest struct {
	byID
	// Record is loose so that the check of parameters, which quotes what it refuses, never sees it.
	Record json.RawMessage `json:"record" wf:"loose" jsonschema:"{kind: bearer, token}, {kind: headers, headers}, {kind: env, env} or {kind: oauth_refresh_token, token_url, client_id, client_secret?, refresh_token, scopes?}"`
}

type sourceStatus struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

type authReply struct {
	ID      string         `json:"id"`
	Kind    string         `json:"kind"`
	Names   []string       `json:"names,omitzero"`
	Sources []sourceStatus `json:"sources"`
	findings
}

func (a *WorkflowApi) setAuth(ctx context.Context, r setAuthRequest) (authReply, error) {
	vault, err := a.vault()
	if err == nil {
		err = vault.SetAuth(ctx, r.ID, params.Unquote(r.Record))
	}
	if err != nil {
		return authReply{}, advise(diag.AsError(err), "guide", with{"topic": diag.AuthMissing}, "read about auth records")
	}
	return a.tryCredential(ctx, r.ID)
}

// tryCredential reaches the sources that use a record. That one is down is part of the reply.
func (a *WorkflowApi) tryCredential(ctx context.Context, id string) (authReply, error) {
	item, err := a.authItem(ctx, id)
	if err != nil {
		return authReply{}, err
	}
	patient, cancel := context.WithTimeout(ctx, retryPatience)
	defer cancel()
	var all sync.WaitGroup
	for _, source := range item.UsedBy {
		all.Go(func() { _, _ = a.catalog.Listing(patient, source, Live) })
	}
	all.Wait()
	reply := authReply{ID: id, Kind: item.Kind, Names: item.Names}
	sources, err := a.catalog.Sources(ctx)
	for _, s := range sources {
		if s.AuthRecord != id {
			continue
		}
		reply.Sources = append(reply.Sources, sourceStatus{s.ID, s.Status})
		if s.Status == SourceUnavailable {
			cause := s.Diagnostics[0]
			reply.Diagnostics = append(reply.Diagnostics, diag.Warning(cause.Code, "", "the source %q is unavailable: %s", s.ID, cause.Message))
		}
	}
	return reply, err
}

// deleteAuth lets an unreadable record go though a source uses it, or a lost key could never be replaced.
func (a *WorkflowApi) deleteAuth(ctx context.Context, r deleteRequest) (deleted, error) {
	item, err := a.authItem(ctx, r.ID)
	what := "delete the auth record " + r.ID + " for good"
	switch {
	case err != nil:
		return deleted{}, err
	case item.Unreadable != "":
		what += ", though the right key may still read it"
	case len(item.UsedBy) > 0:
		return deleted{}, advise(inUse("the auth record "+r.ID, []string{"source " + strings.Join(item.UsedBy, ", source ")}), "auth.list", with{}, "see what uses it")
	}
	if err := r.confirm("auth.delete", with{"id": r.ID}, "%s", what); err != nil {
		return deleted{}, err
	}
	return deleted{r.ID, true}, a.catalog.(AuthCatalog).DeleteAuth(ctx, r.ID)
}
