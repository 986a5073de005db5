package expr

import (
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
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

	mu sync.Mutex
	// plans holds the latest plan for each version, since runs of all versions share an Expr.
	plans [Latest]*plan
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
		return e, &syntaxError{max(int(offset), 0), strings.TrimPrefix(list[0].Message, "Syntax error: ") + syntaxHint("${"+code+"}")}
	}
	e.tree = parsed.Expr()
	if path, optional := pathOf(e.tree); !optional && !slices.ContainsFunc(path, isComputed) {
		e.plain = path
	}
	return e, nil
}

// Parses reports whether the expression is free of syntax errors.
func (e *Expr) Parses() bool { return e.tree != nil }
