package workflow

import (
	"github.com/wf/wf/core/internal/schema"
)

// VarsVariable is the variable that holds a deployment's settings. It exists only in a workflow
// with a "vars_schema", so that any other may use the name for an item of a foreach.
const VarsVariable = "vars"

var varsSchemaKey = key{
	name:   "vars_schema",
	doc:    `JSON Schema of the settings that each deployment gives, which templates read as "vars".`,
	form:   formField{label: "Vars", hint: "Settings that each deployment gives. Steps read them as vars.", isCommon: true},
	schema: jsonSchemaSchema,
}

// readVarsSchema returns nil for a workflow that has no vars.
func readVarsSchema(document *object) *schema.Schema {
	vars := document.schema("vars_schema")
	hasMistake := vars == schema.Any
	if vars == nil || hasMistake || vars.Type.Kind == schema.Object {
		return vars
	}
	document.p.problem(document.at("vars_schema"), `vars are an object: {"type": "object", "properties": {…}}`)
	return schema.Any
}

// TakesVar reports whether the workflow's "vars_schema" provides for a name.
func (w *Workflow) TakesVar(name string) bool {
	return w.Vars != nil && (w.Vars.Type.Props[name] != nil || w.Vars.Type.Extra != nil)
}

// OwnVars returns, in a new map, those of the vars that the workflow takes.
func (w *Workflow) OwnVars(vars map[string]any) map[string]any {
	own := map[string]any{}
	for name, v := range vars {
		if w.TakesVar(name) {
			own[name] = v
		}
	}
	return own
}
