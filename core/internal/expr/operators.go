package expr

import (
	"regexp"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// call types an operator or a function. CEL's syntax tree has both as calls.
func (y *typer) call(e ast.Expr) *schema.Type {
	name, args, member := callOf(e)
	// These evaluate an operand only if the first one turns out a certain way, which guards it.
	switch name {
	case operators.LogicalAnd, operators.LogicalOr:
		role := "a side of " + symbol(name)
		y.expect(args[0], y.infer(args[0]), schema.BoolType, role)
		y.expect(args[1], y.inferGiven(args[0], name == operators.LogicalAnd, args[1]), schema.BoolType, role)
		return schema.BoolType
	case operators.Conditional:
		y.expect(args[0], y.infer(args[0]), schema.BoolType, "a condition")
		return schema.Join(y.inferGiven(args[0], true, args[1]), y.inferGiven(args[0], false, args[2]))
	}
	if member && y.isNamespace(args[0].AsIdent(), name) {
		// callOf has already resolved every function that the namespace does have.
		return y.unknownFunction(args[0].AsIdent() + "." + name)
	}

	argTypes := make([]*schema.Type, len(args))
	for i, arg := range args {
		argTypes[i] = y.infer(arg)
	}
	switch name {
	case operators.Equals, operators.NotEquals:
		y.checkEquality(y.unguarded(args[0], argTypes[0]), y.unguarded(args[1], argTypes[1]))
		return schema.BoolType
	case operators.In:
		holder := y.withoutNull(args[1], argTypes[1])
		y.warnUnlessCollection(args[1], holder)
		y.checkMembership(y.unguarded(args[0], argTypes[0]), holder)
		if key, isText := args[0].AsLiteral().(types.String); isText {
			y.warnOfHeaderCase(holder, string(key))
		}
		return schema.BoolType
	}
	if _, ok := arithmeticOperators[name]; ok {
		return y.arithmetic(name, y.withoutNull(args[0], argTypes[0]), y.withoutNull(args[1], argTypes[1]))
	}
	return y.function(typedCall{name: name, member: member, args: args, argTypes: argTypes})
}

// isNamespace reports whether the name before a function, such as math, is a namespace that no variable hides.
func (y *typer) isNamespace(name, function string) bool {
	if slices.Contains(everydayNamespaces, name) && declarations()[function] != nil {
		return false // In url.startsWith('a'), the author meant a variable.
	}
	return slices.Contains(namespaces, name) && !y.isVariable(name)
}

// unguarded widens the type t of a path to what its schema says. A comparison
// that an earlier guard has settled is needless, but no mistake.
func (y *typer) unguarded(e ast.Expr, t *schema.Type) *schema.Type {
	if path, _ := pathOf(e); path == nil || t == failed {
		return t
	}
	scratch := y.scratch()
	scratch.ignoresGuards = true
	return scratch.infer(e)
}

// comparedType is t as == sees it. An optional stands for its value, and null is
// left out, since anything may be compared with null.
func comparedType(t *schema.Type) *schema.Type {
	return withoutOptional(t).NonNull()
}

// checkEquality reports a comparison that can never hold.
func (y *typer) checkEquality(a, b *schema.Type) {
	a = comparedType(a)
	b = comparedType(b)
	switch {
	case !mayBeEqual(a, b):
		y.fail(diag.TypeMismatch, "%s is compared with %s, and they are never equal", a, b)
	case a.Literal:
		y.checkAgainstEnum(a, b)
	case b.Literal:
		y.checkAgainstEnum(b, a)
	}
}

func mayBeEqual(a, b *schema.Type) bool {
	if a.Kind == schema.Never || b.Kind == schema.Never {
		return true
	}
	for _, left := range a.Variants() {
		for _, right := range b.Variants() {
			eitherIsDyn := left.Kind == schema.Dyn || right.Kind == schema.Dyn
			bothAreNumbers := left.Kind.Numeric() && right.Kind.Numeric()
			if left.Kind == right.Kind || eitherIsDyn || bothAreNumbers {
				return true
			}
		}
	}
	return false
}

// checkAgainstEnum reports a constant that is compared with a string whose schema doesn't allow it.
func (y *typer) checkAgainstEnum(constant, other *schema.Type) {
	for _, variant := range other.Variants() {
		if !isDeclaredEnum(variant) {
			return
		}
	}
	for _, v := range constant.Enum {
		for _, issue := range other.Check(v) {
			y.fail(issue.Code, "%s, so the comparison never holds", issue.Message)
			if issue.Near != "" && isSafeInEdit(issue.Near) {
				y.suggestEdit(`(["'])`+regexp.QuoteMeta(v.(string))+`(["'])`, "${1}"+issue.Near+"${2}")
			}
		}
	}
}

// isDeclaredEnum reports whether t is a string whose values come from a schema, and not from constants or guards.
func isDeclaredEnum(t *schema.Type) bool {
	isInferred := t.Literal || t.Narrowed
	return t.Kind == schema.String && t.Enum != nil && !isInferred
}

// checkMembership checks "item in holder".
func (y *typer) checkMembership(item, holder *schema.Type) {
	mayBeCollection := holder.Can(schema.List) || holder.Can(schema.Object) || holder.Can(schema.Dyn)
	switch {
	case holder.Kind == schema.List:
		y.checkEquality(item, holder.Items)
	case holder.Kind == schema.String:
		y.fail(diag.TypeMismatch, `"in" looks in a list or an object; for a string write text.contains(part)`)
	case !mayBeCollection && holder.Kind != schema.Never:
		y.fail(diag.TypeMismatch, `"in" looks in a list or an object, not in %s%s`, holder, optionalHint(holder))
	}
}

// arithmetic types an operator for each pair of its operands' variants. It is an
// error if no pair works, and a warning if only some do.
func (y *typer) arithmetic(operator string, a, b *schema.Type) *schema.Type {
	if a == failed || b == failed {
		return failed
	}
	var results []*schema.Type
	someFail := false
	for _, left := range a.Variants() {
		for _, right := range b.Variants() {
			if result := arithmeticResult(operator, left, right); result != nil {
				results = append(results, result)
			} else {
				someFail = true
			}
		}
	}
	if someFail {
		hint := arithmeticHint(operator, a, b)
		if results == nil {
			return y.fail(diag.TypeMismatch, "can't compute %s %s %s%s", a, symbol(operator), b, hint)
		}
		y.warn(diag.TypeMismatch, "%s %s %s works for only some of these types%s", a, symbol(operator), b, hint)
	}
	return schema.Join(results...)
}

func arithmeticHint(operator string, a, b *schema.Type) string {
	if hint := optionalHint(a) + optionalHint(b); hint != "" {
		return hint
	}
	if operator == operators.Add && (a.Can(schema.String) || b.Can(schema.String)) {
		return `; use string(x), or write the parts into one text, as in "n: ${n}"`
	}
	return ""
}

// arithmeticResult types an operator on two types that are no unions. It returns nil if it doesn't apply to them.
func arithmeticResult(operator string, a, b *schema.Type) *schema.Type {
	switch {
	case a.Kind == schema.Dyn:
		return resultWithDyn(operator, b.Kind)
	case b.Kind == schema.Dyn:
		return resultWithDyn(operator, a.Kind)
	case a.Kind == schema.Int && b.Kind == schema.Int && operator != operators.Divide:
		return schema.IntType
	case a.Kind.Numeric() && b.Kind.Numeric():
		return schema.NumberType
	case operator == operators.Add:
		return additionResult(a, b)
	case operator == operators.Subtract:
		return subtractionResult(a, b)
	}
	return nil
}

// kindPair holds the kinds of a left and a right operand.
type kindPair [2]schema.Kind

func additionResult(a, b *schema.Type) *schema.Type {
	switch (kindPair{a.Kind, b.Kind}) {
	case kindPair{schema.List, schema.List}:
		return schema.ListOf(schema.Join(a.Items, b.Items))
	case kindPair{schema.String, schema.String}, kindPair{schema.Bytes, schema.Bytes}:
		return &schema.Type{Kind: a.Kind}
	case kindPair{schema.Duration, schema.Duration}:
		return schema.DurationType
	case kindPair{schema.Time, schema.Duration}, kindPair{schema.Duration, schema.Time}:
		return schema.TimeType
	}
	return nil
}

func subtractionResult(a, b *schema.Type) *schema.Type {
	switch (kindPair{a.Kind, b.Kind}) {
	case kindPair{schema.Time, schema.Time}, kindPair{schema.Duration, schema.Duration}:
		return schema.DurationType
	case kindPair{schema.Time, schema.Duration}:
		return schema.TimeType
	}
	return nil
}

// resultWithDyn types an operator of which one operand may be anything, and the other is of the given kind.
func resultWithDyn(operator string, other schema.Kind) *schema.Type {
	adds := operator == operators.Add
	switch other {
	case schema.Dyn, schema.Int, schema.Number:
		return schema.DynType
	case schema.String:
		if adds {
			return schema.StringType
		}
	case schema.List:
		if adds {
			return schema.ListOf(schema.DynType)
		}
	case schema.Bytes, schema.Time, schema.Duration:
		if adds || operator == operators.Subtract {
			return schema.DynType
		}
	}
	return nil
}
