package expr

import "cel.dev/cel-go/common/ast"

// AnyMember stands for a member that only a run can tell, as in steps[name].
const AnyMember = "*"

// StepsRead returns the ids of the steps whose outputs the template may read, with repeats. It may have AnyMember.
// has(steps.a) reads none, since it asks only whether the step has succeeded.
func (t *Template) StepsRead() []string {
	return t.FieldsRead("steps")
}

// FieldsRead is StepsRead for the fields of any variable.
func (t *Template) FieldsRead(variable string) []string {
	return memberSearch{variable: variable}.in(t)
}

// MembersNamed is FieldsRead with also the fields of which the template only tests the presence.
func (t *Template) MembersNamed(variable string) []string {
	return memberSearch{variable: variable, countsTests: true}.in(t)
}

type memberSearch struct {
	variable    string
	countsTests bool
}

func (s memberSearch) in(t *Template) []string {
	var names []string
	t.Walk(func(inner *Template) {
		for _, part := range inner.Parts {
			if part.Expr != nil && part.Expr.tree != nil {
				names = s.appendMembers(names, part.Expr.tree)
			}
		}
	})
	return names
}

func (s memberSearch) appendMembers(names []string, e ast.Expr) []string {
	if a, isAccess := accessOf(e); isAccess && a.named && a.operand.AsIdent() == s.variable {
		if isPresenceTest(e) && !s.countsTests {
			return names
		}
		return append(names, a.name)
	}
	if e.AsIdent() == s.variable {
		return append(names, AnyMember)
	}
	for _, part := range children(e) {
		names = s.appendMembers(names, part)
	}
	return names
}
