package sources

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

const loginFailed = "the login failed"

// BeginLogin asks a source who authorizes it, and returns the address that the
// user must visit. FinishLogin must follow on the same Catalog.
func (c *Catalog) BeginLogin(ctx context.Context, id string, login core.Login) (string, error) {
	e, _, err := c.loginTarget(ctx, id)
	if err != nil {
		return "", err
	}
	provider, err := e.loginProvider(ctx, auth.Endpoints{AuthURL: login.AuthURL, TokenURL: login.TokenURL})
	if err != nil {
		return "", withCode(diag.Unavailable, loginFailed, err)
	}
	address, err := c.vault.BeginLogin(ctx, id, provider, login)
	if err != nil {
		return "", e.loginError(err)
	}
	return address, nil
}

// loginProvider returns the source's authorization server. The addresses that the user has given come first.
func (e *entry) loginProvider(ctx context.Context, given auth.Endpoints) (auth.Provider, error) {
	endpoints := given
	switch source := e.source.(type) {
	case family.Challenger:
		if given.AuthURL == "" && given.TokenURL == "" {
			return source.Challenge(ctx)
		}
	case family.LoginTarget:
		var err error
		endpoints, err = source.LoginEndpoints(ctx, given)
		if err != nil {
			return nil, err
		}
	}
	if endpoints.AuthURL == "" || endpoints.TokenURL == "" {
		return nil, diag.Errorf(diag.InvalidParams,
			"the source has no document with an OAuth authorizationCode flow, so give both --auth-url and --token-url")
	}
	return endpoints, nil
}

// canLogIn reports whether loginProvider knows the source's family.
func (e *entry) canLogIn() bool {
	switch e.source.(type) {
	case family.Challenger, family.LoginTarget:
		return e.auth.Use() == auth.HTTP
	}
	return false
}

// FinishLogin stores the tokens in the source's record, and returns that record's
// id. A stored source without "auth" is given one.
func (c *Catalog) FinishLogin(ctx context.Context, id, callback string) (string, error) {
	e, recordID, err := c.loginTarget(ctx, id)
	if err != nil {
		return "", err
	}
	if err := c.vault.FinishLogin(ctx, id, callback, recordID); err != nil {
		return recordID, e.loginError(err)
	}
	if e.auth.Configured() {
		return recordID, nil
	}
	spec := withAuthRecord(e.profile.Load().spec, recordID)
	err = c.changeStored(ctx, id, func(r record.Registry) error { return r.SetSpec(ctx, id, spec) })
	return recordID, err
}

// withAuthRecord returns the spec with an "auth" that names the record. Nothing
// here can fail, since a source was made from the spec.
func withAuthRecord(spec json.RawMessage, recordID string) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(spec, &fields)
	fields["auth"], _ = json.Marshal(map[string]string{"kind": "record", "id": recordID})
	changed, _ := json.Marshal(fields)
	return changed
}

// loginError is withCode for an error that may repeat one of the source's secrets.
func (e *entry) loginError(err error) error {
	if hasCode(err) {
		return err
	}
	return diag.Errorf(diag.Unavailable, "%s: %s", loginFailed, e.auth.Hide(err.Error()))
}

// loginTarget returns the entry of a source that can log in, and the id of the record for its tokens.
func (c *Catalog) loginTarget(ctx context.Context, id string) (e *entry, recordID string, err error) {
	e, err = c.usableEntry(ctx, id)
	if err != nil {
		return nil, "", err
	}
	if !e.canLogIn() {
		return nil, "", diag.Errorf(diag.InvalidParams,
			"a login is for an API or an MCP server that is reached over HTTP, which %q is not; "+
				"wf auth set stores other credentials", id)
	}
	if named := e.auth.Record(); named != "" {
		return e, named, nil
	}
	recordID = id + ".login"
	canAddAuth := e.origin == core.OriginStore && !e.auth.Configured()
	if !canAddAuth {
		return nil, "", diag.Errorf(diag.Conflict,
			`the source %q names no auth record for the tokens: give it "auth": {"kind": "record", "id": %q}`,
			id, recordID)
	}
	return e, recordID, nil
}
