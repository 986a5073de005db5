package view

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// next lists the commands that answer a run's interrupts, then the reply's next actions.
func (p Printer) next(reply object.Object) []string {
	if p.Command == nil {
		return nil
	}
	run := reply
	if nested := reply.Object("run"); nested != nil {
		run = nested
	}
	actions := reply.List("next_actions")
	resume := p.resumeCommands(run, actions)
	var next []string
	for _, element := range actions {
		action := object.Parse(element)
		operation := action.Text("operation")
		if operation == "run.resume" && resume != nil {
			continue // The commands above cover it, with one for each outcome.
		}
		next = append(next, p.comment(action.Text("why"))...)
		next = append(next, p.command(operation, action.Object("params")))
	}
	return paragraphs(p.titled("To resume:", resume), p.fixTheFile(reply), p.titled("Next:", next))
}

// fixTheFile warns that the suggested patch would leave the user's file as wrong as it is.
func (p Printer) fixTheFile(reply object.Object) []string {
	isInvalidDraft := reply.Get("draft") != nil && string(reply.Get("valid")) == "false"
	if !isInvalidDraft {
		return nil
	}
	var found []diag.Diagnostic
	if err := json.Unmarshal(reply.Get("diagnostics"), &found); err != nil || len(found) == 0 {
		return nil
	}
	file := p.place(found[0]).File
	if file == "" {
		return nil
	}
	return p.prose("Fix " + file + " and publish it again. A patch changes only the stored draft.")
}

// command is never broken, so that it can be pasted.
func (p Printer) command(operation string, params object.Object) string {
	return p.paint(cyan, p.Command(operation, params))
}

// comment is text for between commands, which a shell would ignore.
func (p Printer) comment(text string) []string {
	out := p.inset(4).prose(text)
	for i, line := range out {
		out[i] = p.paint(faint, "# "+line)
	}
	return out
}

func (p Printer) resumeCommands(run object.Object, actions []json.RawMessage) []string {
	var commands []string
	interrupts := run.List("interrupts")
	for _, element := range interrupts {
		interrupt := object.Parse(element)
		if len(interrupts) > 1 {
			commands = append(commands, p.comment(interrupt.Text("step"))...)
		}
		commands = append(commands, p.answerCommands(run, interrupt, actions)...)
	}
	return commands
}

// answerCommands returns a command for each outcome of one interrupt.
func (p Printer) answerCommands(run, interrupt object.Object, actions []json.RawMessage) []string {
	params := object.Object{}.With("id", run.Get("id")).With("interrupt", interrupt.Get("id"))
	outcomes := interrupt.List("outcomes")
	if len(outcomes) < 2 {
		outcomes = []json.RawMessage{nil} // There is no choice, so the command needs no --outcome.
	}
	var commands []string
	for _, outcome := range outcomes {
		payload := payloadPlaceholder(interrupt, outcome, actions)
		answer := params.With("outcome", outcome).With("payload", payload)
		commands = append(commands, p.command("run.resume", answer))
	}
	names := answerFields(interrupt)
	needsPayload := payloadPlaceholder(interrupt, nil, actions) != nil
	if names != nil && !needsPayload {
		commands = append(commands, p.comment("--payload may give: "+strings.Join(names, ", "))...)
	}
	return commands
}

// answerFields returns the names of the fields that the answer to a question may have.
func answerFields(interrupt object.Object) []string {
	if interrupt.Text("kind") == "in_doubt" {
		return nil
	}
	var names []string
	for _, property := range interrupt.Object("resume_schema").Object("properties") {
		names = append(names, property.Name)
	}
	return names
}

// payloadPlaceholder returns what stands for an answer's payload, or nil if it needs none.
// The one in the reply's own next action is preferred.
func payloadPlaceholder(interrupt object.Object, outcome json.RawMessage, actions []json.RawMessage) json.RawMessage {
	if interrupt.Text("kind") == "in_doubt" {
		if string(outcome) == `"done"` {
			return object.Encode("<output of the step>")
		}
		return nil
	}
	name, _ := object.Text(outcome)
	if slices.Contains(texts(interrupt.List("payload_optional")), name) {
		return nil
	}
	if own := interrupt.Object("outcome_schemas").Get(name); own != nil {
		return placeholderFor(object.Parse(own), interrupt.Get("defaults"))
	}
	for _, action := range actions {
		params := object.Parse(action).Object("params")
		if params.Text("interrupt") == interrupt.Text("id") {
			return params.Get("payload")
		}
	}
	return placeholderFor(interrupt.Object("resume_schema"), interrupt.Get("defaults"))
}

// placeholderFor names the fields that a payload must have, or returns nil if the defaults give them all.
func placeholderFor(schema object.Object, defaults json.RawMessage) json.RawMessage {
	if kind := schema.Text("type"); kind != "" && kind != "object" && defaults == nil {
		return object.Encode("<" + kind + ">")
	}
	required := texts(schema.List("required"))
	isMissing := func(name string) bool { return object.Parse(defaults).Get(name) == nil }
	if !slices.ContainsFunc(required, isMissing) {
		return nil
	}
	return object.Encode("<{" + strings.Join(required, ", ") + "}>")
}
