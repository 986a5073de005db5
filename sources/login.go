package sources

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

const loginFailed = "the login failed"

// BeginLogin asks a source who authorizes it, and returns the address that the user must visit.
func (c *Catalog) BeginLogin(ctx context.Context, id string, login core.Login) (string, error) {
	e, _, err := c.loginRecord(ctx, id)
	if err != nil {
		return "", err
	}
	challenge, err := e.source.(family.Challenger).Challenge(ctx)
	if err != nil {
		return "", authError(diag.Unavailable, loginFailed, err)
	}
	address, err := c.vault.BeginLogin(ctx, id, challenge, login)
	return address, e.loginError(err)
}

// FinishLogin stores the tokens in the source's record. A stored source without
// "auth" is given one.
func (c *Catalog) FinishLogin(ctx context.Context, id, callback string) (string, error) {
	e, recordID, err := c.loginRecord(ctx, id)
	if err != nil {
		return "", err
	}
	if err := c.vault.FinishLogin(ctx, id, callback, recordID); err != nil || e.auth.Configured() {
		return recordID, e.loginError(err)
	}
	var spec map[string]json.RawMessage
	_ = json.Unmarshal(e.stored, &spec) // The source was made from it.
	spec["auth"], _ = json.Marshal(map[string]string{"kind": "record", "id": recordID})
	next, _ := json.Marshal(spec)
	return recordID, c.change(ctx, id, func(r record.Registry) error { return r.SetSpec(ctx, id, next) })
}

func (e *entry) loginError(err error) error {
	if _, coded := errors.AsType[*diag.Error](err); coded || err == nil {
		return err
	}
	return diag.Errorf(diag.Unavailable, "%s: %s", loginFailed, e.auth.Hide(err.Error()))
}

// loginRecord returns a source that has a login, and the record for its tokens.
func (c *Catalog) loginRecord(ctx context.Context, id string) (*entry, string, error) {
	e, err := c.usable(ctx, id)
	if err != nil {
		return nil, "", err
	}
	recordID := cmp.Or(e.auth.Record(), id+".login")
	if _, ok := e.source.(family.Challenger); !ok || e.auth.Use() != auth.HTTP {
		return nil, "", diag.Errorf(diag.InvalidParams, "a login is for an MCP server that is reached over HTTP, which %q is not; wf auth set stores other credentials", id)
	}
	if e.auth.Record() == "" && (e.auth.Configured() || e.origin != core.OriginStore) {
		return nil, "", diag.Errorf(diag.Conflict, `the source %q names no auth record for the tokens: give it "auth": {"kind": "record", "id": %q}`, id, recordID)
	}
	return e, recordID, nil
}
