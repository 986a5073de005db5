package schema

import (
	"maps"
	"regexp"
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// Past these sizes a shape stops taking in detail.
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

func learn(old map[string]any, v any, depth int) map[string]any {
	if depth > maxShapeDepth {
		return map[string]any{}
	}
	shape := map[string]any{}
	maps.Copy(shape, old)
	kinds, _ := old["type"].([]any)
	name := kindNames[KindOf(v)]
	isNew := !contains(kinds, name)
	if isNew {
		shape["type"] = append(slices.Clone(kinds), name)
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v[:min(len(v), maxShapeItems)] {
			items, _ := shape["items"].(map[string]any)
			shape["items"] = learn(items, item, depth+1)
		}
	case map[string]any:
		learnObject(shape, v, isNew, depth)
	}
	return shape
}

func learnObject(shape, object map[string]any, isFirst bool, depth int) {
	known, _ := shape["properties"].(map[string]any)
	names := value.Keys(object)
	extra, isMap := shape["additionalProperties"].(map[string]any)
	if isMap || len(known) > maxShapeFields || len(names) > maxShapeFields || slices.ContainsFunc(names, func(n string) bool { return !fieldLike.MatchString(n) }) {
		for _, name := range names[:min(len(names), maxShapeItems)] {
			extra = learn(extra, object[name], depth+1)
		}
		delete(shape, "properties")
		delete(shape, "required")
		if shape["additionalProperties"] = extra; extra == nil {
			shape["additionalProperties"] = map[string]any{}
		}
		return
	}
	props, required := map[string]any{}, []any{}
	maps.Copy(props, known)
	always, _ := shape["required"].([]any)
	for _, name := range names {
		prop, _ := props[name].(map[string]any)
		if props[name] = learn(prop, object[name], depth+1); isFirst || contains(always, name) {
			required = append(required, name)
		}
	}
	shape["properties"], shape["required"] = props, required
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
