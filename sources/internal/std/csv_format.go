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

type rowsInput struct {
	Rows      []map[string]json.RawMessage
	Columns   []string
	Delimiter string
	Header    *bool
}

func writeCSV(in rowsInput) (any, error) {
	comma, err := delimiter(in.Delimiter)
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
	if len(in.Rows) > maxTableBytes/len(columns) {
		return nil, tableTooLarge()
	}
	var out strings.Builder
	if in.Header == nil || *in.Header {
		writeRow(&out, columns, comma)
	}
	cells := make([]string, len(columns))
	for _, row := range in.Rows {
		size := out.Len()
		for i, name := range columns {
			if size += len(row[name]); size > maxTableBytes {
				return nil, tableTooLarge()
			}
			cells[i] = cellText(row[name])
		}
		writeRow(&out, cells, comma)
	}
	return textField{out.String()}, nil
}

func allKeys(rows []map[string]json.RawMessage) []string {
	keys := map[string]json.RawMessage{}
	for _, row := range rows {
		maps.Copy(keys, row)
	}
	return slices.Sorted(maps.Keys(keys))
}

func cellText(raw json.RawMessage) string {
	var text string
	if len(raw) == 0 || json.Unmarshal(raw, &text) == nil {
		return text
	}
	compact, _ := encode(raw) // It was decoded from valid JSON.
	return string(compact)
}

// writeRow quotes more than encoding/csv can be made to: a spreadsheet may also
// split at the other common delimiters, and what follows one could be a formula.
func writeRow(out *strings.Builder, cells []string, comma rune) {
	for i, cell := range cells {
		if i > 0 {
			out.WriteRune(comma)
		}
		if isFormula(cell) {
			cell = "'" + cell
		}
		if strings.ContainsAny(cell, "\",;\t\r\n") || strings.ContainsRune(cell, comma) || cell == "" && len(cells) == 1 {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		out.WriteString(cell)
	}
	out.WriteByte('\n')
}

var negativeNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?$`)
})

// isFormula looks past blanks and invisible characters, which some spreadsheets trim.
func isFormula(cell string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	}))
	return strings.ContainsRune("=+-@＝＋－＠", first) && !negativeNumber().MatchString(cell)
}
