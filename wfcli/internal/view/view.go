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
	if string(data) == "{}" {
		return "done\n"
	}
	reply := object.Parse(data)
	if reply == nil {
		return joinLines(p.block(data))
	}
	if isOfManyRuns(reply) {
		return joinLines(p.manyRuns(reply))
	}
	return joinLines(paragraphs(p.body(reply), p.next(reply)))
}

// Error returns the text of an error, with its diagnostics and next actions.
func (p Printer) Error(err error) string {
	out := lines("wf: " + err.Error())
	if p.Width > 0 {
		out = hang(p.paint(red, "wf:")+" ", p.inset(len("wf: ")).prose(err.Error()))
	}
	e, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return joinLines(out)
	}
	for _, d := range e.Diagnostics {
		if !alreadyQuoted(e, d) {
			out = append(out, indent(p.inset(2).diagnostic(d))...)
			continue
		}
		if place := p.place(d); place.File != "" {
			out = append(out, "  at "+p.paint(bold, place.String()))
		}
	}
	return joinLines(paragraphs(out, p.next(object.Parse(object.Encode(e)))))
}

// alreadyQuoted reports whether the error's message repeats the diagnostic's, so
// that the same sentence would be printed twice. It depends on no particular wording.
func alreadyQuoted(e *diag.Error, d diag.Diagnostic) bool {
	return strings.Contains(e.Message, d.Message)
}

// Progress returns one line that is short enough to be written over.
func (p Printer) Progress(status, rest string) string {
	line := p.inset(1).clipped(Line(status + " " + rest))[0]
	if after, ok := strings.CutPrefix(line, status); ok {
		return p.paint(cyan, status) + after
	}
	return line
}

// body shows a reply, or a part of one such as a run. A list comes first, then
// the one-line members, the longer ones, the diagnostics and our own notes.
func (p Printer) body(reply object.Object) []string {
	if page, ok := object.Text(reply.Get("text")); ok {
		return paragraphs(lines(page), p.body(reply.With("text", nil)))
	}
	// The diagnostics are shown below, and the next actions by Printer.next.
	members := tidy(withoutRepeats(reply)).With("diagnostics", nil).With("next_actions", nil)
	var oneLine, multiLine []field
	var list, notes []string
	for _, m := range members {
		switch m.Name {
		case "attention":
			list = p.attention(object.List(m.Value))
		case "items":
			items := object.List(m.Value)
			isTally := len(items) == 0 && reply.Get("steps") != nil // A tally has steps in place of items.
			if !isTally {
				list = p.items(items)
			}
		case "next_cursor":
			cursor, _ := cell(m.Value)
			notes = append(notes, "There is more: add --cursor "+cursor)
		case "truncated":
			notes = append(notes, p.omissions(m.Value)...)
		default:
			f := p.memberField(m)
			if f.below == nil {
				oneLine = append(oneLine, f)
			} else {
				multiLine = append(multiLine, f)
			}
		}
	}
	fields := p.fields(append(oneLine, multiLine...))
	return paragraphs(list, fields, p.diagnostics(reply.Get("diagnostics")), notes)
}

// withoutRepeats takes from a reply's run what the reply has said already.
func withoutRepeats(reply object.Object) object.Object {
	run := reply.Object("run")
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

// omissions explains a reply's "truncated": true for a text, or a list of the values that were left out.
func (p Printer) omissions(truncated json.RawMessage) []string {
	if string(truncated) == "true" {
		return p.note("The text is cut short.")
	}
	var out []string
	for _, element := range object.List(truncated) {
		omitted := object.Parse(element)
		size, _ := cell(omitted.Get("bytes"))
		note := fmt.Sprintf("%s is left out (%s bytes): add --full. It starts:", Line(omitted.Text("path")), size)
		preview := p.inset(2).clipped(Line(omitted.Text("preview")))
		out = append(out, p.note(note)...)
		out = append(out, indent(preview)...)
	}
	return out
}
