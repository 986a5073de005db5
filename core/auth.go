package core

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/reply"
)

// credentialTimeout is how long a reply waits for the sources that use a new credential.
const credentialTimeout = 15 * time.Second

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
	// Unreadable says why it can't be decrypted. It is empty for a record that can be.
	Unreadable string
}

func authOperations() []Operation {
	return []Operation{
		operation("auth.set", Admin, writes,
			"Store a credential, encrypted, and try the sources that use it.", (*WorkflowApi).setAuth),
		operation("auth.list", Admin, reads,
			"List the auth records, without their secrets.", (*WorkflowApi).listAuth),
		operation("auth.delete", Admin, destroys,
			"Delete an auth record that no source uses.", (*WorkflowApi).deleteAuth),
		operation("auth.login", Admin, writes,
			"Start an OAuth login to an HTTP API or an MCP server, or finish it with callback.", (*WorkflowApi).login),
	}
}

func asAuthCatalog(catalog Catalog) (AuthCatalog, error) {
	auth, ok := catalog.(AuthCatalog)
	if !ok {
		return nil, diag.Errorf(diag.Unavailable, "this server has no auth records")
	}
	return auth, nil
}

type setAuthRequest struct {
	byID
	// Record is loose so that the check of parameters, which quotes what it refuses, never sees it.
	Record json.RawMessage `json:"record" wf:"loose" jsonschema:"{kind: bearer, token}, {kind: basic, user, password}, {kind: headers, headers}, {kind: env, env}, {kind: oauth_client_credentials, token_url, client_id, client_secret, scopes?, audience?} or {kind: oauth_refresh_token, token_url, client_id, client_secret?, refresh_token, scopes?}"`
}

type authReply struct {
	ID      string         `json:"id"`
	Kind    string         `json:"kind"`
	Names   []string       `json:"names,omitzero"`
	Sources []sourceStatus `json:"sources"`
	reply.Findings
}

type sourceStatus struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

func (a *WorkflowApi) setAuth(ctx context.Context, r setAuthRequest) (authReply, error) {
	auth, err := asAuthCatalog(a.catalog)
	if err != nil {
		return authReply{}, adviseOnAuth(err)
	}
	if err := auth.SetAuth(ctx, r.ID, params.Unquote(r.Record)); err != nil {
		return authReply{}, adviseOnAuth(err)
	}
	return tryCredential(ctx, a.catalog, r.ID)
}

func adviseOnAuth(err error) error {
	return reply.Advise(diag.AsError(err), "guide", reply.Params{"topic": diag.AuthMissing}, "read about auth records")
}

// tryCredential reaches the sources that use an auth record. A source that is down is a warning in the reply.
func tryCredential(ctx context.Context, catalog Catalog, id string) (authReply, error) {
	item, err := findAuthItem(ctx, catalog, id)
	if err != nil {
		return authReply{}, err
	}
	connectAll(ctx, catalog, item.UsedBy)
	sources, err := catalog.Sources(ctx)
	if err != nil {
		return authReply{}, err
	}
	out := authReply{ID: id, Kind: item.Kind, Names: item.Names}
	for _, source := range sources {
		if source.AuthRecord != id {
			continue
		}
		out.Sources = append(out.Sources, sourceStatus{ID: source.ID, Status: source.Status})
		if source.Status == SourceUnavailable {
			cause := source.Diagnostics[0]
			warning := diag.Warning(cause.Code, "", "the source %q is unavailable: %s", source.ID, cause.Message)
			out.Diagnostics = append(out.Diagnostics, warning)
		}
	}
	return out, nil
}

// connectAll tries the sources side by side. The catalog keeps what came of it as each one's status.
func connectAll(ctx context.Context, catalog Catalog, sources []string) {
	ctx, cancel := context.WithTimeout(ctx, credentialTimeout)
	defer cancel()
	var attempts sync.WaitGroup
	for _, source := range sources {
		attempts.Go(func() { _, _ = catalog.Listing(ctx, source, Refreshed) })
	}
	attempts.Wait()
}

type authItem struct {
	ID         string   `json:"id"`
	Kind       string   `json:"kind"`
	Names      []string `json:"names,omitzero"`
	UsedBy     []string `json:"used_by"`
	UpdatedAt  string   `json:"updated_at"`
	Unreadable string   `json:"unreadable,omitzero"`
}

func (a *WorkflowApi) listAuth(ctx context.Context, r reply.PageRequest) (reply.Page, error) {
	items, err := authItems(ctx, a.catalog)
	if err != nil {
		return reply.Page{}, err
	}
	return reply.FillFromAll(r, items, reply.AsIs)
}

// authItems returns every auth record, with the sources that use it.
func authItems(ctx context.Context, catalog Catalog) ([]authItem, error) {
	auth, err := asAuthCatalog(catalog)
	if err != nil {
		return nil, err
	}
	records, err := auth.AuthRecords(ctx)
	if err != nil {
		return nil, err
	}
	sources, err := catalog.Sources(ctx)
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for _, source := range sources {
		users[source.AuthRecord] = append(users[source.AuthRecord], source.ID)
	}
	var items []authItem
	for _, info := range records {
		items = append(items, authItem{
			ID:         info.ID,
			Kind:       info.Kind,
			Names:      info.Names,
			UsedBy:     users[info.ID],
			UpdatedAt:  reply.Timestamp(info.UpdatedAt),
			Unreadable: info.Unreadable,
		})
	}
	return items, nil
}

func findAuthItem(ctx context.Context, catalog Catalog, id string) (authItem, error) {
	items, err := authItems(ctx, catalog)
	if err != nil {
		return authItem{}, err
	}
	ids := lookup.IDs(items, func(item authItem) string { return item.ID })
	i := slices.Index(ids, id)
	if i < 0 {
		return authItem{}, lookup.NotFound("auth record", id, ids, "auth.list")
	}
	return items[i], nil
}

// deleteAuth deletes an unreadable record even if a source uses it. Otherwise a lost key could never be replaced.
func (a *WorkflowApi) deleteAuth(ctx context.Context, r deleteRequest) (deleteReply, error) {
	auth, err := asAuthCatalog(a.catalog)
	if err != nil {
		return deleteReply{}, err
	}
	item, err := findAuthItem(ctx, a.catalog, r.ID)
	if err != nil {
		return deleteReply{}, err
	}
	isReadable := item.Unreadable == ""
	if isReadable && len(item.UsedBy) > 0 {
		users := lookup.IDs(item.UsedBy, func(id string) string { return "source " + id })
		refusal := reply.InUse("the auth record "+r.ID, users)
		return deleteReply{}, reply.Advise(refusal, "auth.list", reply.Params{}, "see what uses it")
	}
	what := "delete the auth record " + r.ID + " for good"
	if !isReadable {
		what += ", though the right key may still read it"
	}
	if err := r.require("auth.delete", reply.Params{"id": r.ID}, "%s", what); err != nil {
		return deleteReply{}, err
	}
	if err := auth.DeleteAuth(ctx, r.ID); err != nil {
		return deleteReply{}, err
	}
	return deleted(r.ID), nil
}
