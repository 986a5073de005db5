// Package words splits a run's title, and a query for one, into the words that the index of titles holds.
// Those words are stored, so the rules must not change.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns text in the form in which it is compared, which ignores case, and whether
// an accent is a character of its own. So "Straße" and "STRASSE" come out the same.
func Fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	composed := norm.NFC.String(text)
	// Unicode's folding keeps the Turkish "İ" and "ı" apart from "i". The way through upper case doesn't.
	lower := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, composed)
	return norm.NFC.String(cases.Fold().String(lower)) // Folding splits some letters from their accents.
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

type class int

const (
	separator class = iota
	letter
	digit
	// single is a character of a script that puts no spaces between its words.
	single
)

func classOf(r rune) class {
	switch {
	case unicode.IsDigit(r):
		return digit
	case r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
		return single
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return letter
	}
	return separator
}

// Of returns the folded words of a text, sorted and without repeats. A word is a stretch of
// letters or a stretch of digits, so "INV1042" has two. In Chinese, Japanese and Thai, each character is one.
func Of(text string) []string {
	if text == "" {
		return nil
	}
	text = Fold(text) + " "
	var found []string
	start := 0
	previous := separator
	for i, r := range text {
		current := classOf(r)
		if current == previous && current != single {
			continue
		}
		if previous != separator {
			found = append(found, text[start:i])
		}
		start = i
		previous = current
	}
	slices.Sort(found)
	return slices.Compact(found)
}
