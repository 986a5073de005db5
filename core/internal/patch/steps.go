package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// resolvePath replaces each "/steps/@id" with the place of that step, which may be nested below.
func resolvePath(doc any, path string) (string, error) {
	if !strings.Contains(path, "/steps/@") {
		return path, nil
	}
	resolved := ""
	for _, token := range value.Tokens(path) {
		id, isID := strings.CutPrefix(token, "@")
		steps, isStepList := stepListAt(doc, resolved)
		if !isID || !isStepList {
			resolved = value.Key(resolved, token)
			continue
		}
		place, err := findStep(steps, id)
		if err != nil {
			return "", err
		}
		resolved += place
	}
	return resolved, nil
}

func stepListAt(doc any, path string) ([]any, bool) {
	if !strings.HasSuffix(path, "/steps") {
		return nil, false
	}
	v, err := value.At(doc, path)
	if err != nil {
		return nil, false
	}
	steps, ok := v.([]any)
	return steps, ok
}

// findStep returns the JSON Pointer from a list to the first step of that id in it, or in its blocks.
func findStep(steps []any, id string) (string, error) {
	search := stepSearch{id: id}
	if place := search.in(steps); place != "" {
		return place, nil
	}
	slices.Sort(search.otherIDs)
	return "", fmt.Errorf("there is no step %q%s", id, diag.Hint(id, search.otherIDs))
}

// stepSearch looks for one id, and keeps those that it passes for a hint.
type stepSearch struct {
	id       string
	otherIDs []string
}

// in returns the JSON Pointer from the list to the step, or "".
func (s *stepSearch) in(steps []any) string {
	for i, v := range steps {
		step, _ := v.(map[string]any)
		if id, ok := step["id"].(string); ok {
			if id == s.id {
				return value.Index("", i)
			}
			s.otherIDs = append(s.otherIDs, id)
		}
		for _, inner := range workflow.StepLists(step) {
			if place := s.in(inner.Steps); place != "" {
				return value.Index("", i) + inner.Path + place
			}
		}
	}
	return ""
}
