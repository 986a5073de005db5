package schema

import (
	"encoding/json"
	"math"
	"math/big"
	"regexp"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Schema is a normalised JSON Schema. It is safe for concurrent use.
type Schema struct {
	// Doc is the schema in draft 2020-12.
	Doc map[string]any
	// Type requires exactly the fields that the schema does.
	Type *Type
	// Filled is the type of a value once its defaults are applied: a field with a default is present.
	Filled func() *Type
	// Passed is the type of a value whose defaults are yet to be applied: a field with a default may be absent.
	Passed func() *Type
	// RefersByID says that the schema as it was given has a $ref that needs an "$id" or an "$anchor".
	RefersByID bool

	// resolved is the schema for jsonschema-go, made on first use. It is nil if Type captures every rule.
	resolved func(Dialect) *jsonschema.Resolved
	// fields are those that WithField has added.
	fields []schemaOfField
}

type schemaOfField struct {
	name   string
	schema *Schema
}

// Any allows every value.
var Any, _ = New(true)

// New reads a schema of any draft. What it can't keep it leaves out, with a note.
// A "format" is only a hint, as JSON Schema has it.
func New(doc any) (*Schema, []Note) { return build(newNormalizer(doc)) }

// NewCheckingFormats is New for a schema whose formats, such as "email", are rules.
func NewCheckingFormats(doc any) (*Schema, []Note) {
	n := newNormalizer(doc)
	n.checksFormats = true
	return build(n)
}

func build(n *normalizer) (*Schema, []Note) {
	normal := n.normalize()
	t, exact := compile(normal, defaultsAsDeclared)
	s := &Schema{
		Doc:        normal,
		Type:       t,
		Filled:     compileLazily(normal, defaultsRequired),
		Passed:     compileLazily(normal, defaultsOptional),
		RefersByID: n.refersByID,
	}
	if !exact {
		s.resolved = forEachDialect(s.resolve)
	}
	return s, n.notes
}

func compileLazily(doc map[string]any, mode defaultsMode) func() *Type {
	return sync.OnceValue(func() *Type {
		t, _ := compile(doc, mode)
		return t
	})
}

// Parse is New for a JSON text. No text, or null, allows every value.
func Parse(data []byte) (*Schema, []Note) {
	if len(data) == 0 || string(data) == "null" {
		return Any, nil
	}
	doc, err := value.Decode(data)
	if err != nil {
		return Any, []Note{{Message: "the schema is not JSON: " + err.Error()}}
	}
	return New(doc)
}

// OnlyProperties returns a schema with the rules for each of an object's properties, and none for the object as a whole.
func (s *Schema) OnlyProperties() *Schema {
	if s.Doc["properties"] == nil {
		return Any
	}
	part, _ := New(map[string]any{"type": "object", "properties": s.Doc["properties"], "$defs": s.Doc["$defs"]})
	return part
}

// WithField returns a copy of an object's schema, in which a field is present and fits a schema of its own.
// Only Type and validation know of that: Doc stays as it is.
func (s *Schema) WithField(name string, field *Schema) *Schema {
	out := *s
	out.Type = s.Type.With(name, field.Type)
	out.fields = append(slices.Clone(s.fields), schemaOfField{name: name, schema: field})
	return &out
}

// JSON returns the normalised schema.
func (s *Schema) JSON() json.RawMessage { return value.Encode(s.Doc) }

// Validate returns how v breaks the schema. The Type is asked first, because
// it finds every issue and its place, where jsonschema-go stops at one.
func (s *Schema) Validate(v any) []Issue { return s.ValidateIn(ECMA, v) }

// ValidateIn is Validate with the patterns read in a dialect.
func (s *Schema) ValidateIn(d Dialect, v any) []Issue {
	issues := s.Type.CheckIn(d, v)
	if len(issues) == 0 && s.fields != nil {
		issues = s.validateFields(d, v)
	}
	if len(issues) > 0 || s.resolved == nil {
		return issues
	}
	resolved := s.resolved(d)
	if resolved == nil {
		return nil
	}
	err := resolved.Validate(v)
	if err == nil {
		return nil
	}
	message := libraryPrefix.ReplaceAllString(err.Error(), "")
	failsAlike := func(part any) bool {
		other := resolved.Validate(part)
		return other != nil && other.Error() == err.Error()
	}
	within := func() string { return locate(v, failsAlike) }
	return []Issue{{Code: diag.InvalidValue, Message: value.Preview([]byte(message), 300), within: within}}
}

// validateFields applies the rules of the added fields' schemas that a Type doesn't capture.
func (s *Schema) validateFields(d Dialect, v any) []Issue {
	object, _ := v.(map[string]any)
	var issues []Issue
	for _, field := range s.fields {
		found := field.schema.ValidateIn(d, object[field.name])
		issues = append(issues, under(value.Key("", field.name), found)...)
	}
	return issues
}

// libraryPrefix matches the chain of schema locations that starts a message of
// jsonschema-go. The library's errors have no type that would give the cause alone.
var libraryPrefix = regexp.MustCompile(`^(validating [^ ]+: )+`)

// resolve returns nil for a schema that jsonschema-go can't take; its Type then stands alone.
func (s *Schema) resolve(d Dialect) *jsonschema.Resolved {
	var parsed jsonschema.Schema
	if json.Unmarshal(value.Encode(withoutInexact(d.translateAll(s.Doc))), &parsed) != nil {
		return nil
	}
	resolved, _ := parsed.Resolve(nil)
	return resolved
}

// withoutInexact takes out what jsonschema-go would get wrong by going through
// float64: a fractional multipleOf, and constants beyond 2^53. It widens a bound beyond 2^53.
// The Type checks those.
func withoutInexact(node any) any {
	switch node := node.(type) {
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = withoutInexact(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, item := range node {
			if isInexact(key, item) {
				continue
			}
			if key == "not" || key == "if" {
				out[key] = item // Taking a rule out of these could refuse a valid value.
				continue
			}
			out[key] = widened(key, withoutInexact(item))
		}
		return out
	}
	return node
}

func isInexact(keyword string, v any) bool {
	switch keyword {
	case "multipleOf":
		return KindOf(v) == Number
	case "const", "enum":
		return holdsHugeInteger(v)
	}
	return false
}

// outward gives the direction in which each bound on a number becomes looser.
var outward = map[string]int{"minimum": -1, "exclusiveMinimum": -1, "maximum": 1, "exclusiveMaximum": 1}

// widened returns a bound that still allows every valid value once it is a float64. It returns any other value as it is.
func widened(keyword string, v any) any {
	direction, isBound := outward[keyword]
	if !isBound || KindOf(v) != Int {
		return v
	}
	rounded, _ := value.AsFloat(v)
	roundedInward := decimal(v).Cmp(new(big.Rat).SetFloat64(rounded)) == direction
	if !roundedInward {
		return v
	}
	return math.Nextafter(rounded, math.Inf(direction))
}

func holdsHugeInteger(v any) bool {
	list, _ := v.([]any)
	for _, item := range list {
		if holdsHugeInteger(item) {
			return true
		}
	}
	f, _ := value.AsFloat(v)
	return f >= 1<<53 || f <= -1<<53
}
