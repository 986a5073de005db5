package machine

import (
	"cmp"
	"strings"
)

// CompareAddresses orders addresses, or interrupt ids, so that each[9] comes before each[10].
func CompareAddresses(a, b string) int {
	return cmp.Or(len(a)-len(b), strings.Compare(a, b))
}

// IsWithin reports whether an address is outer, or lies inside it, as each[3].fetch does in each[3] and in each.
func IsWithin(address, outer string) bool {
	rest, found := strings.CutPrefix(address, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// StepOf takes the item and pass numbers out of an address: each[3].fetch#2 gives each.fetch.
func StepOf(address string) string {
	if !strings.ContainsAny(address, "[#") {
		return address
	}
	names := strings.Split(address, ".")
	for i, name := range names {
		if end := strings.IndexAny(name, "[#"); end >= 0 {
			names[i] = name[:end]
		}
	}
	return strings.Join(names, ".")
}
