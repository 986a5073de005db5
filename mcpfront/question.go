package mcpfront

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// question is an open interrupt, as a run's summary shows it.
type question struct {
	ID, Kind, Step, Message, Role string
	Request                       json.RawMessage
	Outcomes                      []string
	ResumeSchema                  object            `json:"resume_schema"`
	OutcomeSchemas                map[string]object `json:"outcome_schemas"`
	PayloadOptional               []string          `json:"payload_optional"`
	Defaults                      any
}

// questionForm is a question as the one flat form that a client can show. It has a menu of the outcomes,
// and the fields of them all. It may allow more than the question does; run.resume checks the answer.
type questionForm struct {
	question
	// outcomeField is the name of the menu, which no field has.
	outcomeField string
	fields       map[string]object
	// payloads has the schema of each outcome's payload.
	payloads map[string]object
}

// form returns false if a payload doesn't fit a flat form, or if two outcomes differ on a field.
func (q question) form() (questionForm, bool) {
	form := questionForm{question: q, outcomeField: "outcome", fields: map[string]object{}, payloads: map[string]object{}}
	defaults, _ := q.Defaults.(object)
	for _, outcome := range q.Outcomes {
		schema, hasOwn := q.OutcomeSchemas[outcome]
		if !hasOwn {
			schema = q.ResumeSchema
		}
		schema = inlined(schema)
		if !listsItsFields(schema) {
			return form, false
		}
		form.payloads[outcome] = schema
		for name, property := range propertiesOf(schema) {
			field, fits := formField(name, property, defaults[name])
			earlier, isShared := form.fields[name]
			if !fits || (isShared && !reflect.DeepEqual(earlier, field)) {
				return form, false
			}
			form.fields[name] = field
		}
	}
	for form.fields[form.outcomeField] != nil {
		form.outcomeField = "_" + form.outcomeField
	}
	return form, true
}

// listsItsFields reports whether a schema is that of an object whose properties say all that it may need.
func listsItsFields(schema object) bool {
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "patternProperties"} {
		if schema[keyword] != nil {
			return false
		}
	}
	for _, required := range listOf(schema["required"]) {
		if name, _ := required.(string); propertiesOf(schema)[name] == nil {
			return false
		}
	}
	others, _ := schema["additionalProperties"].(object)
	return isObject(schema) && len(others) == 0
}

// formFormats are the formats of a string that a form may name.
var formFormats = []any{"email", "uri", "date", "date-time"}

// formField returns a property's schema with only the keywords that a form may have. It returns false for
// a property that is no text, number, boolean or choice of texts, and for a secret, which MCP bars from forms.
func formField(name string, property, preset any) (field object, fits bool) {
	schema, _ := property.(object)
	if schema["format"] == "password" || schema["writeOnly"] == true {
		return nil, false
	}
	field = object{"type": schema["type"], "title": name}
	keep := func(keywords ...string) {
		for _, keyword := range keywords {
			if schema[keyword] != nil {
				field[keyword] = schema[keyword]
			}
		}
	}
	keep("title", "description", "default")
	if preset != nil {
		field["default"] = preset
	}
	switch choices := choicesOf(schema); {
	case choices != nil:
		field["type"] = "string"
		maps.Copy(field, choices)
	case schema["type"] == "string":
		keep("minLength", "maxLength")
		if slices.Contains(formFormats, schema["format"]) {
			keep("format")
		}
	case schema["type"] == "integer" || schema["type"] == "number":
		keep("minimum", "maximum")
	case schema["type"] == "array":
		items, _ := schema["items"].(object)
		offered := choicesOf(items)
		if offered == nil {
			return nil, false
		}
		keep("minItems", "maxItems")
		field["items"] = object{"type": "string", "enum": offered["enum"]}
		if titled := offered["oneOf"]; titled != nil {
			field["items"] = object{"anyOf": titled}
		}
	case schema["type"] != "boolean":
		return nil, false
	}
	return field, !wouldBeRounded(field["default"])
}

// choicesOf returns the enum, or the oneOf with titles, of a schema that lists texts. For any other it returns nil.
func choicesOf(schema object) object {
	isNoText := func(v any) bool {
		_, isText := v.(string)
		return !isText
	}
	if values := listOf(schema["enum"]); len(values) > 0 && !slices.ContainsFunc(values, isNoText) {
		return object{"enum": values}
	}
	var titled []any
	for _, branch := range listOf(schema["oneOf"]) {
		choice, _ := branch.(object)
		value, _ := choice["const"].(string)
		if value == "" {
			return nil
		}
		title, _ := choice["title"].(string)
		titled = append(titled, object{"const": value, "title": cmp.Or(title, value)})
	}
	if titled == nil {
		return nil
	}
	return object{"oneOf": titled}
}

// wouldBeRounded reports whether a value is a number too large to pass through a form, whose numbers are floats.
func wouldBeRounded(v any) bool {
	number, _ := v.(float64)
	return math.Abs(number) >= 1<<53
}

// elicitation returns the request that shows the form. The outcome has no default, so that nothing is approved by Enter.
// If an earlier entry was refused, the form says why, and holds what was entered.
func (form questionForm) elicitation(runName string, refused *refusedEntry) *mcp.ElicitParams {
	properties := jsontext.Value("{}")
	required := []string{}
	if len(form.Outcomes) > 1 {
		properties = setMember(properties, form.outcomeField, encode(object{"type": "string", "title": "Your answer", "enum": form.Outcomes}))
		required = append(required, form.outcomeField)
	}
	for _, name := range slices.Sorted(maps.Keys(form.fields)) {
		field := maps.Clone(form.fields[name])
		if refused != nil && refused.content[name] != nil {
			field["default"] = refused.content[name]
		}
		needing := form.outcomesNeeding(name)
		if len(needing) == len(form.Outcomes) {
			required = append(required, name)
		} else if len(needing) > 0 {
			description, _ := field["description"].(string)
			field["description"] = strings.TrimSpace(description + " Needed for: " + strings.Join(needing, ", ") + ".")
		}
		properties = setMember(properties, name, encode(field))
	}
	paragraphs := []string{runName + " asks: " + cmp.Or(form.Message, form.Step), requestInWords(jsontext.Value(form.Request))}
	if refused != nil {
		paragraphs = slices.Insert(paragraphs, 0, "Your answer was not taken: "+refused.reason)
	}
	return &mcp.ElicitParams{
		Mode:            "form",
		Message:         strings.TrimSpace(strings.Join(paragraphs, "\n\n")),
		RequestedSchema: object{"type": "object", "properties": json.RawMessage(properties), "required": required},
	}
}

// refusedEntry is what a person has entered, and why run.resume has refused it.
type refusedEntry struct {
	content object
	reason  string
}

// outcomesNeeding returns the outcomes that can't be given without a field.
func (form questionForm) outcomesNeeding(field string) []string {
	return slices.DeleteFunc(slices.Clone(form.Outcomes), func(outcome string) bool {
		isRequired := slices.Contains(listOf(form.payloads[outcome]["required"]), any(field))
		return !isRequired || slices.Contains(form.PayloadOptional, outcome)
	})
}

// requestInWords shows what a question is about, with a line for each field of an object.
func requestInWords(request jsontext.Value) string {
	inWords := func(value jsontext.Value) string {
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			return string(bytes.TrimSpace(value))
		}
		return strings.ReplaceAll(text, "\n", "\n    ") // So that no line of a value passes for another field.
	}
	if request.Kind() != jsontext.KindBeginObject {
		return inWords(request)
	}
	var lines []string
	editChildren(request, func(name string, value jsontext.Value) jsontext.Value {
		lines = append(lines, name+": "+inWords(value))
		return value
	})
	return strings.Join(lines, "\n")
}

// answer returns the outcome that a filled form has chosen, and the fields of that outcome. Empty texts are left out.
// An outcome that needs no payload gets none while its fields are incomplete.
func (form questionForm) answer(content object) (outcome string, payload object) {
	outcome, _ = content[form.outcomeField].(string)
	if len(form.Outcomes) == 1 {
		outcome = form.Outcomes[0]
	}
	payload = object{}
	for name := range propertiesOf(form.payloads[outcome]) {
		if value := content[name]; value != nil && value != "" {
			payload[name] = value
		}
	}
	isIncomplete := slices.ContainsFunc(listOf(form.payloads[outcome]["required"]), func(required any) bool {
		name, _ := required.(string)
		return payload[name] == nil
	})
	if isIncomplete && slices.Contains(form.PayloadOptional, outcome) {
		return outcome, object{}
	}
	return outcome, payload
}
