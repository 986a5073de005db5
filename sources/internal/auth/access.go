// Package auth gives a source its credential, and keeps it out of sight.
//
// A Vault holds a store's encrypted records and refreshes their OAuth tokens.
// An Access is one source's "auth" setting, which the catalog makes for it.
package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/web"
)

// Access is one source's way to its credential. It is safe for concurrent use.
type Access struct {
	// setting is nil for a source without "auth", and cell unless it names a record.
	setting   *Setting
	malformed []diag.Diagnostic
	cell      *cell
	use       Use
	settings  json.RawMessage

	mu    sync.Mutex
	hider atomic.Pointer[hider]
	last  atomic.Pointer[Credential]
}

// Credential is what a source presents. Nobody modifies one.
type Credential struct {
	// Token is set if the credential is a single token and the setting doesn't
	// say where it goes. A source may put it elsewhere in place of using Header.
	Token string
	// Header is for the use HTTP. A Token is in it as "Authorization: Bearer".
	Header http.Header
	// Env is for the use Program.
	Env map[string]string

	stamp, token string
}

// New takes "auth" out of a source's settings, and returns the rest. A nil vault has no records.
func New(vault *Vault, settings json.RawMessage) (a *Access, rest json.RawMessage) {
	a = &Access{settings: settings}
	a.hider.Store(newHider(settings, nil))
	var fields map[string]json.RawMessage
	if json.Unmarshal(settings, &fields) != nil || fields["auth"] == nil {
		return a, settings
	}
	own, _ := json.Marshal(map[string]json.RawMessage{"auth": fields["auth"]})
	a.malformed = jsonfile.Decode(own, &struct {
		Auth **Setting `json:"auth"`
	}{&a.setting})
	if a.Record() != "" {
		a.cell = cmp.Or(vault, &Vault{}).cell(a.Record())
	}
	delete(fields, "auth")
	rest, _ = json.Marshal(fields)
	return a, rest
}

// Expect is called once, by the source's constructor, which returns its diagnostics.
func (a *Access) Expect(use Use) []diag.Diagnostic {
	if a.use = use; a.malformed != nil {
		return a.malformed
	}
	return a.setting.check(use)
}

// Use returns what Expect was told.
func (a *Access) Use() Use { return a.use }

// Configured reports whether the source has "auth".
func (a *Access) Configured() bool { return a.setting != nil }

// Record returns the id of the record that the setting names, if any.
func (a *Access) Record() string {
	if a.setting == nil || a.setting.Kind != fromRecord {
		return ""
	}
	return a.setting.ID
}

// Resolve returns the credential to use now, which is empty without "auth". It
// is cheap enough for every request, and refreshes an expired token. Its error
// may be returned from List as it is, and from Call through Unsent.
func (a *Access) Resolve(ctx context.Context) (*Credential, error) {
	if a.cell != nil {
		return a.credential(a.cell.fresh(ctx))
	}
	return a.credential(a.peek(ctx))
}

// Check gives Resolve's error, as far as it can be known without the network.
func (a *Access) Check(ctx context.Context) error {
	_, err := a.credential(a.peek(ctx))
	return err
}

// Stamp changes when the record is set or deleted, or becomes readable.
func (a *Access) Stamp(ctx context.Context) string { return a.peek(ctx).Stamp }

func (a *Access) peek(ctx context.Context) *reading {
	switch {
	case a.cell != nil:
		return a.cell.recent(ctx)
	case a.setting == nil:
		return &reading{}
	}
	token := os.Getenv(a.setting.Name)
	if a.use == HTTP {
		token = strings.TrimSpace(token)
	}
	if token == "" {
		err := missing("the credential is missing: the environment variable %s is not set", a.setting.Name)
		err.Diagnostics[0].Path = "/auth/name"
		return &reading{err: err}
	}
	return &reading{content: content{Record: Record{Kind: kindBearer, Token: token}}}
}

func (a *Access) credential(r *reading) (*Credential, error) {
	if r.err != nil {
		return nil, r.err
	}
	if last := a.last.Load(); last != nil && last.stamp == r.Stamp && last.token == r.Token {
		return last, nil
	}
	a.remember(r.secrets())
	c := &Credential{Header: http.Header{}, Env: r.Env, stamp: r.Stamp, token: r.Token}
	for name, value := range r.Headers {
		c.Header.Set(name, strings.TrimSpace(value))
	}
	switch s := a.setting; {
	case s == nil:
	case r.Kind == kindEnv && a.use == HTTP:
		return nil, missing("%s has variables, which only a program can use; an HTTP server needs a token or headers", a.name())
	case r.Kind == kindHeaders && a.use == Program:
		return nil, missing("%s has headers, which only an HTTP server can use; a program needs variables or a token", a.name())
	case r.Kind == kindEnv || r.Kind == kindHeaders:
	case a.use == Program && s.As == "" && s.Name == "":
		return nil, missing(`%s is a token, so "auth" needs "as": the variable in which the program expects it`, a.name())
	case a.use == Program:
		c.Env = map[string]string{cmp.Or(s.As, s.Name): r.Token}
	case !web.IsHeader("Authorization", r.Token):
		return nil, missing("%s has a line break or a control character", a.name())
	case s.Header != "":
		c.Header.Set(s.Header, r.Token)
	default:
		c.Token = r.Token
		c.Header.Set("Authorization", "Bearer "+r.Token)
	}
	a.last.Store(c)
	return c, nil
}

// Outdated reports whether a session or a child that was started with c must be
// replaced. A refreshed token matters only to a child, which can't be handed it.
func (a *Access) Outdated(ctx context.Context, c *Credential) bool {
	if a.cell == nil {
		return false
	}
	r := a.cell.recent(ctx)
	return r.Stamp != c.stamp || a.use == Program && (r.Token != c.token || a.cell.expired(r))
}

// Refused is told that a server answered 401 to c. It reports whether Resolve
// may now give another credential; a request is then sent once more, and no more.
func (a *Access) Refused(ctx context.Context, c *Credential) (again bool) {
	if a.cell == nil {
		return false
	}
	r := a.cell.reread(ctx)
	if r.Token == c.token {
		a.cell.refused.Store(&r.stored.Sealed)
	}
	return r.Kind == kindOAuth || r.Stamp != c.stamp
}

// Refusal starts the message for a 401 or a 403, and says which credential it was.
func (a *Access) Refusal() string {
	if a.setting == nil {
		return `a credential is missing or was refused, and the source has no "auth"`
	}
	return a.name() + " was refused"
}

func (a *Access) name() string {
	if a.cell != nil {
		return fmt.Sprintf("the auth record %q", a.setting.ID)
	}
	return "the credential in the environment variable " + a.setting.Name
}

// Problem returns an error of Resolve or Check as a diagnostic: auth_missing,
// or source_unavailable for trouble that may pass.
func Problem(err error) diag.Diagnostic {
	if known, ok := errors.AsType[*diag.Error](err); ok && len(known.Diagnostics) > 0 {
		return known.Diagnostics[0]
	}
	return diag.Problem(diag.SourceUnavailable, "", "%v", err)
}

// Unsent returns an error of Resolve as the result of a call.
func Unsent(err error) capability.Result {
	return capability.Failed(capability.Unsent, Problem(err).Code, "%v", err)
}

func missing(format string, args ...any) *diag.Error {
	return failure(diag.AuthMissing, format, args...)
}

func failure(code, format string, args ...any) *diag.Error {
	problem := diag.Problem(code, "/auth", format, args...)
	return &diag.Error{Code: diag.Unavailable, Message: problem.Message, Diagnostics: []diag.Diagnostic{problem}}
}
