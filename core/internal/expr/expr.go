package expr

import (
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"
)

// Expr is one parsed expression. It is safe for concurrent use.
type Expr struct {
	code string
	// tree is nil if the code doesn't parse.
	tree ast.Expr
	// plain is the path of an expression such as steps.read.text, which is
	// evaluated without CEL.
	plain []string

	mu      sync.Mutex
	planned *plan
}

type syntaxError struct {
	offset  int
	message string
}

// environment is built on first use, which keeps it out of commands that check nothing.
var environment = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Math(), ext.Sets(), ext.Encoders(), ext.Regex(),
		ext.Bindings(), ext.TwoVarComprehensions(), cel.Macros(cel.ReceiverMacro("groupBy", 2, expandGroupBy)),
	}
	stock, err := cel.NewEnv(options...)
	if err != nil {
		panic(err)
	}
	env, err := stock.Extend(ownFunctions(stock)...)
	if err != nil {
		panic(err)
	}
	return env
})

var celParser = sync.OnceValue(func() *parser.Parser {
	p, err := parser.NewParser(parser.Macros(environment().Macros()...), parser.EnableOptionalSyntax(true),
		parser.EnableHiddenAccumulatorName(true), parser.EnablePrattParser(true))
	if err != nil {
		panic(err)
	}
	return p
})

// expandGroupBy turns list.groupBy(x, key) into groupBy(list.map(x, [key, x])).
func expandGroupBy(h cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	pairs, err := parser.MakeMap(h, target, []ast.Expr{args[0], h.NewCall(pairFunction, args[1], h.Copy(args[0]))})
	if err != nil {
		return nil, err
	}
	return h.NewCall(groupFunction, pairs), nil
}

func parse(code string) (*Expr, *syntaxError) {
	e := &Expr{code: strings.TrimSpace(code)}
	if e.code == "" {
		return e, &syntaxError{0, "the expression is empty"}
	}
	source := common.NewTextSource(code)
	parsed, errs := celParser().Parse(source)
	if list := errs.GetErrors(); len(list) > 0 {
		offset, _ := source.LocationOffset(list[0].Location)
		return e, &syntaxError{max(int(offset), 0), strings.TrimPrefix(list[0].Message, "Syntax error: ") + syntaxHint(code)}
	}
	e.tree = parsed.Expr()
	if path, optional := pathOf(e.tree); !optional {
		e.plain = path
	}
	return e, nil
}

// habits are spellings from other languages, and what CEL has in their place.
var habits = [][2]string{
	{"===", `write "=="`}, {"!==", `write "!="`}, {"=>", "write list.map(x, x.name)"},
	{"??", "write a.?b.orValue(default)"}, {"?.", `write "a.?b"`}, {"${", `don't nest "${"`},
	{" and ", `write "&&"`}, {" or ", `write "||"`}, {"not ", `write "!"`}, {" = ", `write "=="`},
	{" if ", "write condition ? a : b"}, {" | ", "there are no filters: write size(x), x.upperAscii()"},
}

func syntaxHint(code string) string {
	if i := slices.IndexFunc(habits, func(h [2]string) bool { return strings.Contains(code, h[0]) }); i >= 0 {
		return "; " + habits[i][1]
	}
	return ""
}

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

// pathOf returns the variable and the fields that e reads, if that is all it does.
func pathOf(e ast.Expr) (path []string, optional bool) {
	if e.Kind() == ast.IdentKind {
		return []string{e.AsIdent()}, false
	}
	a, ok := accessOf(e)
	if !ok || !a.named || isPresenceTest(e) {
		return nil, false
	}
	if path, optional = pathOf(a.operand); path == nil {
		return nil, false
	}
	return append(path, a.name), optional || a.optional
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

// Parses reports whether the expression is free of syntax errors.
func (e *Expr) Parses() bool { return e.tree != nil }
