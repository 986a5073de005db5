package model

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// dialect is the part of JSON Schema to which a vendor can hold a model while it writes.
// Every object in it is closed, and every value has a type.
type dialect struct {
	// requiresAll says that an optional field must be sent as a required one that may be null.
	requiresAll     bool
	allowsRecursion bool
	// bounds are the keywords that are kept, besides those of a value's shape.
	bounds []string
	// fits reports whether a schema is within the vendor's limits.
	fits func(size) bool
}

// size is what the vendors' limits count in a schema.
type size struct {
	properties, optional, unions, literals, depth int
}

var openAIDialect = dialect{
	requiresAll:     true,
	allowsRecursion: true,
	bounds: []string{
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems", "minLength", "maxLength",
	},
	fits: func(s size) bool { return s.properties <= 5000 && s.literals <= 1000 && s.depth <= 10 },
}

var anthropicDialect = dialect{
	fits: func(s size) bool { return s.optional <= 24 && s.unions <= 16 },
}

// strictFormats are those that both vendors know.
var strictFormats = []any{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}

// translate returns a schema in the dialect. It returns nil if that would rule out an answer
// which the schema asks for, as closing a map would. Rules that only narrow a value are left out.
func (d dialect) translate(doc object) jsontext.Value {
	t := &translation{dialect: d, doc: doc, defs: object{}, open: []string{"#"}}
	strict := t.schema(doc, 0)
	if t.isImpossible || !d.fits(t.size) {
		return nil
	}
	if len(t.defs) > 0 {
		strict["$defs"] = t.defs
	}
	return encode(strict)
}

// translation is the state of one translate.
type translation struct {
	dialect
	doc object
	// defs has the translated definitions, and open the references that are being followed.
	defs         object
	open         []string
	size         size
	isImpossible bool
}

func (t *translation) giveUp() object {
	t.isImpossible = true
	return object{}
}

// schema translates a schema that lies within depth objects.
func (t *translation) schema(node any, depth int) object {
	from, _ := node.(object)
	if hasAny(from, "allOf", "prefixItems", "patternProperties", "if", "dependentSchemas") {
		return t.giveUp()
	}
	var to object
	switch {
	case hasAny(from, "$ref"):
		return t.reference(from, depth) // OpenAI takes no description beside it.
	case hasAny(from, "anyOf", "oneOf"):
		to = t.union(from, depth)
	case hasAny(from, "enum", "const"):
		to = t.literals(literalsOf(from))
	default:
		to = t.typed(from, depth)
	}
	if description, ok := from["description"]; ok {
		to["description"] = description
	}
	return to
}

func (t *translation) reference(from object, depth int) object {
	ref, _ := from["$ref"].(string)
	name, isDefinition := strings.CutPrefix(ref, defsPrefix)
	switch {
	case hasAny(from, "properties", "required", "items", "anyOf", "oneOf"):
		return t.giveUp()
	case slices.Contains(t.open, ref):
		if !t.allowsRecursion {
			return t.giveUp()
		}
	case !isDefinition || strings.ContainsAny(name, "/~%"):
		return t.giveUp()
	case t.defs[name] == nil:
		t.open = append(t.open, ref)
		t.defs[name] = t.schema(resolve(t.doc, ref), depth)
		t.open = t.open[:len(t.open)-1]
	}
	return object{"$ref": ref}
}

func (t *translation) union(from object, depth int) object {
	if hasAny(from, "properties", "items") {
		return t.giveUp()
	}
	var alternatives []any
	for _, alternative := range slices.Concat(listAt(from, "anyOf"), listAt(from, "oneOf")) {
		alternatives = append(alternatives, t.schema(alternative, depth))
	}
	return t.anyOf(alternatives)
}

func (t *translation) anyOf(alternatives []any) object {
	switch len(alternatives) {
	case 0:
		return t.giveUp()
	case 1:
		if only := alternatives[0].(object); !hasAny(only, "$ref") {
			return only
		}
	}
	t.size.unions++
	return object{"anyOf": alternatives}
}

// literals gives each type among the values an alternative of its own, since OpenAI demands a type.
func (t *translation) literals(values []any) object {
	t.size.literals += len(values)
	byType := object{}
	for _, value := range values {
		var name string
		switch value.(type) {
		case string:
			name = "string"
		case jsontext.Value:
			name = "number"
		case bool:
			name = "boolean"
		case nil:
			name = "null"
		default:
			return t.giveUp()
		}
		byType[name] = append(listAt(byType, name), value)
	}
	var alternatives []any
	for _, name := range sortedKeys(byType) {
		alternatives = append(alternatives, object{"type": name, "enum": byType[name]})
	}
	return t.anyOf(alternatives)
}

func (t *translation) typed(from object, depth int) object {
	names := listAt(from, "type")
	if name, ok := from["type"].(string); ok {
		names = []any{name}
	}
	if names == nil && hasAny(from, "properties") {
		names = []any{"object"}
	}
	var alternatives []any
	for _, name := range names {
		to := object{"type": name}
		switch name {
		case "object":
			to = t.object(from, depth+1)
		case "array":
			to["items"] = t.schema(from["items"], depth)
		case "string":
			if slices.Contains(strictFormats, from["format"]) {
				to["format"] = from["format"]
			}
		}
		for _, keyword := range t.bounds {
			if hasAny(from, keyword) && isBoundOf(name, keyword) {
				to[keyword] = from[keyword]
			}
		}
		alternatives = append(alternatives, to)
	}
	return t.anyOf(alternatives)
}

func isBoundOf(typeName any, keyword string) bool {
	switch {
	case strings.HasSuffix(keyword, "Items"):
		return typeName == "array"
	case strings.HasSuffix(keyword, "Length"):
		return typeName == "string"
	}
	return typeName == "number" || typeName == "integer"
}

// object puts the required fields first, in their order, because a model writes them in the order given.
func (t *translation) object(from object, depth int) object {
	properties := propertiesOf(from)
	extra, saysExtra := from["additionalProperties"]
	isMap := extra != false && (saysExtra || len(properties) == 0)
	if isMap {
		return t.giveUp()
	}
	required := listAt(from, "required")
	names := slices.Clone(required)
	for _, name := range sortedKeys(properties) {
		if !isRequired(from, name) {
			names = append(names, name)
		}
	}
	t.size.depth = max(t.size.depth, depth)
	t.size.properties += len(names)
	t.size.optional += len(names) - len(required)

	var fields orderedObject
	for i, name := range names {
		field := t.schema(properties[name.(string)], depth)
		if t.requiresAll && i >= len(required) {
			field = object{"anyOf": []any{field, object{"type": "null"}}}
		}
		fields = append(fields, member{name: name.(string), value: field})
	}
	if t.requiresAll {
		required = names
	}
	return object{"type": "object", "properties": fields, "required": required, "additionalProperties": false}
}

// orderedObject is a JSON object whose members keep their order.
type orderedObject []member

type member struct {
	name  string
	value any
}

func (o orderedObject) MarshalJSON() ([]byte, error) {
	var members []string
	for _, m := range o {
		members = append(members, string(encode(m.name))+":"+string(encode(m.value)))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
