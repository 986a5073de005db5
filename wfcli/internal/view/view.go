// Package view writes replies and errors for people. It knows the members that
// replies share and no operation, so a new one reads well unaided. Nothing that
// it returns holds a control character but newline and tab.
package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// Printer writes text. The zero Printer suggests no commands and names no files.
type Printer struct {
	// Command spells a call as a line for a shell.
	Command func(operation string, params object.Object) string
	// Locate returns the "file:line" of a diagnostic, or "".
	Locate func(diag.Diagnostic) string
}

// Reply returns the text of an operation's reply.
func (p Printer) Reply(data json.RawMessage) string {
	reply := object.Parse(data)
	if reply == nil && string(data) == "{}" {
		return "done\n"
	}
	if reply == nil {
		return text(block(data))
	}
	return text(paragraphs(p.body(reply), p.next(reply)))
}

// Error returns the text of an error, with its diagnostics and next actions.
func (p Printer) Error(err error) string {
	out := lines("wf: " + err.Error())
	if e, ok := errors.AsType[*diag.Error](err); ok {
		for _, d := range e.Diagnostics {
			if !strings.Contains(e.Message, d.Message) {
				out = append(out, indent(p.diagnostic(d))...)
			} else if place := p.place(d); place != "" {
				out = append(out, "  at "+Line(place))
			}
		}
		out = paragraphs(out, p.next(object.Parse(object.Encode(e))))
	}
	return text(out)
}

func (p Printer) body(reply object.Object) []string {
	if page, ok := object.Text(reply.Get("text")); ok {
		return paragraphs(lines(page), p.body(reply.With("text", nil)))
	}
	var head, tail []field
	var items, notes []string
	for _, m := range tidy(reply) {
		switch m.Name {
		case "diagnostics", "next_actions":
		case "items":
			items = p.items(object.List(m.Value))
		case "next_cursor":
			notes = append(notes, "There is more: add --cursor "+cell(m.Value))
		case "truncated":
			notes = append(notes, omissions(m.Value)...)
		default:
			if f := p.field(m); f.below == nil {
				head = append(head, f)
			} else {
				tail = append(tail, f)
			}
		}
	}
	return paragraphs(items, fields(append(head, tail...)), p.diagnostics(reply.Get("diagnostics")), notes)
}

func (p Printer) field(m object.Member) field {
	members, list := object.Parse(m.Value), object.List(m.Value)
	switch {
	case members != nil && (m.Name == "workflow" || m.Name == "step" || strings.HasSuffix(m.Name, "_schema")):
		// These get copied into files.
		return field{name: m.Name, below: lines(IndentedJSON(m.Value))}
	case members != nil && m.Name == "run":
		return field{name: m.Name, below: p.body(members)}
	case len(list) > 0 && m.Name == "interrupts":
		var below []string
		for _, interrupt := range list {
			below = append(below, hang("- ", p.body(object.Parse(interrupt)))...)
		}
		return field{name: m.Name, below: below}
	case len(list) > 0 && m.Name == "sources" && object.Parse(list[0]) != nil:
		return field{name: m.Name, below: p.items(list)}
	}
	return fieldOf(m.Name, m.Value)
}

// tidy drops the members that say nothing, and shortens times to local seconds.
func tidy(o object.Object) object.Object {
	var kept object.Object
	for _, m := range o {
		isData := m.Name == "output" || m.Name == "items"
		if !isData && slices.Contains([]string{"null", `""`, "[]"}, string(m.Value)) {
			continue
		}
		var t time.Time
		if strings.HasSuffix(m.Name, "_at") && t.UnmarshalJSON(m.Value) == nil {
			m.Value = object.Encode(t.Local().Format(time.DateTime))
		}
		kept = append(kept, m)
	}
	return kept
}

func omissions(truncated json.RawMessage) []string {
	if string(truncated) == "true" {
		return []string{"The text is cut short."}
	}
	var out []string
	for _, element := range object.List(truncated) {
		o := object.Parse(element)
		out = append(out, fmt.Sprintf("%s is left out (%s bytes): add --full. It starts:", Line(o.Text("path")), cell(o.Get("bytes"))))
		out = append(out, indent(lines(o.Text("preview")))...)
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

func text(lines []string) string { return strings.Join(lines, "\n") + "\n" }
