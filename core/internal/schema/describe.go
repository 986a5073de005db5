package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

var kindNames = map[Kind]string{
	Dyn: "any", Never: "nothing", Null: "null", Bool: "boolean", Int: "integer", Number: "number", String: "string",
	List: "array", Object: "object", Bytes: "bytes", Time: "timestamp", Duration: "duration",
}

// String describes the type briefly, for a message.
func (t *Type) String() string { return t.Describe(120) }

// Describe writes the type in one line, such as {id: integer, tags?: string[]},
// as deeply as fits in about size bytes.
func (t *Type) Describe(size int) string {
	text := t.describe(1)
	for depth := 2; depth <= 7 && len(text) <= size; depth++ {
		deeper := t.describe(depth)
		if len(deeper) > size {
			break
		}
		text = deeper
	}
	return value.Preview([]byte(text), 4*size)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// IsName reports whether an expression can write the name after a dot.
func IsName(name string) bool { return plainName.MatchString(name) }

func (t *Type) describe(depth int) string {
	var parts []string
	switch {
	case t.Enum != nil && !t.Literal && len(t.Enum) <= maxEnum:
		for _, v := range t.Enum {
			parts = append(parts, string(value.Encode(v)))
		}
		return strings.Join(parts, "|")
	case t.Kind == Union:
		for _, alt := range t.Variants() {
			if text := alt.describe(depth); !slices.Contains(parts, text) {
				parts = append(parts, text)
			}
		}
		return strings.Join(parts, "|")
	case t.Kind == Optional:
		return "optional " + t.Items.describe(depth)
	case t.Kind == List && depth >= 0 && t.Items.Kind != Never:
		items := t.Items.describe(depth - 1)
		if t.Items.Kind == Union || len(t.Items.Enum) > 1 && !t.Items.Literal {
			items = "(" + items + ")"
		}
		return items + "[]"
	case t.Kind == Object && depth > 0:
		return t.describeObject(depth)
	}
	return kindNames[t.Kind]
}

func (t *Type) describeObject(depth int) string {
	var parts []string
	for _, name := range t.Names() {
		prop, label := t.Props[name], name
		if !IsName(name) {
			label = string(value.Encode(name))
		}
		if !t.Required[name] {
			label += "?"
		}
		label += ": " + prop.describe(depth-1)
		if v, ok := prop.Default(); ok && v != nil {
			label += " = " + value.Preview(value.Encode(v), 30)
		}
		parts = append(parts, label)
	}
	switch {
	case t.Extra == nil:
	case t.Extra.Kind != Dyn:
		parts = append(parts, "*: "+t.Extra.describe(depth-1))
	case len(parts) == 0:
		return kindNames[Object]
	default:
		parts = append(parts, "...")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Doc writes the type as a JSON Schema. Recursion, and parts past a budget, allow anything.
func (t *Type) Doc() map[string]any {
	budget := 2000
	return t.doc(nil, &budget)
}

func (t *Type) doc(open []*Type, budget *int) map[string]any {
	doc := map[string]any{}
	if *budget--; *budget < 0 || len(open) > 30 || slices.Contains(open, t) || t.Kind == Dyn || t.Kind == Never {
		return doc
	}
	open = append(open, t)
	if t.Kind == Union {
		var alts []any
		for _, alt := range t.Alts {
			alts = append(alts, alt.doc(open, budget))
		}
		return map[string]any{"anyOf": alts}
	}
	doc["type"] = kindNames[t.Kind]
	if t.Enum != nil && !t.Literal {
		doc["enum"] = t.Enum
	}
	if t.Kind == List {
		doc["items"] = t.Items.doc(open, budget)
	}
	if t.Extra != nil && (t.Extra.Kind != Dyn || len(t.Props) > 0) {
		doc["additionalProperties"] = t.Extra.doc(open, budget)
	}
	if t.Kind == Object && (t.Extra == nil || len(t.Props) > 0) {
		props, required := map[string]any{}, []any{}
		for _, name := range t.Names() {
			props[name] = t.Props[name].doc(open, budget)
			if t.Required[name] {
				required = append(required, name)
			}
		}
		doc["properties"], doc["required"] = props, required
	}
	return doc
}

// Change is one difference between two versions of a type.
type Change struct {
	// Path is a JSON Pointer to the field, with 0 for any item.
	Path     string
	Was, Now string
}

// Diff returns the fields that differ between two versions of a type.
func Diff(was, now *Type) []Change {
	return diff("", was, now, map[[2]*Type]bool{})
}

func diff(path string, was, now *Type, seen map[[2]*Type]bool) []Change {
	if seen[[2]*Type{was, now}] {
		return nil
	}
	seen[[2]*Type{was, now}] = true
	switch {
	case was.Kind == List && now.Kind == List:
		return diff(path+"/0", was.Items, now.Items, seen)
	case was.Kind != Object || now.Kind != Object:
		if a, b := was.withRules(), now.withRules(); a != b {
			return []Change{{path, a, b}}
		}
		return nil
	}
	var changes []Change
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(was.Names(), now.Names()...)))) {
		if was.Props[name] != nil && now.Props[name] != nil && was.Required[name] == now.Required[name] {
			changes = append(changes, diff(value.Key(path, name), was.Props[name], now.Props[name], seen)...)
		} else {
			changes = append(changes, Change{value.Key(path, name), was.field(name), now.field(name)})
		}
	}
	return changes
}

func (t *Type) withRules() string {
	text := t.String()
	for _, b := range t.bounds {
		text += fmt.Sprintf(", %s %s", b.keyword, value.Encode(b.limit))
	}
	for _, pattern := range t.patterns {
		text += ", pattern " + pattern.String()
	}
	return text
}

func (t *Type) field(name string) string {
	switch {
	case t.Props[name] == nil:
		return "absent"
	case t.Required[name]:
		return t.Props[name].String() + " (required)"
	}
	return t.Props[name].String() + " (optional)"
}
