package view

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// style is the parameter of a terminal's "select graphic rendition".
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// minWidth is the least room that text is squeezed into, however deep it is indented.
const minWidth = 20

// paint takes text that has been escaped, so every escape in a line is one of these.
func (p Printer) paint(s style, text string) string {
	if !p.Color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// verdictStyle colours the members that say how a thing stands.
func verdictStyle(name, text string) style {
	if name != "status" && name != "outcome" && name != "valid" && name != "severity" && name != "kind" {
		return plain
	}
	switch text {
	case "completed", "ready", "runnable", "ok", "true", "active", "created":
		return green
	case "failed", "unrunnable", "unavailable", "error", "false", "refused":
		return red
	case "interrupted", "in_doubt", "timeout", "cancelled", "paused", "disabled", "warning":
		return yellow
	}
	return plain
}

// inset returns the printer for text that starts so many columns further right.
func (p Printer) inset(columns int) Printer {
	if p.Width > 0 {
		p.Width = max(p.Width-columns, minWidth)
	}
	return p
}

func (p Printer) fits(columns int) bool { return p.Width == 0 || columns <= p.Width }

// width counts a terminal's columns: two for a wide character, none for an accent or a colour.
func width(text string) (columns int) {
	for text != "" {
		visible, rest, _ := strings.Cut(text, "\x1b")
		_, text, _ = strings.Cut(rest, "m")
		columns += uniseg.StringWidth(visible)
	}
	return columns
}

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-width(text))) }

// cut splits text after the last whole character that fits in the columns.
func cut(text string, columns int) (head, rest string) {
	for rest = text; rest != ""; {
		_, after, w, _ := uniseg.FirstGraphemeClusterInString(rest, -1)
		if columns -= w; columns < 0 {
			break
		}
		rest = after
	}
	return text[:len(text)-len(rest)], rest
}

func clip(text string, columns int) string {
	if _, rest := cut(text, columns); rest == "" {
		return text
	}
	head, _ := cut(text, columns-1)
	return head + "…"
}

// prose escapes text and breaks it at spaces. A long word stays whole, since
// it may be a path to copy, unless its script is one that has no spaces.
func (p Printer) prose(text string) []string {
	var out []string
	for _, line := range lines(text) {
		if p.fits(width(line)) {
			out = append(out, line)
			continue
		}
		current := ""
		for word := range strings.FieldsSeq(line) {
			if current != "" && p.fits(width(current)+1+width(word)) {
				current += " " + word
				continue
			}
			if current != "" {
				out = append(out, current)
			}
			for current = word; ; {
				head, rest := cut(current, p.Width)
				if rest == "" || width(head) <= utf8.RuneCountInString(head) {
					break
				}
				out, current = append(out, head), rest
			}
		}
		out = append(out, current)
	}
	return out
}

// note is prose of our own, about the reply rather than in it.
func (p Printer) note(text string) []string {
	out := p.prose(text)
	for i, line := range out {
		out[i] = p.paint(faint, line)
	}
	return out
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

func (p Printer) titled(title string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{p.paint(bold, title)}, indent(lines)...)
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

func text(lines []string) string { return strings.Join(lines, "\n") + "\n" }
