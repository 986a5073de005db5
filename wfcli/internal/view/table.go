package view

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

const (
	// maxCell is the widest cell that is worth a column when the terminal is narrow, or its width unknown.
	maxCell = 48
	gap     = "  "
)

// column is one member of every row.
type column struct {
	name, title string
	cells       []string
	// needsLines says that some value doesn't read well on one line.
	needsLines bool
	// widest is the width of the widest cell, without the title.
	widest int
}

// indexOfColumn returns -1 if no column has the name.
func indexOfColumn(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return c.name == name })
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
				at = 1 + indexOfColumn(columns, row[i-1].Name)
			}
			columns = slices.Insert(columns, at, columnOf(rows, m.Name))
			seen[m.Name] = true
		}
	}
	return columns
}

func columnOf(rows []object.Object, name string) column {
	c := column{name: name, title: Line(strings.ToUpper(name))}
	for _, row := range rows {
		text, ok := cell(row.Get(name))
		c.cells = append(c.cells, text)
		c.widest = max(c.widest, width(text))
		if !ok {
			c.needsLines = true
		}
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

// table aligns the columns under their titles. under, unless nil, adds lines below each row.
func (p Printer) table(columns []column, under func(row int) []string) []string {
	if len(columns) == 0 {
		return nil
	}
	header := tableLine(columns, func(c column) string { return c.title })
	out := []string{p.paint(bold, header)}
	for i := range columns[0].cells {
		paintCell := func(c column) string { return p.paint(statusStyle(c.name, c.cells[i]), c.cells[i]) }
		out = append(out, tableLine(columns, paintCell))
		if under != nil {
			out = append(out, indent(indent(under(i)))...)
		}
	}
	return out
}

func tableLine(columns []column, textOf func(column) string) string {
	var b strings.Builder
	for _, c := range columns {
		b.WriteString(pad(textOf(c), c.width()) + gap)
	}
	return strings.TrimRight(b.String(), " ")
}
