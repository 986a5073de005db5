package view

import (
	"encoding/json"

	"github.com/wf/wf/wfcli/internal/object"
)

// Term is a command, argument or option, and what it means.
type Term struct{ Name, Meaning string }

// Help is the page of one command, or of a group.
type Help struct {
	Summary, Usage, Footer       string
	Commands, Arguments, Options []Term
}

// Help returns the text of a page.
func (p Printer) Help(h Help) string {
	var summary []string
	if h.Summary != "" {
		summary = p.prose(h.Summary)
	}
	return joinLines(paragraphs(
		summary,
		p.titled("Usage:", []string{h.Usage}),
		p.terms("Commands:", h.Commands),
		p.terms("Arguments:", h.Arguments),
		p.terms("Options:", h.Options),
		p.note(h.Footer),
	))
}

// terms shows names in one column and their meanings in another.
func (p Printer) terms(title string, terms []Term) []string {
	nameWidth := 0
	for _, t := range terms {
		nameWidth = max(nameWidth, width(t.Name))
	}
	beside := p.inset(2 + nameWidth + len(gap))
	var out []string
	for _, t := range terms {
		name := p.paint(cyan, t.Name)
		if t.Meaning == "" {
			out = append(out, name)
			continue
		}
		out = append(out, hang(pad(name, nameWidth)+gap, beside.prose(t.Meaning))...)
	}
	return p.titled(title, out)
}

// Steps returns a list of what was done, and the shell commands to type next.
func (p Printer) Steps(done json.RawMessage, commands []string) string {
	var next []string
	for _, command := range commands {
		next = append(next, p.paint(cyan, Line(command)))
	}
	return joinLines(paragraphs(p.items(object.List(done)), p.titled("Next:", next)))
}
