package std

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// openCSV works out how a text is written, and returns a reader at its table's first row.
func openCSV(in parseCSVInput) (rowReader, error) {
	text := strings.TrimPrefix(in.Text, byteOrderMark)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)

	skip := 0
	if in.SkipLines != nil {
		skip = *in.SkipLines
	}
	stated := in.Delimiter
	if inText, ok := excelDelimiter(text); ok {
		skip = max(skip, 1)
		stated = cmp.Or(stated, inText)
	}
	text = blankLines(text, skip)

	var delimiter rune
	var err error
	if stated == "" {
		delimiter, err = detectDelimiter(text)
	} else {
		delimiter, err = parseDelimiter(stated)
	}
	if err != nil {
		return rowReader{}, err
	}
	reader := newRowReader(text, delimiter)
	reader.csv.TrimLeadingSpace = in.Columns == nil && hasSpacedHeader(text, delimiter)
	return reader, nil
}

// excelDelimiter reads a first line such as "sep=;", which is Excel's way to state the delimiter.
func excelDelimiter(text string) (delimiter string, ok bool) {
	firstLine, _, _ := strings.Cut(text, "\n")
	delimiter, ok = strings.CutPrefix(firstLine, "sep=")
	return delimiter, ok && utf8.RuneCountInString(delimiter) == 1
}

// blankLines empties the first lines of a text. They are not removed, so that an error has the
// line number of the file.
func blankLines(text string, count int) string {
	blanked := 0
	for blanked < count && text != "" {
		_, text, _ = strings.Cut(text, "\n")
		blanked++
	}
	return strings.Repeat("\n", blanked) + text
}

// parseDelimiter returns a comma for an empty text. It refuses what encoding/csv can't split at.
func parseDelimiter(text string) (rune, error) {
	if text == "" {
		return ',', nil
	}
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\"\r\n\x00\uFFFD", r) {
		return 0, fmt.Errorf("delimiter %.20q must be one character, and no quote or line break", text)
	}
	return r, nil
}

// detectDelimiter returns the common delimiter that splits the first row. If two do, it asks the
// user rather than guess, unless commas give at least as many cells as any other.
func detectDelimiter(text string) (rune, error) {
	countCells := func(delimiter rune) int {
		firstRow, _ := newRowReader(text, delimiter).next() // A row that doesn't parse has no cells.
		return max(len(firstRow), 1)
	}
	found := ','
	cellsWithCommas := countCells(',')
	for _, other := range ";\t|" {
		if countCells(other) <= cellsWithCommas {
			continue
		}
		isAmbiguous := cellsWithCommas > 1 || found != ','
		if isAmbiguous {
			return 0, fmt.Errorf(`the first row may be separated by %q or by %q: pass "delimiter"`,
				string(found), string(other))
		}
		found = other
	}
	return found, nil
}

// hasSpacedHeader reports whether the header has a space after each delimiter, as people type
// it. Only then is such a space not part of a cell.
func hasSpacedHeader(text string, delimiter rune) bool {
	if unicode.IsSpace(delimiter) {
		return false
	}
	header, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	all := strings.Count(header, string(delimiter))
	spaced := strings.Count(header, string(delimiter)+" ")
	return all > 0 && spaced == all
}
