package schema

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// minNearMissLength is the length from which a name counts as mistyped. Shorter names are one edit apart by chance.
const minNearMissLength = 5

var wordSeparators = strings.NewReplacer("_", "", "-", "")

// NearMisses returns an issue for each near miss in an object: an undeclared key that
// is one typo away from a field which the object lacks. The schema would let
// "dryrun" pass, and "dry_run" would silently take its default.
func (t *Type) NearMisses(v any) []Issue {
	if t.Kind != Object || t.Extra != nil {
		return nil
	}
	object, _ := v.(map[string]any)
	var issues []Issue
	for _, key := range undeclared(t, object) {
		if len(issues) == maxIssues {
			break
		}
		if t.isNearMissOfAbsentField(key, object) {
			issues = append(issues, unknownField(key, t))
		}
	}
	return issues
}

// UnknownFields returns an issue for each undeclared key of an object. Where the schema
// provides for further keys, it does so only for those that resemble a field.
func (t *Type) UnknownFields(object map[string]any) []Issue {
	var issues []Issue
	for _, key := range value.Keys(object) {
		if t.Props[key] == nil && (t.Extra == nil || len(diag.Nearest(key, t.Names())) > 0) {
			issues = append(issues, unknownField(key, t))
		}
	}
	return issues
}

func (t *Type) isNearMissOfAbsentField(key string, object map[string]any) bool {
	for name := range t.Props {
		if _, given := object[name]; !given && isNearMiss(key, name) {
			return true
		}
	}
	return false
}

// isNearMiss reports whether key differs from name by one typo at most, apart from case and separators.
func isNearMiss(key, name string) bool {
	key = wordSeparators.Replace(strings.ToLower(key))
	name = wordSeparators.Replace(strings.ToLower(name))
	if key == name {
		return true
	}
	if len(name) < minNearMissLength || len(key) > len(name)+1 {
		return false
	}
	return isTransposition(key, name) || levenshtein.ComputeDistance(key, name) == 1
}

// isTransposition reports whether b is a with two neighbouring letters exchanged, as "centre" is of "center".
func isTransposition(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
