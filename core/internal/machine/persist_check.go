package machine

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// CheckStored returns a diagnostic for each persisted variable of the program whose stored value doesn't fit it.
func CheckStored(program *check.Program, stored map[string]any) []diag.Diagnostic {
	variables := PersistedVariables(program)
	var problems []diag.Diagnostic
	for _, key := range value.Keys(stored) {
		declared := variables[key]
		if declared == nil {
			continue
		}
		if issues := declared.Type.Check(stored[key]); len(issues) > 0 {
			problems = append(problems, diag.Problem(diag.StateConflict, value.Key("/state_schema/properties", declared.Name),
				"the deployment's stored %s no longer fits: %s; rename the property, or set or clear it with deploy.state",
				key, schema.Summary(issues)))
		}
	}
	return problems
}

// Misfit says why a run of the program would refuse these values of its persisted variables, at its start
// or at its end. It returns "" if they fit. A key that the program doesn't persist may have any value.
func Misfit(program *check.Program, values map[string]any) string {
	variables := PersistedVariables(program)
	own := map[string]any{}
	for _, key := range value.Keys(values) {
		declared := variables[key]
		if declared == nil {
			continue
		}
		if issues := declared.Type.Check(values[key]); len(issues) > 0 {
			return key + ": " + schema.Summary(issues)
		}
		if program.State.Vars[key] == declared {
			own[key] = values[key]
		}
	}
	if issues := program.State.Properties.Validate(own); len(issues) > 0 {
		return schema.Summary(issues)
	}
	return ""
}

// PersistedVariables returns those that a program and its subworkflows keep between runs, by key.
func PersistedVariables(root *check.Program) map[string]*workflow.Var {
	variables := map[string]*workflow.Var{}
	seen := map[*check.Program]bool{}
	var visit func(program *check.Program, namespace string)
	visit = func(program *check.Program, namespace string) {
		for name, declared := range program.State.Vars {
			if declared.Persist {
				variables[namespace+name] = declared
			}
		}
		for step := range program.StepsAndParts() {
			if child := program.Children[step]; child != nil && !seen[child] {
				seen[child] = true
				visit(child, namespaceOf(child))
			}
		}
	}
	visit(root, "")
	return variables
}

// RecountedVariables returns, sorted, the keys of the persisted variables in which a copied step's write
// counts a second time, if the run that it is copied from has completed.
func RecountedVariables(program *check.Program) []string {
	variables := PersistedVariables(program)
	var keys []string
	for _, key := range value.Keys(variables) {
		v := variables[key]
		if accumulates := v.Reducer == workflow.Add || v.Reducer == workflow.Append; accumulates && !v.PersistEachStep {
			keys = append(keys, key)
		}
	}
	return keys
}
