package engine

import (
	"maps"
	"math"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

func decodeState(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	v, err := value.Decode(data)
	stored, _ := v.(map[string]any)
	return stored, err
}

// Persist returns the function that reduces a completed run's writes into its
// deployment's state, as that is by then. It returns nil if there are none.
func (m *Machine) Persist() func(stored []byte) ([]byte, error) {
	log := m.root.state.log
	if len(log) == 0 || m.err != nil {
		return nil
	}
	return func(data []byte) ([]byte, error) {
		stored, err := decodeState(data)
		if err != nil {
			return nil, err
		}
		view, result := &state{stored: stored}, map[string]any{}
		maps.Copy(result, stored)
		for _, w := range log {
			c := view.read(w.slot)
			if c.reduce(w, math.MaxInt) != nil { // Another version of the workflow has stored another type.
				c.value = w.value
			}
			result[w.key] = c.value
		}
		return value.Encode(result), nil
	}
}

// CheckStored returns a diagnostic for each persisted variable of the program
// whose stored value doesn't fit it.
func CheckStored(program *check.Program, data []byte) []diag.Diagnostic {
	stored, _ := decodeState(data)
	var found []diag.Diagnostic
	vars := Persisted(program)
	for _, key := range value.Keys(stored) {
		if v := vars[key]; v != nil {
			if issues := v.Type.Check(stored[key]); len(issues) > 0 {
				found = append(found, diag.Problem(diag.StateConflict, value.Key("/state_schema/properties", v.Name),
					"the deployment's stored %s no longer fits: %s; rename the property, or delete the deployment to forget its state", key, schema.Summary(issues)))
			}
		}
	}
	return found
}

// Persisted returns the variables that a program and its subworkflows keep between runs, by key.
func Persisted(program *check.Program) map[string]*workflow.Var {
	vars, seen := map[string]*workflow.Var{}, map[*check.Program]bool{}
	var visit func(p *check.Program, namespace string)
	visit = func(p *check.Program, namespace string) {
		for name, v := range p.State.Vars {
			if v.Persist {
				vars[namespace+name] = v
			}
		}
		for _, s := range p.Steps {
			if child := p.Children[s]; child != nil && !seen[child] {
				seen[child] = true
				visit(child, child.Name+"/")
			}
		}
	}
	visit(program, "")
	return vars
}
