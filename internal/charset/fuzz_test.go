package charset_test

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/wf/wf/internal/charset"
)

// The text is always UTF-8, even beside an error. UTF-8 that names no other encoding stays as it is.
func FuzzCharset(f *testing.F) {
	f.Add([]byte("caf\xe9"), "text/plain; charset=latin1", "")
	f.Add([]byte("<meta charset='shift_jis'>\x82\xa0"), "text/html", "")
	f.Add([]byte("\xff\xfea\x00\x00\xd8"), "", "windows-1252")
	f.Add([]byte("\uFEFFé"), "", "")
	f.Add([]byte("\uFEFF\xc3x"), "", "")
	f.Fuzz(func(t *testing.T, data []byte, contentType, fallback string) {
		text, err := charset.Decode(data, contentType, fallback)
		if !utf8.Valid(text) {
			t.Errorf("%q is not UTF-8 (%v)", text, err)
		}
		if contentType != "" || fallback != "" || !utf8.Valid(data) {
			return
		}
		if err != nil || !bytes.Equal(text, bytes.TrimPrefix(data, []byte("\uFEFF"))) {
			t.Errorf("UTF-8 became %q, %v", text, err)
		}
	})
}
