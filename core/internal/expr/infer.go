package expr

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// typer infers the type of one expression, and collects its problems.
type typer struct {
	env Env
	// code is the text of the expression.
	code string
	// locals holds the variables of the macros around the current part, the innermost last.
	locals []local
	// facts holds what the conditions around the current part have established.
	facts []Fact
	// ignoresGuards makes facts narrow no type.
	ignoresGuards bool
	// keysOf describes the object whose keys a macro's variable goes through, by the variable's name.
	keysOf map[string]string
	// hasNonJSON says that some part is an optional, a time, a duration or bytes.
	hasNonJSON bool
	// completer is set only while an unfinished expression is completed.
	completer *completer

	problems    []*problem
	lastProblem *problem
	// hyphenProblem is about a name such as content-type that was read as a
	// subtraction. If the expression has errors, it explains them all.
	hyphenProblem *problem
}

type local struct {
	name string
	typ  *schema.Type
}

// expression is the typer's entry point. It returns failed if the expression has an error.
func (y *typer) expression(e *Expr) *schema.Type {
	if e.tree == nil {
		return failed
	}
	y.code = e.code
	t := y.infer(e.tree)
	hasError := slices.ContainsFunc(y.problems, (*problem).isError)
	if hasError && y.hyphenProblem != nil {
		y.problems = []*problem{y.hyphenProblem}
		return failed
	}
	if hasError {
		// What is left of the expression says little, so its warnings and its type would be noise.
		y.problems = slices.DeleteFunc(y.problems, func(p *problem) bool { return p.isWarning })
		return failed
	}
	return t
}

// scratch returns a typer for the same place, whose problems are not reported.
func (y *typer) scratch() *typer { return &typer{env: y.env, locals: y.locals, facts: y.facts} }

// known reports whether a fact holds here. The checker's facts don't apply to a variable that a macro hides.
func (y *typer) known(f Fact) bool {
	if slices.Contains(y.facts, f) {
		return true
	}
	return y.local(f.variable()) == nil && y.env.Known(f)
}

// infer returns the type of a part of the expression.
func (y *typer) infer(e ast.Expr) *schema.Type { return y.narrow(e, y.inferUnnarrowed(e), true) }

// inferGiven infers e where the condition has turned out as truth.
func (y *typer) inferGiven(condition ast.Expr, truth bool, e ast.Expr) *schema.Type {
	outer := len(y.facts)
	y.facts = append(y.facts, guards(condition, truth)...)
	t := y.infer(e)
	y.facts = y.facts[:outer]
	return t
}

// inferUnnarrowed is the type of e before the guards on e itself narrow it.
func (y *typer) inferUnnarrowed(e ast.Expr) *schema.Type {
	t := y.node(e)
	if t.Kind > schema.Union { // The kinds that JSON lacks come last.
		y.hasNonJSON = true
	}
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
	// All that is left is a protobuf message, as in Name{field: value}.
	return y.fail(diag.ExpressionSyntax, `an object is written {"key": value}, with no name before it`)
}

func (y *typer) list(l ast.ListExpr) *schema.Type {
	elements := make([]*schema.Type, l.Size())
	for i, e := range l.Elements() {
		elements[i] = y.infer(e)
		if l.IsOptional(int32(i)) {
			elements[i] = y.unwrap(e, elements[i], "[?…]")
		}
	}
	return schema.LiteralList(elements)
}

func (y *typer) object(m ast.MapExpr) *schema.Type {
	object := newLiteralObject()
	var values []*schema.Type
	hasComputedKey := false
	for _, e := range m.Entries() {
		entry := e.AsMapEntry()
		y.checkKey(entry.Key())
		typ := y.infer(entry.Value())
		if entry.IsOptional() {
			typ = y.unwrap(entry.Value(), typ, "{?…}")
		}
		values = append(values, typ)

		key, isConstant := constantOf(entry.Key())
		if !isConstant {
			hasComputedKey = true
			continue
		}
		name := value.Text(key)
		object.Props[name] = typ
		object.Required[name] = !entry.IsOptional()
	}
	if hasComputedKey {
		return schema.MapOf(schema.Join(values...))
	}
	return object
}

// checkKey finds a key that is written without quotes, as in JavaScript. CEL reads it as a variable.
func (y *typer) checkKey(key ast.Expr) {
	name := key.AsIdent()
	if name == "" || y.isVariable(name) {
		y.infer(key)
		return
	}
	y.fail(diag.ExpressionSyntax, "the key %s needs quotes: {%q: …}", name, name)
	y.suggestEdit(`([{,]\s*)`+regexp.QuoteMeta(name)+`(\s*:)`, "${1}'"+name+"'${2}")
}

// comprehension types the loop to which a macro such as map or filter expands.
func (y *typer) comprehension(c ast.ComprehensionExpr) *schema.Type {
	first, second := y.loopVariables(c)
	accumulator := y.infer(c.AccuInit())

	outerLocals := len(y.locals)
	outerFacts := y.facts
	isHidden := func(f Fact) bool {
		subject := f.Subject()
		return subject == Bound(c.IterVar()) || subject == Bound(c.IterVar2()) || subject == Bound(c.AccuVar())
	}
	y.facts = slices.DeleteFunc(slices.Clone(outerFacts), isHidden)
	y.locals = append(y.locals,
		local{name: c.AccuVar(), typ: accumulator},
		local{name: c.IterVar(), typ: first},
		local{name: c.IterVar2(), typ: second},
	)
	// cel.bind expands to a loop whose step does nothing, and whose accumulator is the bound variable.
	isBinding := c.LoopStep().AsIdent() == c.AccuVar()
	if !isBinding {
		accumulator = schema.Join(accumulator, y.infer(c.LoopStep()))
	}

	y.locals = append(y.locals[:outerLocals], local{name: c.AccuVar(), typ: accumulator})
	result := y.infer(c.Result())
	y.locals = y.locals[:outerLocals]
	y.facts = outerFacts
	return result
}

// loopVariables returns the types of a macro's variables. With one variable, a list
// gives its items and an object its keys. With two, they give an index or a key, and a value.
func (y *typer) loopVariables(c ast.ComprehensionExpr) (first, second *schema.Type) {
	collection := y.withoutNull(c.IterRange(), y.infer(c.IterRange()))
	y.warnUnlessCollection(c.IterRange(), collection)
	var firsts, seconds []*schema.Type
	for _, t := range collection.Variants() {
		switch {
		case t.Kind == schema.List && c.HasIterVar2():
			firsts = append(firsts, schema.IntType)
			seconds = append(seconds, t.Items)
		case t.Kind == schema.List:
			firsts = append(firsts, t.Items)
		case t.Kind == schema.Object:
			y.keysOf = map[string]string{c.IterVar(): t.String()}
			firsts = append(firsts, schema.StringType)
			seconds = append(seconds, anyFieldType(t))
		case t.Kind == schema.Dyn:
			firsts = append(firsts, t)
			seconds = append(seconds, t)
		}
	}
	if firsts == nil && collection.Kind != schema.Never {
		y.fail(diag.TypeMismatch, "expected a list or an object to go through, but %s is %s%s",
			describe(c.IterRange()), collection, optionalHint(collection))
		return failed, failed
	}
	return schema.Join(firsts...), schema.Join(seconds...)
}

// anyFieldType is the type of a field of an object, when it is not known which one.
func anyFieldType(object *schema.Type) *schema.Type {
	var all []*schema.Type
	for _, name := range object.Names() {
		all = append(all, object.Props[name])
	}
	if object.Extra != nil {
		all = append(all, object.Extra)
	}
	if len(all) == 0 && !object.Literal {
		return schema.DynType
	}
	return schema.Join(all...)
}

// withoutNull returns the type t of an operand without null, and warns if that took something away.
func (y *typer) withoutNull(e ast.Expr, t *schema.Type) *schema.Type {
	if !isNullable(t) {
		return t
	}
	y.warn(diag.MaybeMissing, "%s may be null; test it with != null, or read it with .? and .orValue(…)", describe(e))
	return t.NonNull()
}

// warnUnlessCollection warns of a union that has a member which is neither a list nor an object.
func (y *typer) warnUnlessCollection(e ast.Expr, t *schema.Type) {
	isOther := func(variant *schema.Type) bool {
		return variant.Kind != schema.Dyn && variant.Kind != schema.List && variant.Kind != schema.Object
	}
	if t.Kind == schema.Union && slices.ContainsFunc(t.Variants(), isOther) {
		y.warn(diag.TypeMismatch,
			"%s is %s, and this works for only some of these; test it with type(x) == list", describe(e), t)
	}
}

// expect reports whether e, of type t, may stand where want is needed. Role names that place in a message.
func (y *typer) expect(e ast.Expr, t, want *schema.Type, role string) bool {
	for _, issue := range schema.Assign(y.withoutNull(e, t), want) {
		if issue.Doubt {
			y.warn(issue.Code, "as %s: %s", role, issue)
			continue
		}
		y.fail(issue.Code, "as %s: %s%s", role, describeIssue(issue), cmp.Or(optionalHint(t), TruthHint(t, want)))
		return false
	}
	return true
}

// describeIssue is like Issue.String, but calls the index 0 "an item", since in a type it stands for any.
func describeIssue(issue schema.Issue) string {
	if issue.Path == "" {
		return issue.Message
	}
	place := strings.Replace(value.Dotted(issue.Path), "[0]", "an item", 1)
	return place + ": " + issue.Message
}

// unwrap returns the type inside an optional. Use names the syntax that needs one.
func (y *typer) unwrap(e ast.Expr, t *schema.Type, use string) *schema.Type {
	if t.Kind == schema.Optional {
		return t.Items
	}
	// A value of any type may be an optional, unless it is read with a plain "." or "[".
	a, isAccess := accessOf(e)
	if t == failed || (t.Kind == schema.Dyn && !isAccess) {
		return t
	}
	if isAccess && a.key == nil {
		y.fail(diag.TypeMismatch, "%s needs an optional value; write .?%s", use, a.name)
		y.suggestEdit(`\.`+a.name+`(\.(?:orValue|hasValue|or)\()`, ".?"+a.name+"${1}")
		return failed
	}
	return y.fail(diag.TypeMismatch, "%s needs an optional value, such as a.?b, but found %s", use, t)
}
