// Package shorten cuts a text to a number of characters.
package shorten

// FirstChars returns at most limit characters of text, and whether there were more.
func FirstChars(text string, limit int) (start string, isCut bool) {
	count := 0
	for offset := range text {
		if count >= limit {
			return text[:offset], true
		}
		count++
	}
	return text, false
}

// ToChars returns at most limit characters of text, followed by an ellipsis if there were more.
func ToChars(text string, limit int) string {
	start, isCut := FirstChars(text, limit)
	if isCut {
		return start + "…"
	}
	return text
}
