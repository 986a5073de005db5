package settings

import "strings"

// MinReadBytes is how much of a long text a reader must keep for HideAndCut.
const MinReadBytes = 32 << 10

// HideAndCut returns at most limit characters of a text, and marks a cut. It hides
// first, since hide would not recognize half of a secret. A text of MinReadBytes
// or more may be only the start of a longer one.
func HideAndCut(text string, limit int, hide func(string) string) string {
	shown := hide(text)
	isCut := len(text) >= MinReadBytes
	if isCut {
		// The text may end within a secret, and so may its first half. What the two
		// have in common, once hidden, stops before either of those.
		shown = commonPrefix(shown, hide(text[:len(text)/2]))
	}
	count := 0
	for offset := range shown {
		if count == limit {
			shown = shown[:offset]
			isCut = true
			break
		}
		count++
	}
	if isCut {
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
