package inputs

import (
	"context"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// maxVarsBytes bounds a deployment's vars, which each of its runs stores.
const maxVarsBytes = 64 << 10

// Vars checks the vars that a caller has given, and returns them as record.Deployment holds them.
// If given is nil, it checks those of the earlier ones that the workflow takes.
func (d Decoder) Vars(ctx context.Context, given, earlier []byte, w *workflow.Workflow) ([]byte, error) {
	data := given
	if given == nil {
		data = earlier
	}
	vars, err := decodeVars(data)
	if err != nil {
		return nil, err
	}
	if given == nil {
		vars = w.OwnVars(vars)
	}
	if w.Vars == nil {
		if len(vars) > 0 {
			return nil, diag.Errorf(diag.InvalidParams, `%s takes no vars; declare them in its "vars_schema"`, w.Name)
		}
		return nil, nil
	}

	// A misspelled name comes first, since it explains a missing one.
	issues := w.Vars.Type.UnknownFields(vars)
	filled := w.Vars.Type.WithDefaults(vars)
	if len(issues) == 0 {
		issues = w.Vars.Validate(filled)
	}
	if len(issues) > 0 {
		return nil, varsMismatch(w.Name, issues, given != nil)
	}
	if err := d.CheckFiles(ctx, filled, w.Vars, "vars"); err != nil {
		return nil, err
	}
	if len(vars) == 0 {
		return nil, nil
	}
	encoded := value.Encode(vars)
	if len(encoded) > maxVarsBytes {
		return nil, diag.Errorf(diag.TooLarge, "vars have at most %d bytes, and these have %d", maxVarsBytes, len(encoded))
	}
	return encoded, nil
}

func varsMismatch(owner string, issues []schema.Issue, wereGiven bool) error {
	if wereGiven {
		return schema.Refusal("the vars don't fit the vars_schema of "+owner, "/vars", issues)
	}
	return schema.Refusal("give vars that fit the vars_schema of "+owner, "/vars", issues)
}

// VarsOfRun adds the defaults to vars that have been checked. It returns nil for a workflow that has none.
func VarsOfRun(checked []byte, w *workflow.Workflow) (any, error) {
	if w.Vars == nil {
		return nil, nil
	}
	vars, err := decodeVars(checked)
	if err != nil {
		return nil, err
	}
	return w.Vars.Type.WithDefaults(vars), nil
}

func decodeVars(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return map[string]any{}, nil
	}
	decoded, err := value.Decode(data)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the vars can't be read: %v", err)
	}
	vars, isObject := decoded.(map[string]any)
	if !isObject {
		return nil, diag.Errorf(diag.InvalidParams, "vars must be an object")
	}
	return vars, nil
}
