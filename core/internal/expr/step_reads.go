package expr

import "cel.dev/cel-go/common/ast"

// AnyStep stands in StepsRead for a read whose step only a run can tell, such as steps[name].
const AnyStep = "*"

// StepsRead returns the ids of the steps whose outputs the template may read, with repeats.
// has(steps.a) reads none, since it asks only whether the step has succeeded.
func (t *Template) StepsRead() []string {
	return t.FieldsRead("steps")
}

// FieldsRead is StepsRead for the fields of any variable. AnyStep then stands for any field.
func (t *Template) FieldsRead(variable string) []string {
	var names []string
	t.Walk(func(inner *Template) {
		for _, part := range inner.Parts {
			if part.Expr != nil && part.Expr.tree != nil {
				names = appendFieldsRead(names, variable, part.Expr.tree)
			}
		}
	})
	return names
}

func appendFieldsRead(names []string, variable string, e ast.Expr) []string {
	if a, isAccess := accessOf(e); isAccess && a.named && a.operand.AsIdent() == variable {
		if isPresenceTest(e) {
			return names
		}
		return append(names, a.name)
	}
	if e.AsIdent() == variable {
		return append(names, AnyStep)
	}
	for _, part := range children(e) {
		names = appendFieldsRead(names, variable, part)
	}
	return names
}
