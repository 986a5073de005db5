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

// checkBindings refuses bindings that no workflow could make right.
func checkBindings(ctx context.Context, catalog Catalog, bindings []record.Binding) error {
	sources, err := sourceIDs(ctx, catalog)
	if err != nil {
		return err
	}
	isPlatform := func(id string) bool {
		return slices.Contains(sources, contracts.Source{ID: id, Platform: true})
	}
	bound := map[string]bool{}
	for _, b := range bindings {
		namesPlatform := isPlatform(b.Logical) || isPlatform(b.Concrete)
		switch {
		case b.Logical == "" || b.Concrete == "":
			return diag.Errorf(diag.InvalidParams, "a binding needs both logical_source and concrete_source")
		case bound[b.Logical]:
			return diag.Errorf(diag.InvalidParams, "%s is bound twice", b.Logical)
		case namesPlatform && b.Logical != b.Concrete:
			return diag.Errorf(diag.InvalidParams,
				"%s can't be bound to %s: a platform source needs no binding, and stands only for itself",
				b.Logical, b.Concrete)
		}
		bound[b.Logical] = true
	}
	return nil
}

// completeBindings returns the first of the given bindings for each logical
// source. It binds a required source that has none to itself.
func completeBindings(required []string, given []record.Binding) []record.Binding {
	complete := []record.Binding{}
	bound := map[string]bool{}
	add := func(b record.Binding) {
		if !bound[b.Logical] {
			bound[b.Logical] = true
			complete = append(complete, b)
		}
	}
	for _, b := range given {
		add(b)
	}
	for _, source := range required {
		add(record.Binding{Logical: source, Concrete: source})
	}
	return complete
}

// mayNeed reports whether a program may need a binding. One that reads resources may need any.
func mayNeed(program *check.Program, b record.Binding) bool {
	return program.TakesSources || slices.Contains(program.Sources, b.Logical)
}

// unusedBindings warns of each binding that a program doesn't need.
func unusedBindings(program *check.Program, bindings []record.Binding) []diag.Diagnostic {
	var warnings []diag.Diagnostic
	for i, b := range bindings {
		if !mayNeed(program, b) {
			warnings = append(warnings, diag.Warning(diag.BindingUnused, value.Index("/bindings", i),
				"the workflow doesn't use %q%s", b.Logical, diag.Hint(b.Logical, program.Sources)))
		}
	}
	return warnings
}
