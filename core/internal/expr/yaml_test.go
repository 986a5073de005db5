package expr

import (
	"fmt"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types/ref"
)

// Stored runs were made with the stock function, and must replay to the same values at the same cost.
func TestYAMLParseAnswersAsTheStockFunction(t *testing.T) {
	large := "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a, ", 170) + "]\n"
	e, _ := parse("yaml.parse(input)")
	own, _ := e.plan(Limits{Cost: 1 << 30})
	stock, err := environment().PlanProgram(ast.NewAST(e.tree, ast.NewSourceInfo(nil)), cel.CostTracking(&Meter{}))
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range []any{"a: 1", "a: &a [1]\nb: *a", "a: *b", 7, large, large + "c: .nan", large + "a: 1", large + "---\nc: 1"} {
		answer := func(v ref.Val, details *cel.EvalDetails, err error) string {
			converted, _ := toJSON(v)
			return fmt.Sprint(converted, err, *details.ActualCost())
		}
		variables := map[string]any{"input": text}
		if got, want := answer(own.run(scope{text}, &Meter{})), answer(stock.Eval(variables)); got != want {
			t.Errorf("text %d: got %.200s, want %.200s", i, got, want)
		}
	}
}
