package workflow

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// The reducers.
const (
	Replace = "replace"
	Append  = "append"
	Merge   = "merge"
	Add     = "add"
	Min     = "min"
	Max     = "max"
	Union   = "union"
)

// reducerKinds gives the kinds of value that each reducer works on; nil is all.
var reducerKinds = map[string][]schema.Kind{
	Replace: nil, Append: {schema.List}, Union: {schema.List}, Merge: {schema.Object}, Add: {schema.Int, schema.Number},
	Min: {schema.Int, schema.Number, schema.String}, Max: {schema.Int, schema.Number, schema.String},
}

var varKeys = []string{"reducer", "persist"}

// State is a run's memory.
type State struct {
	Schema *schema.Schema
	Vars   map[string]*Var
	// Type is what an expression reads as state.
	Type *schema.Type
}

// Var is one top-level property of the state.
type Var struct {
	Name    string
	Type    *schema.Type
	Reducer string
	Persist bool
	// Initial is the default, or what the reducer starts from.
	Initial    any
	HasInitial bool
}

// Write returns the type of what may be written to the variable. A list stands for its items.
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
		return &schema.Type{Kind: t.Kind}
	case t.Kind == schema.Object:
		return &schema.Type{Kind: schema.Object, Props: t.Props, Extra: t.Extra, Closed: t.Closed}
	case t.Kind == schema.List && isList:
		return schema.ListOf(t.Items)
	case t.Kind == schema.List:
		return t.Items
	}
	return t
}

func (p *parser) state(o *object) State {
	state := State{Schema: schema.Any, Vars: map[string]*Var{}}
	doc, declared := typed[map[string]any](o, "state_schema", "a JSON Schema")
	if declared {
		path, before := o.at("state_schema"), len(p.diagnostics)
		doc = p.takeVars(doc, path, state.Vars)
		state.Schema = p.schemaAt(doc, path)
		for _, name := range value.Keys(state.Vars) {
			p.typeVar(state.Vars[name], cmp.Or(state.Schema.Type.Props[name], schema.DynType), value.Key(path+"/properties", name))
		}
		if diag.HasErrors(p.diagnostics[before:]) && len(state.Vars) == 0 {
			state.Type = schema.DynType
		}
	}
	if open := state.Schema.Type; len(state.Vars) == 0 || open.Extra != nil {
		p.addWritten(state.Vars, cmp.Or(open.Extra, schema.DynType))
	}
	if state.Type == nil {
		state.Type = &schema.Type{Kind: schema.Object, Props: map[string]*schema.Type{}, Required: map[string]bool{}}
		for name, v := range state.Vars {
			state.Type.Props[name], state.Type.Required[name] = v.Type, v.HasInitial
		}
	}
	return state
}

// takeVars returns the state's schema without the keys that are wf's own.
func (p *parser) takeVars(doc map[string]any, path string, vars map[string]*Var) map[string]any {
	doc = maps.Clone(doc)
	delete(doc, "required") // A property is there once it has a default or is set.
	props, ok := doc["properties"].(map[string]any)
	if !ok {
		return doc
	}
	props = maps.Clone(props)
	doc["properties"] = props
	for _, name := range value.Keys(props) {
		vars[name] = &Var{Name: name, Reducer: Replace}
		prop, ok := props[name].(map[string]any)
		if !ok {
			continue
		}
		own, rest := map[string]any{}, map[string]any{}
		for key, v := range prop {
			if slices.Contains(varKeys, key) || len(diag.Nearest(key, varKeys)) > 0 {
				own[key] = v
			} else {
				rest[key] = v
			}
		}
		o := p.object(own, value.Key(path+"/properties", name), "a state property", varKeys)
		props[name] = rest
		vars[name].Reducer = cmp.Or(o.choice("reducer", value.Keys(reducerKinds)...), Replace)
		vars[name].Persist, _ = typed[bool](o, "persist", "true or false")
		if o.has("reducer") && vars[name].Reducer == Replace && own["reducer"] != Replace {
			vars[name].Reducer = ""
		}
	}
	return doc
}

func (p *parser) typeVar(v *Var, t *schema.Type, path string) {
	kinds := reducerKinds[v.Reducer]
	misfit := func(alt *schema.Type) bool { return alt.Kind != schema.Dyn && !slices.Contains(kinds, alt.Kind) }
	if kinds != nil && slices.ContainsFunc(t.NonNull().Variants(), misfit) {
		p.add(diag.Problem(diag.StateConflict, path+"/reducer", "the reducer %q doesn't work on %s; "+
			"append and union take a list, merge an object, add a number, min and max a number or a string", v.Reducer, t))
		v.Reducer = ""
	}
	if v.Reducer == "" { // It has been reported, and nothing more is said of this variable.
		v.Type, v.HasInitial = schema.DynType, true
		return
	}
	v.Type = t
	if v.Initial, v.HasInitial = t.Default(); v.HasInitial {
		return
	}
	if v.Reducer == Merge && t.Kind == schema.Object {
		v.Type = v.Write(false) // It starts empty, whatever its schema requires in the end.
	}
	v.Initial, v.HasInitial = map[string]any{Append: []any{}, Union: []any{}, Merge: map[string]any{}, Add: int64(0)}[v.Reducer]
}

// addWritten makes a variable of each key that a step sets, where the schema leaves the keys open.
func (p *parser) addWritten(vars map[string]*Var, t *schema.Type) {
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
