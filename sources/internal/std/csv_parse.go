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

// maxTitleRows is how far down a header is likely to be.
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

type csvInput struct {
	Text, Delimiter string
	Columns         []string
	SkipLines       *int `json:"skip_lines"`
}

type table struct {
	Columns []string            `json:"columns"`
	Rows    []map[string]string `json:"rows"`
}

func readCSV(in csvInput) (any, error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(in.Text, byteOrderMark))
	reader, err := openCSV(text, in)
	if err != nil {
		return nil, err
	}
	header := in.Columns
	if header == nil {
		if header, err = reader.header(); err != nil {
			return nil, err
		}
	}
	headerLine := 0
	if in.Columns == nil && in.SkipLines == nil && header != nil {
		headerLine = reader.line()
	}
	body, err := reader.body(header)
	if headerLine > 0 && isTitle(header, body) {
		return nil, fmt.Errorf(`line %d looks like a title, since it names few of the columns: pass "skip_lines", the number of lines above the header (0 if this is it)`, headerLine)
	}
	if err != nil {
		return nil, err
	}
	return newTable(header, body), nil
}

// isTitle reports whether the first row of the body fills at least as many
// columns that the header leaves unnamed as it names. Unnamed ones at the left
// don't count: they are the labels of the rows.
func isTitle(header []string, body [][]string) bool {
	if len(body) == 0 {
		return false
	}
	named, unnamed := 0, 0
	for i, cell := range body[0] {
		if i < len(header) && header[i] != "" {
			named++
		} else if named > 0 && filled(cell) {
			unnamed++
		}
	}
	return named > 0 && unnamed >= named
}

// records reads the rows that are not blank.
type records struct{ *csv.Reader }

func newRecords(text string, comma rune) records {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = comma, -1
	return records{reader}
}

// next returns nil at the end.
func (r records) next() ([]string, error) {
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w; a cell that holds a quote is put in quotes, with its own quotes doubled", bad.StartLine, bad.Err)
		}
		if err != nil || slices.ContainsFunc(cells, filled) {
			return cells, err
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func (r records) line() int {
	line, _ := r.FieldPos(0)
	return line
}

func (r records) header() ([]string, error) {
	names, err := r.next()
	seen := map[string]int{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if first, ok := seen[name]; ok && name != "" {
			return nil, fmt.Errorf("line %d: columns %d and %d are both named %.80q", r.line(), first+1, i+1, name)
		}
		names[i], seen[name] = name, i
	}
	return names, err
}

// body returns the rows read so far beside an error, a row of the wrong length included.
func (r records) body(header []string) ([][]string, error) {
	rowBytes := len(strings.Join(header, `"":"",`)) + len(`{"":""},`)
	var body [][]string
	for {
		cells, err := r.next()
		if cells == nil || err != nil {
			return body, err
		}
		if len(cells) != len(header) {
			advice := ""
			if len(cells) > len(header) && len(body) < maxTitleRows {
				advice = `; if this row is the header, pass "skip_lines"`
			}
			return append(body, cells), fmt.Errorf("line %d: the row has %d cells, and the header has %d%s", r.line(), len(cells), len(header), advice)
		}
		if body = append(body, cells); len(body) > maxTableBytes/rowBytes {
			return nil, tableTooLarge()
		}
	}
}

func tableTooLarge() error {
	return diag.Errorf(diag.TooLarge, "the table would be larger than %d MiB", maxTableBytes>>20)
}

// newTable drops a column with neither name nor content, as spreadsheets leave
// them, and calls one that has only content column_N.
func newTable(header []string, body [][]string) table {
	t := table{Columns: []string{}, Rows: make([]map[string]string, len(body))}
	for i := range t.Rows {
		t.Rows[i] = make(map[string]string, len(header))
	}
	taken := make(map[string]bool, len(header))
	for _, name := range header {
		taken[name] = true
	}
	for i, name := range header {
		if name == "" {
			if !slices.ContainsFunc(body, func(cells []string) bool { return filled(cells[i]) }) {
				continue
			}
			for name = fmt.Sprintf("column_%d", i+1); taken[name]; {
				name += "_"
			}
		}
		t.Columns = append(t.Columns, name)
		for row, cells := range body {
			t.Rows[row][name] = cells[i]
		}
	}
	return t
}
