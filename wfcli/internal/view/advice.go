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
	if p.Locate != nil {
		if place := p.Locate(d); place != "" {
			head = place + ": " + head
		}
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

// next lists the commands that answer a run's interrupts, then the reply's next actions.
func (p Printer) next(reply object.Object) []string {
	if p.Command == nil {
		return nil
	}
	run, actions := reply, object.List(reply.Get("next_actions"))
	if nested := object.Parse(reply.Get("run")); nested != nil {
		run, actions = nested, append(actions, object.List(nested.Get("next_actions"))...)
	}
	resume := p.resumeCommands(run)
	var next []string
	seen := map[string]bool{}
	for _, element := range actions {
		action := object.Parse(element)
		operation := action.Text("operation")
		command := p.Command(operation, object.Parse(action.Get("params")))
		if !seen[command] && (operation != "run.resume" || resume == nil) {
			next, seen[command] = append(next, "# "+Line(action.Text("why")), command), true
		}
	}
	return paragraphs(titled("To resume:", resume), titled("Next:", next))
}

func (p Printer) resumeCommands(run object.Object) []string {
	var commands []string
	for _, element := range object.List(run.Get("interrupts")) {
		interrupt := object.Parse(element)
		params := object.Object{}.With("id", run.Get("id")).With("interrupt", interrupt.Get("id"))
		needsPayload := len(object.List(object.Parse(interrupt.Get("resume_schema")).Get("required"))) > 0
		outcomes := object.List(interrupt.Get("outcomes"))
		if len(outcomes) < 2 {
			outcomes = []json.RawMessage{nil}
		}
		for _, outcome := range outcomes {
			answer := params.With("outcome", outcome)
			// Of the answers to a call in doubt, only "done" carries an output.
			if needsPayload && (interrupt.Text("kind") != "in_doubt" || answer.Text("outcome") == "done") {
				answer = answer.With("payload", object.Encode("<payload>"))
			}
			commands = append(commands, p.Command("run.resume", answer))
		}
	}
	return commands
}

func titled(title string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{title}, indent(lines)...)
}
