package testfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

const (
	// maxDifferences is how many a case reports.
	maxDifferences = 20
	// maxShownRunes is how much of a value a message has.
	maxShownRunes = 160
	// mockMissing is the code with which draft.test ends at a step that has no mock.
	mockMissing = "mock_missing"
)

// Judge holds a reply of draft.test to the case.
func (c *Case) Judge(data json.RawMessage) CaseResult {
	reply := object.Parse(data)
	result := CaseResult{Name: c.Name}
	var diagnostics []diag.Diagnostic
	_ = json.Unmarshal(reply.Get("diagnostics"), &diagnostics) // There may be none.
	for _, d := range diagnostics {
		if d.Code == diag.MockUnused {
			result.Warnings = append(result.Warnings, FindingOf(c.At(d.Path, d.Message)))
		}
	}

	// The test is at fault here, so not even a case that expects a failure passes.
	if failure := reply.Object("error"); failure.Text("code") == mockMissing {
		result.Errors = []Finding{FindingOf(c.At("/mocks", failure.Text("message")))}
		return result
	}

	differences := c.Expect.compare(reply)
	shown := differences[:min(len(differences), maxDifferences)]
	for _, d := range shown {
		message := d.String()
		if d.pointer == "/status" {
			message += whyItEnded(reply)
		}
		finding := FindingOf(c.At("/expect"+string(d.pointer), message))
		result.Differences = append(result.Differences, Difference{Finding: finding, Path: string(d.pointer), Expected: d.expected, Actual: d.actual})
	}
	result.MoreDifferences = len(differences) - len(shown)
	result.Passed = len(differences) == 0
	return result
}

// Refused is the result of a case that could not run. An error's diagnostics point into the case.
func (c *Case) Refused(err error) CaseResult {
	result := CaseResult{Name: c.Name}
	refusal := diag.AsError(err)
	for _, d := range refusal.Diagnostics {
		message := d.Message
		if place := strings.TrimPrefix(d.Path, "/"); place != "" {
			message = place + ": " + message
		}
		result.Errors = append(result.Errors, FindingOf(c.At(d.Path, message)))
	}
	if len(result.Errors) == 0 {
		result.Errors = []Finding{FindingOf(c.At("", refusal.Message))}
	}
	return result
}

// RefusedFile is the result of a case with a file that can't be read.
func (c *Case) RefusedFile(field string, err error) CaseResult {
	at := jsontext.Pointer("/files").AppendToken(field)
	return CaseResult{Name: c.Name, Errors: []Finding{FindingOf(c.At(string(at), err.Error()))}}
}

// whyItEnded returns a clause to append to a difference of the status, or "".
func whyItEnded(reply object.Object) string {
	if failure := reply.Object("error"); failure != nil {
		return fmt.Sprintf(" (%s at %s: %s)", failure.Text("code"), failure.Text("step"), failure.Text("message"))
	}
	if open := reply.List("interrupts"); len(open) > 0 {
		question := object.Parse(open[0])
		return fmt.Sprintf(" (%s asks: %s)", question.Text("step"), question.Text("message"))
	}
	return ""
}

// String shows two long values from shortly before where they part.
func (d difference) String() string {
	expected := runesOf(d.expected)
	actual := runesOf(d.actual)
	same := 0
	for same < min(len(expected), len(actual)) && expected[same] == actual[same] {
		same++
	}
	from := 0
	if same > maxShownRunes/2 {
		from = same - maxShownRunes/4
	}
	return fmt.Sprintf("%s: expected %s, got %s", d.pointer[1:], excerpt(expected, from), excerpt(actual, from))
}

func runesOf(value json.RawMessage) []rune {
	if value == nil {
		return []rune("nothing")
	}
	return []rune(view.CompactJSON(value))
}

func excerpt(text []rune, from int) string {
	end := min(from+maxShownRunes, len(text))
	shown := string(text[from:end])
	if from > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}
