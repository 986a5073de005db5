package workflow

// key describes one key of an object in the document.
type key struct {
	name string
	// doc is the line that an editor shows for the key.
	doc string
	// schema is the JSON Schema of the value, for editors. The parser makes its own checks.
	schema string
	// form says how the console's editor asks for the value.
	form formField
	// required tells editors that the object must have the key.
	required bool
	// aliases are other workflow languages' names for the key. They are errors, with a fix.
	aliases []string
	// forms names the features that newer forms of the value need: see features.go.
	forms []string

	// feature is what a workflow with this key needs, or "". It is derived, so descriptions leave it out.
	feature string
}

// findKey returns the key of that name, or nil.
func findKey(keys []key, name string) *key {
	for i := range keys {
		if keys[i].name == name {
			return &keys[i]
		}
	}
	return nil
}

// objectType describes an object of the document that has a fixed set of keys.
type objectType struct {
	// name is the object's name under "$defs" in the JSON Schema, and begins the feature
	// names of its keys. Both are released, so it must never change.
	name string
	// subject is what messages call the object, such as "a case".
	subject string
	keys    []key
}

func newObjectType(name, subject string, keys []key) *objectType {
	return &objectType{name: name, subject: subject, keys: withFeatures(name, keys)}
}

// ref returns the JSON Schema that refers to the object.
func (t *objectType) ref() string { return `{"$ref": "#/$defs/` + t.name + `"}` }

func (t *objectType) keyNames() []string {
	names := make([]string, len(t.keys))
	for i, k := range t.keys {
		names[i] = k.name
	}
	return names
}

// The JSON Schemas of values that several keys take.
const (
	templateSchema   = `{}`
	stringSchema     = `{"type": "string"}`
	booleanSchema    = `{"type": "boolean"}`
	countSchema      = `{"type": "integer", "minimum": 1, "maximum": 1073741824}`
	conditionSchema  = `{"type": ["string", "boolean", "null"]}`
	jsonSchemaSchema = `{"type": ["object", "boolean"]}`
	durationSchema   = `{"$ref": "#/$defs/duration"}`
	stepsSchema      = `{"$ref": "#/$defs/steps"}`
)

// The keys that several kinds or objects have.
var (
	descriptionKey = key{
		name:    "description",
		doc:     "What it is for, in words for people.",
		schema:  stringSchema,
		form:    formField{label: "Note", hint: "What it is for, in your own words."},
		aliases: []string{"name", "title"},
	}
	stepsKey = key{
		name:    "steps",
		doc:     "A block of steps. The first one starts.",
		schema:  stepsSchema,
		aliases: []string{"nodes", "do", "body"},
	}
	outputKey = key{
		name:    "output",
		doc:     "A template, evaluated when the block ends. Default: the output of the step that ends it.",
		schema:  templateSchema,
		form:    formField{hint: "What the block gives. Default: the output of its last step."},
		aliases: []string{"return", "result"},
	}
	inputKey = key{
		name:    "input",
		doc:     "A template: the input of the capability, the subworkflow, the code or the new run.",
		schema:  templateSchema,
		form:    formField{control: inputControl, isCommon: true},
		aliases: []string{"with", "args", "arguments", "params", "parameters"},
	}
	timeoutKey = key{
		name:   "timeout",
		doc:    `How long the step may take, such as "30s", "1h30m" or "2d", or a template.`,
		schema: durationSchema,
		form:   formField{label: "Time limit", hint: "How long the step may take, such as 30s, 1h30m or 2d."},
	}
	outputSchemaKey = key{
		name:   "output_schema",
		doc:    "A JSON Schema of the step's output. It is laid over a capability's own.",
		schema: jsonSchemaSchema,
		form: formField{
			label: "Fields of the output",
			hint:  "Later steps can rely on them, and the step fails if its output differs.",
		},
	}
)

// required returns a copy of a shared key, for an object that must have it.
func required(k key) key {
	k.required = true
	return k
}

// withForm returns a copy of a shared key, for an object whose form asks for it in its own way.
func withForm(k key, form formField) key {
	k.form = form
	return k
}
