package schema

import (
	"encoding/json"
	flags "flag"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/wf/wf/core/internal/value"
)

func TestSchemasOfEveryDraft(t *testing.T) {
	for _, c := range []struct {
		schema, good, bad string
		notes             int
	}{
		{`{"$schema": "http://json-schema.org/draft-04/schema#", "id": "x", "type": "number", "minimum": 1, "exclusiveMinimum": true}`, "1.5", "1", 0},
		{`{"$schema": "http://json-schema.org/draft-06/schema#", "items": [{"type": "string"}], "additionalItems": false}`, `["a"]`, `["a", 1]`, 0},
		{`{"$schema": "http://json-schema.org/draft-07/schema", "$ref": "#/definitions/a~1b", "definitions": {"a/b": {"dependencies": {"a": ["b"]}}}}`, `{"b": 1}`, `{"a": 1}`, 0},
		{`{"$schema": "https://json-schema.org/draft/2019-09/schema", "type": "array", "items": {"$ref": "#"}}`, "[[[]]]", "[[1]]", 0},
		{`{"$schema": "https://json-schema.org/draft/2020-12/schema#", "prefixItems": [true], "items": {"type": "null"}}`, "[1, null]", "[1, 1]", 0},
		{`{"type": "number", "nullable": true}`, "null", `"a"`, 0},
		{`{"type": "integer"}`, "3.0", "3.5", 0},
		{`{"type": "number", "multipleOf": 0.01, "not": {"const": 0}}`, "19.99", "19.999", 0},
		{`{"type": "integer", "not": {"multipleOf": 2}}`, "3", "4", 0},
		{`{"oneOf": [{"const": 9007199254740993}, {"type": "string"}]}`, "9007199254740993", "9007199254740992", 0},
		{`{"type": "integer", "maximum": 9007199254740993}`, "9007199254740993", "9007199254740994", 0},
		{`{"type": "integer", "maximum": 9007199254740993, "not": {"const": 0}}`, "9007199254740993", "9007199254740994", 0},
		{`{"oneOf": [{"type": "integer", "minimum": -9007199254740993}]}`, "-9007199254740993", "-9007199254740994", 0},
		{`{"oneOf": [{"type": "integer", "exclusiveMaximum": 9007199254740993}]}`, "9007199254740992", "9007199254740993", 0},
		{`{"oneOf": [{"type": "integer", "exclusiveMinimum": 9007199254740995}]}`, "9007199254740996", "9007199254740995", 0},
		{`{"maximum": 9007199254740993}`, "9007199254740993", "9007199254740995", 0},
		{`{"type": "string", "pattern": "(?=a)"}`, `"b"`, "1", 1},
		{`{"type": "strng", "enum": [1], "minLenght": 1}`, "1", "2", 2},
		{`{"type": "number", "minimum": "1", "exclusiveMinimum": true}`, "0", "null", 1},
		{`{"type": "null", "allOf": [{"$ref": "#"}]}`, "null", "1", 1},
	} {
		s, notes := Parse([]byte(c.schema))
		if good, bad := s.Validate(decoded(c.good)), s.Validate(decoded(c.bad)); len(notes) != c.notes || len(good) > 0 || len(bad) == 0 {
			t.Errorf("%s: notes %v, good %v, bad %v", c.schema, notes, good, bad)
		}
	}
}

func decoded(text string) any {
	v, err := value.Decode([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

func TestIssuesHavePlacesAndDefaultsInventNoObject(t *testing.T) {
	s, _ := Parse([]byte(`{"properties": {"a": {"items": {"type": "integer"}}, "o": {"properties": {"d": {"default": 1}}}, "d": {"default": 2}}}`))
	if got := Summary(s.Validate(decoded(`{"a": [1, "secret", null]}`))); got != "a[1]: expected integer, found string; a[2]: expected integer, found null" {
		t.Error(got)
	}
	if got := value.Text(s.Type.WithDefaults(decoded(`{}`))); got != `{"d":2}` {
		t.Error(got)
	}
}

func TestADeepRecursiveUnionIsValidated(t *testing.T) {
	node := `{"type": "object", "required": ["op"], "properties": {"op": {"const": "OP"}, "of": {"$ref": "#"}}}`
	s, _ := Parse([]byte(`{"anyOf": [` + strings.Replace(node, "OP", "and", 1) + "," + strings.Replace(node, "OP", "or", 1) + `]}`))
	for leaf, want := range map[string]int{`{"op": "or"}`: 0, "1": 1} {
		if got := s.Validate(decoded(strings.Repeat(`{"op": "or", "of": `, 100) + leaf + strings.Repeat("}", 100))); len(got) != want {
			t.Errorf("%s: %v", leaf, got)
		}
	}
}

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "") }

func drawValue(t *rapid.T, depth int) any {
	switch kind := pick(t, 0, 0, 1, 2); {
	case depth > 0 && kind == 1:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}[:pick(t, 0, 1, 2)]
	case depth > 0 && kind == 2:
		return map[string]any{pick(t, "a", "b"): drawValue(t, depth-1), pick(t, "a", "b", "c"): drawValue(t, depth-1)}
	}
	return decoded(pick(t, "null", "true", "0", "1", "2", "1.5", `""`, `"a"`, `"éb"`, "{}"))
}

func drawSchema(t *rapid.T, depth int) map[string]any {
	s := map[string]any{}
	for range pick(t, 1, 2, 3) {
		part := pick(t, `"type": "object"`, `"type": "array"`, `"type": "integer"`, `"type": ["number", "string"]`, `"type": ["object", "null"]`,
			`"enum": [1, 1.5, "a", null, {}]`, `"const": 1`, `"minimum": 1`, `"exclusiveMaximum": 2`, `"multipleOf": 2`, `"maxLength": 1`, `"pattern": "^a"`,
			`"minItems": 1`, `"uniqueItems": true`, `"required": ["a"]`, `"maxProperties": 1`, `"additionalProperties": false`,
			`"items": S`, `"prefixItems": [S]`, `"properties": {"a": S, "b": S}`, `"properties": {"b": {"$ref": "#"}}`, `"additionalProperties": S`,
			`"patternProperties": {"^a": S}`, `"allOf": [S, S]`, `"anyOf": [S, S]`, `"oneOf": [S, S]`, `"not": S`)
		for strings.Contains(part, "S") {
			inner := "{}"
			if depth > 0 {
				inner = value.Text(drawSchema(t, depth-1))
			}
			part = strings.Replace(part, "S", inner, 1)
		}
		for key, v := range decoded("{" + part + "}").(map[string]any) {
			s[key] = v
		}
	}
	return s
}

func TestValidationAgreesWithTheLibrary(t *testing.T) {
	for name, v := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if f := flags.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(v)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		doc := drawSchema(t, 2)
		var theirs jsonschema.Schema
		if err := json.Unmarshal(value.Encode(doc), &theirs); err != nil {
			t.Fatal(err)
		}
		resolved, err := theirs.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		ours, _ := New(doc)
		for range 10 {
			v := drawValue(t, 2)
			if issues, err := ours.Validate(v), resolved.Validate(v); (err == nil) != (len(issues) == 0) {
				t.Fatalf("%s on %s: %v, and the library: %v", value.Encode(doc), value.Encode(v), issues, err)
			}
		}
	})
}
