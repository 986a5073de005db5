package view

import (
	"encoding/json"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

func (p Printer) diagnostics(data json.RawMessage) []string {
	var out []string
	for _, element := range object.List(data) {
		var d diag.Diagnostic
		if json.Unmarshal(element, &d) != nil {
			out = append(out, block(element)...)
			continue
		}
		out = append(out, p.diagnostic(d)...)
	}
	return out
}

// diagnostic starts with file:line where it can, which editors jump to.
func (p Printer) diagnostic(d diag.Diagnostic) []string {
	head := fmt.Sprintf("%s[%s]", d.Severity, d.Code)
	if place := p.place(d); place != "" {
		head = place + ": " + head
	}
	if d.Path != "" {
		head += " at " + d.Path
	}
	if d.Step != "" {
		head += " (step " + d.Step + ")"
	}
	out := append([]string{Line(head)}, indent(lines(d.Message))...)
	if len(d.Fix) > 0 {
		out = append(out, "  fix: "+CompactJSON(object.Encode(d.Fix)))
	}
	return out
}

func (p Printer) place(d diag.Diagnostic) string {
	if p.Locate == nil {
		return ""
	}
	return p.Locate(d)
}

// next lists the commands that answer a run's interrupts, then the reply's next actions.
func (p Printer) next(reply object.Object) []string {
	if p.Command == nil {
		return nil
	}
	run, actions := reply, object.List(reply.Get("next_actions"))
	if nested := object.Parse(reply.Get("run")); nested != nil {
		run = nested
	}
	resume := p.resumeCommands(run, actions)
	var next []string
	for _, element := range actions {
		action := object.Parse(element)
		if operation := action.Text("operation"); operation != "run.resume" || resume == nil {
			next = append(next, "# "+Line(action.Text("why")), p.Command(operation, object.Parse(action.Get("params"))))
		}
	}
	return paragraphs(titled("To resume:", resume), titled("Next:", next))
}

func (p Printer) resumeCommands(run object.Object, actions []json.RawMessage) []string {
	var commands []string
	for _, element := range object.List(run.Get("interrupts")) {
		interrupt := object.Parse(element)
		params := object.Object{}.With("id", run.Get("id")).With("interrupt", interrupt.Get("id"))
		outcomes := object.List(interrupt.Get("outcomes"))
		if len(outcomes) < 2 {
			outcomes = []json.RawMessage{nil}
		}
		for _, outcome := range outcomes {
			answer := params.With("outcome", outcome).With("payload", payloadBlank(interrupt, outcome, actions))
			commands = append(commands, p.Command("run.resume", answer))
		}
	}
	return commands
}

// payloadBlank returns what stands for an answer's payload, or nil if it needs none.
func payloadBlank(interrupt object.Object, outcome json.RawMessage, actions []json.RawMessage) json.RawMessage {
	if interrupt.Text("kind") == "in_doubt" {
		if string(outcome) == `"done"` {
			return object.Encode("<output of the step>")
		}
		return nil
	}
	for _, action := range actions {
		if params := object.Parse(object.Parse(action).Get("params")); params.Text("interrupt") == interrupt.Text("id") {
			return params.Get("payload")
		}
	}
	if len(object.List(object.Parse(interrupt.Get("resume_schema")).Get("required"))) > 0 {
		return object.Encode("<payload>")
	}
	return nil
}

func titled(title string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{title}, indent(lines)...)
}
