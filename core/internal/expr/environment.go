package expr

import (
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"
)

// environment holds every function and macro of the language. It is built on first
// use, so that a command which checks no workflow doesn't pay for it.
var environment = sync.OnceValue(func() *cel.Env {
	stock, err := cel.NewEnv(
		cel.OptionalTypes(),
		ext.Strings(),
		ext.Lists(),
		ext.Math(),
		ext.Sets(),
		ext.Encoders(),
		ext.Regex(),
		ext.Bindings(),
		ext.TwoVarComprehensions(),
		cel.Macros(cel.ReceiverMacro("groupBy", 2, expandGroupBy)),
		cel.Macros(cel.ReceiverMacro("sortByDesc", 2, expandSortByDesc)),
	)
	if err != nil {
		panic(err)
	}
	env, err := stock.Extend(append(declareOwnFunctions(stock), declareLibrary()...)...)
	if err != nil {
		panic(err)
	}
	return env
})

// declarations holds the environment's functions by name. cel-go copies that map at each call.
var declarations = sync.OnceValue(func() map[string]*decls.FunctionDecl { return environment().Functions() })

// namespaces are the first parts of function names such as math.ceil.
var namespaces = append([]string{"base64", "json", "lists", "math", "optional", "regex", "sets", "strings", "yaml"}, everydayNamespaces...)

// everydayNamespaces are those that are also common names of fields and variables.
var everydayNamespaces = []string{"hash", "html", "url"}

var celParser = sync.OnceValue(func() *parser.Parser {
	p, err := parser.NewParser(
		parser.Macros(environment().Macros()...),
		parser.EnableOptionalSyntax(true),
		parser.EnableHiddenAccumulatorName(true),
		parser.EnablePrattParser(true),
	)
	if err != nil {
		panic(err)
	}
	return p
})

// expandGroupBy turns list.groupBy(x, key) into @group(list.map(x, @pair(key, x))).
func expandGroupBy(factory cel.MacroExprFactory, list ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	variable := args[0]
	pair := factory.NewCall(pairFunction, args[1], factory.Copy(variable))
	pairs, err := parser.MakeMap(factory, list, []ast.Expr{variable, pair})
	if err != nil {
		return nil, err
	}
	return factory.NewCall(groupFunction, pairs), nil
}
