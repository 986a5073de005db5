package table

import (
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

// These bound what is read at once, since a row or a cell takes far more memory than its text.
// A page with more cells wouldn't fit the default max_value_bytes either.
const (
	maxPageRows  = 1 << 20
	maxPageCells = 5_000_000
	maxRowCells  = 100_000
)

// maxTitleRows is how many rows below the first the real header may plausibly be.
const maxTitleRows = 10

func tableTooLarge() error {
	return diag.Errorf(diag.TooLarge, "the table would be larger than %d MiB", maxTableBytes>>20)
}

// Options say how a table is read. They decode from a capability's input, whose schema includes OptionProperties.
type Options struct {
	Delimiter string
	// SkipLines is nil if the caller hasn't said where the table begins.
	SkipLines *int `json:"skip_lines"`
	// Columns is nil if the table has a header row.
	Columns []string
	Types   map[string]string
	Decimal string
}

// OptionProperties are the members of "properties" in a JSON Schema of Options.
const OptionProperties = `
	"delimiter":{"type":"string","minLength":1,"maxLength":1,"description":"One character, such as ; or a tab. Default: the comma, semicolon, tab or bar that separates the first row."},
	"skip_lines":{"type":"integer","minimum":0,"description":"How many lines stand above the table, such as a title."},
	"columns":{"type":"array","minItems":1,"uniqueItems":true,"items":{"type":"string"},"description":"Column names, for a table that has no header row."},
	"types":{"type":"object","additionalProperties":{"type":"string","pattern":"^((string|number|integer|boolean|date)\\??|date\\??:.+)$"},"description":"The type of a column, by its name: string, number, integer, boolean, date, or date:%d.%m.%Y. Dates become YYYY-MM-DD. With a ?, as in number? or date?:%d.%m.%Y, an empty cell is null."},
	"decimal":{"enum":[".",","],"description":"The decimal mark of the columns that are numbers. Default: a point."}`

func (o Options) linesToSkip() int {
	if o.SkipLines == nil {
		return 0
	}
	return *o.SkipLines
}

// cell is a value as the file has it.
type cell struct {
	text string
	kind cellKind
}

// cellKind is what a workbook knows about a cell. In CSV every cell is text.
type cellKind byte

const (
	textCell   cellKind = 't'
	numberCell cellKind = 'n' // Its text has a decimal point and no separators.
	dateCell   cellKind = 'd' // Its text begins with YYYY-MM-DD.
)

func (c cell) hasContent() bool { return strings.TrimSpace(c.text) != "" }

// row is a row that is not blank.
type row struct {
	// number is that of its first line in CSV, or of the row in a sheet.
	number int
	cells  []cell
}

// cell returns an empty cell past the end of the row.
func (r row) cell(column int) cell {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return cell{kind: textCell}
}

// withoutEmptyEnd frees the empty cells at a row's end, of which a spreadsheet may save thousands.
func (r row) withoutEmptyEnd() row {
	end := len(r.cells)
	for end > 0 && r.cells[end-1].text == "" {
		end--
	}
	if end < len(r.cells) {
		r.cells = slices.Clone(r.cells[:end])
	}
	return r
}

// rowSource returns the next row that is not blank, or io.EOF.
type rowSource func() (row, error)

// layout is what holds for all rows of a table. It is stored with a converted table.
type layout struct {
	// Header has the trimmed names of the columns. Only the empty name may occur twice.
	Header []string
	// IsSheet says that the rows come from a workbook, and so may have any length.
	IsSheet bool
	// MayHaveDecimalCommas says that the table is CSV whose delimiter is not a comma.
	MayHaveDecimalCommas bool
}

// place names a row in a message.
func (l layout) place(r row) string {
	if l.IsSheet {
		return fmt.Sprintf("row %d", r.number)
	}
	return fmt.Sprintf("line %d", r.number)
}

// reader reads the rows below a table's header.
type reader struct {
	layout
	source rowSource
	// ahead holds the rows that peek has read, and err is what ended the source.
	ahead []row
	err   error
	// taken counts the rows that next has returned.
	taken int
}

// peek returns up to count of the coming rows. An error is left for next to return in its turn.
func (r *reader) peek(count int) []row {
	for len(r.ahead) < count && r.err == nil {
		var coming row
		coming, r.err = r.source()
		if r.err == nil {
			r.ahead = append(r.ahead, coming)
		}
	}
	return r.ahead
}

// next is a rowSource.
func (r *reader) next() (row, error) {
	if len(r.peek(1)) == 0 {
		return row{}, r.err
	}
	first := r.ahead[0]
	r.ahead = r.ahead[1:]
	r.taken++
	return first, nil
}

func (r *reader) isAtEnd() bool { return len(r.peek(1)) == 0 && errors.Is(r.err, io.EOF) }

// open reads the header from a source, unless the options name the columns.
func open(source rowSource, format layout, options Options) (*reader, error) {
	r := &reader{layout: format, source: source}
	r.Header = options.Columns
	if r.Header != nil || r.isAtEnd() {
		return r, nil
	}
	header, err := r.next()
	if err != nil {
		return nil, err
	}
	r.taken = 0
	for _, name := range header.cells {
		r.Header = append(r.Header, strings.TrimSpace(name.text))
	}
	if options.SkipLines == nil && looksLikeTitle(r.Header, r.peek(maxTitleRows)) {
		return nil, fmt.Errorf(`%s looks like a title, since it names few of the columns: `+
			`pass "skip_lines", the number of lines above the header (0 if this is it)`, r.place(header))
	}
	if err := checkUnique(r.Header); err != nil {
		return nil, fmt.Errorf("%s: %w", r.place(header), err)
	}
	return r, nil
}

func checkUnique(header []string) error {
	columnOf := map[string]int{}
	for i, name := range header {
		if earlier, ok := columnOf[name]; ok && name != "" {
			return fmt.Errorf("columns %d and %d are both named %.80q", earlier+1, i+1, name)
		}
		columnOf[name] = i
	}
	return nil
}

// looksLikeTitle reports whether a supposed header names at most half of the columns of the row
// below it, or less than half of those of a later row, as under a title of several lines.
func looksLikeTitle(header []string, below []row) bool {
	for i, r := range below {
		named, unnamed := countColumns(header, r)
		if named > 0 && (unnamed > named || unnamed == named && i == 0) {
			return true
		}
	}
	return false
}

// countColumns leaves out unnamed columns that are empty, and those at the left, which label the rows.
func countColumns(header []string, r row) (named, unnamed int) {
	for i, c := range r.cells {
		if i < len(header) && header[i] != "" {
			named++
		} else if named > 0 && c.hasContent() {
			unnamed++
		}
	}
	return named, unnamed
}

// checkLength refuses a row of CSV that doesn't fit the header. Empty cells past its end are
// allowed, since some programs end each row with a delimiter.
func (r *reader) checkLength(last row) error {
	width := len(r.Header)
	fits := len(last.cells) >= width && !slices.ContainsFunc(last.cells[width:], cell.hasContent)
	if fits || r.IsSheet {
		return nil
	}
	advice := ""
	if len(last.cells) > width && r.taken <= maxTitleRows {
		advice = `; if this row is the header, pass "skip_lines"`
	}
	return fmt.Errorf("%s: the row has %d cells, and the header has %d%s", r.place(last), len(last.cells), width, advice)
}
