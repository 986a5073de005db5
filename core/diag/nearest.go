package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// maxNearest bounds the names that Nearest returns.
	maxNearest = 3
	// maxListed bounds the names that Hint lists when none is near.
	maxListed = 12
	// maxNameLength is the longest name that is compared, since that takes quadratic time.
	maxNameLength = 256
	// maxEdits is the most edits by which two near names differ. Short names are allowed fewer.
	maxEdits = 3
	// affixDistance is the distance of a name that starts or ends the other. It ranks after any typo.
	affixDistance = maxEdits + 1
	// minAffixLength is the shortest name that counts as near for starting or ending the other.
	minAffixLength = 3
)

// Nearest returns up to three of the names that name may have been meant as,
// all equally near and sorted. It ignores case, "_", "-" and spaces.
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
			matches = append(matches, match{name: candidate, distance: d})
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

// fold drops what doesn't count in a comparison of names.
func fold(s string) string { return separators.Replace(strings.ToLower(s)) }

// distance reports whether two folded names are near, and if so how far apart they are.
func distance(short, long string) (d int, near bool) {
	if len(short) > len(long) {
		return distance(long, short)
	}
	allowed := min(len(long)/3, maxEdits)
	if len(long)-len(short) <= allowed {
		edits := levenshtein.ComputeDistance(short, long)
		if edits == 2 && sameLetters(short, long) {
			edits = 1 // Two swapped letters are one typo.
		}
		if edits <= allowed {
			return edits, true
		}
	}
	isAffix := strings.HasPrefix(long, short) || strings.HasSuffix(long, short)
	if isAffix && len(short) >= minAffixLength {
		return affixDistance, true
	}
	return 0, false
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
