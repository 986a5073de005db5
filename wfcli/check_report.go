package wfcli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/edit"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/view"
)

// finding is a diagnostic at its place in a file.
type finding struct {
	File string `json:"file"`
	// Line and Column count from 1, the second in characters.
	Line   int `json:"line"`
	Column int `json:"column"`
	diag.Diagnostic
	// Environments has those in which it holds, unless it holds without one.
	Environments []string `json:"environments,omitzero"`
	// NotFixed says why --fix could not apply the fix.
	NotFixed string `json:"not_fixed,omitzero"`

	// content is the file as it was checked.
	content []byte
}

// findingIn places a diagnostic whose path points into a file.
func findingIn(file project.Text, d diag.Diagnostic) *finding {
	place := file.At(d.Path, "")
	found := &finding{File: file.Path, Line: place.Line, Column: place.Column, Diagnostic: d, content: file.Bytes}
	if d.Character == 0 {
		return found
	}
	if line, column, ok := edit.Position(file.Path, file.Bytes, d.Path, d.Character); ok {
		found.Line = line
		found.Column = column
		// That column is the one within the string, which would only confuse beside the file's.
		found.Message = strings.TrimPrefix(d.Message, fmt.Sprintf("column %d: ", d.Character))
	}
	return found
}

func findingOf(m project.Mistake, code string) *finding {
	return &finding{File: m.File, Line: m.Line, Column: m.Column, Diagnostic: diag.Problem(code, "", "%s", m.Message)}
}

// Mistake returns the place and the message alone.
func (f *finding) Mistake() project.Mistake {
	return project.Mistake{File: f.File, Line: f.Line, Column: f.Column, Message: f.Message}
}

// line returns "file:line:column: message", with a label before the message.
func (f *finding) line(label string) string {
	m := f.Mistake()
	if len(f.Environments) > 0 {
		label += "in " + strings.Join(f.Environments, ", ") + ": "
	}
	m.Message = label + m.Message + " [" + f.Code + "]"
	if f.NotFixed != "" {
		m.Message += " (not fixed: " + f.NotFixed + ")"
	}
	return view.Line(m.String()) + "\n"
}

// checkReport is the reply of "wf check".
type checkReport struct {
	Valid bool `json:"valid"`
	// Workflows counts the files that were checked.
	Workflows   int        `json:"workflows"`
	Diagnostics []*finding `json:"diagnostics"`
	// Fixed has the diagnostics that --fix has fixed, each at the place that it had then.
	Fixed []*finding `json:"fixed,omitzero"`
}

func (r *checkReport) add(c *checker, fixed []*finding) {
	r.Workflows += len(c.workflows)
	r.Diagnostics = append(r.Diagnostics, c.findings...)
	r.Fixed = append(r.Fixed, fixed...)
}

func (r *checkReport) count(matches func(*finding) bool) int {
	count := 0
	for _, f := range r.Diagnostics {
		if matches(f) {
			count++
		}
	}
	return count
}

func (r *checkReport) errors() int {
	return r.count(func(f *finding) bool { return f.Severity == diag.SeverityError })
}

// finish puts the diagnostics in the order of the files, and gives the verdict.
func (r *checkReport) finish() {
	r.Valid = r.errors() == 0
	r.Diagnostics = append([]*finding{}, r.Diagnostics...) // This gives [] in JSON, and not null.
	slices.SortStableFunc(r.Diagnostics, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// lines returns one line for each finding.
func (r *checkReport) lines() string {
	var text strings.Builder
	for _, f := range r.Fixed {
		text.WriteString(f.line("fixed: "))
	}
	for _, f := range r.Diagnostics {
		label := ""
		if f.Severity == diag.SeverityWarning {
			label = "warning: "
		}
		text.WriteString(f.line(label))
	}
	return text.String()
}

func (r *checkReport) summary() string {
	summary := fmt.Sprintf("Checked %s: %s, %s.",
		counted(r.Workflows, "workflow"), counted(r.errors(), "error"), counted(len(r.Diagnostics)-r.errors(), "warning"))
	if len(r.Fixed) > 0 {
		summary += fmt.Sprintf(" Fixed %d.", len(r.Fixed))
	}
	if fixable := r.count(func(f *finding) bool { return f.Fix != nil && f.NotFixed == "" }); fixable > 0 {
		summary += fmt.Sprintf(" wf check --fix can fix %d.", fixable)
	}
	return summary + "\n"
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// printReport returns errReported if the report has an error.
func (s *session) printReport(r *checkReport) error {
	r.finish()
	if err := s.printEither(r, r.lines()+r.summary()); err != nil {
		return err
	}
	if !r.Valid {
		return errReported
	}
	return nil
}

// printEither prints a reply as JSON, or else the text that stands for it.
func (s *session) printEither(reply any, text string) error {
	if !s.text {
		return s.print(object.Encode(reply), nil)
	}
	_, err := os.Stdout.WriteString(text)
	return err
}
