package std

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/lazy"
)

// HTML and XML come from anyone, and their trees take many times the memory of their text.
const (
	// maxMarkupBytes bounds the text of a page, a document or a feed.
	maxMarkupBytes = 10 << 20
	// maxMarkupNodes bounds its elements and attributes together.
	maxMarkupNodes = 1_000_000
)

// checkMarkup returns the text without a byte-order mark, if it is not too long.
func checkMarkup(text string) (string, error) {
	if len(text) > maxMarkupBytes {
		return "", diag.Errorf(diag.TooLarge, "the text is larger than %d MiB", maxMarkupBytes>>20)
	}
	return strings.TrimPrefix(text, byteOrderMark), nil
}

func tooManyNodes() error {
	return diag.Errorf(diag.TooLarge, "the text has more than %d elements and attributes", maxMarkupNodes)
}

// entityPattern matches a reference such as &amp; or &#233;.
var entityPattern = lazy.Regexp(`&#?\w+;`)

// oneLine turns each run of white space into one space, and drops it at both ends.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
