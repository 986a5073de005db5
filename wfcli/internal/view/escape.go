package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Line returns text as one line that a terminal shows and doesn't obey.
func Line(text string) string { return escape(text, "") }

// Page returns text of many lines that a terminal shows and doesn't obey.
func Page(page string) string { return joinLines(lines(page)) }

// lines is Line for text that keeps its line breaks and tabs.
func lines(text string) []string {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	return strings.Split(escape(text, "\n\t"), "\n")
}

// escape writes control characters, except those in keep, as JSON would. So JSON text keeps its meaning.
func escape(text, keep string) string {
	var b strings.Builder
	for _, r := range text {
		// Marks of direction and Unicode's line separators can disguise text as well as an escape can.
		isControl := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		switch {
		case !isControl || strings.ContainsRune(keep, r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// CompactJSON returns the same value on one line, safe for a terminal.
func CompactJSON(value json.RawMessage) string { return formatJSON(value) }

// IndentedJSON returns the same value on many lines, safe for a terminal.
func IndentedJSON(value json.RawMessage) string { return formatJSON(value, jsontext.WithIndent("  ")) }

func formatJSON(value json.RawMessage, options ...jsontext.Options) string {
	formatted := jsontext.Value(value).Clone()
	if formatted.Format(options...) != nil {
		return Line(string(value))
	}
	return escape(string(formatted), "\n")
}
