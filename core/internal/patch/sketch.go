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

// sketch is a document as the operations so far have left it. It has no order of
// keys, and a copy shares the memory of its original.
type sketch struct {
	doc any
	// room is the bytes that may still be copied.
	room int
	// depth is the deepest that an operation has made it.
	depth int
}

var operations = []string{"add", "remove", "replace", "move", "copy", "test"}

// try applies an operation, and leaves its paths as plain JSON Pointers.
func (s *sketch) try(op *diag.PatchOp) (err error) {
	if !slices.Contains(operations, op.Op) {
		return fmt.Errorf("there is no operation %q%s", op.Op, diag.Hint(op.Op, operations))
	}
	needsValue, needsFrom := op.Op == "add" || op.Op == "replace" || op.Op == "test", op.Op == "move" || op.Op == "copy"
	if needsValue && op.Value == nil || needsFrom && op.From == "" {
		return errors.New(`"add", "replace" and "test" need a "value"; "move" and "copy" need a "from"`)
	}
	for _, path := range []*string{&op.Path, &op.From} {
		if *path, err = resolve(s.doc, *path); err != nil {
			return err
		}
	}
	var v any
	if needsValue {
		v, err = value.Decode(op.Value)
	} else if needsFrom {
		v, err = value.At(s.doc, op.From)
	}
	if err != nil {
		return err
	}
	return s.apply(*op, v)
}

// apply takes the value that the operation gives, or that stands at its "from".
func (s *sketch) apply(op diag.PatchOp, v any) error {
	if op.Op == "test" {
		found, err := value.At(s.doc, op.Path)
		if err == nil && !value.Equal(found, v) {
			err = fmt.Errorf("the test failed: the value is %s", value.Preview(value.Encode(found), 80))
		}
		return err
	}
	bytes, depth := value.Size(v, math.MaxInt) // The room has bounded what is shared.
	s.depth = max(s.depth, strings.Count(op.Path, "/")+depth)
	switch op.Op {
	case "copy":
		s.room -= bytes
	case "move":
		if err := s.change("remove", op.From, nil); err != nil {
			return err
		}
	}
	return s.change(op.Op, op.Path, v)
}

// change takes any operation but "remove" and "replace" for "add".
func (s *sketch) change(op, path string, v any) (err error) {
	tokens, mustExist := value.Tokens(path), path
	if op != "remove" && op != "replace" && strings.HasPrefix(path, "/") {
		op, mustExist = "add", path[:strings.LastIndex(path, "/")]
	}
	if _, err := value.At(s.doc, mustExist); err != nil {
		return err
	}
	if path == "" && op == "remove" {
		return errors.New("the whole workflow can't be removed")
	}
	s.doc, err = changed(s.doc, tokens, op, v)
	return err
}

// changed copies what lies on the way to the change. All of that way exists, but for the place of an "add".
func changed(parent any, tokens []string, op string, v any) (_ any, err error) {
	if len(tokens) == 0 {
		return v, nil
	}
	token, last := tokens[0], len(tokens) == 1
	switch parent := parent.(type) {
	case map[string]any:
		object := maps.Clone(parent)
		if object[token], err = changed(parent[token], tokens[1:], op, v); last && op == "remove" {
			delete(object, token)
		}
		return object, err
	case []any:
		i, err := strconv.Atoi(token)
		if token == "-" {
			i, err = len(parent), nil
		}
		switch list := slices.Clone(parent); {
		case err != nil || i < 0 || i > len(list):
			return nil, fmt.Errorf(`there is no place %q in a list of %d; "-" is its end`, token, len(list))
		case last && op == "add":
			return slices.Insert(list, i, v), nil
		case last && op == "remove":
			return slices.Delete(list, i, i+1), nil
		default:
			list[i], err = changed(list[i], tokens[1:], op, v)
			return list, err
		}
	}
	return nil, fmt.Errorf("there is no %q in a value that is neither an object nor a list", token)
}
