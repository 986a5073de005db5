package check

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// withSchemasOfInput returns a step's contract, in which a field of the output has the JSON Schema that the
// step's input writes out, as extract's "value" has that of "schema". A computed schema leaves the field dynamic.
// The source holds a real output to that schema. The contract holds a mock to it.
func (c *checker) withSchemasOfInput(s *workflow.Step, contract *Contract) *Contract {
	if s.Input == nil || s.Pages != nil { // The pages' inputs may differ.
		return contract
	}
	props := contract.Output.Type.Props
	for _, name := range value.Keys(props) {
		given := s.Input.Fields[props[name].TypedBy]
		if props[name].TypedBy == "" || given == nil || given.Fields == nil || isComputed(given) {
			continue
		}
		written, problems := workflow.ParseSchema(given.Source, given.Path)
		for _, d := range problems {
			c.report(s, d)
		}
		typed := *contract // The contract is shared.
		typed.Output = contract.Output.WithField(name, written)
		contract = &typed
	}
	return contract
}

// isComputed reports whether a template's value may differ from what is written.
func isComputed(t *expr.Template) bool {
	computed := false
	t.Walk(func(part *expr.Template) { computed = computed || part.Parts != nil })
	return computed
}
