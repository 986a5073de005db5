package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Catalog is every source that a server has, by id. Its errors are *diag.Error:
// not_found for an unknown id, and unavailable for a source that is down or
// disabled, with a diagnostic (source_unavailable or auth_missing) for the cause.
type Catalog interface {
	// Sources describes every source, ordered by id, without reaching any.
	Sources(ctx context.Context) ([]SourceInfo, error)
	// Listing returns the same pointer for as long as nothing has changed.
	Listing(ctx context.Context, id string, freshness Freshness) (*capability.Listing, error)
	// Call reports an unknown or unavailable source as an unsent call.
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

// ResourceCatalog is a Catalog that can read its sources' resources.
type ResourceCatalog interface {
	ReadResource(ctx context.Context, id, uri string, maxChars int) (ResourceText, error)
}

// SessionCatalog is a Catalog that keeps something for each run.
type SessionCatalog interface {
	// EndRun is called once a run has ended. It doesn't block.
	EndRun(run string)
}

// ResourceText is the start of a resource.
type ResourceText struct {
	Text      string `json:"text"`
	MIMEType  string `json:"mime_type"`
	Truncated bool   `json:"truncated"`
}

// The origins and statuses of a source.
const (
	OriginPlatform = "platform"
	OriginConfig   = "config"
	OriginStore    = "store"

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
}

// SourceSpec is a source as the config file writes it: one JSON object with
// "id", "kind" and the settings, which the source's family decodes.
type SourceSpec struct {
	ID   string
	Kind string
	// Settings is an object of every other key.
	Settings json.RawMessage
}

// UnmarshalJSON takes "id" and "kind" out of the object.
func (s *SourceSpec) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return errors.New("a source must be an object")
	}
	for key, into := range map[string]*string{"id": &s.ID, "kind": &s.Kind} {
		if raw, ok := fields[key]; ok && json.Unmarshal(raw, into) != nil {
			return fmt.Errorf("a source's %q must be a string", key)
		}
		delete(fields, key)
	}
	var err error
	s.Settings, err = json.Marshal(fields)
	return err
}

// MarshalJSON writes "kind" and "id", then the settings.
func (s SourceSpec) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(struct {
		Kind string `json:"kind"`
		ID   string `json:"id"`
	}{s.Kind, s.ID})
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if len(s.Settings) > 0 {
		if err := json.Unmarshal(s.Settings, &fields); err != nil {
			return nil, err
		}
	}
	if len(fields) == 0 {
		return head, nil
	}
	tail, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	head[len(head)-1] = ','
	return append(head, tail[1:]...), nil
}
