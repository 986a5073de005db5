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
	return text(paragraphs(summary, p.titled("Usage:", []string{h.Usage}), p.terms("Commands:", h.Commands),
		p.terms("Arguments:", h.Arguments), p.terms("Options:", h.Options), p.note(h.Footer)))
}

func (p Printer) terms(title string, terms []Term) []string {
	column := 0
	for _, t := range terms {
		column = max(column, width(t.Name))
	}
	var out []string
	for _, t := range terms {
		name := p.paint(cyan, t.Name)
		if t.Meaning == "" {
			out = append(out, name)
		} else {
			out = append(out, hang(pad(name, column)+gap, p.inset(2+column+len(gap)).prose(t.Meaning))...)
		}
	}
	return p.titled(title, out)
}

// Steps returns a list of what was done, and the shell commands to type next.
func (p Printer) Steps(done json.RawMessage, commands []string) string {
	var next []string
	for _, command := range commands {
		next = append(next, p.paint(cyan, Line(command)))
	}
	return text(paragraphs(p.items(object.List(done)), p.titled("Next:", next)))
}
