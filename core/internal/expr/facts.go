package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/wf/wf/core/internal/value"
)

// Fact is something known of the value at a path: that it is present, that it
// is not null, that it equals a constant or has a type, or that it doesn't.
type Fact struct{ path, is string }

const (
	present   = "present"
	nonNull   = "not null"
	separator = "\x00"
)

// changing are the variables whose keys are written one by one as a run goes on.
var changing = []string{"steps", "errors", "state"}

func factAt(path []string, is string) Fact { return Fact{strings.Join(path, separator), is} }

func equals(path []string, v any) Fact { return factAt(path, "="+string(value.Encode(v))) }

func typed(path []string, name string) Fact { return factAt(path, "a "+name) }

func (f Fact) negated() Fact { return Fact{f.path, "!" + f.is} }

func (f Fact) being(truth bool) Fact {
	if truth {
		return f
	}
	return f.negated()
}

// Present is the fact that a variable has a key, as steps has a step that succeeded.
func Present(variable, key string) Fact { return factAt([]string{variable, key}, present) }

// Presence returns the arguments of a fact made by Present, and empty strings for any other.
func (f Fact) Presence() (variable, key string) {
	if path := strings.Split(f.path, separator); f.is == present && len(path) == 2 {
		return path[0], path[1]
	}
	return "", ""
}

// Bound is the subject of all facts about a variable such as a foreach's item.
func Bound(variable string) Fact { return factAt([]string{variable}, present) }

// Subject is what must change for f to end: the Present fact of a step, an error
// or a state key, or the Bound fact of any other variable. A state key, once
// present, stays so, and that fact has no subject.
func (f Fact) Subject() Fact {
	path := strings.SplitN(f.path, separator, 3)
	switch {
	case len(path) == 1 || !slices.Contains(changing, path[0]):
		return Bound(path[0])
	case f == Present("state", path[1]):
		return Fact{}
	}
	return Present(path[0], path[1])
}

// Claim is a fact that rests on several subjects, and ends with any of them.
type Claim struct {
	Fact
	Subjects []Fact
}

// Claims returns that each part of the condition a && b && … holds. It returns nil
// for a condition whose subjects can't be listed.
func (t *Template) Claims() []Claim {
	e := t.Whole()
	if e == nil || e.tree == nil {
		return nil
	}
	var claims []Claim
	for parts := []ast.Expr{e.tree}; len(parts) > 0; parts = parts[1:] {
		if name, args, _ := callOf(parts[0]); name == operators.LogicalAnd {
			parts = append(parts, args...)
			continue
		}
		claim := Claim{Fact: Fact{is: spelling(parts[0])}}
		if !claim.note(parts[0]) {
			return nil
		}
		claims = append(claims, claim)
	}
	return claims
}

// note adds what e reads to the subjects, and reports whether that is all.
func (c *Claim) note(e ast.Expr) bool {
	if a, ok := accessOf(e); ok && a.named && slices.Contains(changing, a.operand.AsIdent()) {
		c.Subjects = append(c.Subjects, Present(a.operand.AsIdent(), a.name))
		return true
	}
	if name := e.AsIdent(); name != "" {
		c.Subjects = append(c.Subjects, Bound(name))
		return !slices.Contains(changing, name)
	}
	return !slices.ContainsFunc(children(e), func(part ast.Expr) bool { return !c.note(part) })
}

// Provided is the fact that a step has succeeded, unless its "if" is false.
func Provided(step string) Fact { return factAt([]string{"steps", step}, "provided") }

// Ended is the fact that a step has either succeeded or failed.
func Ended(step string) Fact { return factAt([]string{"steps", step}, "ended") }
