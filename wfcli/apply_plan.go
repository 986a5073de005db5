package wfcli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/view"
)

// plan is the reply of project.apply, and its target.
type plan struct {
	target targetName

	Name, Environment string
	Valid, Applied    bool
	Revision          int
	Changes           []plannedChange
	Breaks, Prunable  []itemNote
	StillPaused       []itemNote `json:"still_paused"`
	Diagnostics       []placedDiagnostic
	More              int `json:"more_diagnostics"`
}

type plannedChange struct {
	Action, Kind, ID string
	Details          []string
	Secret, URL      string
}

// itemNote says something about a workflow, a deployment, a trigger or a source.
type itemNote struct {
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	Message string `json:"message"`
}

type placedDiagnostic struct {
	diag.Diagnostic
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// printPlan gives each diagnostic its place in the project's files. It returns errReported for a plan that isn't valid.
func (s *session) printPlan(p *project.Project, where targetName, reply json.RawMessage) error {
	shown := plan{target: where}
	if err := json.Unmarshal(reply, &shown); err != nil {
		return err
	}
	for i, d := range shown.Diagnostics {
		place := placeInProject(p, d.Diagnostic)
		shown.Diagnostics[i] = placedDiagnostic{Diagnostic: d.Diagnostic, File: place.File, Line: place.Line, Column: place.Column}
	}
	var err error
	if s.text {
		err = printLines(shown.lines())
	} else {
		placed := object.Parse(reply).With("diagnostics", object.Encode(shown.Diagnostics))
		err = s.print(placed.With("target", object.Encode(where)).JSON(), nil)
	}
	if err == nil && !shown.Valid {
		return errReported
	}
	return err
}

// printLines escapes what a terminal would take for a command.
func printLines(lines []string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(view.Line(line) + "\n")
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}

var actionMarks = map[string]string{"create": "+", "update": "~", "adopt": "=", "delete": "-"}

func (p plan) lines() []string {
	var changes []string
	for _, change := range p.Changes {
		changes = append(changes, change.lines()...)
	}
	var diagnostics []string
	for _, d := range p.Diagnostics {
		diagnostics = append(diagnostics, fmt.Sprintf("%s:%d:%d: %s: %s", d.File, d.Line, d.Column, d.Severity, d.Message))
	}
	if p.More > 0 {
		diagnostics = append(diagnostics, fmt.Sprintf("and %d more", p.More))
	}
	return joinParagraphs(
		changes,
		noteLines("What this affects:", p.Breaks),
		noteLines("Not in the project any more; --prune deletes:", p.Prunable),
		noteLines("Stays paused, as a person has paused it; wf trigger resume ends that:", p.StillPaused),
		diagnostics,
		[]string{p.verdict()},
	)
}

func (c plannedChange) lines() []string {
	lines := []string{fmt.Sprintf("%s %s %s %s", actionMarks[c.Action], c.Action, c.Kind, c.ID)}
	for _, detail := range c.Details {
		lines = append(lines, "    "+detail)
	}
	if c.URL != "" {
		lines = append(lines, "    url: "+c.URL)
	}
	if c.Secret != "" {
		lines = append(lines, "    secret, shown only once: "+c.Secret)
	}
	return lines
}

func (p plan) verdict() string {
	name := p.Name
	if p.Environment != "" {
		name += " (" + p.Environment + ")"
	}
	name += " on " + p.target.String()
	changes := counted(len(p.Changes), "change")
	switch {
	case !p.Valid:
		return name + " can't be applied. Nothing has changed."
	case len(p.Changes) == 0:
		return name + " has no changes to apply."
	case p.Applied:
		return fmt.Sprintf("Applied %s. %s is at revision %d.", changes, name, p.Revision)
	}
	return fmt.Sprintf("%s has %s to apply, from revision %d. Nothing has changed yet: add --yes.", name, changes, p.Revision)
}

// noteLines returns nothing for no notes.
func noteLines(title string, notes []itemNote) []string {
	if len(notes) == 0 {
		return nil
	}
	lines := []string{title}
	for _, note := range notes {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %s %s: %s", note.Kind, note.ID, note.Message), ": "))
	}
	return lines
}

// joinParagraphs puts an empty line between the paragraphs that have lines.
func joinParagraphs(paragraphs ...[]string) []string {
	var lines []string
	for _, paragraph := range paragraphs {
		if len(lines) > 0 && len(paragraph) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, paragraph...)
	}
	return lines
}
