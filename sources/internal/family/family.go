// Package family is what a kind of source gives the catalog, and gets from it.
package family

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
)

// Setup is what a source is made from.
type Setup struct {
	ID string
	// Settings is an object, without the keys that every source has (id, kind,
	// enabled, server, account, description, auth), and with ${VAR} not yet expanded.
	Settings json.RawMessage
	// Auth is the source's "auth" setting, and hides its secrets. It is never nil.
	Auth *auth.Access
	// Dir is what relative paths are relative to.
	Dir string
	// MaxValueBytes bounds one answer.
	MaxValueBytes int
	Logger        *slog.Logger
	// RunEnded, if set, also knows of runs that ended in another process. It reads the store.
	RunEnded func(ctx context.Context, run string) bool
}

// New makes a source, and starts and reaches nothing. It refuses settings of the
// wrong shape with diagnostics whose paths point into Settings.
type New func(Setup) (capability.Source, []diag.Diagnostic)

// Validator is a source that can look for mistakes in its set-up, for wf config validate.
type Validator interface {
	Validate(ctx context.Context) []diag.Diagnostic
}

// Refresher is a source that can read its listing again.
type Refresher interface {
	// Refresh makes the next List current.
	Refresh(ctx context.Context) error
}

// Connector is a source that is not always connected.
type Connector interface {
	// Connected reports whether List would do without a new connection. It doesn't block.
	Connected() bool
}

// ResourceReader is a source whose listing has resources.
type ResourceReader interface {
	// ReadResource outputs a core.ResourceText of at most maxChars characters. It
	// reads as the run given, which is empty outside one.
	ReadResource(ctx context.Context, run, uri string, maxChars int) capability.Result
}

// Challenger is a source over HTTP that can ask its server who authorizes it, for wf auth login.
type Challenger interface {
	Challenge(ctx context.Context) (auth.Challenge, error)
}

// RunKeeper is a source that keeps something for each run. Neither method blocks.
type RunKeeper interface {
	// Keeps reports whether the run has a session of its own, which the trouble
	// of the source's other sessions doesn't touch.
	Keeps(run string) bool
	EndRun(run string)
}
