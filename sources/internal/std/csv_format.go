package std

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

func formatCSV() function {
	return function{
		name:        "format_csv",
		description: "Write rows as CSV text that is safe to open in a spreadsheet.",
		input: `{"type":"object","required":["rows"],"additionalProperties":false,"properties":{
			"rows":{"type":"array","items":{"type":"object","additionalProperties":true},"description":"Null and absent cells are empty; lists and objects are written as JSON. Text that could run as a formula gets a leading apostrophe."},
			"columns":{"type":"array","items":{"type":"string"},"description":"The columns to write, in order. Default: every key of the rows, sorted."},
			"delimiter":{"type":"string","minLength":1,"maxLength":1,"description":"One character, such as ; or a tab. Default: a comma."},
			"header":{"type":"boolean","default":true,"description":"Whether the first row names the columns."}}}`,
		output: textOutput,
		run:    typed(writeCSV),
	}
}

type formatCSVInput struct {
	Rows      []map[string]json.RawMessage
	Columns   []string
	Delimiter string
	// Header is nil by default, which means true.
	Header *bool
}

func writeCSV(in formatCSVInput) (any, error) {
	delimiter, err := parseDelimiter(in.Delimiter)
	if err != nil {
		return nil, err
	}
	columns := in.Columns
	if len(columns) == 0 {
		columns = allKeys(in.Rows)
	}
	if len(columns) == 0 {
		return textField{}, nil
	}
	// Even an absent cell costs a delimiter.
	if len(in.Rows) > maxTableBytes/len(columns) {
		return nil, tableTooLarge()
	}

	var out strings.Builder
	if in.Header == nil || *in.Header {
		writeRow(&out, columns, delimiter)
	}
	cells := make([]string, len(columns))
	for _, row := range in.Rows {
		// The size is checked at each cell, because "columns" may repeat a large one many times.
		size := out.Len()
		for i, name := range columns {
			size += len(row[name])
			if size > maxTableBytes {
				return nil, tableTooLarge()
			}
			cells[i] = cellText(row[name])
		}
		writeRow(&out, cells, delimiter)
	}
	return textField{Text: out.String()}, nil
}

// allKeys returns every key that any row has, sorted.
func allKeys(rows []map[string]json.RawMessage) []string {
	merged := map[string]json.RawMessage{}
	for _, row := range rows {
		maps.Copy(merged, row)
	}
	return slices.Sorted(maps.Keys(merged))
}

// cellText returns a string as it is, null or an absent value as "", and any other value as JSON.
func cellText(raw json.RawMessage) string {
	if len(raw) == 0 {
		return ""
	}
	var text string
	if err := json.Unmarshal(raw, &text); err == nil {
		return text
	}
	compact, _ := encode(raw) // It was decoded from valid JSON.
	return string(compact)
}

// writeRow doesn't use encoding/csv, which can't be made to quote as much as needsQuotes asks.
func writeRow(out *strings.Builder, cells []string, delimiter rune) {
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
	out.WriteByte('\n')
}

// needsQuotes also looks for the common delimiters that are not in use. A spreadsheet may split
// at those too, and what follows one could be a formula.
func needsQuotes(cell string, delimiter rune) bool {
	return strings.ContainsAny(cell, "\",;\t\r\n") || strings.ContainsRune(cell, delimiter)
}

// formulaStarts are the characters that begin a formula, with their full-width forms.
const formulaStarts = "=+-@＝＋－＠"

var negativeNumberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?$`)
})

// isFormula reports whether a spreadsheet might run a cell. It ignores leading blanks and
// invisible characters, which some spreadsheets trim. A negative number is not a formula.
func isFormula(cell string) bool {
	isInvisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, isInvisible))
	return strings.ContainsRune(formulaStarts, first) && !negativeNumberPattern().MatchString(cell)
}
