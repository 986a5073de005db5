package schema

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// The dialects differ only in the spaces that ASCII lacks, and in the vertical tab.
func FuzzPattern(f *testing.F) {
	f.Add(`^[^\s\]-]+\S\Q\s\E$`, `ab\s`)
	f.Add(`[[:digit:]\S-z]\\s|[]\s]`, "] ")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		plain, err := regexp.Compile(pattern)
		if err != nil {
			return
		}
		translated := regexp.MustCompile(ECMA.translate(pattern))
		isOtherSpace := func(r rune) bool { return r == '\v' || r == '\uFEFF' || r != ' ' && unicode.Is(unicode.Z, r) }
		if !strings.ContainsFunc(text, isOtherSpace) && translated.MatchString(text) != plain.MatchString(text) {
			t.Errorf("%s gives another verdict", translated)
		}
	})
}
