package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Guards returns what is known once the condition t has turned out as truth.
func (t *Template) Guards(truth bool) []Fact {
	if tree := t.wholeTree(); tree != nil {
		return guards(tree, truth)
	}
	return nil
}

// guards returns what is known once e has turned out as truth. It may leave out
// a fact, which costs a needless warning, but must never return a false one.
func guards(e ast.Expr, truth bool) []Fact {
	if isPresenceTest(e) {
		return keyGuards(e.AsSelect().Operand(), e.AsSelect().FieldName(), truth)
	}
	name, args, _ := callOf(e)
	switch name {
	case operators.LogicalNot:
		return guards(args[0], !truth)
	case operators.LogicalAnd, operators.LogicalOr:
		left := guards(args[0], truth)
		right := guards(args[1], truth)
		// A true && and a false || say that both sides have turned out so.
		if bothSides := truth == (name == operators.LogicalAnd); bothSides {
			return append(left, right...)
		}
		return intersection(left, right)
	case operators.Conditional:
		return conditionalGuards(args[0], args[1], args[2], truth)
	case operators.In:
		if key, ok := args[0].AsLiteral().(types.String); ok {
			return keyGuards(args[1], string(key), truth)
		}
		return listGuards(args[0], args[1], truth)
	case "hasValue":
		if !truth || len(args) == 0 {
			return nil
		}
		path, _ := pathOf(args[0])
		return valueFacts(path)
	case operators.Equals, operators.NotEquals:
		same := truth == (name == operators.Equals)
		return append(sideGuards(args[0], args[1], same), sideGuards(args[1], args[0], same)...)
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return orderGuards(name, args, truth)
	}
	if path, optional := pathOf(e); path != nil && !optional && !truth {
		// A step's condition also counts as false if it is null, so the value is only known not to be true.
		return []Fact{equalsFact(path, true).negated()}
	}
	return equalityGuards(e, true, truth)
}

// presenceFacts returns what follows from a path being present: each object on the way is present, and not null.
func presenceFacts(path []string) []Fact {
	var facts []Fact
	for i := 1; i <= len(path); i++ {
		facts = append(facts, factAt(path[:i], present))
		if i < len(path) {
			facts = append(facts, factAt(path[:i], nonNull))
		}
	}
	return facts
}

// valueFacts returns what follows from a path having a value other than null. The path may be nil.
func valueFacts(path []string) []Fact {
	if path == nil {
		return nil
	}
	return append(presenceFacts(path), factAt(path, nonNull))
}

// intersection returns the facts that are in both lists. It overwrites a.
func intersection(a, b []Fact) []Fact {
	return slices.DeleteFunc(a, func(f Fact) bool { return !slices.Contains(b, f) })
}

// conditionalGuards knows that has(a.b) ? x : false is true only by its first arm.
func conditionalGuards(condition, ifTrue, ifFalse ast.Expr, truth bool) []Fact {
	byFirstArm := append(guards(condition, true), guards(ifTrue, truth)...)
	bySecondArm := append(guards(condition, false), guards(ifFalse, truth)...)
	opposite := types.Bool(!truth)
	if ifFalse.AsLiteral() == opposite {
		return byFirstArm
	}
	if ifTrue.AsLiteral() == opposite {
		return bySecondArm
	}
	return intersection(byFirstArm, bySecondArm)
}

// keyGuards returns what follows from has(holder.key), or from 'key' in holder.
func keyGuards(holder ast.Expr, key string, truth bool) []Fact {
	path, _ := pathOf(holder)
	if path == nil {
		return nil
	}
	path = append(path, key)
	if truth {
		return presenceFacts(path)
	}
	return []Fact{factAt(path, present).negated()}
}

// listGuards reads x in [a, b] as x == a || x == b.
func listGuards(e, list ast.Expr, truth bool) []Fact {
	var facts []Fact
	for i, option := range list.AsList().Elements() {
		more := sideGuards(e, option, truth)
		if i == 0 || !truth {
			facts = append(facts, more...)
		} else {
			facts = intersection(facts, more)
		}
	}
	return facts
}

// sideGuards returns what is known of e, once it is or isn't the same as other.
func sideGuards(e, other ast.Expr, same bool) []Fact {
	if constant, ok := constantOf(other); ok {
		return equalityGuards(e, constant, same)
	}
	name, args, _ := callOf(e)
	isTypeTest := name == "type" && len(args) > 0 && slices.Contains(typeNames, other.AsIdent())
	if !isTypeTest {
		return nil
	}
	path, optional := pathOf(args[0])
	if path == nil || optional {
		return nil
	}
	return []Fact{typeFact(path, other.AsIdent()).being(same)}
}

// equalityGuards returns what is known once e is or isn't the same as a constant.
// It also knows that x.?a.orValue(d) has a value if it isn't d.
func equalityGuards(e ast.Expr, constant any, same bool) []Fact {
	read := defaultedReadOf(e)
	if read.path == nil {
		return nil
	}
	var facts []Fact
	// If the default would have made the comparison turn out the other way, it wasn't used.
	hasValue := same != (read.fallback == constant)
	if hasValue {
		facts = valueFacts(read.path)
	}
	// A match may come from the default, but a mismatch always rules the constant out.
	if !read.isSize && (hasValue || !same) {
		facts = append(facts, equalsFact(read.path, constant).being(same))
	}
	return facts
}

// orderGuards knows that x.?n.orValue(0) > 0 is true only if there is an n.
func orderGuards(operator string, args []ast.Expr, truth bool) []Fact {
	for side, arg := range args {
		read := defaultedReadOf(arg)
		constant, _ := constantOf(args[1-side])
		order, ok := Compare(read.fallback, constant)
		if !ok {
			continue
		}
		if side == 1 {
			order = -order
		}
		if orderSatisfies(operator, order) != truth {
			return valueFacts(read.path)
		}
	}
	return nil
}

// orderSatisfies reports whether a comparison holds for operands that Compare has put in this order.
func orderSatisfies(operator string, order int) bool {
	switch operator {
	case operators.Less:
		return order < 0
	case operators.LessEquals:
		return order <= 0
	case operators.Greater:
		return order > 0
	}
	return order >= 0
}

// defaultedRead is an expression that reads a path, and gives a constant if nothing
// is there: a.?b, a.?b.orValue(0) or size(a.?b.orValue([])).
type defaultedRead struct {
	// path is nil if the expression has none of these forms.
	path []string
	// fallback is what it gives if nothing is at the path.
	fallback any
	// isSize says that it otherwise gives the size of the value, and not the value.
	isSize bool
}

func defaultedReadOf(e ast.Expr) defaultedRead {
	var read defaultedRead
	if name, args, _ := callOf(e); name == "size" && len(args) == 1 {
		read.fallback = int64(0)
		read.isSize = true
		if optional, fallback, ok := orValueOf(args[0]); ok && isEmptyLiteral(fallback) {
			read.path, _ = pathOf(optional)
		}
		return read
	}
	if optional, fallback, ok := orValueOf(e); ok {
		if constant, isConstant := constantOf(fallback); isConstant {
			read.fallback = constant
			read.path, _ = pathOf(optional)
		}
		return read
	}
	read.path, _ = pathOf(e)
	return read
}

// orValueOf takes e apart if it is optional.orValue(fallback).
func orValueOf(e ast.Expr) (optional, fallback ast.Expr, ok bool) {
	name, args, _ := callOf(e)
	if name != "orValue" || len(args) != 2 {
		return nil, nil, false
	}
	return args[0], args[1], true
}

// isEmptyLiteral reports whether e is an empty list, object or string.
func isEmptyLiteral(e ast.Expr) bool {
	if e.Kind() == ast.ListKind || e.Kind() == ast.MapKind {
		return len(children(e)) == 0
	}
	return e.AsLiteral() == types.String("")
}
