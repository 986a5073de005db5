package expr

import (
	"maps"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
)

// The library is the functions that wf adds to CEL's. Each is declared with its types, so the typer checks
// its calls and cel-go refuses arguments of other types before it runs. A workflow that calls one needs its feature.

// library returns the overloads of each function, by its name.
func library() map[string][]cel.FunctionOpt {
	functions := numberFunctions()
	maps.Copy(functions, textFunctions())
	maps.Copy(functions, listFunctions())
	maps.Copy(functions, objectFunctions())
	return functions
}

// declareLibrary returns the options that add the library to an environment.
func declareLibrary() []cel.EnvOption {
	var options []cel.EnvOption
	for name, overloads := range library() {
		options = append(options, cel.Function(name, overloads...))
	}
	return options
}

// params is the types of an overload's parameters. A receiver is the first.
type params = []*cel.Type

// featurePrefix begins the name of a function's feature, as in "function.url.encode".
const featurePrefix = "function."

// Features returns, sorted, every feature that Template.Needs can list.
func Features() []string {
	return slices.Sorted(maps.Values(featureOfFunction()))
}

// featureOfFunction has the feature of each function that needs one, by its name in a syntax tree.
var featureOfFunction = sync.OnceValue(func() map[string]string {
	features := map[string]string{sortByDescFunction: featurePrefix + "sortByDesc"}
	for name := range library() {
		features[name] = featurePrefix + name
	}
	return features
})

// Needs lists the features of the functions that the template calls, perhaps with repeats. See the package feature.
func (t *Template) Needs() []string {
	var needs []string
	t.Walk(func(inner *Template) {
		for _, part := range inner.Parts {
			if part.Expr != nil && part.Expr.Parses() {
				needs = appendNeeds(needs, part.Expr.tree)
			}
		}
	})
	return needs
}

func appendNeeds(needs []string, e ast.Expr) []string {
	name, _, _ := callOf(e)
	if feature := featureOfFunction()[name]; feature != "" {
		needs = append(needs, feature)
	}
	for _, part := range children(e) {
		needs = appendNeeds(needs, part)
	}
	return needs
}
