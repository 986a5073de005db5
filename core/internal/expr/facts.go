package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/internal/value"
)

// Fact is something known of the value at a path: that it is present, that it
// is not null, or that it equals a constant.
type Fact struct{ path, is string }

const (
	present   = "present"
	nonNull   = "not null"
	separator = "\x00"
)

func factAt(path []string, is string) Fact { return Fact{strings.Join(path, separator), is} }

func equals(path []string, v any) Fact { return factAt(path, "="+string(value.Encode(v))) }

// Present is the fact that a variable has a key, as steps has a step that succeeded.
func Present(variable, key string) Fact { return factAt([]string{variable, key}, present) }

// Subject is the Present fact of the variable and key that f is about. Whatever
// changes those ends f.
func (f Fact) Subject() Fact {
	path := strings.SplitN(f.path, separator, 3)
	return factAt(path[:min(len(path), 2)], present)
}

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
		return slices.DeleteFunc(left, func(f Fact) bool { return !slices.Contains(right, f) })
	case operators.In:
		if key, ok := args[0].AsLiteral().(types.String); ok {
			return keyGuards(args[1], string(key), truth)
		}
	case "hasValue":
		if truth && len(args) == 1 {
			path, _ := pathOf(args[0])
			return hasValue(path)
		}
	case operators.Equals, operators.NotEquals:
		same := truth == (name == operators.Equals)
		for i, arg := range args {
			if constant, ok := constantOf(arg); ok {
				return equalityGuards(args[1-i], constant, same)
			}
		}
	default:
		if path, optional := pathOf(e); path != nil && !optional {
			return []Fact{equals(path, truth)}
		}
		return equalityGuards(e, true, truth)
	}
	return nil
}

func keyGuards(holder ast.Expr, key string, truth bool) []Fact {
	if path, _ := pathOf(holder); path != nil && truth {
		return reached(append(path, key))
	}
	return nil
}

// equalityGuards also knows that x.?a.orValue(d) has a value if it isn't d.
func equalityGuards(e ast.Expr, constant any, same bool) []Fact {
	var fallback any
	if name, args, _ := callOf(e); name == "orValue" && len(args) == 2 {
		var ok bool
		if fallback, ok = constantOf(args[1]); !ok {
			return nil
		}
		e = args[0]
	}
	path, _ := pathOf(e)
	switch {
	case path == nil || same == (fallback == constant):
		return nil
	case same:
		return append(hasValue(path), equals(path, constant))
	}
	return hasValue(path)
}

func constantOf(e ast.Expr) (any, bool) {
	if e.Kind() != ast.LiteralKind {
		return nil, false
	}
	v, err := native(e.AsLiteral())
	return v, err == nil
}

// MayBeAbsent reports whether t reads a path such as input.?label, which can give nothing.
func (t *Template) MayBeAbsent() bool {
	if e := t.Whole(); e != nil && e.tree != nil {
		_, optional := pathOf(e.tree)
		return optional
	}
	return false
}
