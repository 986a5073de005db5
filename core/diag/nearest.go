package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxNearest    = 3
	maxListed     = 12
	maxNameLength = 256
)

// Nearest returns up to three of the names that name may have been meant as,
// all equally near. Case, and "_" against "-", count for nothing.
func Nearest(name string, names []string) []string {
	if len(name) > maxNameLength {
		return nil
	}
	type match struct {
		name     string
		distance int
	}
	var matches []match
	folded := fold(name)
	for _, candidate := range names {
		if d, near := distance(folded, fold(candidate)); near && candidate != name {
			matches = append(matches, match{candidate, d})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(a.distance-b.distance, strings.Compare(a.name, b.name))
	})
	matches = slices.Compact(matches)
	var best []string
	for _, m := range matches[:min(len(matches), maxNearest)] {
		if m.distance == matches[0].distance {
			best = append(best, m.name)
		}
	}
	return best
}

// Hint is the end of a message about an unknown name: the nearest names, else
// the first few that exist. It starts with "; " unless it is empty.
func Hint(name string, names []string) string {
	if near := Nearest(name, names); len(near) > 0 {
		return fmt.Sprintf(`; did you mean "%s"?`, strings.Join(near, `" or "`))
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > maxListed {
		return fmt.Sprintf("; known: %s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return "; known: " + strings.Join(names, ", ")
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(s string) string { return separators.Replace(strings.ToLower(s)) }

func distance(a, b string) (d int, near bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	allowed := min(len(b)/3, 3)
	if len(b)-len(a) <= allowed {
		d = levenshtein.ComputeDistance(a, b)
		if d == 2 && sameLetters(a, b) {
			d = 1 // Two swapped letters are one slip.
		}
		if d <= allowed {
			return d, true
		}
	}
	if len(a) >= 3 && (strings.HasPrefix(b, a) || strings.HasSuffix(b, a)) {
		return 4, true
	}
	return 0, false
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
