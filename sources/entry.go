package sources

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

// entry is one source in the table. A changed source gets a new entry.
type entry struct {
	common
	id, kind, origin string
	enabled, remote  bool
	// path is where the config has it; stored is how the registry has it.
	path   string
	stored json.RawMessage
	// settings are the family's own.
	settings json.RawMessage
	auth     *auth.Access
	// stamp is that of the auth record at the last use.
	stamp atomic.Pointer[string]
	// source is nil if the settings were refused, and broken then says why.
	source capability.Source
	broken []diag.Diagnostic
	opts   *Options

	// state is replaced whole, under mu, so that a healthy call takes no lock.
	state    atomic.Pointer[state]
	mu       sync.Mutex
	attempt  *attempt
	recalled sync.Once
	saving   sync.Mutex
	saved    []byte

	life     context.Context
	end      context.CancelFunc
	attempts sync.WaitGroup
	close    func() error
}

func (c *Catalog) newEntry(id, kind, origin string) *entry {
	e := &entry{id: id, kind: kind, origin: origin, enabled: true, opts: &c.opts}
	e.state.Store(&state{})
	e.auth, _ = auth.New(nil, nil)
	e.life, e.end = context.WithCancel(context.Background())
	e.close = sync.OnceValue(func() (err error) {
		e.mu.Lock()
		e.end()
		e.mu.Unlock()
		if closer, ok := e.source.(io.Closer); ok {
			err = closer.Close()
		}
		e.attempts.Wait()
		return err
	})
	return e
}

func (e *entry) info(ctx context.Context) core.SourceInfo {
	if e.origin == core.OriginPlatform {
		_, _ = e.live(ctx)
	}
	e.watchAuth(ctx)
	s := e.known()
	cause := e.lacksAuth(ctx)
	if cause == nil {
		cause = s.Cause
	}
	info := core.SourceInfo{
		ID: e.id, Kind: e.kind, Origin: e.origin, Status: core.SourceIdle,
		Description: e.Description, Server: e.Server, Account: e.Account, AuthRecord: e.auth.Record(),
		Capabilities: s.Counts[0], Resources: s.Counts[1], Prompts: s.Counts[2],
		Diagnostics: append([]diag.Diagnostic{}, e.broken...),
	}
	switch {
	case !e.enabled:
		info.Status = core.SourceDisabled
	case e.broken != nil || cause != nil:
		info.Status, info.Diagnostics = core.SourceUnavailable, append(info.Diagnostics, cause...)
	case e.up():
		info.Status = core.SourceReady
	}
	if s.Listing != nil {
		info.Diagnostics = append(info.Diagnostics, s.Listing.Diagnostics...)
	}
	return info
}

// up reports whether the source answered last time, and is still connected.
func (e *entry) up() bool {
	connector, ok := e.source.(family.Connector)
	return e.state.Load().ready && (!ok || connector.Connected())
}

// send makes a call unless the source is known to be down, and learns from the result.
func (e *entry) send(ctx context.Context, run string, call func() capability.Result) (result capability.Result) {
	if !e.up() && !e.keeps(run) {
		if _, err := e.live(ctx); err != nil {
			return unsent(err)
		}
	}
	defer func() {
		if r := recover(); r != nil {
			result = capability.Failed(capability.Unanswered, diag.Internal, "the source %q panicked: %v", e.id, r)
		}
	}()
	result = e.hidden(call())
	if f := result.Error; f != nil && result.Delivery == capability.Unsent && ctx.Err() == nil && e.origin != core.OriginPlatform &&
		(f.Code == diag.SourceUnavailable || f.Code == diag.AuthMissing) {
		cause := []diag.Diagnostic{diag.Problem(f.Code, "", "%s", f.Message)}
		e.failed(cause)
		f.Message = e.unavailable(cause).Message
	}
	return result
}

func (e *entry) keeps(run string) bool {
	keeper, ok := e.source.(family.RunKeeper)
	return ok && keeper.Keeps(run)
}

func (e *entry) unavailable(cause []diag.Diagnostic) *diag.Error {
	return &diag.Error{
		Code: diag.Unavailable, Message: fmt.Sprintf("the source %q is unavailable: %s", e.id, cause[0].Message), Diagnostics: cause,
		NextActions: []diag.NextAction{{Operation: "source.refresh", Params: map[string]any{"id": e.id}, Why: "try it again now"}},
	}
}

func (e *entry) disabled() *diag.Error {
	err := diag.Errorf(diag.Unavailable, "the source %q is disabled", e.id)
	if e.origin == core.OriginStore {
		err.NextActions = []diag.NextAction{{Operation: "source.enable", Params: map[string]any{"id": e.id}, Why: "turn it on"}}
	} else {
		err.Message += " in " + e.opts.ConfigName
	}
	err.Diagnostics = []diag.Diagnostic{diag.Problem(diag.SourceUnavailable, "", "%s", err.Message)}
	return err
}

// causeOf keeps a family's word that a credential is at fault.
func causeOf(err error) []diag.Diagnostic {
	if known, ok := errors.AsType[*diag.Error](err); ok && len(known.Diagnostics) > 0 {
		if code := known.Diagnostics[0].Code; code == diag.AuthMissing || code == diag.SourceUnavailable {
			return known.Diagnostics
		}
	}
	return []diag.Diagnostic{diag.Problem(diag.SourceUnavailable, "", "%s", cmp.Or(err.Error(), "it gave no reason"))}
}

func unsent(err error) capability.Result {
	return capability.Failed(capability.Unsent, causeOf(err)[0].Code, "%v", err)
}
