package author

import (
	"strconv"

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

// recorder turns calls into steps.
type recorder struct {
	// origins maps a value's JSON to the expression that reads it from an earlier step.
	origins map[string]string
	inputs  map[string]any
	ids     map[string]bool
}

// FromCalls returns a workflow with a step for each call. A value that an earlier
// call put out becomes a reference; any other becomes an input, with that default.
func FromCalls(name string, calls []Call) ([]byte, error) {
	r := recorder{origins: map[string]string{}, inputs: map[string]any{}, ids: map[string]bool{}}
	steps := make([]Step, len(calls))
	for i, call := range calls {
		steps[i] = StepFor(call.Contract, call.Structured)
		steps[i].ID = unused(steps[i].ID, func(id string) bool { return r.ids[id] })
		r.ids[steps[i].ID] = true
	}
	for i, call := range calls {
		step := &steps[i]
		step.Input = r.input(step.ID, call.Input, call.Contract.Input.Type)
		if outcomes := call.Contract.Outcomes; call.Outcome != outcomes[0] && step.Next != nil && i+1 < len(steps) {
			step.Next[outcomes[0]], step.Next[call.Outcome] = workflow.End, steps[i+1].ID
		}
		r.remember("steps."+step.ID, call.Output, call.Contract.Output.Type)
	}
	inputSchema := value.Encode(map[string]any{"type": "object", "properties": r.inputs})
	return document{Name: name, InputSchema: inputSchema, Steps: steps}.encode()
}

func unused(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = name + "_" + strconv.Itoa(n)
	}
	return candidate
}

// trivial reports whether a value is so common that meeting it again shows nothing.
func trivial(v any) bool {
	switch v := v.(type) {
	case string:
		return len(v) < 2
	case int64:
		return v > -10 && v <= 10
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	return v == nil || v == true || v == false
}

// remember notes where each part of an output stands. The latest step wins, and within it the shortest way.
func (r *recorder) remember(root string, output any, t *schema.Type) {
	type place struct {
		path string
		v    any
		t    *schema.Type
	}
	const maxPlaces = 100_000
	found := map[string]bool{}
	for queue, n := []place{{root, output, t}}, 0; len(queue) > 0 && n < maxPlaces; queue, n = queue[1:], n+1 {
		p := queue[0]
		if key := string(value.Encode(p.v)); !trivial(p.v) && !found[key] {
			found[key], r.origins[key] = true, p.path
		}
		holder := p.t.NonNull()
		switch v := p.v.(type) {
		case []any:
			for i, item := range v {
				queue = append(queue, place{p.path + "[" + strconv.Itoa(i) + "]", item, orDyn(holder.Items)})
			}
		case map[string]any:
			for _, name := range value.Keys(v) {
				path, prop := p.path, propOf(holder, name)
				if prop == nil && holder.Kind != schema.Dyn {
					path = "dyn(" + path + ")" // The schema doesn't declare the field.
				}
				queue = append(queue, place{field(path, name), v[name], orDyn(prop)})
			}
		}
	}
}

func propOf(object *schema.Type, name string) *schema.Type {
	if prop := object.Props[name]; prop != nil {
		return prop
	}
	return object.Extra
}

func orDyn(t *schema.Type) *schema.Type {
	if t == nil {
		return schema.DynType
	}
	return t
}

func (r *recorder) input(step string, given any, t *schema.Type) any {
	object, isObject := given.(map[string]any)
	if origin, known := r.origins[string(value.Encode(given))]; known && len(object) != 1 {
		return "${" + origin + "}"
	} else if !isObject {
		return r.template(step, step, given, t)
	}
	return r.parts(step, step, object, t)
}

func (r *recorder) template(step, name string, v any, t *schema.Type) any {
	if origin, known := r.origins[string(value.Encode(v))]; known {
		return "${" + origin + "}"
	}
	if r.refers(v) {
		return r.parts(step, name, v, t)
	}
	return "${" + field("input", r.declare(step, name, v, t)) + "}"
}

func (r *recorder) parts(step, name string, v any, t *schema.Type) any {
	if list, isList := v.([]any); isList {
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = r.template(step, name, item, orDyn(t.NonNull().Items))
		}
		return items
	}
	object, fields := v.(map[string]any), map[string]any{}
	for _, key := range value.Keys(object) {
		fields[key] = r.template(step, key, object[key], orDyn(propOf(t.NonNull(), key)))
	}
	return fields
}

// refers reports whether some part of v came from an earlier step.
func (r *recorder) refers(v any) bool {
	parts, _ := v.([]any)
	if object, ok := v.(map[string]any); ok {
		for _, part := range object {
			parts = append(parts, part)
		}
	}
	for _, part := range parts {
		if r.origins[string(value.Encode(part))] != "" || r.refers(part) {
			return true
		}
	}
	return false
}

// declare returns the name of the input for a value. Fields that share a name and a value share the input.
func (r *recorder) declare(step, name string, v any, t *schema.Type) string {
	taken := func(name string) bool {
		declared, exists := r.inputs[name].(map[string]any)
		return exists && !value.Equal(declared["default"], v)
	}
	if taken(name) {
		name = unused(step+"_"+name, taken)
	}
	if r.inputs[name] == nil {
		doc := t.Doc()
		doc["default"] = v
		r.inputs[name] = doc
	}
	return name
}
