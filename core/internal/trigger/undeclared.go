package trigger

import (
	"context"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// UndeclaredInput warns of each key in a trigger's input that names no field of the input schema.
// An open schema lets such a key pass, and the field that was meant silently takes its default.
func (s *Service) UndeclaredInput(ctx context.Context, trigger record.Trigger, d record.Deployment) []diag.Diagnostic {
	artifact, err := s.Library.Artifact(ctx, d.Artifact)
	if err != nil || CheckFeatures(trigger) != nil {
		return nil
	}
	input, _ := value.Decode(trigger.Input) // There may be none.
	return undeclaredKeys("/input", artifact.Program.Input.Type, input)
}

// undeclaredKeys passes over an object that declares no field, since that is meant to take any.
func undeclaredKeys(at string, t *schema.Type, v any) []diag.Diagnostic {
	object, _ := v.(map[string]any)
	if len(t.Props) == 0 {
		return nil
	}
	var warnings []diag.Diagnostic
	for _, issue := range t.UnknownFields(object) {
		warnings = append(warnings, diag.Warning(diag.UnknownField, at+issue.Path, "the trigger's input: %s", issue.Message))
	}
	for _, key := range value.Keys(object) {
		if field := t.Props[key]; field != nil {
			warnings = append(warnings, undeclaredKeys(value.Key(at, key), field.NonNull(), object[key])...)
		}
	}
	return warnings
}
