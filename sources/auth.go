package sources

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/sources/internal/auth"
)

var _ interface {
	core.AuthCatalog
	core.LoginCatalog
} = (*Catalog)(nil)

// SetAuth adds or replaces an auth record. Other processes notice within a second.
func (c *Catalog) SetAuth(ctx context.Context, id string, raw json.RawMessage) error {
	if err := auth.CheckID(id); err != nil {
		return diag.Errorf(diag.InvalidParams, "%v", err)
	}
	parsed, err := auth.Parse(raw)
	if err != nil {
		return authError(diag.InvalidParams, "the record is refused", err)
	}
	return authError(diag.Unavailable, "the record was not stored", c.vault.Set(ctx, id, parsed))
}

// AuthRecords describes every auth record, ordered by id.
func (c *Catalog) AuthRecords(ctx context.Context) (infos []core.AuthInfo, err error) {
	infos, err = c.vault.List(ctx)
	return infos, authError(diag.Unavailable, "reading the auth records", err)
}

// DeleteAuth removes an auth record, whatever uses it.
func (c *Catalog) DeleteAuth(ctx context.Context, id string) error {
	err := c.vault.Delete(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return diag.Errorf(diag.NotFound, "there is no auth record %q", id)
	}
	return authError(diag.Unavailable, "the record was not deleted", err)
}

// authError gives a code to an error that has none.
func authError(code, what string, err error) error {
	if _, coded := errors.AsType[*diag.Error](err); coded || err == nil {
		return err
	}
	return diag.Errorf(code, "%s: %v", what, err)
}

// watchAuth ends the backoff of a source whose record has changed since it failed.
func (e *entry) watchAuth(ctx context.Context) {
	if e.auth.Record() == "" {
		return
	}
	stamp := e.auth.Stamp(ctx)
	if last := e.stamp.Load(); (last == nil || *last != stamp) && e.stamp.CompareAndSwap(last, &stamp) && last != nil {
		e.update(func(s *state) { s.Cause, s.backoff, s.retryAt = nil, 0, time.Time{} })
	}
}

// lacksAuth says which credential is missing or can't be read, without reaching anything.
func (e *entry) lacksAuth(ctx context.Context) []diag.Diagnostic {
	if e.source == nil || !e.enabled {
		return nil
	}
	if err := e.auth.Check(ctx); err != nil {
		return []diag.Diagnostic{auth.Problem(err)}
	}
	return nil
}

// hidden takes the source's secrets out of a result, whatever its family has done.
func (e *entry) hidden(result capability.Result) capability.Result {
	result.Output = e.auth.HideOutput(result.Output)
	if f := result.Error; f != nil && e.auth.Configured() {
		result.Error = &capability.Failure{Code: f.Code, Message: e.auth.Hide(f.Message), Data: e.auth.HideData(f.Data)}
	}
	return result
}
