package value

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// pieceBytes is about how much of a string is unquoted at once.
const pieceBytes = 32 << 10

// unquote returns the text of a JSON string that the decoder has checked. The library unquotes
// into bytes, of which a string is a second copy. So a long one goes through it piece by piece.
func unquote(quoted []byte) string {
	rest := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(rest, '\\') < 0 && utf8.Valid(rest) {
		return string(rest)
	}
	if pieceEnd(rest) == len(rest) {
		unquoted, _ := jsontext.AppendUnquote(nil, quoted) // Its one error, invalid UTF-8, is read as U+FFFD.
		return string(unquoted)
	}

	var text strings.Builder
	text.Grow(len(rest))
	var piece, unquoted []byte
	for len(rest) > 0 {
		end := pieceEnd(rest)
		piece = append(piece[:0], '"')
		piece = append(piece, rest[:end]...)
		piece = append(piece, '"')
		unquoted, _ = jsontext.AppendUnquote(unquoted[:0], piece)
		text.Write(unquoted)
		rest = rest[end:]
	}
	return text.String()
}

// pieceEnd returns a place that is neither inside a character or an escape, nor between the halves of a surrogate pair.
func pieceEnd(escaped []byte) int {
	const longestEscape = len(`\u0000`)
	for end := pieceBytes; end < len(escaped); end++ {
		if utf8.RuneStart(escaped[end]) && bytes.IndexByte(escaped[end-longestEscape:end], '\\') < 0 {
			return end
		}
	}
	return len(escaped)
}
