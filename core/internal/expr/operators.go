package expr

import (
	"regexp"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

func (y *typer) call(e ast.Expr) *schema.Type {
	name, args, member := callOf(e)
	switch name {
	case operators.LogicalAnd, operators.LogicalOr:
		role := "a side of " + symbol(name)
		y.expect(args[0], y.infer(args[0]), schema.BoolType, role)
		y.expect(args[1], y.given(args[0], name == operators.LogicalAnd, args[1]), schema.BoolType, role)
		return schema.BoolType
	case operators.Conditional:
		y.expect(args[0], y.infer(args[0]), schema.BoolType, "a condition")
		return schema.Join(y.given(args[0], true, args[1]), y.given(args[0], false, args[2]))
	}
	typs := make([]*schema.Type, len(args))
	if member && slices.Contains(namespaces, args[0].AsIdent()) && y.local(args[0].AsIdent()) == nil && y.env.Variable(args[0].AsIdent()) == nil {
		return y.unknownFunction(args[0].AsIdent() + "." + name)
	}
	for i, arg := range args {
		typs[i] = y.infer(arg)
	}
	switch name {
	case operators.Equals, operators.NotEquals:
		y.equality(y.unguarded(args[0], typs[0]), y.unguarded(args[1], typs[1]))
		return schema.BoolType
	case operators.In:
		holder := y.operand(args[1], typs[1])
		y.mayNotBe(args[1], holder, schema.List, schema.Object)
		y.membership(y.unguarded(args[0], typs[0]), holder)
		return schema.BoolType
	}
	if _, ok := arithmetics[name]; ok {
		return y.arithmetic(name, y.operand(args[0], typs[0]), y.operand(args[1], typs[1]))
	}
	return y.function(name, member, args, typs)
}

// unguarded widens the type t of a path to what its schema says. A comparison
// that an earlier guard has settled is needless, but no mistake.
func (y *typer) unguarded(e ast.Expr, t *schema.Type) *schema.Type {
	if path, _ := pathOf(e); path == nil || t == failed {
		return t
	}
	return (&typer{env: y.env, locals: y.locals, facts: y.facts, trusting: true}).infer(e)
}

// compared is t as == sees it: an optional stands for its value.
func compared(t *schema.Type) *schema.Type {
	if !t.Can(schema.Optional) {
		return t.NonNull()
	}
	alts := t.Variants()
	for i, alt := range alts {
		if alt.Kind == schema.Optional {
			alts[i] = alt.Items
		}
	}
	return schema.Join(alts...).NonNull()
}

// equality reports a comparison that can never hold.
func (y *typer) equality(a, b *schema.Type) {
	a, b = compared(a), compared(b)
	meet := a.Kind == schema.Never || b.Kind == schema.Never
	for _, x := range a.Variants() {
		for _, z := range b.Variants() {
			meet = meet || x.Kind == z.Kind || x.Kind == schema.Dyn || z.Kind == schema.Dyn || x.Kind.Numeric() && z.Kind.Numeric()
		}
	}
	if !meet {
		y.fail(diag.TypeMismatch, "%s is compared with %s, and they are never equal", a, b)
		return
	}
	if a.Literal {
		a, b = b, a
	}
	isOpen := func(t *schema.Type) bool { return t.Enum == nil || t.Literal || t.Narrowed || t.Kind != schema.String }
	if !b.Literal || slices.ContainsFunc(a.Variants(), isOpen) {
		return
	}
	for _, v := range b.Enum {
		for _, issue := range a.Check(v) {
			y.fail(issue.Code, "%s, so the comparison never holds", issue.Message)
			if issue.Near != "" && !quoteOrEscape.MatchString(issue.Near) {
				y.repair(`(["'])`+regexp.QuoteMeta(v.(string))+`(["'])`, "${1}"+issue.Near+"${2}")
			}
		}
	}
}

func (y *typer) membership(item, holder *schema.Type) {
	switch {
	case holder.Kind == schema.List:
		y.equality(item, holder.Items)
	case holder.Kind == schema.String:
		y.fail(diag.TypeMismatch, `"in" looks in a list or an object; for a string write text.contains(part)`)
	case !holder.Can(schema.List) && !holder.Can(schema.Object) && !holder.Can(schema.Dyn) && holder.Kind != schema.Never:
		y.fail(diag.TypeMismatch, `"in" looks in a list or an object, not in %s%s`, holder, optionalHint(holder))
	}
}

func (y *typer) arithmetic(operator string, a, b *schema.Type) *schema.Type {
	if a == failed || b == failed {
		return failed
	}
	var results []*schema.Type
	always := true
	for _, x := range a.Variants() {
		for _, z := range b.Variants() {
			if result := arithmeticResult(operator, x, z); result != nil {
				results = append(results, result)
			} else {
				always = false
			}
		}
	}
	hint := optionalHint(a) + optionalHint(b)
	if operator == operators.Add && hint == "" && (a.Can(schema.String) || b.Can(schema.String)) {
		hint = `; use string(x), or write the parts into one text, as in "n: ${n}"`
	}
	switch {
	case always:
	case results == nil:
		return y.fail(diag.TypeMismatch, "can't compute %s %s %s%s", a, symbol(operator), b, hint)
	default:
		y.warn(diag.TypeMismatch, "%s %s %s works for only some of these types%s", a, symbol(operator), b, hint)
	}
	return schema.Join(results...)
}

func arithmeticResult(operator string, a, b *schema.Type) *schema.Type {
	add, subtract := operator == operators.Add, operator == operators.Subtract
	if a.Kind == schema.Dyn || b.Kind == schema.Dyn {
		known := max(a.Kind, b.Kind)
		switch {
		case add && known == schema.String:
			return schema.StringType
		case add && known == schema.List:
			return schema.ListOf(schema.DynType)
		case known == schema.Dyn || known.Numeric() || (add || subtract) && known >= schema.Bytes && known != schema.Optional:
			return schema.DynType
		}
		return nil
	}
	switch kinds := [2]schema.Kind{a.Kind, b.Kind}; {
	case kinds == [2]schema.Kind{schema.Int, schema.Int} && operator != operators.Divide:
		return schema.IntType
	case a.Kind.Numeric() && b.Kind.Numeric():
		return schema.NumberType
	case add && kinds == [2]schema.Kind{schema.List, schema.List}:
		return schema.ListOf(schema.Join(a.Items, b.Items))
	case add && a.Kind == b.Kind && (a.Kind == schema.String || a.Kind == schema.Bytes):
		return &schema.Type{Kind: a.Kind}
	case subtract && kinds == [2]schema.Kind{schema.Time, schema.Time}, (add || subtract) && kinds == [2]schema.Kind{schema.Duration, schema.Duration}:
		return schema.DurationType
	case (add || subtract) && kinds == [2]schema.Kind{schema.Time, schema.Duration}, add && kinds == [2]schema.Kind{schema.Duration, schema.Time}:
		return schema.TimeType
	}
	return nil
}
