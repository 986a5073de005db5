package wfcli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
)

// warnOfUnlisted notes each workflow file that lies beside the project's, and that no environment has.
// It can tell only if the whole project and all of its environments are loaded.
func (c *checker) warnOfUnlisted(environments []environment) {
	if !c.whole || len(environments) != 1+len(environments[0].Environments) {
		return
	}
	listed := map[string]bool{}
	folders := map[string]bool{}
	for _, env := range environments {
		for _, w := range env.Workflows {
			path := filepath.Join(env.Dir, filepath.FromSlash(w.File))
			listed[path] = true
			folders[filepath.Dir(path)] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entries, _ := os.ReadDir(folder) // Only the warning is lost.
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if listed[path] || !isWorkflowFile(path) {
				continue
			}
			warning := diag.Warning(diag.InvalidConfig, "",
				`the project doesn't list this workflow, so it is neither checked nor applied; give it a deployment, or add it to "workflows"`)
			c.note(&finding{File: path, Line: 1, Column: 1, Diagnostic: warning}, "")
		}
	}
}

// isWorkflowFile reports whether a file is a JSON or YAML document with a name and steps.
func isWorkflowFile(path string) bool {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)) {
		return false
	}
	text, err := project.ReadText(path)
	if err != nil {
		return false
	}
	document, _ := text.Parse() // A file that can't be parsed has no keys.
	keys := object.Parse(document)
	return keys.Get("name") != nil && keys.Get("steps") != nil
}
