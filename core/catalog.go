package core

import (
	"context"
	"encoding/json"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Catalog is every source that a server has, by id. Its errors are *diag.Error:
// not_found for an unknown id, and unavailable for a source that is down or
// disabled, with a diagnostic (source_unavailable or auth_missing) for the cause.
// Their messages name the source.
type Catalog interface {
	// Sources describes every source, ordered by id, without reaching any.
	Sources(ctx context.Context) ([]SourceInfo, error)
	// Listing returns the same pointer for as long as nothing has changed.
	Listing(ctx context.Context, id string, freshness Freshness) (*capability.Listing, error)
	// Call reports an unknown or unavailable source as an unsent call. Code steps need it to know capability.CodeSource.
	Call(ctx context.Context, id string, call capability.Call) capability.Result
}

// Freshness says how far a Catalog goes for a listing.
type Freshness int

const (
	// Cached reaches the source only if its listing was never seen.
	Cached Freshness = iota
	// Live connects if the source isn't connected.
	Live
	// Refreshed reads the listing again, at once, whatever the backoff.
	Refreshed
	// Known reaches no source. It gives the cause for one that was down last
	// time, and neither a listing nor an error for one never seen.
	Known
)

// SourceRegistry is a Catalog whose stored sources can change while it serves.
type SourceRegistry interface {
	AddSource(ctx context.Context, spec SourceSpec) error
	EnableSource(ctx context.Context, id string, enabled bool) error
	DeleteSource(ctx context.Context, id string) error
}

// UpdatingCatalog is a Catalog that can show a source's settings, and replace those of a stored one.
type UpdatingCatalog interface {
	// SourceSettings returns a source as the config file writes it, with a mark in
	// place of all that may be a secret. It returns nil for a source that has no settings.
	SourceSettings(ctx context.Context, id string) (json.RawMessage, error)
	// TrySource refuses what UpdateSource would, and changes nothing. It starts a
	// second copy of the source with the new settings, and returns how that fared.
	TrySource(ctx context.Context, spec SourceSpec) (SourceTrial, error)
	// UpdateSource replaces a stored source, and doesn't start it. Calls in flight finish on the old one.
	UpdateSource(ctx context.Context, spec SourceSpec) error
}

// SourceTrial is what a source would be under other settings.
type SourceTrial struct {
	Info SourceInfo
	// Listing is nil if the source would be down or disabled, and Err then says why.
	Listing *capability.Listing
	Err     error
}

// CheckingCatalog is a Catalog that can check a source more finely than a Refreshed listing does.
type CheckingCatalog interface {
	// CheckSource is a Refreshed listing that leaves the code or the document in service as it is.
	// It returns the edit that a refresh would load, if there is one.
	CheckSource(ctx context.Context, id string) (*SourceEdit, error)
	// PingSource connects to the server of a source whose listing needs none, such as an HTTP API.
	// It sends no request. A failure makes the source unavailable. Any other source passes.
	PingSource(ctx context.Context, id string) error
}

// SourceEdit is a change to a source's code or document that is not in service.
type SourceEdit struct {
	// What names what has changed, such as "ops.py".
	What string
	// Listing is what the source would offer. It is nil if only running the edited code would tell.
	Listing *capability.Listing
}

// ResourceCatalog is a Catalog that can read its sources' resources.
type ResourceCatalog interface {
	ReadResource(ctx context.Context, id, uri string, maxChars int) (ResourceText, error)
}

// SessionCatalog is a Catalog that keeps something for each run.
type SessionCatalog interface {
	// EndRun is called once a run has ended. It doesn't block.
	EndRun(run string)
}

// PreparingCatalog is a Catalog that can get a source ready before a call's intent
// is written. A crash or a stop while it does so then leaves nothing in doubt.
type PreparingCatalog interface {
	// Prepared returns a source's limits, and reports whether a call of the run would leave at
	// once: the source has started, and the run's session is open. It never blocks, and is asked before every call.
	Prepared(id, run string) (SourceLimits, bool)
	// Prepare starts the source and opens the run's session, and calls no capability.
	// It returns soon after ctx ends. Its failure is what an unsent Call would give.
	Prepare(ctx context.Context, id, run string) *capability.Failure
}

// SourceLimits are the "limits" of a source, with their defaults filled in.
type SourceLimits struct {
	// MaxConcurrent bounds the calls in flight, over all runs. Zero is no limit.
	MaxConcurrent int
	// Spacing is the least time between two calls: the period of "rate" over its count. Zero is no limit.
	Spacing time.Duration
	// OutageWait is how long a run that nobody waits for waits for the source while that is down.
	OutageWait time.Duration
}

// ResourceText is the start of a resource.
type ResourceText struct {
	Text      string `json:"text"`
	MIMEType  string `json:"mime_type"`
	Truncated bool   `json:"truncated"`
}

// The origins of a source: built into wf, named in the config file, or added while serving.
const (
	OriginPlatform = "platform"
	OriginConfig   = "config"
	OriginStore    = "store"
)

// The statuses of a source. An idle source is not connected, and connects when it is needed.
const (
	SourceReady       = "ready"
	SourceIdle        = "idle"
	SourceDisabled    = "disabled"
	SourceUnavailable = "unavailable"
)

// SourceInfo describes a source. The counts are those of its last known listing.
type SourceInfo struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Origin      string `json:"origin"`
	Status      string `json:"status"`
	Description string `json:"description,omitempty"`
	Server      string `json:"server,omitempty"`
	Account     string `json:"account,omitempty"`
	// AuthRecord is the id of the auth record that it uses.
	AuthRecord   string            `json:"auth_record,omitempty"`
	Capabilities int               `json:"capability_count"`
	Resources    int               `json:"resource_count"`
	Prompts      int               `json:"prompt_count"`
	Diagnostics  []diag.Diagnostic `json:"diagnostics"`
	// Checked says what the status rests on, for a source that can be ready without word from its server.
	Checked string `json:"-"`
}
