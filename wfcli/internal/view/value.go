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
	name  string
	short string
	below []string
	// fit, if set, lays out the short value in the width that is left beside the name.
	fit func(Printer, string) []string
}

// dataField shows a value in the general form, whatever its name.
func (p Printer) dataField(name string, value json.RawMessage) field {
	if text, ok := short(value); ok {
		return field{name: name, short: text}
	}
	return field{name: name, below: p.inset(2).block(value)}
}

// fields aligns the short values, and indents the others below their names.
func (p Printer) fields(list []field) []string {
	nameWidth := 0
	for _, f := range list {
		if w := width(Line(f.name)); f.below == nil && w <= maxName {
			nameWidth = max(nameWidth, w)
		}
	}
	var out []string
	for _, f := range list {
		name := p.paint(faint, Line(f.name)+":")
		label := pad(name, nameWidth+1) + " "
		switch {
		case f.below != nil:
			out = append(out, name)
			out = append(out, indent(f.below)...)
		case f.fit != nil:
			fitted := f.fit(p.inset(width(label)), f.short)
			out = append(out, hang(label, fitted)...)
		default:
			out = append(out, label+f.short)
		}
	}
	return out
}

// short returns a value as one line, and false if it needs more.
func short(value json.RawMessage) (string, bool) {
	if text, ok := object.Text(value); ok {
		if needsQuotes(text) {
			return CompactJSON(value), true
		}
		return Line(text), !strings.Contains(text, "\n")
	}
	if object.Parse(value) != nil {
		return "", false
	}
	if list := object.List(value); len(list) > 0 {
		return shortList(list)
	}
	return CompactJSON(value), true
}

// needsQuotes reports whether a bare string would read as nothing, a number, true or null.
func needsQuotes(text string) bool {
	if text == "" {
		return true
	}
	const maxScalarLength = 30
	opensOtherValue := strings.ContainsAny(text[:1], `{["`)
	return !opensOtherValue && len(text) < maxScalarLength && json.Valid([]byte(text))
}

// shortList joins single words with commas. Anything else would blur where an element ends.
func shortList(list []json.RawMessage) (string, bool) {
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
			list = append(list, p.dataField(m.Name, m.Value))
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

// flatRows returns a list of objects that have the same members, which all fit in a table's cells.
func flatRows(list []json.RawMessage) ([]object.Object, bool) {
	var rows []object.Object
	for _, element := range list {
		row := object.Parse(element)
		if row == nil || !fitsCells(row) {
			return nil, false
		}
		if len(rows) > 0 && !sameNames(row, rows[0]) {
			return nil, false
		}
		rows = append(rows, row)
	}
	return rows, true
}

func sameNames(a, b object.Object) bool {
	return slices.EqualFunc(a, b, func(a, b object.Member) bool { return a.Name == b.Name })
}

func fitsCells(row object.Object) bool {
	for _, m := range row {
		text, ok := short(m.Value)
		if !ok || width(text) > maxCell {
			return false
		}
	}
	return true
}
