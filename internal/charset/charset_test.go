package charset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/charset"
)

const cafe1252 = "Caf\xe9, 5 \x80"

func TestTextIsReadInTheEncodingThatIsNamed(t *testing.T) {
	for _, c := range []struct{ data, contentType, fallback, want string }{
		{"Köln", "", "", "Köln"},
		{"Köln", "text/plain; charset=unheard-of", "windows-1252", "Köln"},
		{"\ufeffKöln", "text/plain; charset=latin1", "", "Köln"},
		{"\xff\xfeK\x00\xf6\x00", "text/csv", "", "Kö"},
		{"K\x00\xf6\x00", "text/csv; charset=UTF-16LE", "", "Kö"},
		{cafe1252, `text/csv; charset="ISO-8859-1"`, "koi8-r", "Café, 5 €"},
		{cafe1252, "text/csv", "windows-1252", "Café, 5 €"},
		{cafe1252, "text/csv; charset=utf-8", "windows-1252", "Café, 5 €"},
		{"K\x00o\x00", "", "utf-16le", "Ko"},
		{"\x1b$BEl5~\x1b(B", "", "iso-2022-jp", "東京"},
		{"\x1b[1mKöln", "", "windows-1252", "Köln"},
		{"plain", "", "utf-16", "plain"},
		{cafe1252, "text/csv", "utf-8", "Caf\ufffd, 5 \ufffd"},
		{"<?xml version='1.0' encoding='Shift_JIS'?>\x93\x8c\x8b\x9e", "text/xml", "", "?>東京"},
		{`<META http-equiv=content-type content="text/html; charset=windows-1251">` + "\xe4\xe0", "text/html", "", ">да"},
		{"Привет, ми\xd1", "text/plain; charset=utf-8", "", "Привет, ми\ufffd"},
	} {
		got, err := charset.Decode([]byte(c.data), c.contentType, c.fallback)
		if err != nil || !strings.HasSuffix(string(got), c.want) || strings.HasPrefix(string(got), "\ufeff") {
			t.Errorf("%q as %q: got %q and %v, want %q", c.data, c.contentType, got, err, c.want)
		}
	}
}

func TestAnEncodingIsNeverGuessed(t *testing.T) {
	for _, c := range []struct{ data, contentType, want string }{
		{cafe1252, "text/csv", "not UTF-8 (byte 4)"},
		{cafe1252, "text/csv; charset=ebcdic", `its charset "ebcdic"`},
		{"\x84gro\xdf\x93", "", "not UTF-8 (byte 1)"}, // Its end is valid UTF-8 by chance.
	} {
		_, err := charset.Decode([]byte(c.data), c.contentType, "")
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q as %q: got %v, want %q", c.data, c.contentType, err, c.want)
		}
	}
}
