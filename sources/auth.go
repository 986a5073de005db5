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
		return withCode(diag.InvalidParams, "the record is refused", err)
	}
	err = c.vault.Set(ctx, id, parsed)
	return withCode(diag.Unavailable, "the record was not stored", err)
}

// AuthRecords describes every auth record, ordered by id. It shows no secret.
func (c *Catalog) AuthRecords(ctx context.Context) ([]core.AuthInfo, error) {
	infos, err := c.vault.List(ctx)
	if err != nil {
		return nil, withCode(diag.Unavailable, "reading the auth records", err)
	}
	return infos, nil
}

// DeleteAuth removes an auth record, even if a source uses it.
func (c *Catalog) DeleteAuth(ctx context.Context, id string) error {
	err := c.vault.Delete(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return diag.Errorf(diag.NotFound, "there is no auth record %q", id)
	}
	return withCode(diag.Unavailable, "the record was not deleted", err)
}

// noticeAuthChange ends the backoff of a source whose record has changed since
// its last use, so that a new credential is tried at once.
func (e *entry) noticeAuthChange(ctx context.Context) {
	if e.auth.Record() == "" {
		return
	}
	stamp := e.auth.Stamp(ctx)
	last := e.authStamp.Load()
	if last != nil && *last == stamp {
		return
	}
	// Of the callers that see a change together, one acts on it. The first stamp is no change.
	claimed := e.authStamp.CompareAndSwap(last, &stamp)
	if !claimed || last == nil {
		return
	}
	e.updateState(func(s *state) {
		s.Cause = nil
		s.backoff = 0
		s.retryAt = time.Time{}
	})
}

// authProblems says which credential is missing or can't be read, without reaching the source.
func (e *entry) authProblems(ctx context.Context) []diag.Diagnostic {
	if e.source == nil || !e.enabled {
		return nil
	}
	if err := e.auth.Check(ctx); err != nil {
		return []diag.Diagnostic{auth.Problem(err)}
	}
	return nil
}

// hideSecrets takes the source's secrets out of a result, whatever its family has done.
func (e *entry) hideSecrets(result capability.Result) capability.Result {
	result.Output = e.auth.HideOutput(result.Output)
	if failure := result.Error; failure != nil && e.auth.Configured() {
		result.Error = &capability.Failure{
			Code:    failure.Code,
			Message: e.auth.Hide(failure.Message),
			Data:    e.auth.HideData(failure.Data),
		}
	}
	return result
}

// HideInContracts returns the JSON of a source's contracts without that source's secrets.
func (c *Catalog) HideInContracts(id string, contracts json.RawMessage) json.RawMessage {
	e := c.table()[id]
	if e == nil {
		return contracts
	}
	return e.auth.HideInContracts(contracts)
}
