// Package words splits a run's title, and a query for one, into the words that the index of titles holds.
// Those words are stored, so the rules must not change.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Fold returns text in the form in which it is compared, which ignores case.
func Fold(text string) string {
	// By way of upper case, both forms of the Greek sigma come out the same.
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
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
