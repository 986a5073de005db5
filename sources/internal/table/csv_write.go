package table

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wf/wf/internal/lazy"
)

// CSVStyle says how CSV is written. Its zero value gives a header, commas and line feeds.
type CSVStyle struct {
	Delimiter  string
	OmitHeader bool
	// HasDecimalComma writes the number 1.5 as 1,5. Text stays as it is.
	HasDecimalComma bool
	// ForExcel adds the byte-order mark by which Excel knows UTF-8, and ends each row with CRLF.
	ForExcel bool
}

// FormatCSV returns CSV that is safe to open in a spreadsheet: text that could run as a formula gets an apostrophe.
func FormatCSV(data Data, style CSVStyle) (string, error) {
	delimiter, err := parseDelimiter(style.Delimiter)
	if err != nil {
		return "", err
	}
	columns, err := data.columnsToWrite()
	if err != nil || len(columns) == 0 {
		return "", err
	}

	var out strings.Builder
	lineEnd := "\n"
	if style.ForExcel {
		out.WriteString(byteOrderMark)
		lineEnd = "\r\n"
	}
	if !style.OmitHeader {
		writeCells(&out, columns, delimiter)
		out.WriteString(lineEnd)
	}
	cells := make([]string, len(columns))
	for _, row := range data.Rows {
		for i, name := range columns {
			cells[i] = cellText(row[name])
			if style.HasDecimalComma && isNumberValue(row[name]) {
				cells[i] = strings.Replace(cells[i], ".", ",", 1)
			}
		}
		writeCells(&out, cells, delimiter)
		out.WriteString(lineEnd)
	}
	return out.String(), nil
}

// writeCells doesn't use encoding/csv, which can't be made to quote as much as needsQuotes asks.
func writeCells(out *strings.Builder, cells []string, delimiter rune) {
	for i, cell := range cells {
		if i > 0 {
			out.WriteRune(delimiter)
		}
		if isFormula(cell) {
			cell = "'" + cell
		}
		// Without quotes, such a row would be a blank line, which readers skip.
		isEmptyRow := cell == "" && len(cells) == 1
		if needsQuotes(cell, delimiter) || isEmptyRow {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		out.WriteString(cell)
	}
}

// needsQuotes also looks for the common delimiters that are not in use. A spreadsheet may split
// at those too, and what follows one could be a formula.
func needsQuotes(cell string, delimiter rune) bool {
	return strings.ContainsAny(cell, "\",;\t\r\n") || strings.ContainsRune(cell, delimiter)
}

// formulaStarts are the characters that begin a formula, with their full-width forms.
const formulaStarts = "=+-@＝＋－＠"

var negativeNumberPattern = lazy.Regexp(`^-(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?$`)

// isFormula reports whether a spreadsheet might run a cell. It ignores leading blanks and
// invisible characters, which some spreadsheets trim. A negative number is not a formula.
func isFormula(cell string) bool {
	isInvisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, isInvisible))
	return strings.ContainsRune(formulaStarts, first) && !negativeNumberPattern().MatchString(cell)
}
