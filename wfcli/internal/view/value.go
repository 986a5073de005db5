package view

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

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
}

func fieldOf(name string, value json.RawMessage) field {
	if text, ok := short(value); ok {
		return field{name: name, short: text}
	}
	return field{name: name, below: block(value)}
}

// fields aligns the short values, and indents the others below their names.
func fields(list []field) []string {
	column := 0
	for _, f := range list {
		if w := width(Line(f.name)); f.below == nil && w <= maxName {
			column = max(column, w)
		}
	}
	var out []string
	for _, f := range list {
		if f.below == nil {
			out = append(out, pad(Line(f.name)+":", column+1)+" "+f.short)
		} else {
			out = append(append(out, Line(f.name)+":"), indent(f.below)...)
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

// block shows any value whole. It gives no name a meaning: this is users' data.
func block(value json.RawMessage) []string {
	if text, ok := object.Text(value); ok {
		return lines(text)
	}
	if members := object.Parse(value); members != nil {
		var list []field
		for _, m := range members {
			list = append(list, fieldOf(m.Name, m.Value))
		}
		return fields(list)
	}
	list := object.List(value)
	if len(list) == 0 {
		return []string{CompactJSON(value)}
	}
	if rows, ok := flatRows(list); ok {
		return table(rows, columnsOf(rows), nil)
	}
	var out []string
	for _, element := range list {
		out = append(out, hang("- ", block(element))...)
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

func indent(lines []string) []string { return hang("  ", lines) }

// hang puts a mark before the first line, and as much space before the others.
func hang(mark string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		if line != "" || i == 0 {
			out[i] = mark + line
		}
		mark = pad("", width(mark))
	}
	return out
}

func width(text string) int { return utf8.RuneCountInString(text) }

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-width(text))) }
