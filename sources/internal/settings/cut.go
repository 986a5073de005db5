package settings

import (
	"strings"

	"github.com/wf/wf/internal/shorten"
)

// MinReadBytes is how much of a long text a reader must keep for HideAndCut.
const MinReadBytes = 32 << 10

// HideAndCut returns at most limit characters of a text, and marks a cut. It hides
// first, since hide would not recognize half of a secret. A text of MinReadBytes
// or more may be only the start of a longer one.
func HideAndCut(text string, limit int, hide func(string) string) string {
	shown := hide(text)
	mayBeIncomplete := len(text) >= MinReadBytes
	if mayBeIncomplete {
		// The text may end within a secret, and so may its first half. What the two
		// have in common, once hidden, stops before either of those.
		shown = commonPrefix(shown, hide(text[:len(text)/2]))
	}
	shown, isCut := shorten.FirstChars(shown, limit)
	if isCut || mayBeIncomplete {
		shown += "…"
	}
	return strings.ToValidUTF8(shown, "\uFFFD")
}

func commonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
