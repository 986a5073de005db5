package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// The functions here take cel-go's syntax trees apart. Like the rest of the
// package, they rely on this: a method such as AsIdent or AsCall returns an empty
// value for a node of another kind, and doesn't panic.

// access is a read of a field or an item: a.b, a.?b, a[k] or a[?k].
type access struct {
	operand ast.Expr
	// key is nil for a.b.
	key ast.Expr
	// name is the field, and named says that it is written out, as in a.b and a['b'].
	name  string
	named bool
	// optional is set for a.?b and a[?k].
	optional bool
}

// accessOf takes e apart if it is an access. The a.b in has(a.b) is one too.
func accessOf(e ast.Expr) (access, bool) {
	if e.Kind() == ast.SelectKind {
		return access{operand: e.AsSelect().Operand(), name: e.AsSelect().FieldName(), named: true}, true
	}
	function := e.AsCall().FunctionName()
	optional := function == operators.OptIndex || function == operators.OptSelect
	if function != operators.Index && !optional {
		return access{}, false
	}
	args := e.AsCall().Args()
	name, named := args[1].AsLiteral().(types.String)
	return access{operand: args[0], key: args[1], name: string(name), named: named, optional: optional}, true
}

// isPresenceTest reports whether e is has(a.b).
func isPresenceTest(e ast.Expr) bool { return e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly() }

// readOf is like accessOf, but leaves out has(a.b), which reads no value.
func readOf(e ast.Expr) (access, bool) {
	if isPresenceTest(e) {
		return access{}, false
	}
	return accessOf(e)
}

// pathOf returns the variable and the fields that e reads, or nil if it does more
// than that. An index or a computed key stands in brackets. Optional says that
// some part is read with ".?" or "[?".
func pathOf(e ast.Expr) (path []string, optional bool) {
	if e.Kind() == ast.IdentKind {
		return []string{e.AsIdent()}, false
	}
	a, ok := readOf(e)
	if !ok {
		return nil, false
	}
	path, optional = pathOf(a.operand)
	if path == nil {
		return nil, false
	}
	name := a.name
	if !a.named {
		name = "[" + canonicalText(a.key) + "]"
	}
	return append(path, name), optional || a.optional
}

// isComputed reports whether a part of a path is an index or a computed key.
func isComputed(key string) bool { return strings.HasPrefix(key, "[") }

// callOf returns a call's full name, such as math.ceil, and its arguments with
// the receiver first. Member says that there is a receiver. The name is empty if
// e is no call.
func callOf(e ast.Expr) (name string, args []ast.Expr, member bool) {
	call := e.AsCall()
	if !call.IsMemberFunction() {
		return call.FunctionName(), call.Args(), false
	}
	// The parser reads math.ceil(x) as a method of a variable named math.
	if namespace := call.Target().AsIdent(); slices.Contains(namespaces, namespace) {
		if full := namespace + "." + call.FunctionName(); environment().HasFunction(full) {
			return full, call.Args(), false
		}
	}
	return call.FunctionName(), append([]ast.Expr{call.Target()}, call.Args()...), true
}

// constantOf returns the JSON value of a literal.
func constantOf(e ast.Expr) (any, bool) {
	if e.Kind() != ast.LiteralKind {
		return nil, false
	}
	v, err := toJSON(e.AsLiteral())
	return v, err == nil
}

// children returns the parts of e, in order.
func children(e ast.Expr) []ast.Expr {
	switch e.Kind() {
	case ast.SelectKind:
		return []ast.Expr{e.AsSelect().Operand()}
	case ast.CallKind:
		_, args, _ := callOf(e)
		return args
	case ast.ListKind:
		return e.AsList().Elements()
	case ast.MapKind:
		var parts []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		return parts
	case ast.ComprehensionKind:
		c := e.AsComprehension()
		return []ast.Expr{c.IterRange(), c.AccuInit(), c.LoopStep(), c.Result()}
	}
	return nil
}

// canonicalText is the same for two expressions that differ only in spaces, brackets and quotes.
func canonicalText(e ast.Expr) string {
	var text strings.Builder
	writeCanonical(&text, e)
	return text.String()
}

func writeCanonical(text *strings.Builder, e ast.Expr) {
	switch e.Kind() {
	case ast.IdentKind:
		text.WriteString(e.AsIdent())
	case ast.LiteralKind:
		fmt.Fprintf(text, "%#v", e.AsLiteral().Value())
	case ast.SelectKind:
		writeCanonical(text, e.AsSelect().Operand())
		if isPresenceTest(e) {
			text.WriteString(".has")
		}
		text.WriteString("." + e.AsSelect().FieldName())
	default:
		name, _, _ := callOf(e)
		text.WriteString(name + "(")
		for i, part := range children(e) {
			if i > 0 {
				text.WriteString(", ")
			}
			writeCanonical(text, part)
		}
		text.WriteByte(')')
	}
}

// MayBeAbsent reports whether t is an expression such as input.?label, which can give nothing.
func (t *Template) MayBeAbsent() bool {
	tree := t.wholeTree()
	return tree != nil && mayBeAbsent(tree)
}

func mayBeAbsent(e ast.Expr) bool {
	if a, ok := readOf(e); ok {
		return a.optional || mayBeAbsent(a.operand)
	}
	if e.Kind() == ast.ComprehensionKind {
		return mayBeAbsent(e.AsComprehension().Result())
	}
	name, args, _ := callOf(e)
	if name == operators.Conditional {
		return slices.ContainsFunc(args[1:], mayBeAbsent)
	}
	// An optional is the only opaque type of the environment.
	overloads := declarations()[name].OverloadDecls()
	return len(overloads) > 0 && overloads[0].ResultType().Kind() == types.OpaqueKind
}
