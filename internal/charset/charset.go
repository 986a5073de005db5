// Package charset turns a file or the body of an HTTP message into UTF-8. It never guesses an encoding,
// because a wrong guess gives text that looks like a success.
package charset

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wf/wf/internal/lazy"
)

// declarationBytes is how far into a page a browser looks for its encoding.
const declarationBytes = 1024

// declarationPattern matches the encoding in an XML declaration, or in an HTML meta element.
var declarationPattern = lazy.Regexp(`(?i)(?:<\?xml[^>]*\sencoding|<meta\s[^>]*charset)\s*=\s*["']?([\w.:-]+)`)

// Decode returns a body as UTF-8, without a byte-order mark. The encoding is that of the mark, else the
// one that [Choose] gives. If that leaves invalid UTF-8, the body's own XML declaration or meta element names it.
//
// A byte that can't be read becomes U+FFFD. If nothing names the body's encoding, that is also an error.
// A body that is UTF-8 already is not copied.
func Decode(data []byte, contentType, fallback string) ([]byte, error) {
	chosen, _ := Choose(bytes.NewReader(data), contentType, fallback) // Reading from memory never fails.
	if chosen == unicode.UTF8 && utf8.Valid(data) {
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
	}
	if chosen != unicode.UTF8 || hasUTF16Mark(data) {
		return convert(data, chosen), nil
	}
	label := labelOf(contentType)
	for _, name := range []string{fallback, declaredIn(data), label} { // One that names UTF-8 accepts the invalid bytes.
		if other, _ := htmlindex.Get(name); other != nil {
			return convert(data, other), nil
		}
	}

	text := convert(data, unicode.UTF8)
	if label != "" {
		return text, fmt.Errorf("it is not UTF-8, and wf doesn't know its charset %.40q", label)
	}
	return text, fmt.Errorf("it is not UTF-8 (byte %d), and its Content-Type names no charset, such as windows-1252",
		firstInvalidByte(data)+1)
}

// convert lets a byte-order mark override the encoding.
func convert(data []byte, from encoding.Encoding) []byte {
	decoder := unicode.BOMOverride(from.NewDecoder())
	if bytes.HasPrefix(data, []byte("\uFEFF")) {
		decoder = unicode.UTF8BOM.NewDecoder() // After this mark, BOMOverride would let invalid bytes through.
	}
	text, _, _ := transform.Bytes(decoder, data) // These decoders never fail.
	return text
}

func hasUTF16Mark(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// declaredIn returns the encoding that an XML or HTML document names for itself, or "".
func declaredIn(data []byte) string {
	match := declarationPattern().FindSubmatch(data[:min(len(data), declarationBytes)])
	if match == nil {
		return ""
	}
	return string(match[1])
}

// firstInvalidByte returns an offset from 0. The data must not be valid UTF-8.
func firstInvalidByte(data []byte) int {
	offset := 0
	for {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}
