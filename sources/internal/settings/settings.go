// Package settings reads a source's settings: their shape, and their ${VAR}s.
package settings

import (
	"bytes"
	"encoding/json"

	"github.com/wf/wf/core/diag"
)

// Decode fills into from raw, and refuses an unknown key or a wrong type. Its
// diagnostics have the code invalid_config and point into raw.
func Decode(raw json.RawMessage, into any) []diag.Diagnostic {
	if len(raw) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "", "%v", err)}
	}
	return nil
}
