// Package params describes an operation's parameters from its request struct,
// and decodes them the same way for every front.
//
// A field's json tag names it, and omitzero makes it optional. Its jsonschema
// tag describes it. Its wf tag may have these rules, with commas between them:
//
//	positional    the command line takes it without a flag
//	min=N, max=N  the bounds of a number
//	enum=a|b      the values of a string
//	text          a string that may also be given as a number
//	loose         raw JSON that is offered as an object, but may be any value
//	string        with loose: it is offered as a string instead
//	either        with loose: its schema allows both a string and an object
//	nonempty      if it is given, it can't be null, "", [] or false
//
// The rules of an embedded struct apply to each of its fields.
package params

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/core/internal/schema"
)

// Field is one parameter.
type Field struct {
	Name, Description string
	// Type is the name of a JSON Schema type.
	Type                 string
	Required, Positional bool

	// index finds the field in the request struct.
	index []int
	// raw says that the field is a json.RawMessage, and loose that it need not be an object.
	raw, loose bool
	// isEither says that a client which validates must let both a string and an object pass.
	isEither bool
	// isText says that a number stands for its text.
	isText bool
	// isNonEmpty says that an empty value is a mistake, and doesn't stand for an absent one.
	isNonEmpty bool
	// minimum, maximum and enum are nil if the tag doesn't give them.
	minimum, maximum *float64
	enum             []any
}

// Set is the parameters of one operation. It is safe for concurrent use.
type Set struct {
	Fields []Field
	// Schema returns their JSON Schema. It is built at first use, since most processes need few of them.
	Schema func() json.RawMessage

	// schemaType returns the type that Schema describes.
	schemaType func() *schema.Type
}

var rawType = reflect.TypeFor[json.RawMessage]()

var typeNames = map[reflect.Kind]string{
	reflect.String:  "string",
	reflect.Int:     "integer",
	reflect.Float64: "number",
	reflect.Bool:    "boolean",
	reflect.Slice:   "array",
}

// Of describes a request struct. The fields of an embedded struct count as its own.
func Of(request reflect.Type) *Set {
	s := &Set{}
	for _, f := range reflect.VisibleFields(request) {
		if !f.Anonymous {
			s.Fields = append(s.Fields, fieldOf(request, f))
		}
	}
	s.Schema = sync.OnceValue(func() json.RawMessage { return s.buildSchema(request) })
	s.schemaType = sync.OnceValue(func() *schema.Type {
		parsed, _ := schema.Parse(s.Schema()) // A schema that we built has no mistakes.
		return parsed.Type
	})
	return s
}

func fieldOf(request reflect.Type, f reflect.StructField) Field {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	field := Field{
		Name:        name,
		Description: f.Tag.Get("jsonschema"),
		Type:        typeName(f.Type),
		Required:    options == "",
		index:       f.Index,
		raw:         f.Type == rawType,
	}
	for depth := range f.Index { // The structs that embed the field come first, and then the field itself.
		rules := request.FieldByIndex(f.Index[:depth+1]).Tag.Get("wf")
		for rule := range strings.SplitSeq(rules, ",") {
			field.addRule(rule)
		}
	}
	return field
}

func typeName(t reflect.Type) string {
	if t == rawType {
		return "object"
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return typeNames[t.Kind()]
}

// addRule applies one rule of a wf tag.
func (f *Field) addRule(rule string) {
	name, setting, _ := strings.Cut(rule, "=")
	switch name {
	case "positional":
		f.Positional = true
	case "loose":
		f.loose = true
	case "either":
		f.isEither = true
	case "text":
		f.isText = true
	case "nonempty":
		f.isNonEmpty = true
	case "string":
		f.Type = "string"
	case "min":
		f.minimum = parseBound(setting)
	case "max":
		f.maximum = parseBound(setting)
	case "enum":
		for option := range strings.SplitSeq(setting, "|") {
			f.enum = append(f.enum, option)
		}
	}
}

// parseBound returns nil if the text is no number.
func parseBound(text string) *float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	return &n
}

// buildSchema panics if the request has a field that JSON Schema can't describe, which is a mistake in wf itself.
func (s *Set) buildSchema(request reflect.Type) json.RawMessage {
	// A schema that allows anything would be written as true, which loses some MCP clients their whole tool list.
	anything := &jsonschema.Schema{Description: "any JSON"}
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{rawType: anything}}
	inferred, err := jsonschema.ForType(request, options)
	if err != nil {
		panic(err)
	}
	for _, f := range s.Fields {
		prop := inferred.Properties[f.Name]
		prop.Type = f.Type
		prop.Types = nil // The library also allows null for a pointer or a slice.
		prop.Description = f.Description
		prop.Minimum = f.minimum
		prop.Maximum = f.maximum
		prop.Enum = f.enum
		if f.isEither { // Some clients refuse a list of types.
			prop.Type = ""
			prop.AnyOf = []*jsonschema.Schema{{Type: "string"}, {Type: "object"}}
		}
	}
	if inferred.Properties == nil {
		inferred.Properties = map[string]*jsonschema.Schema{}
	}
	data, err := json.Marshal(inferred)
	if err != nil {
		panic(err)
	}
	return data
}
