package author

import (
	"maps"
	"slices"
	"strconv"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// maxOutputParts bounds the parts of one output that are looked at.
const maxOutputParts = 100_000

// origins maps a value's JSON to the expression that reads it from an earlier step.
type origins map[string]string

// of returns the expression that reads v, or "".
func (o origins) of(v any) string { return o[string(value.Encode(v))] }

// hasPartOf reports whether some item or field of v, at any depth, came from an earlier step.
func (o origins) hasPartOf(v any) bool {
	parts, _ := v.([]any)
	if object, ok := v.(map[string]any); ok {
		parts = slices.Collect(maps.Values(object))
	}
	return slices.ContainsFunc(parts, func(part any) bool { return o.of(part) != "" || o.hasPartOf(part) })
}

// outputPart is a value in an output, with the expression that reads it.
type outputPart struct {
	expression string
	value      any
	typ        *schema.Type
}

// add notes where each part of an output stands. The latest step wins, and within
// it the shortest expression, which is why the search goes breadth first.
func (o origins) add(expression string, output any, t *schema.Type) {
	seen := map[string]bool{}
	queue := []outputPart{{expression: expression, value: output, typ: t}}
	for range maxOutputParts {
		if len(queue) == 0 {
			return
		}
		part := queue[0]
		queue = part.appendChildren(queue[1:])
		key := string(value.Encode(part.value))
		if !isTrivial(part.value) && !seen[key] {
			seen[key] = true
			o[key] = part.expression
		}
	}
}

func (p outputPart) appendChildren(parts []outputPart) []outputPart {
	t := p.typ.NonNull()
	switch v := p.value.(type) {
	case []any:
		for i, item := range v {
			expression := p.expression + "[" + strconv.Itoa(i) + "]"
			parts = append(parts, outputPart{expression: expression, value: item, typ: orDyn(t.Items)})
		}
	case map[string]any:
		for _, name := range value.Keys(v) {
			object := p.expression
			declared := fieldType(t, name)
			if declared == nil && t.Kind != schema.Dyn {
				object = "dyn(" + object + ")" // The check refuses to read an undeclared field otherwise.
			}
			parts = append(parts, outputPart{expression: field(object, name), value: v[name], typ: orDyn(declared)})
		}
	}
	return parts
}

// isTrivial reports whether a value is so common that meeting it again shows nothing.
func isTrivial(v any) bool {
	switch v := v.(type) {
	case nil, bool:
		return true
	case string:
		return len(v) < 2
	case int64:
		return v > -10 && v <= 10
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	return false
}
