package workflow

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// The reducers, which say how a write is combined with a variable's value.
const (
	Replace = "replace"
	Append  = "append"
	Merge   = "merge"
	Add     = "add"
	Min     = "min"
	Max     = "max"
	Union   = "union"
)

// invalidReducer stands for a reducer that has been reported as wrong. Nothing more is said of its variable.
const invalidReducer = ""

// persistStepFeature is needed by a workflow that has "persist": "step".
const persistStepFeature = "state.persist.step"

// reducerKinds gives the kinds of value that each reducer works on; nil is all.
var reducerKinds = map[string][]schema.Kind{
	Replace: nil,
	Append:  {schema.List},
	Union:   {schema.List},
	Merge:   {schema.Object},
	Add:     {schema.Int, schema.Number},
	Min:     {schema.Int, schema.Number, schema.String},
	Max:     {schema.Int, schema.Number, schema.String},
}

// stateObject has the keys that wf adds to the JSON Schema of a state property.
var stateObject = newObjectType("state", "a state property", []key{
	{
		name:   "reducer",
		doc:    "How a write joins the value.",
		schema: `{"enum": ["replace", "append", "merge", "add", "min", "max", "union"]}`,
	},
	{
		name:   "persist",
		doc:    `Keep it from run to run. With true it is stored when the run completes, and with "step" at each write.`,
		form:   formField{label: "Keep from run to run", hint: `With Yes it is stored when the run completes, and with "step" at each write.`},
		schema: `{"anyOf": [{"type": "boolean"}, {"enum": ["step"]}]}`,
		forms:  []string{persistStepFeature},
	},
	{name: "max_items", doc: "For append and union: keep this many items, and drop the oldest.", schema: countSchema},
})

var stateSchemaKey = key{
	name: "state_schema",
	doc:  "JSON Schema of the run's memory.",
	form: formField{
		label:    "State",
		hint:     "What steps write and read as state. Under More, a field can be kept from run to run.",
		control:  schemaControl,
		isCommon: true,
	},
	schema: `{"type": "object", "properties": {"properties": {"type": "object", "additionalProperties": ` +
		stateObject.ref() + `}}}`,
}

// State is a run's memory.
type State struct {
	// Schema is state_schema without wf's own keys and without "required".
	Schema *schema.Schema
	Vars   map[string]*Var
	// Properties is Schema without its rules for the state as a whole. Any part of the state can be held to it.
	Properties *schema.Schema
	// Type is what an expression reads as state.
	Type *schema.Type
}

// Var is one top-level property of the state.
type Var struct {
	Name    string
	Type    *schema.Type
	Reducer string
	// Persist says that the value is kept from run to run.
	Persist bool
	// PersistEachStep says that each write is stored with its step, and not when the run completes.
	PersistEachStep bool
	// MaxItems is how many of its newest items a list keeps. Zero means all.
	MaxItems int
	// Initial is the default, or what the reducer starts from. Without
	// HasInitial the variable is absent until it is written.
	Initial    any
	HasInitial bool
}

// Write returns the type of what may be written to the variable. A list variable takes
// one item or a list of them, and isList says which is written.
func (v *Var) Write(isList bool) *schema.Type {
	t := v.Type.NonNull()
	switch {
	case t.Kind == schema.Dyn && v.Reducer == Merge:
		return schema.MapOf(t)
	case t.Kind == schema.Dyn && v.Reducer == Add:
		return schema.NumberType
	case v.Reducer == Replace:
		return v.Type
	case v.Reducer == Add && t.Kind.Numeric():
		// The variable's bounds hold for the sum, not for one write.
		return &schema.Type{Kind: t.Kind}
	case t.Kind == schema.Object:
		// A merge may write any part of the object, so no field is required.
		return &schema.Type{Kind: schema.Object, Props: t.Props, Extra: t.Extra, Closed: t.Closed}
	case t.Kind == schema.List && isList:
		return schema.ListOf(t.Items)
	case t.Kind == schema.List:
		return t.Items
	}
	return t
}

// state reads the document's state_schema. It must be called after the steps have been read.
func (p *parser) state(document *object) State {
	state := State{Schema: schema.Any, Vars: map[string]*Var{}}
	unreadable := false
	if doc, ok := typed[map[string]any](document, "state_schema", "a JSON Schema"); ok {
		before := len(p.diagnostics)
		state.Schema = p.stateSchema(doc, document.at("state_schema"), state.Vars)
		unreadable = len(state.Vars) == 0 && diag.HasErrors(p.diagnostics[before:])
	}
	state.Properties = state.Schema.OnlyProperties()
	extra := state.Schema.Type.Extra
	if len(state.Vars) == 0 || extra != nil {
		p.addWrittenVars(state.Vars, cmp.Or(extra, schema.DynType))
	}
	state.Type = schema.DynType
	if !unreadable {
		state.Type = typeOfVars(state.Vars)
	}
	return state
}

func typeOfVars(vars map[string]*Var) *schema.Type {
	t := &schema.Type{Kind: schema.Object, Props: map[string]*schema.Type{}, Required: map[string]bool{}}
	for name, v := range vars {
		t.Props[name] = v.Type
		t.Required[name] = v.HasInitial
	}
	return t
}

// stateSchema adds a variable to vars for each property of doc, and returns the schema of the whole state.
func (p *parser) stateSchema(doc map[string]any, path string, vars map[string]*Var) *schema.Schema {
	pathOf := func(name string) string { return value.Key(path+"/properties", name) }
	doc = maps.Clone(doc)
	delete(doc, "required") // A property is there once it has a default or is set.
	if props, ok := doc["properties"].(map[string]any); ok {
		props = maps.Clone(props)
		doc["properties"] = props
		for _, name := range value.Keys(props) {
			own, rest := splitStateProperty(props[name])
			vars[name] = p.readVar(name, own, pathOf(name))
			props[name] = rest
		}
	}
	s := p.schema(doc, path)
	for _, name := range value.Keys(vars) {
		p.setVarType(vars[name], cmp.Or(s.Type.Props[name], schema.DynType), pathOf(name))
	}
	return s
}

// splitStateProperty separates wf's own keys, misspelt ones too, from a property's JSON Schema.
func splitStateProperty(property any) (own map[string]any, rest any) {
	own = map[string]any{}
	given, ok := property.(map[string]any)
	if !ok {
		return own, property
	}
	ownNames := stateObject.keyNames()
	keywords := map[string]any{}
	for name, v := range given {
		isMisspelt := !schema.IsKeyword(name) && len(diag.Nearest(name, ownNames)) > 0
		if slices.Contains(ownNames, name) || isMisspelt {
			own[name] = v
		} else {
			keywords[name] = v
		}
	}
	return own, keywords
}

// readVar reads wf's own keys of a state property. The variable has no type yet.
func (p *parser) readVar(name string, own map[string]any, path string) *Var {
	o := p.object(own, path, stateObject)
	v := &Var{Name: name}
	v.Reducer = cmp.Or(o.choice("reducer", value.Keys(reducerKinds)...), Replace)
	replaceIsAGuess := o.has("reducer") && v.Reducer == Replace && own["reducer"] != Replace
	if replaceIsAGuess {
		v.Reducer = invalidReducer
	}
	readPersist(o, v)
	readMaxItems(o, v)
	return v
}

func readPersist(o *object, v *Var) {
	if o.values["persist"] != "step" {
		v.Persist, _ = typed[bool](o, "persist", `true, false or "step"`)
		return
	}
	o.p.need(persistStepFeature)
	v.Persist = true
	v.PersistEachStep = true
}

func readMaxItems(o *object, v *Var) {
	v.MaxItems = o.count("max_items", 0)
	if v.MaxItems > 0 && !slices.Contains([]string{Append, Union, invalidReducer}, v.Reducer) {
		o.p.add(diag.Problem(diag.StateConflict, o.at("max_items"),
			`"max_items" drops a list's oldest items, so it needs the reducer append or union; "maxItems" only bounds a list`))
	}
}

// setVarType gives a variable its type and its initial value, and reports a reducer that doesn't suit the type.
func (p *parser) setVarType(v *Var, t *schema.Type, path string) {
	if !reducerWorksOn(v.Reducer, t) {
		p.add(diag.Problem(diag.StateConflict, path+"/reducer", "the reducer %q doesn't work on %s; "+
			"append and union take a list, merge an object, add a number, min and max a number or a string",
			v.Reducer, t))
		v.Reducer = invalidReducer
	}
	if v.Reducer == invalidReducer {
		v.Type = schema.DynType
		v.HasInitial = true
		return
	}
	v.Type = t
	v.Initial, v.HasInitial = t.Default()
	if v.HasInitial {
		return
	}
	if v.Reducer == Merge && t.Kind == schema.Object {
		v.Type = v.Write(false) // It starts empty, whatever its schema requires in the end.
	}
	v.Initial, v.HasInitial = emptyValue(v.Reducer)
}

func reducerWorksOn(reducer string, t *schema.Type) bool {
	allowed := reducerKinds[reducer]
	if allowed == nil {
		return true
	}
	for _, variant := range t.NonNull().Variants() {
		if variant.Kind != schema.Dyn && !slices.Contains(allowed, variant.Kind) {
			return false
		}
	}
	return true
}

// emptyValue returns what a reducer starts from, if there is such a value.
func emptyValue(reducer string) (any, bool) {
	switch reducer {
	case Append, Union:
		return []any{}, true
	case Merge:
		return map[string]any{}, true
	case Add:
		return int64(0), true
	}
	return nil, false
}

// addWrittenVars makes a variable of each key that a step sets. It is for a schema that leaves the keys open.
func (p *parser) addWrittenVars(vars map[string]*Var, t *schema.Type) {
	for _, s := range p.workflow.Steps {
		if s.Set == nil {
			continue
		}
		for name := range s.Set.Fields {
			if vars[name] == nil {
				vars[name] = &Var{Name: name, Type: t, Reducer: Replace}
			}
		}
	}
}
