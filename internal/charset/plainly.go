package charset

import (
	"bufio"
	"errors"
	"io"
	"unicode/utf8"
)

// IsPlainlyUTF8 reports whether a whole text is valid UTF-8 with more than ASCII in it, which text in another
// encoding almost never is. ASCII alone proves nothing, and a zero byte points to UTF-16.
func IsPlainlyUTF8(text io.Reader) (bool, error) {
	runes := bufio.NewReaderSize(text, 64<<10)
	isBeyondASCII := false
	for {
		r, size, err := runes.ReadRune()
		if errors.Is(err, io.EOF) {
			return isBeyondASCII, nil
		}
		if err != nil || r == 0 || r == utf8.RuneError && size == 1 {
			return false, err
		}
		isBeyondASCII = isBeyondASCII || size > 1
	}
}
