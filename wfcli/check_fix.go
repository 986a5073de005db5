package wfcli

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/edit"
	"github.com/wf/wf/wfcli/internal/object"
)

// maxFixRounds ends fixes that keep leading to each other.
const maxFixRounds = 20

// fixer applies the fixes of one check after another.
type fixer struct {
	rounds  int
	applied []*finding
}

// apply writes the fixes of one check into their files, and reports whether that has changed any.
// It notes in a finding why its fix could not be applied.
func (f *fixer) apply(findings []*finding) bool {
	f.rounds++
	byFile := map[string][]*finding{}
	var files []string
	for _, found := range findings {
		if found.Fix == nil {
			continue
		}
		if f.rounds > maxFixRounds {
			found.NotFixed = "one fix keeps leading to another"
			continue
		}
		if byFile[found.File] == nil {
			files = append(files, found.File)
		}
		byFile[found.File] = append(byFile[found.File], found)
	}
	before := len(f.applied)
	for _, file := range files {
		f.applied = append(f.applied, fixFile(file, byFile[file])...)
	}
	return len(f.applied) > before
}

// fixFile returns the findings that it has fixed. A fix that touches what another one has changed waits for the next check.
func fixFile(path string, findings []*finding) []*finding {
	checked := findings[0].content
	content := checked
	var fixed []*finding
	for _, found := range findings {
		isSame := func(other *finding) bool { return bytes.Equal(object.Encode(other.Fix), object.Encode(found.Fix)) }
		if slices.ContainsFunc(fixed, isSame) {
			fixed = append(fixed, found)
			continue
		}
		if slices.ContainsFunc(fixed, func(other *finding) bool { return overlap(other.Fix, found.Fix) }) {
			continue
		}
		edited, err := edit.Apply(path, content, found.Fix)
		if err != nil {
			found.NotFixed = err.Error()
			continue
		}
		content = edited
		fixed = append(fixed, found)
	}
	if fixed == nil {
		return nil
	}
	if err := overwrite(path, checked, content); err != nil {
		for _, found := range fixed {
			found.NotFixed = err.Error()
		}
		return nil
	}
	return fixed
}

// overlap reports whether two patches touch one value, or one touches a value inside what the other does.
func overlap(a, b []diag.PatchOp) bool {
	for _, x := range touchedBy(a) {
		for _, y := range touchedBy(b) {
			if x.Contains(y) || y.Contains(x) {
				return true
			}
		}
	}
	return false
}

func touchedBy(patch []diag.PatchOp) []jsontext.Pointer {
	var touched []jsontext.Pointer
	for _, op := range patch {
		touched = append(touched, jsontext.Pointer(op.Path))
		if op.From != "" {
			touched = append(touched, jsontext.Pointer(op.From))
		}
	}
	return touched
}

// overwrite writes in place, so that the file keeps its permissions and its links. It spares an edit that was saved meanwhile.
func overwrite(path string, expected, content []byte) error {
	current, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, expected) {
		return errors.New("the file has changed since it was checked")
	}
	return os.WriteFile(path, content, 0o644)
}
