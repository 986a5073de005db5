package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// access takes apart a.b, a.?b, a[k] and a[?k]. The key is nil for the first.
type access struct {
	operand, key ast.Expr
	// name is the field, if it is written out.
	name            string
	named, optional bool
}

func accessOf(e ast.Expr) (access, bool) {
	if e.Kind() == ast.SelectKind {
		return access{operand: e.AsSelect().Operand(), name: e.AsSelect().FieldName(), named: true}, true
	}
	function := e.AsCall().FunctionName()
	if function != operators.Index && function != operators.OptIndex && function != operators.OptSelect {
		return access{}, false
	}
	args := e.AsCall().Args()
	name, named := args[1].AsLiteral().(types.String)
	return access{args[0], args[1], string(name), named, function != operators.Index}, true
}

func isPresenceTest(e ast.Expr) bool { return e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly() }

// pathOf returns the variable and the fields that e reads, if that is all it
// does. An index or a computed key stands in brackets.
func pathOf(e ast.Expr) (path []string, optional bool) {
	if e.Kind() == ast.IdentKind {
		return []string{e.AsIdent()}, false
	}
	a, ok := accessOf(e)
	if !ok || isPresenceTest(e) {
		return nil, false
	}
	if path, optional = pathOf(a.operand); path == nil {
		return nil, false
	}
	if !a.named {
		a.name = "[" + spelling(a.key) + "]"
	}
	return append(path, a.name), optional || a.optional
}

func isComputed(key string) bool { return strings.HasPrefix(key, "[") }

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

// spelling is the same for two expressions that differ only in spaces, brackets and quotes.
func spelling(e ast.Expr) string {
	var text strings.Builder
	spell(&text, e)
	return text.String()
}

func spell(text *strings.Builder, e ast.Expr) {
	switch e.Kind() {
	case ast.IdentKind:
		text.WriteString(e.AsIdent())
		return
	case ast.LiteralKind:
		fmt.Fprintf(text, "%#v", e.AsLiteral().Value())
		return
	case ast.SelectKind:
		if spell(text, e.AsSelect().Operand()); isPresenceTest(e) {
			text.WriteString(".has")
		}
		text.WriteString("." + e.AsSelect().FieldName())
		return
	}
	name, _, _ := callOf(e)
	text.WriteString(name + "(")
	for i, part := range children(e) {
		if i > 0 {
			text.WriteString(", ")
		}
		spell(text, part)
	}
	text.WriteByte(')')
}

// callOf returns a call's full name, such as math.ceil, and its arguments with
// the receiver first.
func callOf(e ast.Expr) (name string, args []ast.Expr, member bool) {
	call := e.AsCall()
	if !call.IsMemberFunction() {
		return call.FunctionName(), call.Args(), false
	}
	if slices.Contains(namespaces, call.Target().AsIdent()) {
		if full := call.Target().AsIdent() + "." + call.FunctionName(); environment().HasFunction(full) {
			return full, call.Args(), false
		}
	}
	return call.FunctionName(), append([]ast.Expr{call.Target()}, call.Args()...), true
}

var namespaces = []string{"base64", "json", "lists", "math", "optional", "regex", "sets", "strings", "yaml"}

// MayBeAbsent reports whether t is an expression such as input.?label, which can give nothing.
func (t *Template) MayBeAbsent() bool {
	e := t.Whole()
	return e != nil && e.tree != nil && mayBeAbsent(e.tree)
}

func mayBeAbsent(e ast.Expr) bool {
	if a, ok := accessOf(e); ok {
		return !isPresenceTest(e) && (a.optional || mayBeAbsent(a.operand))
	}
	if e.Kind() == ast.ComprehensionKind {
		return mayBeAbsent(e.AsComprehension().Result())
	}
	name, args, _ := callOf(e)
	if name == operators.Conditional {
		return slices.ContainsFunc(args[1:], mayBeAbsent)
	}
	overloads := declared()[name].OverloadDecls()
	return len(overloads) > 0 && overloads[0].ResultType().Kind() == types.OpaqueKind
}
