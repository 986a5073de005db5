package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MinHidden is the length of the shortest value that is hidden. Replacing every
// "1" or "on" would garble a message, and give the value away all the same.
const MinHidden = 4

// Replacer takes a map from values to their placeholders. It returns a function
// that replaces each value in a text, in any spelling that has at least
// minLength bytes. The function is safe for concurrent use.
func Replacer(placeholders map[string]string, minLength int) func(string) string {
	bySpelling := map[string]string{}
	for value, placeholder := range placeholders {
		for _, spelling := range spellings(value) {
			if len(spelling) >= minLength {
				bySpelling[spelling] = placeholder
			}
		}
	}
	// The longest comes first, since one value may start with another.
	sorted := slices.SortedFunc(maps.Keys(bySpelling), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, spelling := range sorted {
		pairs = append(pairs, spelling, bySpelling[spelling])
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		// Most texts have nothing to hide, and a search doesn't copy them as Replace would.
		if !slices.ContainsFunc(sorted, func(spelling string) bool { return strings.Contains(text, spelling) }) {
			return text
		}
		return replacer.Replace(text)
	}
}

// spellings returns the ways in which a value comes back: as it is, quoted, in
// a URL, or line by line.
func spellings(value string) []string {
	asJSON, _ := json.Marshal(value)
	asGo := withoutQuotes(strconv.Quote(value))
	forms := []string{
		value,
		withoutQuotes(string(asJSON)),
		asGo,
		escapeNonASCII(asGo),
		strings.ReplaceAll(value, "/", `\/`),
		url.QueryEscape(value),
		url.PathEscape(value),
		(&url.URL{Path: value}).EscapedPath(),
	}
	for line := range strings.Lines(value) {
		forms = append(forms, strings.TrimSpace(line))
	}
	return forms
}

func withoutQuotes(quoted string) string { return quoted[1 : len(quoted)-1] }

// escapeNonASCII writes each character outside ASCII as \uXXXX, as Python does in JSON.
func escapeNonASCII(text string) string {
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}
