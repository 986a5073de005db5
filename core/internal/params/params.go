// Package params describes an operation's parameters from its request struct,
// and decodes them the same way for every front.
//
// A field's json tag names it, and omitzero makes it optional. Its jsonschema
// tag describes it. Its wf tag may have: positional; min=N and max=N;
// enum=a|b; loose, for raw JSON that is offered as an object but may be anything.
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
	Name, Description, Type string
	Required, Positional    bool

	index []int
	raw   bool
	rules map[string]string
}

// Set is the parameters of one operation.
type Set struct {
	Fields []Field
	// Schema returns their JSON Schema.
	Schema func() json.RawMessage

	parsed func() *schema.Type
}

var (
	rawType   = reflect.TypeFor[json.RawMessage]()
	typeNames = map[reflect.Kind]string{
		reflect.String: "string", reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean", reflect.Slice: "array",
	}
)

// Of describes a request struct.
func Of(request reflect.Type) *Set {
	s := &Set{}
	for _, f := range reflect.VisibleFields(request) {
		if f.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		field := Field{Name: name, Description: f.Tag.Get("jsonschema"), Required: options == "", index: f.Index, raw: f.Type == rawType, rules: map[string]string{}}
		for rule := range strings.SplitSeq(f.Tag.Get("wf"), ",") {
			key, setting, _ := strings.Cut(rule, "=")
			field.rules[key] = setting
		}
		_, field.Positional = field.rules["positional"]
		if f.Type.Kind() == reflect.Pointer {
			f.Type = f.Type.Elem()
		}
		if field.Type = typeNames[f.Type.Kind()]; field.raw {
			field.Type = "object"
		}
		s.Fields = append(s.Fields, field)
	}
	s.Schema = sync.OnceValue(func() json.RawMessage { return s.infer(request) })
	s.parsed = sync.OnceValue(func() *schema.Type {
		parsed, _ := schema.Parse(s.Schema())
		return parsed.Type
	})
	return s
}

func (s *Set) infer(request reflect.Type) json.RawMessage {
	// A schema that allows anything would be written as true, which loses some MCP clients their whole tool list.
	anything := &jsonschema.Schema{Description: "any JSON"}
	inferred, err := jsonschema.ForType(request, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{rawType: anything}})
	if err != nil {
		panic(err)
	}
	for _, f := range s.Fields {
		prop := inferred.Properties[f.Name]
		prop.Type, prop.Types, prop.Description = f.Type, nil, f.Description
		for rule, bound := range map[string]**float64{"min": &prop.Minimum, "max": &prop.Maximum} {
			if n, err := strconv.ParseFloat(f.rules[rule], 64); err == nil {
				*bound = &n
			}
		}
		if options := f.rules["enum"]; options != "" {
			for option := range strings.SplitSeq(options, "|") {
				prop.Enum = append(prop.Enum, option)
			}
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
