package author

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Call is a call that succeeded.
type Call struct {
	Contract *check.Contract
	// Structured says that the capability's qualified name is ambiguous.
	Structured    bool
	Input, Output any
	Outcome       string
}

// FromCalls returns a workflow with a step for each call. A value that an earlier
// call put out becomes a reference; any other becomes an input, with that default.
func FromCalls(name string, calls []Call) ([]byte, error) {
	steps := stepsFor(calls)
	r := recorder{origins: origins{}, inputs: map[string]any{}}
	for i, call := range calls {
		step := &steps[i]
		step.Input = r.inputOf(step.ID, call)

		// The run must go on after the outcome that the call had, and end on the others.
		first := call.Contract.Outcomes[0]
		isLast := i == len(steps)-1
		if call.Outcome != first && step.Next != nil && !isLast {
			step.Next[first] = workflow.End
			step.Next[call.Outcome] = steps[i+1].ID
		}
		r.origins.add("steps."+step.ID, call.Output, call.Contract.ForInput(call.Input).Output.Type)
	}
	inputSchema := value.Encode(map[string]any{"type": "object", "properties": r.inputs})
	return document{Name: name, InputSchema: inputSchema, Steps: steps}.encode()
}

// stepsFor returns a step for each call, each with an id of its own.
func stepsFor(calls []Call) []Step {
	steps := make([]Step, len(calls))
	taken := map[string]bool{}
	for i, call := range calls {
		step := StepFor(call.Contract, call.Structured)
		step.ID = unusedName(step.ID, func(id string) bool { return taken[id] })
		taken[step.ID] = true
		steps[i] = step
	}
	return steps
}

// unusedName returns the first of name, name_2, name_3 and so on that isn't taken.
func unusedName(name string, isTaken func(string) bool) string {
	candidate := name
	for n := 2; isTaken(candidate); n++ {
		candidate = name + "_" + strconv.Itoa(n)
	}
	return candidate
}

// recorder turns the inputs of calls into templates.
type recorder struct {
	origins origins
	// inputs holds the JSON Schema of each of the workflow's inputs, by name.
	inputs map[string]any
}

// inputOf returns the template for a call's input. An HTTP call's "download" stays as it is, as the check requires.
func (r *recorder) inputOf(step string, call Call) any {
	given, _ := call.Input.(map[string]any)
	download, isGiven := given[check.DownloadField]
	if !isGiven || !call.Contract.IsHTTP() {
		return r.stepInput(step, call.Input, call.Contract.Input.Type)
	}
	others := maps.Clone(given)
	delete(others, check.DownloadField)
	fields := r.templatesForParts(step, step, others, call.Contract.Input.Type).(map[string]any)
	fields[check.DownloadField] = download
	return fields
}

// stepInput returns the template for the whole input of a step. An object
// keeps its fields, unless an earlier step put out all of it.
func (r *recorder) stepInput(step string, given any, t *schema.Type) any {
	object, isObject := given.(map[string]any)
	if !isObject {
		return r.templateFor(step, step, given, t)
	}
	// An object of one field may equal an earlier output by chance, and is clearer written out.
	if origin := r.origins.of(given); origin != "" && len(object) != 1 {
		return template(origin)
	}
	return r.templatesForParts(step, step, object, t)
}

// templateFor returns the template for one value of type t. If that becomes an input, it is named after name.
func (r *recorder) templateFor(step, name string, v any, t *schema.Type) any {
	if origin := r.origins.of(v); origin != "" {
		return template(origin)
	}
	// An address stays in the step, where the check sees its placeholders. Its params become inputs.
	if address, isText := v.(string); isText && t.IsAddress {
		return strings.ReplaceAll(address, "${", "$${")
	}
	if r.origins.hasPartOf(v) {
		return r.templatesForParts(step, name, v, t)
	}
	return template(field("input", r.declareInput(step, name, v, t)))
}

// templatesForParts returns a list or an object like v, with a template for each item or field.
func (r *recorder) templatesForParts(step, name string, v any, t *schema.Type) any {
	t = t.NonNull()
	if list, isList := v.([]any); isList {
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = r.templateFor(step, name, item, orDyn(t.Items))
		}
		return items
	}
	object := v.(map[string]any)
	fields := map[string]any{}
	for _, key := range value.Keys(object) {
		fields[key] = r.templateFor(step, key, object[key], orDyn(fieldType(t, key)))
	}
	return fields
}

// declareInput returns the name of the input for a value. Fields that share a name and a value share the input.
func (r *recorder) declareInput(step, name string, v any, t *schema.Type) string {
	isTaken := func(name string) bool {
		declared, exists := r.inputs[name].(map[string]any)
		return exists && !value.Equal(declared["default"], v)
	}
	if isTaken(name) {
		name = unusedName(step+"_"+name, isTaken)
	}
	if r.inputs[name] == nil {
		doc := t.Doc()
		doc["default"] = v
		r.inputs[name] = doc
	}
	return name
}

// fieldType returns nil if the object's type doesn't declare the field.
func fieldType(object *schema.Type, name string) *schema.Type {
	return cmp.Or(object.Props[name], object.Extra)
}

func orDyn(t *schema.Type) *schema.Type { return cmp.Or(t, schema.DynType) }
