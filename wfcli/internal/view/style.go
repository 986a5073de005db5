package view

import (
	"slices"
	"strings"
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

// paint takes text that has been escaped, so every escape in a line is one of these.
func (p Printer) paint(s style, text string) string {
	if !p.Color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// statusMembers are the members that say how a thing stands.
var statusMembers = []string{"status", "outcome", "valid", "severity", "kind"}

// statusStyle returns the colour for a member's value: green for good, red for bad, yellow for in between.
func statusStyle(name, text string) style {
	if !slices.Contains(statusMembers, name) {
		return plain
	}
	if strings.HasPrefix(text, completedBut) {
		return yellow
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

// note is prose of our own, about the reply rather than in it.
func (p Printer) note(text string) []string {
	out := p.prose(text)
	for i, line := range out {
		out[i] = p.paint(faint, line)
	}
	return out
}

// titled indents the lines under a title. Without lines there is no title either.
func (p Printer) titled(title string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{p.paint(bold, title)}, indent(lines)...)
}
