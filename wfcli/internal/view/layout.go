package view

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const (
	// minWidth is the narrowest that text is made, however deep it is indented.
	minWidth = 20
	// defaultClipWidth is where a value is cut if the terminal's width is not known.
	defaultClipWidth = 160
)

// inset returns the printer for text that starts so many columns further right.
func (p Printer) inset(columns int) Printer {
	if p.Width > 0 {
		p.Width = max(p.Width-columns, minWidth)
	}
	return p
}

func (p Printer) fits(columns int) bool { return p.Width == 0 || columns <= p.Width }

// width counts a terminal's columns: two for a wide character, none for an accent or a colour.
func width(text string) int {
	columns := 0
	for text != "" {
		visible, rest, _ := strings.Cut(text, "\x1b")
		columns += uniseg.StringWidth(visible)
		_, text, _ = strings.Cut(rest, "m") // A colour's escape ends with "m".
	}
	return columns
}

// pad adds spaces until the text takes so many columns.
func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-width(text)))
}

// cut splits text after the last whole character that fits in the columns.
func cut(text string, columns int) (head, rest string) {
	rest = text
	for rest != "" {
		_, after, characterWidth, _ := uniseg.FirstGraphemeClusterInString(rest, -1)
		columns -= characterWidth
		if columns < 0 {
			break
		}
		rest = after
	}
	return text[:len(text)-len(rest)], rest
}

// clipped returns the text as a single line, cut with an ellipsis if it doesn't fit.
func (p Printer) clipped(text string) []string {
	columns := cmp.Or(p.Width, defaultClipWidth)
	if _, rest := cut(text, columns); rest == "" {
		return []string{text}
	}
	head, _ := cut(text, columns-1)
	return []string{head + "…"}
}

// prose escapes text and breaks it at spaces, so that it fits.
func (p Printer) prose(text string) []string {
	var out []string
	for _, line := range lines(text) {
		out = append(out, p.wrap(line)...)
	}
	return out
}

func (p Printer) wrap(line string) []string {
	if p.fits(width(line)) {
		return []string{line}
	}
	var out []string
	current := ""
	for word := range strings.FieldsSeq(line) {
		if current != "" && p.fits(width(current)+1+width(word)) {
			current += " " + word
			continue
		}
		if current != "" {
			out = append(out, current)
		}
		fullLines, rest := p.breakWord(word)
		out = append(out, fullLines...)
		current = rest
	}
	return append(out, current)
}

// breakWord breaks a long word only if it has wide characters, as the scripts
// without spaces do. Any other word stays whole, since it may be a path to copy.
func (p Printer) breakWord(word string) (fullLines []string, rest string) {
	for {
		head, tail := cut(word, p.Width)
		hasWideCharacters := width(head) > utf8.RuneCountInString(head)
		if tail == "" || !hasWideCharacters {
			return fullLines, word
		}
		fullLines = append(fullLines, head)
		word = tail
	}
}

func indent(lines []string) []string { return hang("  ", lines) }

// hang puts a mark before the first line, and as much space before the others that aren't empty.
func hang(mark string, lines []string) []string {
	space := strings.Repeat(" ", width(mark))
	out := make([]string, len(lines))
	for i, line := range lines {
		switch {
		case i == 0:
			out[i] = mark + line
		case line != "":
			out[i] = space + line
		}
	}
	return out
}

// paragraphs joins the parts that have lines, with an empty line between them.
func paragraphs(parts ...[]string) []string {
	var out []string
	for _, part := range parts {
		if len(out) > 0 && len(part) > 0 {
			out = append(out, "")
		}
		out = append(out, part...)
	}
	return out
}

func joinLines(lines []string) string { return strings.Join(lines, "\n") + "\n" }
