// Package settings reads a source's settings: their shape, and their ${VAR}s.
package settings

import (
	"encoding/json"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

// Decode fills into from raw, and refuses an unknown key or a wrong type. Its
// diagnostics have the code invalid_config and point into raw.
func Decode(raw json.RawMessage, into any) []diag.Diagnostic { return jsonfile.Decode(raw, into) }
