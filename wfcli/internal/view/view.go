// Package view writes replies and errors for people. It knows members by their
// names and no operation, so a new one reads well unaided. Nothing that it
// returns holds a control character but newline, tab and its own colours.
package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// Printer writes text. The zero Printer suggests no commands, names no files,
// breaks no lines and has no colour.
type Printer struct {
	// Command spells a call as a line for a shell.
	Command func(operation string, params object.Object) string
	// Locate finds a diagnostic in its file.
	Locate func(diag.Diagnostic) Place
	// Width is the terminal's, in columns. Commands, JSON and users' data may exceed it.
	Width int
	Color bool
}

// Reply returns the text of an operation's reply.
func (p Printer) Reply(data json.RawMessage) string {
	reply := object.Parse(data)
	if reply == nil && string(data) == "{}" {
		return "done\n"
	}
	if reply == nil {
		return text(p.block(data))
	}
	return text(paragraphs(p.body(reply), p.next(reply)))
}

// Error returns the text of an error, with its diagnostics and next actions.
func (p Printer) Error(err error) string {
	out := lines("wf: " + err.Error())
	if p.Width > 0 {
		out = hang(p.paint(red, "wf:")+" ", p.inset(4).prose(err.Error()))
	}
	if e, ok := errors.AsType[*diag.Error](err); ok {
		for _, d := range e.Diagnostics {
			if !strings.Contains(e.Message, d.Message) {
				out = append(out, indent(p.inset(2).diagnostic(d))...)
			} else if place := p.place(d); place.File != "" {
				out = append(out, "  at "+p.paint(bold, place.String()))
			}
		}
		out = paragraphs(out, p.next(object.Parse(object.Encode(e))))
	}
	return text(out)
}

// Progress returns one line that is short enough to be written over.
func (p Printer) Progress(status, rest string) string {
	line := p.inset(1).clipped(Line(status + " " + rest))[0]
	if after, ok := strings.CutPrefix(line, status); ok {
		return p.paint(cyan, status) + after
	}
	return line
}

func (p Printer) body(reply object.Object) []string {
	if page, ok := object.Text(reply.Get("text")); ok {
		return paragraphs(lines(page), p.body(reply.With("text", nil)))
	}
	var head, tail []field
	var first, notes []string
	for _, m := range tidy(withoutRepeats(reply)) {
		switch m.Name {
		case "diagnostics", "next_actions":
		case "attention":
			first = p.attention(object.List(m.Value))
		case "items":
			if list := object.List(m.Value); len(list) > 0 || reply.Get("steps") == nil { // A tally has steps in their place.
				first = p.items(list)
			}
		case "next_cursor":
			cursor, _ := cell(m.Value)
			notes = append(notes, "There is more: add --cursor "+cursor)
		case "truncated":
			notes = append(notes, p.omissions(m.Value)...)
		default:
			if f := p.field(m); f.below == nil {
				head = append(head, f)
			} else {
				tail = append(tail, f)
			}
		}
	}
	return paragraphs(first, p.fields(append(head, tail...)), p.diagnostics(reply.Get("diagnostics")), notes)
}

// withoutRepeats takes from a reply's run what the reply has said already.
func withoutRepeats(reply object.Object) object.Object {
	run := object.Parse(reply.Get("run"))
	if run == nil {
		return reply
	}
	for _, name := range []string{"deployment", "artifact", "version"} {
		if string(run.Get(name)) == string(reply.Get(name)) {
			run = run.With(name, nil)
		}
	}
	return reply.With("run", run.JSON())
}

func (p Printer) omissions(truncated json.RawMessage) []string {
	if string(truncated) == "true" {
		return p.note("The text is cut short.")
	}
	var out []string
	for _, element := range object.List(truncated) {
		o := object.Parse(element)
		bytes, _ := cell(o.Get("bytes"))
		out = append(out, p.note(fmt.Sprintf("%s is left out (%s bytes): add --full. It starts:", Line(o.Text("path")), bytes))...)
		out = append(out, indent(p.inset(2).clipped(Line(o.Text("preview"))))...)
	}
	return out
}
