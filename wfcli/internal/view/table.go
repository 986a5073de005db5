package view

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

const (
	// maxCell is the widest cell that is worth a column when room is short or unknown.
	maxCell = 48
	gap     = "  "
)

// column is one member of every row.
type column struct {
	name, title string
	cells       []string
	// broken says that some value doesn't fit on a line.
	broken bool
	widest int
}

func (c column) width() int { return max(c.widest, width(c.title)) }

// columnsOf puts a member that earlier rows lack after the one that it follows in its row.
func columnsOf(rows []object.Object) []column {
	var columns []column
	seen := map[string]bool{}
	for _, row := range rows {
		for i, m := range row {
			if seen[m.Name] {
				continue
			}
			at := len(columns)
			if i > 0 && columns[at-1].name != row[i-1].Name {
				at = 1 + slices.IndexFunc(columns, func(c column) bool { return c.name == row[i-1].Name })
			}
			columns, seen[m.Name] = slices.Insert(columns, at, columnOf(rows, m.Name)), true
		}
	}
	return columns
}

func columnOf(rows []object.Object, name string) column {
	c := column{name: name, title: Line(strings.ToUpper(name))}
	for _, row := range rows {
		text, ok := cell(row.Get(name))
		c.cells, c.broken, c.widest = append(c.cells, text), c.broken || !ok, max(c.widest, width(text))
	}
	return c
}

// cell returns a value on one line, and whether it reads well there.
func cell(value json.RawMessage) (string, bool) {
	if value == nil {
		return "-", true
	}
	if text, ok := short(value); ok {
		return text, true
	}
	return CompactJSON(value), false
}

func tableWidth(columns []column) int {
	total := -len(gap)
	for _, c := range columns {
		total += c.width() + len(gap)
	}
	return total
}

// table aligns the columns under their titles. under may add lines to each row.
func (p Printer) table(columns []column, under func(row int) []string) []string {
	if len(columns) == 0 {
		return nil
	}
	line := func(text func(column) string) string {
		var b strings.Builder
		for _, c := range columns {
			b.WriteString(pad(text(c), c.width()) + gap)
		}
		return strings.TrimRight(b.String(), " ")
	}
	out := []string{p.paint(bold, line(func(c column) string { return c.title }))}
	for i := range columns[0].cells {
		out = append(out, line(func(c column) string { return p.paint(verdictStyle(c.name, c.cells[i]), c.cells[i]) }))
		if under != nil {
			out = append(out, indent(indent(under(i)))...)
		}
	}
	return out
}
