package charset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"mime"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// Choose returns the encoding of a text: the charset of contentType if that is not UTF-8, else UTF-8 if
// the text is that, else the encoding named by fallback. If neither names another, it is unicode.UTF8.
// The caller lets a byte-order mark override the result. Only reading the text can fail.
func Choose(text io.Reader, contentType, fallback string) (encoding.Encoding, error) {
	if named, _ := htmlindex.Get(labelOf(contentType)); named != nil && named != unicode.UTF8 {
		return named, nil
	}
	other, _ := htmlindex.Get(fallback)
	if other == nil {
		return unicode.UTF8, nil
	}
	if ok, err := isUTF8(text); ok || err != nil {
		return unicode.UTF8, err
	}
	return other, nil
}

// Check refuses the name of an encoding that wf doesn't know.
func Check(name string) error {
	if _, err := htmlindex.Get(name); err != nil {
		return fmt.Errorf(`wf doesn't know the encoding %.40q; it knows those of the web, such as "windows-1252"`, name)
	}
	return nil
}

func labelOf(contentType string) string {
	_, params, _ := mime.ParseMediaType(contentType) // A malformed type has no charset.
	return params["charset"]
}

// isUTF8 reads the whole text. UTF-16 and ISO-2022-JP can be valid UTF-8 too, but
// the first has zero bytes, and the second switches to Japanese with ESC $.
func isUTF8(text io.Reader) (bool, error) {
	runes := bufio.NewReaderSize(text, 64<<10)
	var previous rune
	for {
		r, size, err := runes.ReadRune()
		if errors.Is(err, io.EOF) {
			return true, nil
		}
		isInvalid := r == utf8.RuneError && size == 1
		if err != nil || isInvalid || r == 0 || previous == '\x1b' && r == '$' {
			return false, err
		}
		previous = r
	}
}
