package expr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// typeNames are the values that type(x) can be compared with.
var typeNames = []string{"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"}

// foreignConstants are constants of other languages, with CEL's spelling.
var foreignConstants = map[string]string{
	"True":      "true",
	"False":     "false",
	"None":      "null",
	"nil":       "null",
	"undefined": "null",
}

// variableAdvice holds the names that authors expect to exist, with what to do in their place.
var variableAdvice = map[string]string{
	"env":     `a workflow takes its settings as input, or declares them in "vars_schema"`,
	"vars":    `it exists in a workflow that has a "vars_schema"`,
	"secrets": "secrets belong to a source's auth record",
	"Date":    "the time comes from a step that uses wf.std.now",
	"JSON":    "write json.parse(text) or json.encode(value)",
	"Math":    "write round(x, places), math.greatest(a, b) and the like",
	"Object":  "write object.keys(), object.values() or object.merge(other)",
	"item":    `it exists inside a "foreach" that has no "as"`,
	"index":   `it exists inside a "foreach"`,

	"interrupt": `it exists inside an interrupt's "notify"`,

	"page":       `it exists inside a step's "pages"; the step's own "input" is for the first page`,
	"page_index": `it exists inside a step's "pages"; the step's own "input" is for the first page`,
}

// local returns the type of a macro's variable, or nil if there is none of that name.
func (y *typer) local(name string) *schema.Type {
	for _, l := range slices.Backward(y.locals) {
		if l.name == name {
			return l.typ
		}
	}
	return nil
}

// isVariable reports whether a name is a macro's variable, or one that the Env has a type for.
func (y *typer) isVariable(name string) bool {
	return y.local(name) != nil || y.env.Variable(name) != nil
}

// isKeyedByStep reports whether the keys of a variable are the ids of steps.
func isKeyedByStep(name string) bool { return name == "steps" || name == "errors" }

func (y *typer) variable(name string) *schema.Type {
	if t := y.local(name); t != nil {
		return t
	}
	if t := y.env.Variable(name); t != nil {
		return t
	}
	if isKeyedByStep(name) {
		return schema.MapOf(schema.DynType)
	}
	if slices.Contains(typeNames, name) {
		return schema.DynType
	}
	return y.unknownVariable(name)
}

func (y *typer) unknownVariable(name string) *schema.Type {
	names := y.env.Variables()
	for _, l := range y.locals {
		if schema.IsName(l.name) { // This leaves out the hidden accumulators.
			names = append(names, l.name)
		}
	}
	if meant := y.meantVariable(name, names); meant != "" {
		y.fail(diag.UnknownField, "there is no variable %q; did you mean %q?", name, meant)
		y.suggestEdit(`([^\w.?"'])`+regexp.QuoteMeta(name)+`\b`, "${1}"+meant)
		return failed
	}
	if advice, ok := variableAdvice[name]; ok {
		return y.fail(diag.UnknownField, "there is no variable %q here; %s", name, advice)
	}
	return y.fail(diag.UnknownField, "there is no variable %q here; there are %s, and text goes in quotes",
		name, strings.Join(names, ", "))
}

// meantVariable returns what should stand in an unknown name's place, or "" if that is not clear.
func (y *typer) meantVariable(name string, names []string) string {
	if slices.Contains(y.env.StepIDs(), name) {
		return "steps." + name
	}
	for _, variable := range []string{"input", "state", "vars"} {
		if t := y.env.Variable(variable); t != nil && t.Props[name] != nil {
			return variable + "." + name
		}
	}
	if at := slices.Index(names, "index"); name == "item" && at > 0 {
		return names[at-1] // The nearest foreach has an "as".
	}
	if constant, ok := foreignConstants[name]; ok {
		return constant
	}
	if near := diag.Nearest(name, names); len(near) == 1 {
		return near[0]
	}
	return ""
}

// step types steps.<id> or errors.<id>. Guarded says that the read itself allows for it to be absent.
func (y *typer) step(variable, id string, guarded bool) *schema.Type {
	t, why := y.env.Step(variable, id)
	switch {
	case why != "":
		return y.fail(diag.StepNotReached, "%s.%s can't be read here: %s", variable, id, why)
	case t == nil:
		return y.unknownStep(id)
	case guarded || y.isPresent(variable, id):
		return t
	case variable == "errors":
		return y.fail(diag.StepNotReached, "errors.%s is read on a path where %q may not have failed; "+
			"route its error outcome here, or guard it with has(errors.%[1]s)", id, id)
	}
	return y.fail(diag.StepNotReached, "steps.%s is read on a path where %q may not have succeeded; "+
		"guard it with has(steps.%[1]s), or write steps.?%[1]s", id, id)
}

// isPresent reports whether steps.<id> or errors.<id> is known to exist here.
func (y *typer) isPresent(variable, id string) bool {
	if y.known(Present(variable, id)) {
		return true
	}
	// A step that has ended is in one of the two variables, so its absence from the other one is enough.
	isAbsentFrom := func(variable string) bool { return y.known(Present(variable, id).negated()) }
	if !y.known(Ended(id)) || isAbsentFrom(variable) {
		return false
	}
	return isAbsentFrom("steps") || isAbsentFrom("errors")
}

func (y *typer) unknownStep(id string) *schema.Type {
	ids := y.env.StepIDs()
	if y.reportHyphenated(diag.UnknownStep, id, ids) {
		return failed
	}
	y.fail(diag.UnknownStep, "there is no step %q%s", id, diag.Hint(id, ids))
	y.suggestRename(id, ids)
	return failed
}
