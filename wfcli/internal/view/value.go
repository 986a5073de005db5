package view

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

const (
	// maxInline is the widest list that shares a line with its name.
	maxInline = 72
	// maxName is the widest name that others are aligned with.
	maxName = 24
)

// field is a name with either a short value or lines to go below it.
type field struct {
	name, short string
	below       []string
	// fit, if set, lays out the short value in the room that is left beside the name.
	fit func(Printer, string) []string
}

func (p Printer) fieldOf(name string, value json.RawMessage) field {
	if text, ok := short(value); ok {
		return field{name: name, short: text}
	}
	return field{name: name, below: p.inset(2).block(value)}
}

// fields aligns the short values, and indents the others below their names.
func (p Printer) fields(list []field) []string {
	column := 0
	for _, f := range list {
		if w := width(Line(f.name)); f.below == nil && w <= maxName {
			column = max(column, w)
		}
	}
	var out []string
	for _, f := range list {
		name := p.paint(faint, Line(f.name)+":")
		mark := pad(name, column+1) + " "
		switch {
		case f.below != nil:
			out = append(append(out, name), indent(f.below)...)
		case f.fit != nil:
			out = append(out, hang(mark, f.fit(p.inset(width(mark)), f.short))...)
		default:
			out = append(out, mark+f.short)
		}
	}
	return out
}

// short returns a value that fits on a line.
func short(value json.RawMessage) (string, bool) {
	if text, ok := object.Text(value); ok {
		if text == "" || json.Valid([]byte(text)) && len(text) < 30 && !strings.ContainsAny(text[:1], `{["`) {
			return CompactJSON(value), true // Bare, it would read as nothing, a number, true or null.
		}
		return Line(text), !strings.Contains(text, "\n")
	}
	if object.Parse(value) != nil {
		return "", false
	}
	list := object.List(value)
	if len(list) == 0 {
		return CompactJSON(value), true
	}
	var words []string
	for _, element := range list {
		if element[0] == '[' || element[0] == '{' {
			return "", false
		}
		word, ok := short(element)
		if !ok || strings.ContainsAny(word, ", ") {
			return "", false
		}
		words = append(words, word)
	}
	text := strings.Join(words, ", ")
	return text, width(text) <= maxInline
}

// block shows any value whole, and breaks no line. It gives no name a meaning: this is users' data.
func (p Printer) block(value json.RawMessage) []string {
	if text, ok := object.Text(value); ok {
		return lines(text)
	}
	if members := object.Parse(value); members != nil {
		var list []field
		for _, m := range members {
			list = append(list, p.fieldOf(m.Name, m.Value))
		}
		return p.fields(list)
	}
	list := object.List(value)
	if len(list) == 0 {
		return []string{CompactJSON(value)}
	}
	if rows, ok := flatRows(list); ok {
		if columns := columnsOf(rows); p.fits(tableWidth(columns)) {
			return p.table(columns, nil)
		}
	}
	var out []string
	for _, element := range list {
		out = append(out, hang("- ", p.inset(2).block(element))...)
	}
	return out
}

// flatRows returns a list of objects whose members all fit in a table's cells.
func flatRows(list []json.RawMessage) ([]object.Object, bool) {
	var rows []object.Object
	for _, element := range list {
		row := object.Parse(element)
		sameNames := len(rows) == 0 || slices.EqualFunc(row, rows[0], func(a, b object.Member) bool { return a.Name == b.Name })
		if row == nil || !sameNames || slices.ContainsFunc(row, func(m object.Member) bool { return !fitsCell(m.Value) }) {
			return nil, false
		}
		rows = append(rows, row)
	}
	return rows, true
}

func fitsCell(value json.RawMessage) bool {
	text, ok := short(value)
	return ok && width(text) <= maxCell
}
