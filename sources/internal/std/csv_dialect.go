package std

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// openCSV returns a reader at the table's first row. The lines above it are
// blanked, so that an error has the line of the file.
func openCSV(text string, in csvInput) (records, error) {
	skip, stated := 0, in.Delimiter
	if in.SkipLines != nil {
		skip = *in.SkipLines
	}
	first, _, _ := strings.Cut(text, "\n")
	if mark, ok := strings.CutPrefix(first, "sep="); ok && utf8.RuneCountInString(mark) == 1 { // Excel's way to state it.
		skip, stated = max(skip, 1), cmp.Or(stated, mark)
	}
	skipped := 0
	for ; skipped < skip && text != ""; skipped++ {
		_, text, _ = strings.Cut(text, "\n")
	}
	text = strings.Repeat("\n", skipped) + text

	comma, err := delimiter(stated)
	if stated == "" {
		comma, err = delimiterOf(text)
	}
	reader := newRecords(text, comma)
	reader.TrimLeadingSpace = in.Columns == nil && isSpaced(text, comma)
	return reader, err
}

func delimiter(text string) (rune, error) {
	if text == "" {
		return ',', nil
	}
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\"\r\n\x00\uFFFD", r) {
		return 0, fmt.Errorf("delimiter %.20q must be one character, and no quote or line break", text)
	}
	return r, nil
}

// delimiterOf returns the common delimiter that splits the first row. It
// doesn't choose between two that do, unless commas split it furthest.
func delimiterOf(text string) (rune, error) {
	width := func(comma rune) int {
		first, _ := newRecords(text, comma).next() // A row that doesn't parse has no cells.
		return max(len(first), 1)
	}
	found, commas := ',', width(',')
	for _, other := range ";\t|" {
		if width(other) <= commas {
			continue
		}
		if commas > 1 || found != ',' {
			return 0, fmt.Errorf(`the first row may be separated by %q or by %q: pass "delimiter"`, string(found), string(other))
		}
		found = other
	}
	return found, nil
}

// isSpaced reports whether the header has a space after each delimiter, as
// people type it. Only then is such a space no part of a cell.
func isSpaced(text string, comma rune) bool {
	header, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	count := strings.Count(header, string(comma))
	return count > 0 && !unicode.IsSpace(comma) && count == strings.Count(header, string(comma)+" ")
}
