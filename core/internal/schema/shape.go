package schema

import (
	"maps"
	"regexp"
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// A learned shape is a JSON Schema that describes the outputs seen so far of a
// capability that declares none. Beyond these sizes it takes in no more detail.
const (
	maxShapeFields = 60
	maxShapeDepth  = 8
	maxShapeItems  = 50
)

// fieldLike tells the names that a programmer gives from keys that are data, such as ids and addresses.
var fieldLike = regexp.MustCompile(`^[A-Za-z_$@][A-Za-z_-]{0,39}\d{0,3}[A-Za-z_-]{0,20}$`)

// Learn returns the JSON Schema shape, widened to fit v too. A nil shape fits
// nothing yet. The result holds field names and types, and no values.
func Learn(shape map[string]any, v any) map[string]any { return learn(shape, v, 0) }

// learn leaves old as it is.
func learn(old map[string]any, v any, depth int) map[string]any {
	if depth > maxShapeDepth {
		return map[string]any{}
	}
	shape := map[string]any{}
	maps.Copy(shape, old)
	kinds, _ := old["type"].([]any)
	name := kindNames[KindOf(v)]
	isFirstOfKind := !contains(kinds, name)
	if isFirstOfKind {
		shape["type"] = append(slices.Clone(kinds), name)
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v[:min(len(v), maxShapeItems)] {
			items, _ := shape["items"].(map[string]any)
			shape["items"] = learn(items, item, depth+1)
		}
	case map[string]any:
		if isMap(shape, v) {
			learnMap(shape, v, depth)
		} else {
			learnFields(shape, v, isFirstOfKind, depth)
		}
	}
	return shape
}

// isMap reports whether the keys of the objects at this place are data, and not the names of fields.
// Once a place is a map, it stays one.
func isMap(shape, object map[string]any) bool {
	_, wasMap := shape["additionalProperties"].(map[string]any)
	known, _ := shape["properties"].(map[string]any)
	if wasMap || len(known) > maxShapeFields || len(object) > maxShapeFields {
		return true
	}
	for name := range object {
		if !fieldLike.MatchString(name) {
			return true
		}
	}
	return false
}

// learnMap learns one shape for all of the object's values, and forgets the keys.
func learnMap(shape, object map[string]any, depth int) {
	values, _ := shape["additionalProperties"].(map[string]any)
	names := value.Keys(object)
	for _, name := range names[:min(len(names), maxShapeItems)] {
		values = learn(values, object[name], depth+1)
	}
	if values == nil {
		values = map[string]any{}
	}
	shape["additionalProperties"] = values
	delete(shape, "properties")
	delete(shape, "required")
}

// learnFields learns a shape for each field. A field is required as long as every object has had it.
func learnFields(shape, object map[string]any, isFirstObject bool, depth int) {
	known, _ := shape["properties"].(map[string]any)
	wasRequired, _ := shape["required"].([]any)
	props := map[string]any{}
	maps.Copy(props, known)
	required := []any{}
	for _, name := range value.Keys(object) {
		prop, _ := props[name].(map[string]any)
		props[name] = learn(prop, object[name], depth+1)
		if isFirstObject || contains(wasRequired, name) {
			required = append(required, name)
		}
	}
	shape["properties"] = props
	shape["required"] = required
}

// Learned returns the schema of a shape. A place where only null was seen may hold anything.
func Learned(shape map[string]any) *Schema {
	s, _ := New(withoutNulls(shape))
	return s
}

func withoutNulls(node any) any {
	shape, ok := node.(map[string]any)
	if !ok {
		return node
	}
	out := map[string]any{}
	if !value.Equal(shape["type"], []any{"null"}) {
		for key, child := range shape {
			out[key] = withoutNulls(child)
		}
	}
	return out
}
