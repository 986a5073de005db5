package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

const triageSchema = `{"type": "object", "required": ["team"], "properties": {
	"team": {"enum": ["billing", "bugs"]}, "note": {"type": "string", "maxLength": 5}}}`

func (f fixture) extract(schema string) harness.Value {
	f.t.Helper()
	return f.call("extract", `{"prompt": "Go", "schema": %s}`, schema)
}

// enforced returns the schema that the latest request asks the vendor to enforce, or null.
func (f fixture) enforced() harness.Value {
	format := f.sent().At("response_format/json_schema")
	if format.At("strict").String() == "true" {
		return format.At("schema")
	}
	return f.sent().At("output_config/format/schema")
}

func TestASchemaIsTranslatedForEachVendor(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, "", reply{Text: `{"team": "bugs", "note": null}`})
		f.extract(triageSchema).Want(t, "output/value", `{"team":"bugs"}`)
		want := compact(t, f.either(
			`{"type": "object", "additionalProperties": false, "required": ["team", "note"], "properties": {
				"team": {"type": "string", "enum": ["billing", "bugs"]},
				"note": {"anyOf": [{"type": "string", "maxLength": 5}, {"type": "null"}]}}}`,
			`{"type": "object", "additionalProperties": false, "required": ["team"], "properties": {
				"team": {"type": "string", "enum": ["billing", "bugs"]}, "note": {"type": "string"}}}`))
		if got := f.enforced().String(); got != want {
			t.Errorf("the schema was sent as\n%s, want\n%s", got, want)
		}
		wantParts(t, string(f.last().Body), `"properties":{"team":`) // The required fields come first.
		wantParts(t, f.last().Messages()[0].Content, `"maxLength":5`)
	})
}

// schemaCase is a schema, an answer that is meant to fit it, and the value that comes of that.
type schemaCase struct {
	schema, answer, value string
	// enforcedBy lists the APIs that can hold a model to the schema.
	enforcedBy string
}

func withFields(count int, field string) string {
	var fields []string
	for i := range count {
		fields = append(fields, fmt.Sprintf(`"f%d": %s`, i, field))
	}
	return `{"type": "object", "properties": {` + strings.Join(fields, ",") + `}}`
}

func schemaCases() map[string]schemaCase {
	const both = "openai anthropic"
	return map[string]schemaCase{
		"a list":                  {`{"type": "array", "items": ` + triageSchema + `}`, `{"value": [{"team": "bugs", "note": null}]}`, `[{"team":"bugs"}]`, both},
		"a label":                 {`{"enum": ["yes", "no", null, 1]}`, `{"value": "yes"}`, `yes`, both},
		"a value without its box": {`{"type": "array", "items": {"type": "integer"}}`, `[1]`, `[1]`, both},
		"exact numbers": {
			`{"properties": {"id": {"type": "integer", "minimum": 1}, "sum": {"type": "number", "multipleOf": 0.01}}}`,
			`{"id": 9007199254740993, "sum": 19.99}`, `{"id":9007199254740993,"sum":19.99}`, both,
		},
		"a null that is allowed": {
			`{"type": "object", "properties": {"due": {"type": ["string", "null"], "format": "date"}}}`, `{"due": null}`, `{"due":null}`, both,
		},
		"definitions": {
			`{"type": "object", "properties": {"a": {"$ref": "#/definitions/t", "description": "d"}}, "definitions": {"t": ` + triageSchema + `}}`,
			`{"a": {"team": "bugs", "note": null}}`, `{"a":{"team":"bugs"}}`, both,
		},
		"alternatives": {
			`{"oneOf": [
				{"type": "object", "required": ["kind"], "properties": {"kind": {"const": "a"}, "n": {"type": "integer"}}},
				{"type": "object", "required": ["kind", "n"], "properties": {"kind": {"const": "b"}, "n": {"type": "null"}}}]}`,
			`{"value": {"kind": "a", "n": null}}`, `{"kind":"a"}`, both,
		},
		"a tree": {
			`{"type": "object", "properties": {"parts": {"type": "array", "items": {"$ref": "#"}}}}`,
			`{"parts": [{"parts": null}]}`, `{"parts":[{}]}`, "openai",
		},
		"a tree of definitions": {
			`{"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "object", "properties": {"next": {"$ref": "#/$defs/n"}}}}}`,
			`{"value": [{"next": {"next": null}}]}`, `[{"next":{}}]`, "openai",
		},
		"nested lists":       {`{"type": "array", "items": {"$ref": "#"}}`, `{"value": [[]]}`, `[[]]`, ""},
		"24 optional fields": {withFields(24, `{"type": "string"}`), `{}`, `{}`, both},
		"25 optional fields": {withFields(25, `{"type": "string"}`), `{}`, `{}`, "openai"},
		"17 unions":          {withFields(17, `{"type": ["string", "integer"]}`), `{}`, `{}`, "openai"},
		"11 levels": {
			strings.Repeat(`{"type": "object", "properties": {"a": `, 11) + `{"type": "string"}` + strings.Repeat("}}", 11), `{}`, `{}`, "anthropic",
		},
		"a map":         {`{"type": "object", "additionalProperties": {"type": "integer"}}`, `{"a": 1}`, `{"a":1}`, ""},
		"any object":    {`{"type": "object"}`, `{"a": null}`, `{"a":null}`, ""},
		"anything":      {`{}`, `{"value": 1}`, `1`, ""},
		"a key twice":   {triageSchema, `{"team": 1, "team": "bugs"}`, `{"team":"bugs"}`, both},
		"a fenced text": {triageSchema, "Here:\n```json\n{\"team\": \"bugs\"}\n```\n", `{"team":"bugs"}`, both},
	}
}

func TestAnAnswerFitsTheSchemaAsWritten(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		cases := schemaCases()
		f := openScripted(t, api, "", func(r *modeltest.Request) reply { return reply{Text: cases[r.Last().Content].answer} })
		for name, c := range cases {
			result := f.call("extract", `{"prompt": %q, "schema": %s}`, name, c.schema)
			if got := result.At("output/value").String(); got != c.value {
				t.Errorf("%s: the value is %s, want %s, in %s", name, got, c.value, result)
			}
			if isEnforced := f.enforced().Data != nil; isEnforced != strings.Contains(c.enforcedBy, api) {
				t.Errorf("%s: the schema was sent as %s", name, f.enforced())
			}
		}
		f.wantRequests(len(cases))
	})
}

func TestAWrongAnswerGoesBackWithItsProblems(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, "",
			reply{Text: "Billing, I think."}, reply{Text: `{"team": "sales", "note": "too long"}`}, reply{Text: `{"team": "billing"}`})
		f.extract(triageSchema).Want(t, "output/value/team", "billing", "output/usage", `{"input_tokens":30,"output_tokens":15}`)
		messages := f.last().Messages()
		wantParts(t, messages[2].Content, "Billing, I think.")
		wantParts(t, messages[3].Content, "not JSON")
		wantParts(t, messages[5].Content, "team: ", `"billing"`, "note: ")
	})
}

func TestTheThirdWrongAnswerFailsTheCall(t *testing.T) {
	f := open(t, modeltest.OpenAI, "", reply{Text: `{"due": "tomorrow"}`})
	f.extract(`{"type": "object", "properties": {"due": {"type": "string", "format": "date"}}}`).Want(t,
		"error/code", "invalid_output", "error/data/text", `{"due": "tomorrow"}`, "error/data/usage/input_tokens", "30")
	f.wantRequests(3)

	wantParts(t, f.extract(`{"type": "strng"}`), "invalid_input", "strng")
	f.wantRequests(3)
}

func TestAWorkflowReadsATypedValueAndARefusal(t *testing.T) {
	f := open(t, modeltest.Anthropic, "", reply{Text: `{"team": "bugs"}`}, reply{Refusal: "No."})
	const workflow = `{"input": {}, "wait_seconds": 60, "workflow": {"name": "w", "steps": [
		{"id": "triage", "use": "ai.extract", "input": {"prompt": "Go", "schema": %s}},
		{"id": "write", "use": "ai.generate", "input": {"prompt": "${steps.triage.value.%s}"},
		 "retry": {"attempts": 2, "if": "${error.code != 'refused'}"}}]}}`
	wantParts(t, f.do("publish", workflow, triageSchema, "taem"), "taem")
	f.wantRequests(0)

	f.do("publish", workflow, triageSchema, "team").Want(t, "run/error/code", "refused", "run/usage/input_tokens", "20", "diagnostics", "[]")
	wantParts(t, f.last().Last().Content, "bugs")
	f.wantRequests(2)
}
