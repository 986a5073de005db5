package view

import (
	"encoding/json"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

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
			next = append(append(next, p.comment(action.Text("why"))...), p.command(operation, object.Parse(action.Get("params"))))
		}
	}
	return paragraphs(p.titled("To resume:", resume), p.mendTheFile(reply), p.titled("Next:", next))
}

// mendTheFile warns that the suggested patch would leave the user's file as wrong as it is.
func (p Printer) mendTheFile(reply object.Object) []string {
	var found []diag.Diagnostic
	if reply.Get("draft") == nil || string(reply.Get("valid")) != "false" || json.Unmarshal(reply.Get("diagnostics"), &found) != nil || len(found) == 0 {
		return nil
	}
	if file := p.place(found[0]).File; file != "" {
		return p.prose("Mend " + file + " and publish it again. A patch changes only the stored draft.")
	}
	return nil
}

// command is never broken, so that it can be pasted.
func (p Printer) command(operation string, params object.Object) string {
	return p.paint(cyan, p.Command(operation, params))
}

func (p Printer) comment(text string) []string {
	out := p.inset(4).prose(text)
	for i, line := range out {
		out[i] = p.paint(faint, "# "+line)
	}
	return out
}

func (p Printer) resumeCommands(run object.Object, actions []json.RawMessage) []string {
	var commands []string
	interrupts := object.List(run.Get("interrupts"))
	for _, element := range interrupts {
		interrupt := object.Parse(element)
		if len(interrupts) > 1 {
			commands = append(commands, p.comment(interrupt.Text("step"))...)
		}
		params := object.Object{}.With("id", run.Get("id")).With("interrupt", interrupt.Get("id"))
		outcomes := object.List(interrupt.Get("outcomes"))
		if len(outcomes) < 2 {
			outcomes = []json.RawMessage{nil}
		}
		for _, outcome := range outcomes {
			answer := params.With("outcome", outcome).With("payload", payloadBlank(interrupt, outcome, actions))
			commands = append(commands, p.command("run.resume", answer))
		}
		if names := optionalFields(interrupt); names != nil && payloadBlank(interrupt, nil, actions) == nil {
			commands = append(commands, p.comment("--payload may give: "+strings.Join(names, ", "))...)
		}
	}
	return commands
}

// optionalFields returns the fields of a question's answer, which are all optional if it needs no payload.
func optionalFields(interrupt object.Object) (names []string) {
	if interrupt.Text("kind") == "in_doubt" {
		return nil
	}
	for _, field := range object.Parse(object.Parse(interrupt.Get("resume_schema")).Get("properties")) {
		names = append(names, field.Name)
	}
	return names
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
	if names, _ := texts(object.List(object.Parse(interrupt.Get("resume_schema")).Get("required"))); names != nil {
		return object.Encode("<{" + strings.Join(names, ", ") + "}>")
	}
	return nil
}
