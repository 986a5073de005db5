// Package decimal reads numbers as people and spreadsheets write them, such as 1.234,50.
//
// Expressions use it, and stored runs are replayed through those. So what Parse
// gives for a text must not change within a released version of their language.
package decimal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Parse reads a number whose decimal mark is "." or ",". An empty mark means ".". It returns
// the number as JSON, with every digit, and refuses one that a float64 can't hold.
//
// Thousands may be separated by the other mark, a space or an apostrophe. The groups must have
// the right length, so that 1,5 is never read as 15. A currency symbol is ignored. A negative
// number may also be written 12.50- or (12.50), as in accounting.
func Parse(text, mark string) (json.Number, error) {
	mark = cmp.Or(mark, ".")
	other, ok := otherMark[mark]
	if !ok {
		return "", fmt.Errorf(`the decimal mark must be "." or ",", not %.20q`, mark)
	}
	if number, ok := parse(text, mark); ok {
		return number, nil
	}
	if _, ok := parse(text, other); ok {
		return "", fmt.Errorf("%.40q is not a number with the decimal mark %q; it is one with %q", text, mark, other)
	}
	return "", fmt.Errorf("%.40q is not a number such as 1%s234%s50", text, other, mark)
}

var otherMark = map[string]string{".": ",", ",": "."}

func parse(text, mark string) (json.Number, bool) {
	sign, unsigned := cutSign(text)
	mantissa, exponent := unsigned, ""
	if at := strings.IndexAny(unsigned, "eE"); at >= 0 {
		mantissa, exponent = unsigned[:at], unsigned[at:]
	}
	grouped, fraction, _ := strings.Cut(mantissa, mark)
	whole, ok := ungroup(grouped, otherMark[mark])
	if !ok || !isDigits(fraction) || whole+fraction == "" {
		return "", false
	}
	number := sign + cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		number += "." + fraction
	}
	number += exponent
	// This checks the exponent and the range. It allows underscores, which JSON does not.
	_, err := strconv.ParseFloat(number, 64)
	return json.Number(number), err == nil && !strings.Contains(exponent, "_")
}

// cutSign returns "-" or "", and the text without its sign, its currency symbol and the spaces around it.
func cutSign(text string) (sign, unsigned string) {
	text = trim(strings.ReplaceAll(text, "\u2212", "-")) // That is the typographic minus.
	switch {
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		return "-", trim(text[1 : len(text)-1])
	case strings.HasPrefix(text, "-"):
		return "-", trim(text[1:])
	case strings.HasSuffix(text, "-"):
		return "-", trim(text[:len(text)-1])
	}
	return "", trim(strings.TrimPrefix(text, "+"))
}

func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) })
}

// ungroup returns the digits of a whole number, which may be in groups: 1,234,567, or 12,34,567 as in India.
func ungroup(text, otherMark string) (digits string, ok bool) {
	if isDigits(text) {
		return text, true
	}
	for _, separator := range []string{otherMark, " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"} {
		groups := strings.Split(text, separator)
		digits = strings.Join(groups, "")
		if isDigits(digits) {
			return digits, areGroups(groups, 3) || areGroups(groups, 2)
		}
	}
	return "", false
}

// areGroups reports whether two or more groups of digits end with three, and have groups of a size before those.
func areGroups(groups []string, size int) bool {
	first := groups[0]
	last := groups[len(groups)-1]
	if first == "" || first[0] == '0' || len(first) > size || len(last) != 3 {
		return false
	}
	for _, group := range groups[1 : len(groups)-1] {
		if len(group) != size {
			return false
		}
	}
	return true
}

// isDigits is also true for an empty text.
func isDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
