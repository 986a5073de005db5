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
func Apply(document []byte, ops []diag.PatchOp, maxBytes int) ([]byte, error) {
	for i, op := range ops {
		var err error
		if document, err = applyOne(document, op); err != nil {
			refusal := diag.Errorf(diag.InvalidParams, "operation %d of the patch (%s %s) can't be applied: %v", i, op.Op, op.Path, err)
			refusal.Diagnostics = []diag.Diagnostic{diag.Problem(diag.InvalidValue, value.Index("/patch", i), "%v", err)}
			return nil, refusal
		}
		if len(document) > maxBytes {
			return nil, diag.Errorf(diag.TooLarge, "the patched workflow is past max_request_bytes (%d)", maxBytes)
		}
	}
	return document, nil
}

var operations = []string{"add", "remove", "replace", "move", "copy", "test"}

func applyOne(document []byte, op diag.PatchOp) ([]byte, error) {
	if !slices.Contains(operations, op.Op) {
		return nil, fmt.Errorf("there is no operation %q%s", op.Op, diag.Hint(op.Op, operations))
	}
	needsValue, needsFrom := op.Op == "add" || op.Op == "replace" || op.Op == "test", op.Op == "move" || op.Op == "copy"
	if needsValue && op.Value == nil || needsFrom && op.From == "" {
		return nil, fmt.Errorf(`"add", "replace" and "test" need a "value"; "move" and "copy" need a "from"`)
	}
	doc, err := value.Decode(document)
	if err != nil {
		return nil, err
	}
	for _, path := range []*string{&op.Path, &op.From} {
		if *path, err = resolve(doc, *path); err != nil {
			return nil, err
		}
	}
	// The library's errors don't say which part of a path is missing.
	mustExist := []string{op.From, op.Path}
	if op.Op == "add" || needsFrom {
		mustExist[1] = op.Path[:max(strings.LastIndex(op.Path, "/"), 0)]
	}
	for _, path := range mustExist {
		if _, err := value.At(doc, path); err != nil {
			return nil, err
		}
	}
	return Exact(document, []diag.PatchOp{op})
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
		places := map[string]string{}
		findSteps(list, resolved, places)
		if resolved = places[id]; resolved == "" {
			return "", fmt.Errorf("there is no step %q%s", id, diag.Hint(id, value.Keys(places)))
		}
	}
	return resolved, nil
}

// findSteps notes where each step of a list stands, and each step of the blocks in them.
func findSteps(steps any, path string, places map[string]string) {
	list, _ := steps.([]any)
	for i, v := range slices.Backward(list) { // Of two steps with one id, the first wins.
		step, _ := v.(map[string]any)
		at := value.Index(path, i)
		findSteps(step["steps"], at+"/steps", places)
		cases, _ := step["switch"].([]any)
		for j, each := range cases {
			block, _ := each.(map[string]any)
			findSteps(block["steps"], value.Index(at+"/switch", j)+"/steps", places)
		}
		branches, _ := step["parallel"].(map[string]any)
		for name, each := range branches {
			block, _ := each.(map[string]any)
			findSteps(block["steps"], value.Key(at+"/parallel", name)+"/steps", places)
		}
		if id, ok := step["id"].(string); ok {
			places[id] = at
		}
	}
}
