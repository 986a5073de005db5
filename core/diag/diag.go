package diag

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Severity says whether a diagnostic refuses its subject.
type Severity string

// Only an error refuses a workflow, a deployment or a config.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Diagnostic is one problem in a workflow, an input, a source or a config.
type Diagnostic struct {
	// Code is stable, and documented in docs/diagnostics.md.
	Code string `json:"code"`
	// Severity says whether the problem refuses its subject.
	Severity Severity `json:"severity"`
	// Path is a JSON Pointer into the subject.
	Path string `json:"path"`
	// Character says where the problem is within the string at Path, counted from 1. It is 0 if that is not known.
	Character int `json:"character,omitzero"`
	// Step is the id of the step that has the problem, if it is in one.
	Step string `json:"step,omitempty"`
	// Message says what is wrong and what to do. Its words may change in any release.
	Message string `json:"message"`
	// Fix is a patch that draft.patch accepts as it is. It is nil if no fix is clear.
	Fix []PatchOp `json:"fix,omitempty"`
	// Missing names the required fields that the object at Path lacks, where a workflow writes that object out.
	// If one of several fields is required, it names them all.
	Missing []string `json:"missing,omitempty"`

	// Fields names the fields that the problem is about, where Path doesn't lead
	// to them: a required one that is missing, for example. It is not in the JSON.
	Fields []string `json:"-"`
	// Workaround is the end of Message, if that tells how to get around a schema
	// that may be incomplete. It is not in the JSON.
	Workaround string `json:"-"`
}

// PatchOp is one operation of a JSON Patch (RFC 6902).
type PatchOp struct {
	Op    string          `json:"op"`
	From  string          `json:"from,omitempty"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitzero"`
}

// NextAction is a call that is likely to help. A parameter that the caller
// must fill in is written as "<what>".
type NextAction struct {
	// Operation is the name of the operation to call, such as "source.refresh".
	Operation string         `json:"operation"`
	Params    map[string]any `json:"params"`
	// Why says what the call would achieve.
	Why string `json:"why"`
}

// Problem returns a diagnostic that refuses its subject.
func Problem(code, path, format string, args ...any) Diagnostic {
	return Diagnostic{Code: code, Severity: SeverityError, Path: path, Message: fmt.Sprintf(format, args...)}
}

// Warning returns a diagnostic that refuses nothing.
func Warning(code, path, format string, args ...any) Diagnostic {
	return Diagnostic{Code: code, Severity: SeverityWarning, Path: path, Message: fmt.Sprintf(format, args...)}
}

// HasErrors reports whether any of the diagnostics refuses its subject.
func HasErrors(list []Diagnostic) bool {
	return slices.ContainsFunc(list, func(d Diagnostic) bool { return d.Severity == SeverityError })
}

// AppendNew appends to a list each diagnostic whose path and message it doesn't have yet.
func AppendNew(list []Diagnostic, more ...Diagnostic) []Diagnostic {
	for _, d := range more {
		isSame := func(other Diagnostic) bool { return other.Message == d.Message && other.Path == d.Path }
		if !slices.ContainsFunc(list, isSame) {
			list = append(list, d)
		}
	}
	return list
}
