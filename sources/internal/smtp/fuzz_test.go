package smtp

import (
	"mime"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// No text adds a header or a recipient, and each reads back.
func FuzzMailHeader(f *testing.F) {
	for _, seed := range []string{`"Lovelace, Ada" <"a b"@example.com>`, "=?utf-8?q?a=0D=0Ab?= <a@b>", "é\r\nBcc: x@y", strings.Repeat("😀", 30)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) { // It comes from JSON.
			return
		}
		unfolded := strings.ReplaceAll(encodeText(text), fold, " ")
		decoded, err := new(mime.WordDecoder).DecodeHeader(unfolded)
		if err != nil || decoded != oneLine(text) || !isASCII(unfolded) || strings.ContainsAny(unfolded, "\r\n") {
			t.Errorf("the subject %q reads as %q, %v", unfolded, decoded, err)
		}
		address, err := parseAddress(text)
		if err != nil {
			return
		}
		for _, written := range []string{address.String(), bareAddress(address)} {
			if again, err := parseAddress(written); err != nil || again.Address != address.Address {
				t.Errorf("%q is written as %q (%v)", address.Address, written, err)
			}
		}
	})
}

// Markdown gives only its own elements, and no link that runs a script.
func FuzzMarkdown(f *testing.F) {
	f.Add("# a <script>b</script>\n\n<div onclick=c>\n\n[d](JavaScript:e) ![f](g \"h\")\n\n|i|\n|-|\n|~~j~~|\n\n- [x] `k`")
	elements := " a blockquote br code del em h1 h2 h3 h4 h5 h6 hr img input li ol p pre strong table tbody td th thead tr ul "
	f.Fuzz(func(t *testing.T, markdown string) {
		page, _ := renderMarkdown(markdown) // One that is too large gives none.
		tokens := html.NewTokenizer(strings.NewReader(page))
		for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
			token := tokens.Token()
			if kind != html.TextToken && !strings.Contains(elements, " "+token.Data+" ") {
				t.Errorf("it gives %s", token)
			}
			for _, a := range token.Attr {
				isScript := a.Key == "href" && strings.HasPrefix(strings.ToLower(a.Val), "javascript:")
				if isScript || strings.HasPrefix(a.Key, "on") {
					t.Errorf("it gives %s", token)
				}
			}
		}
	})
}
