package patch

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// dryRun is a decoded document as the operations so far have left it. No value in it is
// ever modified, so a copy shares the memory of its original and costs nothing.
type dryRun struct {
	doc any
	// copiedBytes is the size of all that has been copied. A few copies of copies can make a huge document.
	copiedBytes int
	// depth is the deepest that an operation has made the document.
	depth int
}

var operations = []string{"add", "remove", "replace", "move", "copy", "test"}

func needsValue(op diag.PatchOp) bool { return op.Op == "add" || op.Op == "replace" || op.Op == "test" }
func needsFrom(op diag.PatchOp) bool  { return op.Op == "move" || op.Op == "copy" }

// try applies an operation, and returns it with plain JSON Pointers as its paths.
func (r *dryRun) try(op diag.PatchOp) (diag.PatchOp, error) {
	if err := checkFields(op); err != nil {
		return diag.PatchOp{}, err
	}
	var err error
	op.Path, err = resolvePath(r.doc, op.Path)
	if err != nil {
		return diag.PatchOp{}, err
	}
	op.From, err = resolvePath(r.doc, op.From)
	if err != nil {
		return diag.PatchOp{}, err
	}
	if err := r.apply(op); err != nil {
		return diag.PatchOp{}, err
	}
	return op, nil
}

func checkFields(op diag.PatchOp) error {
	if !slices.Contains(operations, op.Op) {
		return fmt.Errorf("there is no operation %q%s", op.Op, diag.Hint(op.Op, operations))
	}
	lacksValue := needsValue(op) && op.Value == nil
	lacksFrom := needsFrom(op) && op.From == ""
	if lacksValue || lacksFrom {
		return errors.New(`"add", "replace" and "test" need a "value"; "move" and "copy" need a "from"`)
	}
	return nil
}

// operand returns the value that an operation gives, or that stands at its "from". A "remove" has none.
func (r *dryRun) operand(op diag.PatchOp) (any, error) {
	switch {
	case needsValue(op):
		return value.Decode(op.Value)
	case needsFrom(op):
		return value.At(r.doc, op.From)
	}
	return nil, nil
}

func (r *dryRun) apply(op diag.PatchOp) error {
	v, err := r.operand(op)
	if err != nil {
		return err
	}
	if op.Op == "test" {
		return r.test(op.Path, v)
	}
	// Measuring needs no limit of its own, since the limit on copiedBytes has bounded the document.
	size, depth := value.Size(v, math.MaxInt)
	r.depth = max(r.depth, strings.Count(op.Path, "/")+depth)
	switch op.Op {
	case "copy":
		r.copiedBytes += size
		return r.change("add", op.Path, v)
	case "move":
		if err := r.change("remove", op.From, nil); err != nil {
			return err
		}
		return r.change("add", op.Path, v)
	}
	return r.change(op.Op, op.Path, v)
}

func (r *dryRun) test(path string, want any) error {
	const previewBytes = 80
	found, err := value.At(r.doc, path)
	if err != nil {
		return err
	}
	if !value.Equal(found, want) {
		return fmt.Errorf("the test failed: the value is %s", value.Preview(value.Encode(found), previewBytes))
	}
	return nil
}

// change makes one edit. Op is "add", "remove" or "replace".
func (r *dryRun) change(op, path string, v any) error {
	mustExist := path
	if op == "add" && strings.HasPrefix(path, "/") {
		mustExist = path[:strings.LastIndex(path, "/")]
	}
	if _, err := value.At(r.doc, mustExist); err != nil {
		return err
	}
	if path == "" && op == "remove" {
		return errors.New("the whole workflow can't be removed")
	}
	doc, err := changed(r.doc, value.Tokens(path), op, v)
	if err != nil {
		return err
	}
	r.doc = doc
	return nil
}

// changed returns parent with the edit made at the tokens. It copies only what lies on
// the way there. All of that way exists, except for the place of an "add".
func changed(parent any, tokens []string, op string, v any) (any, error) {
	if len(tokens) == 0 {
		return v, nil
	}
	switch parent := parent.(type) {
	case map[string]any:
		return changedObject(parent, tokens, op, v)
	case []any:
		return changedList(parent, tokens, op, v)
	}
	return nil, fmt.Errorf("there is no %q in a value that is neither an object nor a list", tokens[0])
}

func changedObject(parent map[string]any, tokens []string, op string, v any) (any, error) {
	key := tokens[0]
	object := maps.Clone(parent)
	if len(tokens) == 1 && op == "remove" {
		delete(object, key)
		return object, nil
	}
	member, err := changed(parent[key], tokens[1:], op, v)
	if err != nil {
		return nil, err
	}
	object[key] = member
	return object, nil
}

func changedList(parent []any, tokens []string, op string, v any) (any, error) {
	i, err := listIndex(tokens[0], len(parent))
	if err != nil {
		return nil, err
	}
	list := slices.Clone(parent)
	isLast := len(tokens) == 1
	if isLast && op == "add" {
		return slices.Insert(list, i, v), nil
	}
	if isLast && op == "remove" {
		return slices.Delete(list, i, i+1), nil
	}
	item, err := changed(list[i], tokens[1:], op, v)
	if err != nil {
		return nil, err
	}
	list[i] = item
	return list, nil
}

// listIndex reads a token as a place in a list of that length, which may be its end.
func listIndex(token string, length int) (int, error) {
	if token == "-" {
		return length, nil
	}
	i, err := strconv.Atoi(token)
	if err != nil || i < 0 || i > length {
		return 0, fmt.Errorf(`there is no place %q in a list of %d; "-" is its end`, token, length)
	}
	return i, nil
}
