package expr

import "cel.dev/cel-go/common/ast"

// AnyStep stands in StepsRead for a read whose step only a run can tell, such as steps[name].
const AnyStep = "*"

// StepsRead returns the ids of the steps whose outputs the template may read, with repeats.
// has(steps.a) reads none, since it asks only whether the step has succeeded.
func (t *Template) StepsRead() []string {
	var ids []string
	t.Walk(func(inner *Template) {
		for _, part := range inner.Parts {
			if part.Expr != nil && part.Expr.tree != nil {
				ids = appendStepsRead(ids, part.Expr.tree)
			}
		}
	})
	return ids
}

func appendStepsRead(ids []string, e ast.Expr) []string {
	if a, isAccess := accessOf(e); isAccess && a.named && a.operand.AsIdent() == "steps" {
		if isPresenceTest(e) {
			return ids
		}
		return append(ids, a.name)
	}
	if e.AsIdent() == "steps" {
		return append(ids, AnyStep)
	}
	for _, part := range children(e) {
		ids = appendStepsRead(ids, part)
	}
	return ids
}
