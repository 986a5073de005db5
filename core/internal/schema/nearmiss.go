package schema

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/wf/wf/core/internal/value"
)

var wordBreaks = strings.NewReplacer("_", "", "-", "")

// Slips returns an issue for each undeclared key of an object that is one slip
// away from a field which the object lacks. The schema would let "dryrun" pass,
// and "dry_run" would silently take its default.
func (t *Type) Slips(v any) []Issue {
	const minLength = 5 // Shorter names are a slip apart by chance.
	object, _ := v.(map[string]any)
	if t.Kind != Object || t.Extra != nil {
		return nil
	}
	var issues []Issue
	for _, key := range undeclared(t, object) {
		for _, name := range value.Keys(t.Props) {
			a, b := wordBreaks.Replace(strings.ToLower(key)), wordBreaks.Replace(strings.ToLower(name))
			near := a == b || len(b) >= minLength && len(a) <= len(b)+1 && (swapped(a, b) || levenshtein.ComputeDistance(a, b) == 1)
			if _, given := object[name]; near && !given && len(issues) < maxIssues {
				issues = append(issues, unknownField(key, t))
				break
			}
		}
	}
	return issues
}

// swapped reports whether b is a with two neighbouring letters exchanged, as "centre" is of "center".
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
