package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

var kindNames = map[Kind]string{
	Dyn:      "any",
	Never:    "nothing",
	Null:     "null",
	Bool:     "boolean",
	Int:      "integer",
	Number:   "number",
	String:   "string",
	List:     "array",
	Object:   "object",
	Bytes:    "bytes",
	Time:     "timestamp",
	Duration: "duration",
}

const maxDescribeDepth = 7

// String describes the type briefly, for a message.
func (t *Type) String() string { return t.Describe(120) }

// Describe writes the type in one line, such as {id: integer, tags?: string[]},
// as deeply as fits in about size bytes. The first level is written even if it
// is longer, up to four times that size.
func (t *Type) Describe(size int) string { return t.DescribeLevels(1, size) }

// DescribeLevels is Describe, but always writes that many levels.
func (t *Type) DescribeLevels(levels, size int) string {
	description := t.describe(levels)
	for depth := levels + 1; depth <= maxDescribeDepth && len(description) <= size; depth++ {
		deeper := t.describe(depth)
		if len(deeper) > size {
			break
		}
		description = deeper
	}
	return value.Preview([]byte(description), 4*size)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// IsName reports whether an expression can write the name after a dot.
func IsName(name string) bool { return plainName.MatchString(name) }

// describe goes depth levels into the type, and names only the kind of what lies deeper.
func (t *Type) describe(depth int) string {
	switch {
	case t.IsFile:
		return "file"
	case t.hasDeclaredEnum() && len(t.Enum) <= maxEnum:
		return t.describeEnum()
	case t.Kind == Union:
		return t.describeUnion(depth)
	case t.Kind == Optional:
		return "optional " + t.Items.describe(depth)
	case t.Kind == List && depth >= 0 && t.Items.Kind != Never:
		return t.listOf(t.Items.describe(depth - 1))
	case t.Kind == Object && depth > 0:
		return t.describeObject(func(_ string, field *Type) string { return field.describe(depth - 1) })
	}
	return kindNames[t.Kind]
}

// hasDeclaredEnum reports whether Enum is a rule, and not just the values that the author happened to write.
func (t *Type) hasDeclaredEnum() bool { return t.Enum != nil && !t.Literal }

func (t *Type) describeEnum() string {
	var parts []string
	for _, v := range t.Enum {
		parts = append(parts, string(value.Encode(v)))
	}
	return strings.Join(parts, "|")
}

func (t *Type) describeUnion(depth int) string {
	var parts []string
	for _, alt := range t.Variants() {
		if part := alt.describe(depth); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "|")
}

// listOf writes a list, given the text for its items.
func (t *Type) listOf(items string) string {
	listsValues := t.Items.hasDeclaredEnum() && len(t.Items.Enum) > 1
	if t.Items.Kind == Union || listsValues {
		return "(" + items + ")[]"
	}
	return items + "[]"
}

// describeObject writes an object's fields, each with the type that describe gives for it.
func (t *Type) describeObject(describe func(name string, field *Type) string) string {
	var parts []string
	for _, name := range t.Names() {
		parts = append(parts, t.describeField(name, describe(name, t.Props[name])))
	}
	if t.Extra != nil {
		switch {
		case t.Extra.Kind != Dyn:
			parts = append(parts, "*: "+describe("*", t.Extra))
		case len(parts) == 0:
			return kindNames[Object]
		default:
			parts = append(parts, "...")
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// describeField writes one field, such as limit?: integer = 20.
func (t *Type) describeField(name, fieldType string) string {
	text := t.label(name) + ": " + fieldType
	if v, ok := t.Props[name].Default(); ok && v != nil {
		text += " = " + value.Preview(value.Encode(v), 30)
	}
	return text
}

// label writes a field's name, with a question mark if it is optional.
func (t *Type) label(name string) string {
	label := name
	if !IsName(name) {
		label = string(value.Encode(name))
	}
	if !t.Required[name] {
		label += "?"
	}
	return label
}
