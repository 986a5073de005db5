package journal

import "strings"

// A result is final if a run that completed has built on it. A rerun copies it, and never undoes it.
// Start.Past says so with an empty entry under the result's address and finalSuffix, which no step's address has.
const finalSuffix = "$final"

// FinalMark returns the key in Start.Past that marks the result at an address as final.
func FinalMark(address string) string { return address + finalSuffix }

// IsFinalMark reports whether a key of Start.Past is such a mark, and so no address.
func IsFinalMark(key string) bool { return strings.HasSuffix(key, finalSuffix) }

// IsFinal reports whether the earlier result at an address is final.
func (s *Start) IsFinal(address string) bool {
	_, isMarked := s.Past[FinalMark(address)]
	return isMarked
}

// MarkResultsFinal marks each result that the rerun may copy.
func (s *Start) MarkResultsFinal() {
	for address, step := range s.Past {
		if step.Hash != "" { // A mark has none, so the loop passes over those that it adds.
			s.Past[FinalMark(address)] = PastStep{}
		}
	}
}
