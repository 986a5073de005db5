package view

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

const (
	maxCell = 48
	// maxDetail is how much of an object or list is shown under an item's row.
	maxDetail = 160
)

// items shows a page of a list: short members as columns, and the others under each row.
func (p Printer) items(list []json.RawMessage) []string {
	if len(list) == 0 {
		return []string{"(none)"}
	}
	var rows []object.Object
	for _, element := range list {
		row := object.Parse(element)
		if row == nil {
			return block(object.Encode(list))
		}
		rows = append(rows, tidy(row))
	}
	columns := slices.DeleteFunc(columnsOf(rows), func(name string) bool {
		return slices.ContainsFunc(rows, func(row object.Object) bool { return !fitsCell(row.Get(name)) })
	})
	if first := columnsOf(rows); len(first) > 0 && !slices.Contains(columns, first[0]) {
		columns = slices.Insert(columns, 0, first[0]) // It names the row, however long.
	}
	return table(rows, columns, func(row object.Object) []string { return p.details(row, columns) })
}

func (p Printer) details(row object.Object, columns []string) []string {
	var list []field
	for _, m := range row {
		if m.Name == "diagnostics" || slices.Contains(columns, m.Name) {
			continue
		}
		if m.Value[0] == '"' {
			list = append(list, fieldOf(m.Name, m.Value))
		} else {
			list = append(list, field{name: m.Name, short: clip(CompactJSON(m.Value))})
		}
	}
	return append(fields(list), p.diagnostics(row.Get("diagnostics"))...)
}

// table aligns the columns under their names. under may add lines to each row.
func table(rows []object.Object, columns []string, under func(object.Object) []string) []string {
	cells := make([][]string, len(rows)+1)
	for _, name := range columns {
		column := []string{Line(strings.ToUpper(name))}
		widest := width(column[0])
		for _, row := range rows {
			column = append(column, cell(row.Get(name)))
			widest = max(widest, width(column[len(column)-1]))
		}
		for i, text := range column {
			cells[i] = append(cells[i], pad(text, widest))
		}
	}
	var out []string
	for i, row := range cells {
		out = append(out, strings.TrimRight(strings.Join(row, "  "), " "))
		if i > 0 && under != nil {
			out = append(out, indent(indent(under(rows[i-1])))...)
		}
	}
	return out
}

func columnsOf(rows []object.Object) []string {
	var names []string
	seen := map[string]bool{}
	for _, row := range rows {
		for _, m := range row {
			if !seen[m.Name] {
				names, seen[m.Name] = append(names, m.Name), true
			}
		}
	}
	return names
}

func fitsCell(value json.RawMessage) bool {
	text, ok := short(value)
	return ok && width(text) <= maxCell
}

func cell(value json.RawMessage) string {
	if value == nil {
		return "-"
	}
	if text, ok := short(value); ok {
		return text
	}
	return CompactJSON(value)
}

func clip(text string) string {
	if width(text) <= maxDetail {
		return text
	}
	return string([]rune(text)[:maxDetail]) + "…"
}
