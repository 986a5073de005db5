package workflow

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Put returns the patch that adds or replaces a value. Op is "add" or "replace".
func Put(op, path string, v any) []diag.PatchOp {
	return []diag.PatchOp{{Op: op, Path: path, Value: value.Encode(v)}}
}

// Rename returns the patch that gives the key at path another name.
func Rename(path, name string) []diag.PatchOp {
	parent := path[:strings.LastIndex(path, "/")]
	return []diag.PatchOp{{Op: "move", From: path, Path: value.Key(parent, name)}}
}
