package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

// Access is one source's way to its credential. Once Expect has been called, it
// is safe for concurrent use.
type Access struct {
	// setting is nil for a source without "auth". malformed holds the problems of decoding it.
	setting   *Setting
	malformed []diag.Diagnostic
	// record is nil unless the setting names one.
	record *recordCache
	use    Use
	// settings are the source's. The values of their ${VAR}s are hidden too.
	settings json.RawMessage

	// hider is read without a lock, and replaced under hiderMu.
	hider   atomic.Pointer[hider]
	hiderMu sync.Mutex
	// last is the latest credential, which is handed out again until it changes.
	last atomic.Pointer[Credential]
}

// New takes "auth" out of a source's settings, and returns the rest. A nil vault
// has no records. Mistakes in "auth" are reported by Expect.
func New(vault *Vault, settings json.RawMessage) (a *Access, rest json.RawMessage) {
	a = &Access{settings: settings}
	a.hider.Store(newHider(settings, nil))
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(settings, &fields); err != nil || fields["auth"] == nil {
		return a, settings
	}
	// It is decoded under its key, so that the paths of its problems start with /auth.
	var decoded struct {
		Auth *Setting `json:"auth"`
	}
	a.malformed = jsonfile.Decode(objectOf("auth", fields["auth"]), &decoded)
	if isInlineRecord(fields["auth"]) {
		a.malformed = settingProblem("kind", `a source's settings hold no secret; store the record with "wf auth set ID", `+
			`and write "auth": {"kind": "record", "id": "ID"}`)
	}
	a.setting = decoded.Auth
	if id := a.Record(); id != "" {
		a.record = cmp.Or(vault, &Vault{}).cacheOf(id)
	}
	delete(fields, "auth")
	rest, _ = json.Marshal(fields)
	return a, rest
}

// objectOf returns a JSON object with one member, whose value must be valid.
func objectOf(key string, value json.RawMessage) json.RawMessage {
	object, _ := json.Marshal(map[string]json.RawMessage{key: value})
	return object
}

// Expect says where the source puts its credential, and checks the setting for
// that use. The source's constructor calls it once, and returns its diagnostics.
func (a *Access) Expect(use Use) []diag.Diagnostic {
	a.use = use
	if a.malformed != nil {
		return a.malformed
	}
	if a.setting == nil {
		return nil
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
	if a.record != nil {
		return a.credential(a.record.unexpired(ctx))
	}
	return a.credential(a.peek(ctx))
}

// Check gives Resolve's error, as far as it can be known without the network.
func (a *Access) Check(ctx context.Context) error {
	_, err := a.credential(a.peek(ctx))
	return err
}

// TryToken gets an OAuth record's access token, unless it has a fresh one. It returns nil for
// a credential that is missing, which Check reports.
func (a *Access) TryToken(ctx context.Context) error {
	if a.record == nil || !a.record.needsRefresh(a.record.recent(ctx)) {
		return nil
	}
	_, err := a.Resolve(ctx)
	return err
}

// Stamp changes when the record is set or deleted, or becomes readable.
func (a *Access) Stamp(ctx context.Context) string { return a.peek(ctx).Stamp }

// noAuth is the record of a source without "auth". Nobody modifies it.
var noAuth = &snapshot{}

// peek returns the record without refreshing its token. An environment variable
// looks like a bearer record, and no "auth" like an empty one.
func (a *Access) peek(ctx context.Context) *snapshot {
	if a.record != nil {
		return a.record.recent(ctx)
	}
	if a.setting == nil {
		return noAuth
	}
	token := os.Getenv(a.setting.Name)
	if a.use != Program {
		token = strings.TrimSpace(token)
	}
	if token == "" {
		err := missingError("the credential is missing: the environment variable %s is not set", a.setting.Name)
		err.Diagnostics[0].Path = "/auth/name"
		return &snapshot{err: err}
	}
	return &snapshot{content: content{Record: Record{Kind: kindBearer, Token: token}}}
}

// Outdated reports whether a session or a child that was started with c must be
// replaced. A refreshed token matters only to a child, which can't be handed it.
func (a *Access) Outdated(ctx context.Context, c *Credential) bool {
	if a.record == nil {
		return false
	}
	current := a.record.recent(ctx)
	if current.Stamp != c.stamp {
		return true
	}
	if a.use != Program {
		return false
	}
	return current.Token != c.token || a.record.needsRefresh(current)
}

// Refused is told that a server answered 401 to c. It reports whether Resolve
// may now give another credential. A request is then sent once more, and no more.
func (a *Access) Refused(ctx context.Context, c *Credential) (again bool) {
	if a.record == nil {
		return false
	}
	current := a.record.reread(ctx)
	if current.Token == c.token { // Otherwise somebody has refreshed it already.
		a.record.refused.Store(&current.stored.Sealed)
	}
	return current.fetchesTokens() || current.Stamp != c.stamp
}

// Refusal starts the message for a 401 or a 403, and says which credential it was.
func (a *Access) Refusal() string {
	if a.setting == nil {
		return `a credential is missing or was refused, and the source has no "auth"`
	}
	return a.describe() + " was refused"
}

// describe names the credential in a message. The source must have "auth".
func (a *Access) describe() string {
	if a.record != nil {
		return fmt.Sprintf("the auth record %q", a.setting.ID)
	}
	return "the credential in the environment variable " + a.setting.Name
}
