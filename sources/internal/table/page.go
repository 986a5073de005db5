package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// Page is a table, or some of its rows. It encodes as a capability's output.
type Page struct {
	Columns []string         `json:"columns"`
	Rows    []map[string]any `json:"rows"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

// PageProperties are the members of "properties" in a JSON Schema of a Page, without the cursor.
// With x-wf-cell-types, the check takes the type of a row from the input's "types".
const PageProperties = `
	"columns":{"type":"array","items":{"type":"string"},"description":"The column names, in order."},
	"rows":{"type":"array","x-wf-cell-types":"types","items":{"type":"object","additionalProperties":true},"description":"A cell is text, unless its column is in types."}`

// column is a column of a page.
type column struct {
	name string
	// index is its place in a row's cells.
	index int
	cellType
}

// readPage reads up to limit rows.
func (r *reader) readPage(limit int, options Options) (Page, error) {
	rows, err := r.readRows(limit)
	if err != nil {
		return Page{}, err
	}
	columns, err := r.columnsOf(rows, options)
	if err != nil {
		return Page{}, err
	}
	page := Page{Columns: namesOf(columns), Rows: make([]map[string]any, len(rows))}
	numbers := numberStyle{mark: options.Decimal, mayHaveCommas: r.MayHaveDecimalCommas}
	for i, each := range rows {
		page.Rows[i] = make(map[string]any, len(columns))
		for _, c := range columns {
			value, err := c.convert(each.cell(c.index), numbers)
			if err != nil {
				return Page{}, fmt.Errorf("%s, column %.80q: %w", r.place(each), c.name, err)
			}
			page.Rows[i][c.name] = value
		}
	}
	return page, nil
}

func (r *reader) readRows(limit int) ([]row, error) {
	// Each row of the output repeats the column names, even if its cells are empty.
	namesSize := escapedSize(strings.Join(r.Header, "")) + len(r.Header)*len(`"":"",`) + len(`{},`)
	const unnamedSize = len(`"column_10000":"",`)
	var rows []row
	textSize := 0
	width := len(r.Header)
	usedWidth := 0
	for i, name := range r.Header {
		if name != "" {
			usedWidth = i + 1
		}
	}
	for len(rows) < limit && !r.isAtEnd() {
		next, err := r.next()
		if err != nil {
			return nil, err
		}
		if err := r.checkLength(next); err != nil {
			return nil, err
		}
		next = next.withoutEmptyEnd()
		rows = append(rows, next)
		usedWidth = max(usedWidth, len(next.cells))
		if len(rows) > maxPageRows || len(rows)*usedWidth > maxPageCells {
			return nil, diag.Errorf(diag.TooLarge, "the table has more than %d rows or %d cells; read it from a file in smaller pages",
				maxPageRows, maxPageCells)
		}
		for _, c := range next.cells {
			textSize += escapedSize(c.text)
		}
		if r.IsSheet {
			width = max(width, len(next.cells))
		}
		emptyRowSize := namesSize + (width-len(r.Header))*unnamedSize
		if textSize+len(rows)*emptyRowSize > maxTableBytes {
			return nil, tableTooLarge()
		}
	}
	return rows, nil
}

// escapedSize is about the length of a text in JSON, where a control character takes six bytes.
func escapedSize(text string) int {
	size := len(text)
	for i := range len(text) {
		if text[i] < ' ' {
			size += len("u0000")
		}
	}
	return size
}

// columnsOf drops a column that has neither a name nor content in these rows, as spreadsheets
// leave them behind. One that has only content is named column_N.
func (r *reader) columnsOf(rows []row, options Options) ([]column, error) {
	width := len(r.Header)
	for _, each := range rows {
		width = max(width, len(each.cells))
	}
	taken := make(map[string]bool, len(r.Header))
	for _, name := range r.Header {
		taken[name] = true
	}

	var columns []column
	for index := range width {
		name := ""
		if index < len(r.Header) {
			name = r.Header[index]
		}
		if name == "" {
			name = generatedName(index, taken)
			if options.Types[name] == "" && isBlankColumn(rows, index) {
				continue
			}
		}
		columns = append(columns, column{name: name, index: index, cellType: parseType(options.Types[name])})
	}
	return columns, checkTypedColumns(options.Types, namesOf(columns))
}

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// checkTypedColumns refuses a type for a column that the table lacks. An empty file has no header to hold it to.
func checkTypedColumns(types map[string]string, names []string) error {
	var missing []string
	for name := range types {
		if !slices.Contains(names, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 || len(names) == 0 {
		return nil
	}
	first := slices.Min(missing)
	return fmt.Errorf(`"types" has %.80q, which is not a column%s`, first, diag.Hint(first, names))
}

func isBlankColumn(rows []row, index int) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return r.cell(index).hasContent() })
}

// generatedName returns column_N, with underscores added while the header has that name.
func generatedName(index int, taken map[string]bool) string {
	name := fmt.Sprintf("column_%d", index+1)
	for taken[name] {
		name += "_"
	}
	return name
}
