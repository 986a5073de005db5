package std

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// maxTableBytes stops a small input from growing into a huge output: every row
// repeats the column names, or has a delimiter for each column.
const maxTableBytes = 256 << 20

// maxTitleRows is how many rows below the first the real header may plausibly be.
const maxTitleRows = 10

func parseCSV() function {
	return function{
		name:        "parse_csv",
		description: "Parse CSV text into rows: objects of text cells, keyed by the header.",
		input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"CSV as spreadsheets save it. Blank rows are skipped."},
			"delimiter":{"type":"string","minLength":1,"maxLength":1,"description":"One character, such as ; or a tab. Default: the comma, semicolon, tab or bar that separates the first row."},
			"skip_lines":{"type":"integer","minimum":0,"description":"How many lines stand above the table, such as a title."},
			"columns":{"type":"array","minItems":1,"uniqueItems":true,"items":{"type":"string"},"description":"Column names, for text that has no header row."}}}`,
		output: `{"type":"object","required":["columns","rows"],"properties":{
			"columns":{"type":"array","items":{"type":"string"},"description":"The column names, in order."},
			"rows":{"type":"array","items":{"type":"object","additionalProperties":{"type":"string"}}}}}`,
		run: typed(readCSV),
	}
}

type parseCSVInput struct {
	Text      string
	Delimiter string
	// Columns is nil if the text has a header row.
	Columns []string
	// SkipLines is nil if the caller hasn't said where the table begins.
	SkipLines *int `json:"skip_lines"`
}

// table is the output of parse_csv.
type table struct {
	Columns []string            `json:"columns"`
	Rows    []map[string]string `json:"rows"`
}

func readCSV(in parseCSVInput) (any, error) {
	reader, err := openCSV(in)
	if err != nil {
		return nil, err
	}
	header := in.Columns
	headerLine := 0
	if header == nil {
		header, err = reader.readHeader()
		if err != nil {
			return nil, err
		}
		if header != nil {
			headerLine = reader.line()
		}
	}

	body, err := reader.readBody(header)
	// A title in place of the header often causes that error too, so this advice comes first.
	isHeaderGuessed := in.Columns == nil && in.SkipLines == nil
	if isHeaderGuessed && len(body) > 0 && looksLikeTitle(header, body[0]) {
		return nil, fmt.Errorf(`line %d looks like a title, since it names few of the columns: `+
			`pass "skip_lines", the number of lines above the header (0 if this is it)`, headerLine)
	}
	if err != nil {
		return nil, err
	}
	return newTable(header, body), nil
}

// looksLikeTitle reports whether a supposed header names at most half of the columns, going by
// the row below it. Unnamed columns at the left don't count, because they label the rows.
func looksLikeTitle(header, firstRow []string) bool {
	named := 0
	unnamed := 0
	for i, cell := range firstRow {
		if i < len(header) && header[i] != "" {
			named++
		} else if named > 0 && hasContent(cell) {
			unnamed++
		}
	}
	return named > 0 && unnamed >= named
}

// rowReader reads the rows that are not blank.
type rowReader struct{ csv *csv.Reader }

func newRowReader(text string, delimiter rune) rowReader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1 // readBody checks the lengths, and has more to say about a wrong one.
	return rowReader{csv: reader}
}

// next returns the next row, or nil at the end.
func (r rowReader) next() ([]string, error) {
	for {
		cells, err := r.csv.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w; a cell that holds a quote is put in quotes, with its own quotes doubled",
				syntax.StartLine, syntax.Err)
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(cells, hasContent) {
			return cells, nil
		}
	}
}

func hasContent(cell string) bool { return strings.TrimSpace(cell) != "" }

// line returns the line on which the last row began. A row must have been read.
func (r rowReader) line() int {
	line, _ := r.csv.FieldPos(0)
	return line
}

// readHeader returns the trimmed names of the columns, or nil if the text has no rows. Only the
// empty name may occur twice.
func (r rowReader) readHeader() ([]string, error) {
	names, err := r.next()
	if err != nil {
		return nil, err
	}
	columnOf := map[string]int{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if earlier, ok := columnOf[name]; ok && name != "" {
			return nil, fmt.Errorf("line %d: columns %d and %d are both named %.80q", r.line(), earlier+1, i+1, name)
		}
		names[i] = name
		columnOf[name] = i
	}
	return names, nil
}

// readBody returns the remaining rows. With an error in the text, it also returns the rows up
// to there, a row of the wrong length included, so that the caller can look for the cause.
func (r rowReader) readBody(header []string) ([][]string, error) {
	// Each row of the output repeats the column names, even if its cells are empty.
	minRowBytes := len(strings.Join(header, `"":"",`)) + len(`{"":""},`)
	maxRows := maxTableBytes / minRowBytes
	var body [][]string
	for {
		cells, err := r.next()
		if err != nil {
			return body, err
		}
		if cells == nil {
			return body, nil
		}
		body = append(body, cells)
		if len(cells) != len(header) {
			advice := ""
			if len(cells) > len(header) && len(body) <= maxTitleRows {
				advice = `; if this row is the header, pass "skip_lines"`
			}
			return body, fmt.Errorf("line %d: the row has %d cells, and the header has %d%s",
				r.line(), len(cells), len(header), advice)
		}
		if len(body) > maxRows {
			return nil, tableTooLarge()
		}
	}
}

func tableTooLarge() error {
	return diag.Errorf(diag.TooLarge, "the table would be larger than %d MiB", maxTableBytes>>20)
}

// newTable drops a column that has neither a name nor content, as spreadsheets leave them
// behind. One that has only content is named column_N.
func newTable(header []string, body [][]string) table {
	t := table{Columns: []string{}, Rows: make([]map[string]string, len(body))}
	for i := range t.Rows {
		t.Rows[i] = make(map[string]string, len(header))
	}
	taken := make(map[string]bool, len(header))
	for _, name := range header {
		taken[name] = true
	}
	for column, name := range header {
		if name == "" {
			if isBlankColumn(body, column) {
				continue
			}
			name = generatedName(column, taken)
		}
		t.Columns = append(t.Columns, name)
		for row, cells := range body {
			t.Rows[row][name] = cells[column]
		}
	}
	return t
}

func isBlankColumn(body [][]string, column int) bool {
	return !slices.ContainsFunc(body, func(cells []string) bool { return hasContent(cells[column]) })
}

// generatedName returns column_N, with underscores added while the header has that name.
func generatedName(column int, taken map[string]bool) string {
	name := fmt.Sprintf("column_%d", column+1)
	for taken[name] {
		name += "_"
	}
	return name
}
