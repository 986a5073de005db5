package machine

import (
	"maps"
	"math"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// decodeState reads a deployment's persisted state. It returns nil for none.
func decodeState(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	v, err := value.Decode(data)
	if err != nil {
		return nil, err
	}
	stored, _ := v.(map[string]any)
	return stored, nil
}

// Persist returns the function that applies a completed run's writes to its
// deployment's state. It takes the state as it is by then, so that overlapping runs
// lose none of each other's writes. Persist returns nil if there is nothing to store.
func (m *Machine) Persist() func(stored []byte) ([]byte, error) {
	writes := m.root.state.log
	if m.ended != Completed || len(writes) == 0 {
		return nil
	}
	return func(stored []byte) ([]byte, error) {
		return applyToStored(stored, writes)
	}
}

func applyToStored(data []byte, writes []write) ([]byte, error) {
	stored, err := decodeState(data)
	if err != nil {
		return nil, err
	}
	// The run has completed, so no limit may refuse its writes now.
	unlimited := &Limits{Limits: journal.Limits{ValueBytes: math.MaxInt}}
	view := &state{limits: unlimited, stored: stored}
	result := map[string]any{}
	maps.Copy(result, stored)
	for _, w := range writes {
		c := view.read(w.variable)
		if failure := c.reduce(w, unlimited); failure != nil {
			c.value = w.value // Another version of the workflow has stored a value of another type.
		}
		result[w.key] = c.value
	}
	return value.Encode(result), nil
}

// CheckStored returns a diagnostic for each persisted variable of the program whose stored value doesn't fit it.
func CheckStored(program *check.Program, data []byte) []diag.Diagnostic {
	stored, _ := decodeState(data)
	variables := persistedVariables(program)
	var problems []diag.Diagnostic
	for _, key := range value.Keys(stored) {
		declared := variables[key]
		if declared == nil {
			continue
		}
		if issues := declared.Type.Check(stored[key]); len(issues) > 0 {
			problems = append(problems, diag.Problem(diag.StateConflict, value.Key("/state_schema/properties", declared.Name),
				"the deployment's stored %s no longer fits: %s; rename the property, or delete the deployment to forget its state",
				key, schema.Summary(issues)))
		}
	}
	return problems
}

// persistedVariables returns those that a program and its subworkflows keep between runs, by key.
func persistedVariables(root *check.Program) map[string]*workflow.Var {
	variables := map[string]*workflow.Var{}
	seen := map[*check.Program]bool{}
	var visit func(program *check.Program, namespace string)
	visit = func(program *check.Program, namespace string) {
		for name, declared := range program.State.Vars {
			if declared.Persist {
				variables[namespace+name] = declared
			}
		}
		for _, step := range program.Steps {
			if child := program.Children[step]; child != nil && !seen[child] {
				seen[child] = true
				visit(child, namespaceOf(child))
			}
		}
	}
	visit(root, "")
	return variables
}
