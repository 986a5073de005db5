package expr

import (
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// failed is the type of a part that has been reported.
var failed = &schema.Type{Kind: schema.Dyn}

// typer infers the type of one expression.
type typer struct {
	env      Env
	locals   []local
	facts    []Fact
	problems []*problem
	last     *problem
	code     string
	// hyphen is a name such as content-type that was read as a subtraction. It explains every other problem.
	hyphen *problem
	// keysOf describes the object whose keys a macro's variable goes through.
	keysOf map[string]string
	// beyondJSON says that some part is an optional, a time, a duration or bytes.
	beyondJSON bool
	// trusting makes guards narrow nothing.
	trusting bool
}

type local struct {
	name string
	typ  *schema.Type
}

func (y *typer) expression(e *Expr) *schema.Type {
	if e.tree == nil {
		return failed
	}
	y.code = e.code
	t := y.infer(e.tree)
	if y.hyphen != nil {
		y.problems = []*problem{y.hyphen}
		return failed
	}
	if slices.ContainsFunc(y.problems, func(p *problem) bool { return !p.doubt }) {
		// What is left of the expression says little, so its warnings and its type would be noise.
		y.problems = slices.DeleteFunc(y.problems, func(p *problem) bool { return p.doubt })
		return failed
	}
	return t
}

func (y *typer) known(f Fact) bool {
	variable, _, _ := strings.Cut(f.path, separator)
	return slices.Contains(y.facts, f) || y.local(variable) == nil && y.env.Known(f)
}

// given infers e where the condition has turned out as truth.
func (y *typer) given(condition ast.Expr, truth bool, e ast.Expr) *schema.Type {
	defer func(n int) { y.facts = y.facts[:n] }(len(y.facts))
	y.facts = append(y.facts, guards(condition, truth)...)
	return y.infer(e)
}

func (y *typer) infer(e ast.Expr) *schema.Type { return y.narrow(e, y.declared(e), true) }

// declared is the type of e before the guards on e itself narrow it.
func (y *typer) declared(e ast.Expr) *schema.Type {
	t := y.node(e)
	y.beyondJSON = y.beyondJSON || t.Kind > schema.Union
	return t
}

func (y *typer) node(e ast.Expr) *schema.Type {
	if a, ok := accessOf(e); ok {
		if isPresenceTest(e) {
			y.access(e, a, true)
			return schema.BoolType
		}
		return y.access(e, a, false)
	}
	switch e.Kind() {
	case ast.IdentKind:
		return y.variable(e.AsIdent())
	case ast.LiteralKind:
		if _, isBytes := e.AsLiteral().(types.Bytes); isBytes {
			return schema.BytesType
		}
		v, _ := constantOf(e)
		return schema.Constant(v)
	case ast.CallKind:
		return y.call(e)
	case ast.ListKind:
		return y.list(e.AsList())
	case ast.MapKind:
		return y.object(e.AsMap())
	case ast.ComprehensionKind:
		return y.comprehension(e.AsComprehension())
	}
	return y.fail(diag.ExpressionSyntax, `an object is written {"key": value}, with no name before it`)
}

func (y *typer) local(name string) *schema.Type {
	for _, l := range slices.Backward(y.locals) {
		if l.name == name {
			return l.typ
		}
	}
	return nil
}

var (
	typeNames        = []string{"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"}
	foreignConstants = map[string]string{"True": "true", "False": "false", "None": "null", "nil": "null", "undefined": "null"}
	foreignVariables = map[string]string{
		"env": "a workflow takes its settings as input", "secrets": "secrets belong to a source's auth record",
		"Date": "the time comes from a step that uses wf.std.now", "JSON": "write json.parse(text) or json.encode(value)",
		"Math": "write math.round(x), math.greatest(a, b) and the like", "Object": "object.map(k, k) gives the keys",
		"item": `it exists inside a "foreach" that has no "as"`, "index": `it exists inside a "foreach"`,
	}
)

func (y *typer) variable(name string) *schema.Type {
	if t := y.local(name); t != nil {
		return t
	}
	if t := y.env.Variable(name); t != nil {
		return t
	}
	if name == "steps" || name == "errors" {
		return schema.MapOf(schema.DynType)
	}
	if slices.Contains(typeNames, name) {
		return schema.DynType
	}
	names := y.env.Variables()
	for _, l := range y.locals {
		if schema.IsName(l.name) {
			names = append(names, l.name)
		}
	}
	if meant := y.meantVariable(name, names); meant != "" {
		y.fail(diag.UnknownField, "there is no variable %q; did you mean %q?", name, meant)
		y.repair(`([^\w.?"'])`+regexp.QuoteMeta(name)+`\b`, "${1}"+meant)
		return failed
	}
	if advice, ok := foreignVariables[name]; ok {
		return y.fail(diag.UnknownField, "there is no variable %q here; %s", name, advice)
	}
	return y.fail(diag.UnknownField, "there is no variable %q here; there are %s, and text goes in quotes", name, strings.Join(names, ", "))
}

func (y *typer) meantVariable(name string, names []string) string {
	if slices.Contains(y.env.StepIDs(), name) {
		return "steps." + name
	}
	for _, variable := range []string{"input", "state"} {
		if y.env.Variable(variable).Props[name] != nil {
			return variable + "." + name
		}
	}
	if at := slices.Index(names, "index"); name == "item" && at > 0 {
		return names[at-1] // The nearest foreach has an "as".
	}
	if near := diag.Nearest(name, names); len(near) == 1 && foreignConstants[name] == "" {
		return near[0]
	}
	return foreignConstants[name]
}

func (y *typer) list(l ast.ListExpr) *schema.Type {
	elems := make([]*schema.Type, l.Size())
	for i, e := range l.Elements() {
		if elems[i] = y.infer(e); l.IsOptional(int32(i)) {
			elems[i] = y.unwrap(e, elems[i], "[?…]")
		}
	}
	return schema.LiteralList(elems)
}

func (y *typer) object(m ast.MapExpr) *schema.Type {
	t := &schema.Type{Kind: schema.Object, Literal: true, Props: map[string]*schema.Type{}, Required: map[string]bool{}}
	var values []*schema.Type
	computedKey := false
	for _, e := range m.Entries() {
		entry := e.AsMapEntry()
		if name := entry.Key().AsIdent(); name != "" && y.local(name) == nil && y.env.Variable(name) == nil {
			y.fail(diag.ExpressionSyntax, "the key %s needs quotes: {%q: …}", name, name)
			y.repair(`([{,]\s*)`+regexp.QuoteMeta(name)+`(\s*:)`, "${1}'"+name+"'${2}")
		} else {
			y.infer(entry.Key())
		}
		typ := y.infer(entry.Value())
		if entry.IsOptional() {
			typ = y.unwrap(entry.Value(), typ, "{?…}")
		}
		values = append(values, typ)
		key, written := constantOf(entry.Key())
		t.Props[value.Text(key)], t.Required[value.Text(key)] = typ, !entry.IsOptional()
		computedKey = computedKey || !written
	}
	if computedKey {
		return schema.MapOf(schema.Join(values...))
	}
	return t
}

func (y *typer) comprehension(c ast.ComprehensionExpr) *schema.Type {
	var firsts, seconds []*schema.Type
	over := y.operand(c.IterRange(), y.infer(c.IterRange()))
	y.mayNotBe(c.IterRange(), over, schema.List, schema.Object)
	for _, t := range over.Variants() {
		switch {
		case t.Kind == schema.List && c.HasIterVar2():
			firsts, seconds = append(firsts, schema.IntType), append(seconds, t.Items)
		case t.Kind == schema.List:
			firsts = append(firsts, t.Items)
		case t.Kind == schema.Object:
			y.keysOf = map[string]string{c.IterVar(): t.String()}
			firsts, seconds = append(firsts, schema.StringType), append(seconds, fieldTypes(t))
		case t.Kind == schema.Dyn:
			firsts, seconds = append(firsts, t), append(seconds, t)
		}
	}
	if firsts == nil && over.Kind != schema.Never {
		firsts = append(firsts, y.fail(diag.TypeMismatch, "expected a list or an object to go through, but %s is %s%s", describe(c.IterRange()), over, optionalHint(over)))
		seconds = firsts
	}
	accumulator := y.infer(c.AccuInit())

	outer, facts := len(y.locals), y.facts
	defer func() { y.locals, y.facts = y.locals[:outer], facts }()
	y.facts = slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { // They are about the names that these hide.
		return f.Subject() == Bound(c.IterVar()) || f.Subject() == Bound(c.IterVar2()) || f.Subject() == Bound(c.AccuVar())
	})
	y.locals = append(y.locals, local{c.AccuVar(), accumulator}, local{c.IterVar(), schema.Join(firsts...)}, local{c.IterVar2(), schema.Join(seconds...)})
	if c.LoopStep().AsIdent() != c.AccuVar() { // Else it is a binding, as of cel.bind.
		accumulator = schema.Join(accumulator, y.infer(c.LoopStep()))
	}
	y.locals = append(y.locals[:outer], local{c.AccuVar(), accumulator})
	return y.infer(c.Result())
}

// fieldTypes is the type of any field of an object.
func fieldTypes(t *schema.Type) *schema.Type {
	var all []*schema.Type
	for _, name := range t.Names() {
		all = append(all, t.Props[name])
	}
	if t.Extra != nil {
		all = append(all, t.Extra)
	} else if !t.Literal && len(all) == 0 {
		return schema.DynType
	}
	return schema.Join(all...)
}

// describe names a part of an expression in a message.
func describe(e ast.Expr) string {
	if path, _ := pathOf(e); path != nil && schema.IsName(path[0]) {
		return strings.ReplaceAll(strings.Join(path, "."), ".[", "[")
	}
	return "the value"
}

func optionalHint(t *schema.Type) string {
	if t.Can(schema.Optional) {
		return "; give it a default with .orValue(…)"
	}
	return ""
}

// operand returns t without null, and warns if that took something away.
func (y *typer) operand(e ast.Expr, t *schema.Type) *schema.Type {
	if t.Kind != schema.Union || !t.Can(schema.Null) {
		return t
	}
	y.warn(diag.MaybeMissing, "%s may be null; test it with != null, or read it with .? and .orValue(…)", describe(e))
	return t.NonNull()
}

// mayNotBe warns of a union of which only some members are of the kinds needed.
func (y *typer) mayNotBe(e ast.Expr, t *schema.Type, kinds ...schema.Kind) {
	misfit := func(alt *schema.Type) bool { return alt.Kind != schema.Dyn && !slices.Contains(kinds, alt.Kind) }
	if t.Kind == schema.Union && slices.ContainsFunc(t.Variants(), misfit) {
		y.warn(diag.TypeMismatch, "%s is %s, and this works for only some of these; test it with type(x) == list", describe(e), t)
	}
}
