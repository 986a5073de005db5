package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Guards returns what is known once the condition t has turned out as truth.
func (t *Template) Guards(truth bool) []Fact {
	if e := t.Whole(); e != nil && e.tree != nil {
		return guards(e.tree, truth)
	}
	return nil
}

// reached returns what follows from a value being at path.
func reached(path []string) []Fact {
	var facts []Fact
	for i := 1; i <= len(path); i++ {
		facts = append(facts, factAt(path[:i], present))
		if i < len(path) {
			facts = append(facts, factAt(path[:i], nonNull))
		}
	}
	return facts
}

func hasValue(path []string) []Fact {
	if path == nil {
		return nil
	}
	return append(reached(path), factAt(path, nonNull))
}

func shared(a, b []Fact) []Fact {
	return slices.DeleteFunc(a, func(f Fact) bool { return !slices.Contains(b, f) })
}

func guards(e ast.Expr, truth bool) []Fact {
	if isPresenceTest(e) {
		return keyGuards(e.AsSelect().Operand(), e.AsSelect().FieldName(), truth)
	}
	name, args, _ := callOf(e)
	switch name {
	case operators.LogicalNot:
		return guards(args[0], !truth)
	case operators.LogicalAnd, operators.LogicalOr:
		left, right := guards(args[0], truth), guards(args[1], truth)
		if truth == (name == operators.LogicalAnd) {
			return append(left, right...)
		}
		return shared(left, right)
	case operators.Conditional:
		return conditionalGuards(args, truth)
	case operators.In:
		if key, ok := args[0].AsLiteral().(types.String); ok {
			return keyGuards(args[1], string(key), truth)
		}
		return listGuards(args[0], args[1], truth)
	case "hasValue":
		if path, _ := pathOf(firstOf(args)); truth {
			return hasValue(path)
		}
		return nil
	case operators.Equals, operators.NotEquals:
		same := truth == (name == operators.Equals)
		return append(sideGuards(args[0], args[1], same), sideGuards(args[1], args[0], same)...)
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return orderGuards(name, args, truth)
	}
	if path, optional := pathOf(e); path != nil && !optional && !truth {
		return []Fact{equals(path, true).negated()} // It may be null.
	}
	return equalityGuards(e, true, truth)
}

func firstOf(args []ast.Expr) ast.Expr {
	if len(args) == 0 {
		return ast.NewExprFactory().NewUnspecifiedExpr(0)
	}
	return args[0]
}

// conditionalGuards knows that has(a.b) ? x : false is true only by its first arm.
func conditionalGuards(args []ast.Expr, truth bool) []Fact {
	first := append(guards(args[0], true), guards(args[1], truth)...)
	second := append(guards(args[0], false), guards(args[2], truth)...)
	switch types.Bool(!truth) {
	case args[2].AsLiteral():
		return first
	case args[1].AsLiteral():
		return second
	}
	return shared(first, second)
}

func keyGuards(holder ast.Expr, key string, truth bool) []Fact {
	path, _ := pathOf(holder)
	switch {
	case path == nil:
		return nil
	case truth:
		return reached(append(path, key))
	}
	return []Fact{factAt(append(path, key), present).negated()}
}

// listGuards reads x in [a, b] as x == a || x == b.
func listGuards(e, list ast.Expr, truth bool) []Fact {
	var facts []Fact
	for i, option := range list.AsList().Elements() {
		if more := sideGuards(e, option, truth); i == 0 || !truth {
			facts = append(facts, more...)
		} else {
			facts = shared(facts, more)
		}
	}
	return facts
}

// sideGuards returns what is known of e, once it is or isn't the same as other.
func sideGuards(e, other ast.Expr, same bool) []Fact {
	if constant, ok := constantOf(other); ok {
		return equalityGuards(e, constant, same)
	}
	if name, args, _ := callOf(e); name == "type" && slices.Contains(typeNames, other.AsIdent()) {
		if path, optional := pathOf(firstOf(args)); path != nil && !optional {
			return []Fact{typed(path, other.AsIdent()).being(same)}
		}
	}
	return nil
}

// equalityGuards also knows that x.?a.orValue(d) has a value if it isn't d.
func equalityGuards(e ast.Expr, constant any, same bool) []Fact {
	path, fallback, whole := whenAbsent(e)
	var facts []Fact
	if path != nil && same != (fallback == constant) {
		facts = hasValue(path)
	}
	if path != nil && whole && (facts != nil || !same) {
		facts = append(facts, equals(path, constant).being(same))
	}
	return facts
}

// orderGuards knows that x.?n.orValue(0) > 0 is true only if there is an n.
func orderGuards(operator string, args []ast.Expr, truth bool) []Fact {
	for i, arg := range args {
		path, fallback, _ := whenAbsent(arg)
		constant, _ := constantOf(args[1-i])
		order, ok := Compare(fallback, constant)
		if order *= 1 - 2*i; !ok {
			continue
		}
		holds := map[string]bool{
			operators.Less: order < 0, operators.LessEquals: order <= 0, operators.Greater: order > 0, operators.GreaterEquals: order >= 0,
		}
		if holds[operator] != truth {
			return hasValue(path)
		}
	}
	return nil
}

// whenAbsent returns the path that e reads, and what e gives if nothing is
// there. Whole says that e is otherwise the value at the path, not its size.
func whenAbsent(e ast.Expr) (path []string, fallback any, whole bool) {
	name, args, _ := callOf(e)
	if name == "size" && len(args) == 1 {
		if name, args, _ = callOf(args[0]); name == "orValue" && len(args) == 2 && isEmpty(args[1]) {
			path, _ = pathOf(args[0])
		}
		return path, int64(0), false
	}
	if name == "orValue" && len(args) == 2 {
		if fallback, whole = constantOf(args[1]); whole {
			path, _ = pathOf(args[0])
		}
		return path, fallback, whole
	}
	path, _ = pathOf(e)
	return path, nil, true
}

func isEmpty(e ast.Expr) bool {
	return (e.Kind() == ast.ListKind || e.Kind() == ast.MapKind) && len(children(e)) == 0 || e.AsLiteral() == types.String("")
}

func constantOf(e ast.Expr) (any, bool) {
	if e.Kind() != ast.LiteralKind {
		return nil, false
	}
	v, err := native(e.AsLiteral())
	return v, err == nil
}
