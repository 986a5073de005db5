// Package family is the contract between the catalog and a kind of source, such
// as mcp or python.
//
// A family is a package with a function of the type New. The source that it
// returns needs only the two methods of capability.Source. The other interfaces
// here are optional, and so is io.Closer: the catalog looks for each by a type
// assertion. It may call any method from many goroutines at once.
package family

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/auth"
)

// CommonKeys are the settings that the catalog decodes for every source, besides
// its id, its kind and its auth. Nobody modifies the slice.
var CommonKeys = []string{"enabled", "server", "account", "description", "limits"}

// Setup is what a source is made from.
type Setup struct {
	// ID is the source's id, for messages and logs.
	ID string
	// Settings is an object, without id, kind, auth and the CommonKeys, and with
	// ${VAR} not yet expanded.
	Settings json.RawMessage
	// Auth is the source's "auth" setting, and hides its secrets. It is never nil.
	Auth *auth.Access
	// Dir is what relative paths are relative to.
	Dir string
	// MaxValueBytes bounds one answer.
	MaxValueBytes int
	// Logger is the server's. It doesn't name the source.
	Logger *slog.Logger
	// RunEnded, if set, reports whether a run has ended, also in another process.
	// It reads the store, so it is not for every call.
	RunEnded func(ctx context.Context, run string) bool
}

// Decode fills what into points to from Settings, as jsonfile.Decode does. For a
// misspelt key it also considers "auth" and the CommonKeys.
func (s Setup) Decode(into any) []diag.Diagnostic {
	problems := jsonfile.DecodeRest(s.Settings, into, append([]string{"auth"}, CommonKeys...))
	for i, problem := range problems {
		key := strings.TrimPrefix(problem.Path, "/")
		unknown := fmt.Sprintf("unknown key %q", key)
		if strings.HasPrefix(problem.Message, unknown) && isCredentialKey(key) {
			problems[i].Message = unknown + `; a credential goes in "auth", as in "auth": {"kind": "env", "name": "MY_KEY"}`
		}
	}
	return problems
}

// isCredentialKey reports whether other programs take a secret under the key.
func isCredentialKey(key string) bool {
	folded := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
	return slices.Contains([]string{"apikey", "key", "token", "apitoken", "accesstoken", "authtoken", "secret", "password"}, folded)
}

// New makes a source, and starts and reaches nothing. It refuses settings of the
// wrong shape with diagnostics whose paths point into Settings.
type New func(Setup) (capability.Source, []diag.Diagnostic)

// Validator is a source that can look for mistakes in its set-up, for wf config validate.
type Validator interface {
	// Validate returns diagnostics whose paths point into Setup.Settings.
	Validate(ctx context.Context) []diag.Diagnostic
}

// Refresher is a source that can read its listing again.
type Refresher interface {
	// Refresh makes the next List current.
	Refresh(ctx context.Context) error
}

// EditFinder is a Refresher whose Refresh puts edited code, or an edited document, into service.
type EditFinder interface {
	// FindEdit returns what Refresh would load, or nil if that is in service already.
	// It is called after a List has succeeded. It changes nothing, and runs no edited code.
	FindEdit(ctx context.Context) (*core.SourceEdit, error)
}

// Pinger is a source over HTTP whose listing needs no server, and which has no request that is sure to be harmless.
type Pinger interface {
	// Ping connects to the server, and says what that has and hasn't checked. It is called
	// after a List has succeeded, by wf source refresh, wf source update and wf deploy validate.
	Ping(ctx context.Context) (checked string, err error)
}

// Prober is a source whose listing needs no server, and which can test its server without an effect.
type Prober interface {
	// Probe connects and logs in. It is called when a person asks for the source to be
	// checked: by wf source add, wf source refresh and wf auth set.
	Probe(ctx context.Context) error
}

// Connector is a source that is not always connected.
type Connector interface {
	// Connected reports whether List would do without a new connection. It doesn't block.
	Connected() bool
}

// ListingCacher is a source whose listing may be kept in the store, and shown
// after a restart without asking the source.
type ListingCacher interface {
	// CacheListing is asked once, when the source is made. Local code should not
	// be cached, since the cache would hide an edit.
	CacheListing() bool
}

// ResourceReader is a source whose listing has resources.
type ResourceReader interface {
	// ReadResource outputs a core.ResourceText of at most maxChars characters. It
	// reads as the run given, which is empty outside one.
	ReadResource(ctx context.Context, run, uri string, maxChars int) capability.Result
}

// Challenger is a source over HTTP that can ask its server who authorizes it, for wf auth login.
type Challenger interface {
	// Challenge returns the server's answer to a request without a credential.
	Challenge(ctx context.Context) (auth.Challenge, error)
}

// LoginTarget is an HTTP API whose credential can come from wf auth login.
type LoginTarget interface {
	// LoginEndpoints returns what the user has given, completed from the API's document if it has one.
	// Its error may say that the source takes no login.
	LoginEndpoints(ctx context.Context, given auth.Endpoints) (auth.Endpoints, error)
}

// Preparer is a source whose call may have to wait for something that List doesn't
// start, such as a run's own session.
type Preparer interface {
	// Prepared reports whether a call of the run would leave, or fail, at once. It is
	// asked before every call, and neither blocks nor allocates.
	Prepared(run string) bool
	// Prepare makes Prepared true, or fails as an unsent call would. It changes
	// nothing that a later call reports. Once ctx has ended, it keeps nothing new for the run.
	Prepare(ctx context.Context, run string) *capability.Failure
}

// Model is a source whose calls go to one model.
type Model interface {
	// Model returns the API that the source speaks, and the model's name. It doesn't block.
	Model() (api, name string)
}

// RunKeeper is a source that keeps something for each run. Neither method blocks.
type RunKeeper interface {
	// Keeps reports whether the run has a session of its own, which the trouble
	// of the source's other sessions doesn't touch.
	Keeps(run string) bool
	// EndRun frees what is kept for the run. It is also called for runs that never used the source.
	EndRun(run string)
}
