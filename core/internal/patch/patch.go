// Package patch applies JSON Patches to workflow documents, keeping the order of their keys.
package patch

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Exact applies operations whose paths are plain JSON Pointers.
func Exact(document []byte, ops []diag.PatchOp) ([]byte, error) {
	if len(ops) == 0 {
		return document, nil
	}
	data, err := json.Marshal(ops)
	if err != nil {
		return nil, err
	}
	decoded, err := jsonpatch.DecodePatch(data)
	if err != nil {
		return nil, err
	}
	return decoded.ApplyWithOptions(document, &jsonpatch.ApplyOptions{})
}

// Apply applies an author's patch, in whose paths "@id" stands for the step with
// that id. It applies all of it or none. Its error is a *diag.Error.
//
// The patch is first tried on a sketch, so that the text is read and written once,
// and only if the result is within the limits.
func Apply(document []byte, ops []diag.PatchOp, maxBytes, maxDepth int) ([]byte, error) {
	doc, err := value.Decode(document)
	if err != nil {
		return nil, err
	}
	s := sketch{doc: doc, room: maxBytes}
	tooLarge := diag.Errorf(diag.TooLarge, "the patched workflow is past max_request_bytes (%d)", maxBytes)
	var exact []diag.PatchOp
	for i, op := range ops {
		if err := s.try(&op); err != nil {
			refusal := diag.Errorf(diag.InvalidParams, "operation %d of the patch (%s %s) can't be applied: %v", i, op.Op, ops[i].Path, err)
			refusal.Diagnostics = []diag.Diagnostic{diag.Problem(diag.InvalidValue, value.Index("/patch", i), "%v", err)}
			return nil, refusal
		}
		if s.room < 0 {
			return nil, diag.Errorf(diag.TooLarge, "what the patch copies is past max_request_bytes (%d)", maxBytes)
		}
		if s.depth > maxDepth {
			return nil, diag.Errorf(diag.TooLarge, "the patched workflow is nested past max_depth (%d)", maxDepth)
		}
		if op.Op != "test" {
			exact = append(exact, op)
		}
	}
	if bytes, _ := value.Size(s.doc, maxBytes); bytes > maxBytes {
		return nil, tooLarge
	}
	if document, err = Exact(document, exact); err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the patch can't be applied: %v", err)
	}
	if len(document) > maxBytes {
		return nil, tooLarge
	}
	return document, nil
}

// resolve replaces each "/steps/@id" with the place of that step, which may be nested below.
func resolve(doc any, path string) (string, error) {
	if !strings.Contains(path, "/steps/@") {
		return path, nil
	}
	resolved := ""
	for _, token := range value.Tokens(path) {
		id, isID := strings.CutPrefix(token, "@")
		list, _ := value.At(doc, resolved)
		if _, isList := list.([]any); !isID || !isList || !strings.HasSuffix(resolved, "/steps") {
			resolved = value.Key(resolved, token)
			continue
		}
		place := findStep(list, func(other string) bool { return other == id })
		if resolved += place; place == "" {
			var ids []string
			findStep(list, func(other string) bool { ids = append(ids, other); return false })
			return "", fmt.Errorf("there is no step %q%s", id, diag.Hint(id, slices.Sorted(slices.Values(ids))))
		}
	}
	return resolved, nil
}

// findStep returns the pointer from a list to the first step in it, or in its blocks, whose id is wanted; or "".
func findStep(steps any, wanted func(id string) bool) string {
	within := func(v any) string {
		block, _ := v.(map[string]any)
		if place := findStep(block["steps"], wanted); place != "" {
			return "/steps" + place
		}
		return ""
	}
	list, _ := steps.([]any)
	for i, v := range list {
		step, _ := v.(map[string]any)
		if id, ok := step["id"].(string); ok && wanted(id) {
			return value.Index("", i)
		}
		if place := within(step); place != "" {
			return value.Index("", i) + place
		}
		cases, _ := step["switch"].([]any)
		for j, each := range cases {
			if place := within(each); place != "" {
				return value.Index(value.Index("", i)+"/switch", j) + place
			}
		}
		branches, _ := step["parallel"].(map[string]any)
		for _, name := range value.Keys(branches) {
			if place := within(branches[name]); place != "" {
				return value.Key(value.Index("", i)+"/parallel", name) + place
			}
		}
	}
	return ""
}
