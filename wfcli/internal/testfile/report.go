package testfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/view"
)

// Report is what came of all test files, and the JSON that wf test prints.
type Report struct {
	// Passed counts cases. Failed counts cases, and the files that could not run.
	Passed    int          `json:"passed"`
	Failed    int          `json:"failed"`
	Files     []FileResult `json:"files"`
	Unreached []Unreached  `json:"unreached"`
}

// FileResult has either the errors that kept a file from running, or its cases.
type FileResult struct {
	File   string       `json:"file"`
	Errors []Finding    `json:"errors,omitzero"`
	Cases  []CaseResult `json:"cases,omitzero"`
}

// CaseResult is what came of one case. Its Errors are mistakes in the test itself.
type CaseResult struct {
	Name            string       `json:"name"`
	Passed          bool         `json:"passed"`
	Errors          []Finding    `json:"errors,omitzero"`
	Differences     []Difference `json:"differences,omitzero"`
	MoreDifferences int          `json:"more_differences,omitzero"`
	Warnings        []Finding    `json:"warnings,omitzero"`
	Seconds         float64      `json:"seconds"`
}

// Finding is a message at a place in a file. Line is 0 if it is about the whole file.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Message string `json:"message"`
}

// Difference is a value that is not as expected. Expected or Actual is nil where there is none.
type Difference struct {
	Finding
	// Path is a JSON Pointer into "expect".
	Path     string          `json:"path"`
	Expected json.RawMessage `json:"expected,omitzero"`
	Actual   json.RawMessage `json:"actual,omitzero"`
}

// Unreached lists the steps of a workflow's file that none of its cases has begun.
type Unreached struct {
	Workflow string   `json:"workflow"`
	Steps    []string `json:"steps"`
}

// FindingOf returns a mistake in the form of the report.
func FindingOf(m project.Mistake) Finding { return Finding(m) }

// String returns "file:line:column: message", which editors jump to.
func (f Finding) String() string {
	if f.Line == 0 {
		return view.Line(f.Message)
	}
	return view.Line(project.Mistake(f).String())
}

// Broken is the result of a file that can't run.
func Broken(file string, err error) FileResult {
	mistakes, hasPlaces := errors.AsType[project.Mistakes](err)
	if !hasPlaces {
		mistakes = project.Mistakes{{File: file, Message: err.Error()}}
	}
	result := FileResult{File: file}
	for _, mistake := range mistakes {
		result.Errors = append(result.Errors, FindingOf(mistake))
	}
	return result
}

// NewReport returns one whose lists are [] in JSON, and not null.
func NewReport() *Report { return &Report{Files: []FileResult{}, Unreached: []Unreached{}} }

// Add takes the result of one more file.
func (r *Report) Add(file FileResult) {
	r.Files = append(r.Files, file)
	if len(file.Errors) > 0 {
		r.Failed++
	}
	for _, c := range file.Cases {
		if c.Passed {
			r.Passed++
		} else {
			r.Failed++
		}
	}
}

// AddUnreached takes the steps that one case has not begun, and keeps those that no other case has begun either.
func (r *Report) AddUnreached(workflow string, steps []string) {
	i := slices.IndexFunc(r.Unreached, func(u Unreached) bool { return u.Workflow == workflow })
	if i < 0 {
		r.Unreached = append(r.Unreached, Unreached{Workflow: workflow, Steps: append([]string{}, steps...)})
		return
	}
	r.Unreached[i].Steps = slices.DeleteFunc(r.Unreached[i].Steps, func(id string) bool { return !slices.Contains(steps, id) })
}

// Text returns the report for people.
func (r *Report) Text() string {
	var out strings.Builder
	entry := func(verdict, title string, lines []string) {
		fmt.Fprintf(&out, "%-4s  %s\n", verdict, view.Line(title))
		for _, line := range lines {
			fmt.Fprintf(&out, "      %s\n", line)
		}
	}
	for _, file := range r.Files {
		if len(file.Errors) > 0 {
			entry("FAIL", file.File, linesOf(file.Errors))
		}
		for _, c := range file.Cases {
			verdict := "FAIL"
			if c.Passed {
				verdict = "ok"
			}
			entry(verdict, file.File+": "+c.Name, slices.Concat(c.failureLines(), c.warningLines()))
		}
	}
	out.WriteString("\n")
	for _, u := range r.Unreached {
		if len(u.Steps) > 0 {
			fmt.Fprintf(&out, "No test reached these steps of %s: %s\n", view.Line(u.Workflow), view.Line(strings.Join(u.Steps, ", ")))
		}
	}
	fmt.Fprintf(&out, "%d passed, %d failed\n", r.Passed, r.Failed)
	return out.String()
}

func (c CaseResult) failureLines() []string {
	lines := linesOf(c.Errors)
	for _, d := range c.Differences {
		lines = append(lines, d.String())
	}
	if c.MoreDifferences > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", c.MoreDifferences))
	}
	return lines
}

func (c CaseResult) warningLines() []string {
	var lines []string
	for _, warning := range c.Warnings {
		warning.Message = "warning: " + warning.Message
		lines = append(lines, warning.String())
	}
	return lines
}

func linesOf(findings []Finding) []string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, finding.String())
	}
	return lines
}
