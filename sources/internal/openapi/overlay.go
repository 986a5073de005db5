package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	pathspec "github.com/theory/jsonpath/spec"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

// overlay is a file of corrections to a spec, in the format of OpenAPI Overlay 1.0.
type overlay struct {
	path string
	data []byte
	// actions are applied in order, each to the result of the one before.
	actions []any
}

// actionKeys are the keys of an action, apart from extensions.
var actionKeys = []string{"target", "description", "update", "remove"}

// withOverlay returns the document as the overlay at path corrects it, and a warning for each action
// whose target matches nothing. The files that the document refers to stay as they are.
func (d *document) withOverlay(path string) (*document, []diag.Diagnostic, error) {
	o, err := readOverlay(path)
	if err != nil {
		return nil, nil, err
	}
	root, err := decodeTree(d.text)
	if err != nil {
		return nil, nil, err
	}
	var warnings []diag.Diagnostic
	for i, action := range o.actions {
		isMatched, err := applyAction(root, asObject(action))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", o.placeOf(i), err)
		}
		if !isMatched {
			warnings = append(warnings, diag.Warning(diag.InvalidConfig, "/overlay",
				"%s: the target %s matches nothing in the spec", o.placeOf(i), asObject(action)["target"]))
		}
	}
	corrected, err := newDocument(d.name, encode(root), d.readFile)
	return corrected, warnings, err
}

func readOverlay(path string) (*overlay, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	root, err := parseFile(path, data)
	if err != nil {
		return nil, err
	}
	version := asObject(root)["overlay"]
	if version == nil {
		return nil, fmt.Errorf(`%s is not an overlay: it has no "overlay": "1.0.0"`, path)
	}
	// In YAML, a version without quotes may be a number.
	if !strings.HasPrefix(plainText(version)+".", "1.0.") {
		return nil, fmt.Errorf("%s is Overlay %.20s, and wf reads 1.0", path, plainText(version))
	}
	actions, isList := asObject(root)["actions"].([]any)
	if !isList {
		return nil, fmt.Errorf(`%s needs "actions", which is a list`, path)
	}
	return &overlay{path: path, data: data, actions: actions}, nil
}

// placeOf returns the file and the line of an action, such as "fix.yaml:7".
func (o *overlay) placeOf(action int) string {
	return fmt.Sprintf("%s:%d", o.path, jsonfile.Line(o.path, o.data, fmt.Sprint("/actions/", action)))
}

// applyAction changes root in place, and reports whether the action's target matched anything.
func applyAction(root any, action object) (bool, error) {
	if err := checkAction(action); err != nil {
		return false, err
	}
	target, err := jsonpath.Parse(asText(action["target"]))
	if err != nil {
		return false, fmt.Errorf("the target is not a JSONPath (%w); a key such as a path goes in brackets: $.paths['/pets']", err)
	}
	matches := target.SelectLocated(root).Deduplicate()
	// Going backward, a removal moves none of the matches that are still to come.
	matches.Sort()
	for _, match := range slices.Backward(matches) {
		if action["remove"] == true {
			err = removeAt(root, match.Path)
		} else {
			err = updateAt(root, match.Path, encode(action["update"]))
		}
		if err != nil {
			return false, err
		}
	}
	return len(matches) > 0, nil
}

func checkAction(action object) error {
	for _, key := range sortedKeys(action) {
		if !slices.Contains(actionKeys, key) && !isExtension(key) {
			return fmt.Errorf("unknown key %q%s", key, diag.Hint(key, actionKeys))
		}
	}
	if asText(action["target"]) == "" {
		return errors.New(`an action needs a "target", which is a JSONPath such as $.components.schemas.Pet`)
	}
	if action["update"] == nil && action["remove"] != true {
		return errors.New(`an action needs "update" or "remove": true`)
	}
	return nil
}

// updateAt merges an update into the object at path, or adds it to the list there.
// The update is JSON text, so that each match gets a copy of its own.
func updateAt(root any, path pathspec.NormalizedPath, text json.RawMessage) error {
	update, err := decodeTree(text)
	if err != nil {
		return err
	}
	switch match := valueAt(root, path.Pointer()).(type) {
	case object:
		if asObject(update) == nil {
			return fmt.Errorf(`the target matches the object at %s, so "update" must be an object`, path)
		}
		mergeUpdate(match, update)
	case []any:
		// A list as the update gives its items, as Overlay 1.1 spells out.
		items, isList := update.([]any)
		if !isList {
			items = []any{update}
		}
		setAt(root, path, append(match, items...))
	default:
		return fmt.Errorf("the target matches %s, which is neither an object nor a list; update the object that holds it", path)
	}
	return nil
}

// mergeUpdate merges objects to any depth, and joins lists. Any other update replaces the old value.
func mergeUpdate(old, update any) any {
	members := asObject(old)
	if members != nil && asObject(update) != nil {
		for name, member := range asObject(update) {
			members[name] = mergeUpdate(members[name], member)
		}
		return members
	}
	if asList(old) != nil && asList(update) != nil {
		return append(asList(old), asList(update)...)
	}
	return update
}

func removeAt(root any, path pathspec.NormalizedPath) error {
	if len(path) == 0 {
		return errors.New("the whole spec can't be removed")
	}
	parentPath := path[:len(path)-1]
	parent := valueAt(root, parentPath.Pointer())
	switch last := path[len(path)-1].(type) {
	case pathspec.Name:
		delete(asObject(parent), string(last))
	case pathspec.Index:
		setAt(root, parentPath, slices.Delete(asList(parent), int(last), int(last)+1))
	}
	return nil
}

// setAt replaces the value at a path, which is not the root's.
func setAt(root any, path pathspec.NormalizedPath, value any) {
	parent := valueAt(root, path[:len(path)-1].Pointer())
	switch last := path[len(path)-1].(type) {
	case pathspec.Name:
		asObject(parent)[string(last)] = value
	case pathspec.Index:
		asList(parent)[last] = value
	}
}
