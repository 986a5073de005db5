package trigger

import (
	"encoding/json"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// WarnOfRemoved names the parameters that a trigger had before a save, and has lost with it. It repeats
// their values, since nothing else still has them. A trigger that becomes another kind is meant to lose them.
func WarnOfRemoved(before, after record.Trigger) []diag.Diagnostic {
	// Programs may rely on a schedule or a webhook without settings being replaced with no diagnostic.
	isPlain := SettingsOf(before).AreDefault() && !IsForm(before)
	if isPlain || KindOf(before) != KindOf(after) {
		return nil
	}
	had := chosenParameters(before)
	has := chosenParameters(after)
	var removed []string
	for _, name := range value.Keys(had) {
		if _, isKept := has[name]; !isKept {
			removed = append(removed, name+" (was "+value.Preview(value.Encode(had[name]), 200)+")")
		}
	}
	if len(removed) == 0 {
		return nil
	}
	return []diag.Diagnostic{diag.Warning(diag.SettingRemoved, "",
		"this save has removed %s; a save replaces the whole trigger, so give again what it should keep", strings.Join(removed, ", "))}
}

// chosenParameters returns a trigger's settings and its input, by their names in trigger.save.
func chosenParameters(trigger record.Trigger) map[string]any {
	encoded, _ := json.Marshal(SettingsOf(trigger)) // They were read from JSON.
	settings, _ := value.Decode(encoded)
	chosen := settings.(map[string]any)
	if len(trigger.Input) > 0 && string(trigger.Input) != "{}" {
		chosen["input"], _ = value.Decode(trigger.Input) // Save has checked it.
	}
	return chosen
}
