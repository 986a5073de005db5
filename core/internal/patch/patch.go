package patch

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Exact applies operations whose paths are plain JSON Pointers. It has no
// limits, so it is only for patches that wf has made or tried itself.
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
// that id. It applies all of it or none. If the patch is at fault, the error is a *diag.Error.
// MaxBytes bounds the result, and also the sum of what the patch copies.
func Apply(document []byte, ops []diag.PatchOp, maxBytes, maxDepth int) ([]byte, error) {
	exact, err := tryPatch(document, ops, maxBytes, maxDepth)
	if err != nil {
		return nil, err
	}
	patched, err := Exact(document, exact)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the patch can't be applied: %v", err)
	}
	if len(patched) > maxBytes {
		return nil, resultTooLarge(maxBytes)
	}
	return patched, nil
}

// tryPatch makes a dry run. It returns the operations that change the document, with plain JSON Pointers.
func tryPatch(document []byte, ops []diag.PatchOp, maxBytes, maxDepth int) ([]diag.PatchOp, error) {
	doc, err := value.Decode(document)
	if err != nil {
		return nil, err
	}
	run := dryRun{doc: doc}
	var exact []diag.PatchOp
	for i, op := range ops {
		resolved, err := run.try(op)
		if err != nil {
			return nil, refusal(i, op, err)
		}
		if run.copiedBytes > maxBytes {
			return nil, diag.Errorf(diag.TooLarge, "what the patch copies exceeds max_request_bytes (%d)", maxBytes)
		}
		if run.depth > maxDepth {
			return nil, diag.Errorf(diag.TooLarge, "the patched workflow is nested deeper than max_depth (%d)", maxDepth)
		}
		if op.Op != "test" {
			exact = append(exact, resolved)
		}
	}
	if size, _ := value.Size(run.doc, maxBytes); size > maxBytes {
		return nil, resultTooLarge(maxBytes)
	}
	return exact, nil
}

// refusal is the error for the operation at an index of the patch.
func refusal(index int, op diag.PatchOp, cause error) error {
	err := diag.Errorf(diag.InvalidParams,
		"operation %d of the patch (%s %s) can't be applied: %v", index, op.Op, op.Path, cause)
	err.Diagnostics = []diag.Diagnostic{diag.Problem(diag.InvalidValue, value.Index("/patch", index), "%v", cause)}
	return err
}

func resultTooLarge(maxBytes int) error {
	return diag.Errorf(diag.TooLarge, "the patched workflow exceeds max_request_bytes (%d)", maxBytes)
}
