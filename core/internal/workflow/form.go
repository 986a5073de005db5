package workflow

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

// formField says how the console's editor asks for the value of a key. The zero value suits most keys.
type formField struct {
	// label and hint are for people who don't write JSON. They default to the key's name and its doc.
	label, hint string
	// control defaults to what the key's schema implies: see controlOf.
	control control
	// isCommon keeps an optional key in view. The others are folded away until they have a value.
	isCommon bool
}

// control names a way to enter a value. The console has a function for each, in editor/fields.
type control string

const (
	// constantControl takes no expression. If the value is an object, each of its keys has its own control.
	constantControl control = "constant"
	templateControl control = "template"
	// proseControl takes a template of several lines.
	proseControl control = "prose"
	// expressionControl takes a template that is no text, so that a string can only be one expression.
	expressionControl control = "expression"
	conditionControl  control = "condition"
	schemaControl     control = "schema"
	codeControl       control = "code"
	outcomesControl   control = "outcomes"
	toolsControl      control = "tools"
	// stepControl takes a whole step without an id.
	stepControl control = "step"
	// graphControl is for what is edited on the graph, and has no field.
	graphControl control = "graph"

	// These take a template for each field: of what the step calls, of what a tool calls, and of the state.
	inputControl      control = "input"
	fixedInputControl control = "fixed_input"
	stateControl      control = "state"

	// These take a name, and offer those that exist.
	capabilityControl control = "capability"
	workflowControl   control = "workflow"
	deploymentControl control = "deployment"
	modelControl      control = "model"
	targetControl     control = "target"
)

func controlOf(k key) control {
	if k.form.control != "" {
		return k.form.control
	}
	switch k.schema {
	case templateSchema, durationSchema:
		return templateControl
	case conditionSchema:
		return conditionControl
	case jsonSchemaSchema:
		return schemaControl
	case stepsSchema:
		return graphControl
	}
	return constantControl
}

// FormSchema returns the JSON Schemas from which the console makes its forms. "workflow" has the document's keys, and
// "common" those of any step. "kinds" has those of each kind, in the order in which a step's kind is looked for.
// Each key has an "x-wf-control", and an "x-wf-common" if it is to stay in view.
func FormSchema() string {
	defs := []string{`"duration": ` + stringSchema, `"steps": {"type": "array"}`}
	for _, t := range append(kinds.objectTypes(), concurrencyObject, stateObject) {
		defs = append(defs, strconv.Quote(t.name)+": "+formOf(t.name, t.keys))
	}
	var forms []string
	for _, d := range kinds.byPrecedence {
		keys := append([]key{required(d.key)}, d.otherKeys...)
		forms = append(forms, strconv.Quote(string(d.Kind))+": "+formOf(stepScope, keys))
	}
	return braced([]string{
		`"common": ` + formOf(stepScope, commonKeys),
		`"kinds": ` + braced(forms),
		`"workflow": ` + formOf(documentObject.name, documentObject.keys),
		`"$defs": ` + braced(defs),
	})
}

// formOf returns the schema of an object. The noun is for buttons, as in "Add case".
func formOf(noun string, keys []key) string {
	var members []string
	names := []string{}
	for _, k := range keys {
		keywords := []string{
			`"description": ` + string(value.Encode(cmp.Or(k.form.hint, k.doc))),
			`"x-wf-control": ` + strconv.Quote(string(controlOf(k))),
		}
		if k.form.label != "" {
			keywords = append(keywords, `"title": `+strconv.Quote(k.form.label))
		}
		if k.form.isCommon {
			keywords = append(keywords, `"x-wf-common": true`)
		}
		if k.schema != templateSchema {
			keywords = append(keywords, k.schema[1:len(k.schema)-1])
		}
		members = append(members, strconv.Quote(k.name)+": "+braced(keywords))
		if k.required {
			names = append(names, strconv.Quote(k.name))
		}
	}
	return braced([]string{
		`"type": "object"`,
		`"x-wf-noun": ` + strconv.Quote(noun),
		`"required": [` + strings.Join(names, ", ") + `]`,
		`"properties": ` + braced(members),
		`"additionalProperties": false`,
	})
}
