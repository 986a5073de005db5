package core

import (
	"context"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func binds(logical string) func(record.Binding) bool {
	return func(b record.Binding) bool { return b.Logical == logical }
}

// checkDeployment refuses an id or bindings that no workflow could make right.
func (a *WorkflowApi) checkDeployment(ctx context.Context, id string, bindings []record.Binding) error {
	sources, err := a.sourceIDs(ctx)
	if err != nil {
		return err
	}
	isPlatform := func(id string) bool { return slices.Contains(sources, contracts.Source{ID: id, Platform: true}) }
	bound := map[string]bool{}
	for _, b := range bindings {
		switch {
		case b.Logical == "" || b.Concrete == "":
			return diag.Errorf(diag.InvalidParams, "a binding needs both logical_source and concrete_source")
		case bound[b.Logical]:
			return diag.Errorf(diag.InvalidParams, "%s is bound twice", b.Logical)
		case b.Logical != b.Concrete && (isPlatform(b.Logical) || isPlatform(b.Concrete)):
			return diag.Errorf(diag.InvalidParams, "%s can't be bound to %s: a platform source needs no binding, and stands only for itself", b.Logical, b.Concrete)
		}
		bound[b.Logical] = true
	}
	return checkID("deployment", id)
}

// completeBindings takes each logical source from the first list that has it,
// and binds a required one that none has to itself.
func completeBindings(required []string, lists ...[]record.Binding) []record.Binding {
	var own []record.Binding
	for _, source := range required {
		own = append(own, record.Binding{Logical: source, Concrete: source})
	}
	complete := []record.Binding{}
	for _, b := range slices.Concat(append(lists, own)...) {
		if !slices.ContainsFunc(complete, binds(b.Logical)) {
			complete = append(complete, b)
		}
	}
	return complete
}

// isUsed reports whether a program may need a binding. One that reads resources may need any.
func isUsed(program *check.Program, b record.Binding) bool {
	return program.TakesSources || slices.Contains(program.Sources, b.Logical)
}

func unusedBindings(program *check.Program, bindings []record.Binding) []diag.Diagnostic {
	var warnings []diag.Diagnostic
	for i, b := range bindings {
		if !isUsed(program, b) {
			warnings = append(warnings, diag.Warning(diag.BindingUnused, value.Index("/bindings", i),
				"the workflow doesn't use %q%s", b.Logical, diag.Hint(b.Logical, program.Sources)))
		}
	}
	return warnings
}
