package expr

import (
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/parser"
)

func listFunctions() map[string][]cel.FunctionOpt {
	list := cel.ListType(cel.TypeParamType("T"))
	return map[string][]cel.FunctionOpt{
		"take":  {cel.MemberOverload("list_take", params{list, cel.IntType}, list, cel.BinaryBinding(take))},
		"chunk": {cel.MemberOverload("list_chunk", params{list, cel.IntType}, cel.ListType(list), cel.BinaryBinding(chunk))},
	}
}

// take gives the first items of a list, or all if it has no more than that.
func take(v, count ref.Val) ref.Val {
	list := v.(traits.Lister)
	n := int(count.(types.Int))
	if n < 0 {
		return types.NewErr("take takes a count from zero, not %d", n)
	}
	taken := make([]ref.Val, min(n, size(list)))
	for i := range taken {
		taken[i] = list.Get(types.Int(i))
	}
	return types.NewRefValList(adapter, taken)
}

// chunk cuts a list into lists of a length. The last may be shorter.
func chunk(list, length ref.Val) ref.Val {
	n := int(length.(types.Int))
	if n < 1 {
		return types.NewErr("chunk takes a length from 1, not %d", n)
	}
	var chunks []ref.Val
	for part := range slices.Chunk(items(list.(traits.Lister)), n) {
		chunks = append(chunks, types.NewRefValList(adapter, part))
	}
	return types.NewRefValList(adapter, chunks)
}

// expandSortByDesc turns list.sortByDesc(x, key) into cel.bind(l, list, @sortByDesc(l, l.map(x, key))).
func expandSortByDesc(factory cel.MacroExprFactory, list ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	const bound = "@unsorted"
	keys, err := parser.MakeMap(factory, factory.NewIdent(bound), args)
	if err != nil {
		return nil, err
	}
	sorted := factory.NewCall(sortByDescFunction, factory.NewIdent(bound), keys)
	never := factory.NewLiteral(types.False)
	return factory.NewComprehension(factory.NewList(), "#unused", bound, list, never, factory.NewIdent(bound), sorted), nil
}
