package reply

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
)

const (
	// MaxDiagnostics is the most diagnostics that one reply holds.
	MaxDiagnostics = 50
	// maxReasonBytes is the length at which Shorten cuts.
	maxReasonBytes = 500
)

// Findings is the part of a reply that holds its diagnostics.
type Findings struct {
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	// More counts the ones that are left out.
	More int `json:"more_diagnostics,omitzero"`
}

// Found returns the first MaxDiagnostics of a list. The result shares the list's memory.
func Found(list []diag.Diagnostic) Findings {
	shown := min(len(list), MaxDiagnostics)
	return Findings{Diagnostics: list[:shown], More: len(list) - shown}
}

// Bounds is the part of a reply that says which values are left out.
type Bounds struct {
	Truncated []journal.Omission `json:"truncated,omitzero"`
}

// Bound returns the value to put at a JSON Pointer in the reply. If the value
// is too large to show, and full is false, it records that and returns nil.
func (b *Bounds) Bound(path string, data []byte, full bool) jsontext.Value {
	if full {
		return data
	}
	return b.BoundTo(path, data, journal.MaxShown, journal.PreviewBytes)
}

// BoundTo is Bound with limits of the caller's own, for the value and for its preview.
func (b *Bounds) BoundTo(path string, data []byte, maxBytes, previewBytes int) jsontext.Value {
	if len(data) <= maxBytes {
		return data
	}
	b.Truncated = append(b.Truncated, journal.Omission{
		Path:    path,
		Bytes:   len(data),
		Preview: value.Preview(data, previewBytes),
	})
	return nil
}

// BoundFailure returns a copy of a failure whose data is bounded, or nil for nil.
func (b *Bounds) BoundFailure(path string, failure *journal.Failure, full bool) *journal.Failure {
	if failure == nil {
		return nil
	}
	shown := *failure
	shown.Data = b.Bound(path+"/data", failure.Data, full)
	return &shown
}

// Shorten cuts a text that explains one item of a list to 500 bytes. Such a
// text may quote a source's answer, which can be of any length.
func Shorten(text string) string {
	return value.Preview([]byte(text), maxReasonBytes)
}

// Part returns what stands at a JSON Pointer in an output. It is how a caller
// reads an output that is too large to fetch whole.
func Part(output []byte, path string) ([]byte, error) {
	whole, err := value.Decode(output)
	if err != nil {
		return nil, noSuchPart(path, err)
	}
	part, err := value.At(whole, path)
	if err != nil {
		return nil, noSuchPart(path, err)
	}
	return value.Encode(part), nil
}

func noSuchPart(path string, cause error) error {
	return diag.Errorf(diag.InvalidParams, "the path %q leads nowhere in the output: %v", path, cause)
}
