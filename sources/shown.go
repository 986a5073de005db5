package sources

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
)

// SourceSettings returns a source as it was written, with a mark in place of all that may be
// a secret. It returns nil for a source that neither the config nor the registry has.
func (c *Catalog) SourceSettings(ctx context.Context, id string) (json.RawMessage, error) {
	e, err := c.lookUp(ctx, id)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return nil, c.notFoundError(id)
	}
	fields, ok := decodeSettings(e.profile.Load().spec).(map[string]any)
	if !ok {
		return nil, nil
	}
	// A stored source is turned on and off without a change to its spec.
	delete(fields, "enabled")
	if !e.enabled {
		fields["enabled"] = false
	}
	return json.Marshal(settings.Redact(fields))
}

// findHiddenMarks refuses a spec that was copied from SourceSettings with its marks, which would replace the real values.
func findHiddenMarks(spec json.RawMessage) []diag.Diagnostic {
	var problems []diag.Diagnostic
	settings.MapTexts(decodeSettings(spec), func(path, text string) string {
		if strings.Contains(text, settings.Hidden) && path != "/description" {
			problems = append(problems, diag.Problem(diag.InvalidConfig, path,
				"%s stands for a value that source.inspect hides; write the value itself, or a ${VAR}", settings.Hidden))
		}
		return text
	})
	return problems
}
