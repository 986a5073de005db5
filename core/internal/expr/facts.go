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
// Facts are comparable, and two that say the same are equal.
type Fact struct {
	// path is the variable and its fields, joined by pathSeparator.
	path string
	// predicate is what is known. A leading "!" negates it.
	predicate string
}

const pathSeparator = "\x00"

// These are the predicates that take no argument.
const (
	present  = "present"
	nonNull  = "not null"
	provided = "provided"
	ended    = "ended"
)

// changingVariables are the variables whose keys are written one by one as a run goes on.
var changingVariables = []string{"steps", "errors", "state"}

func isChanging(variable string) bool { return slices.Contains(changingVariables, variable) }

func factAt(path []string, predicate string) Fact {
	return Fact{path: strings.Join(path, pathSeparator), predicate: predicate}
}

// equalsFact is the fact that the value at a path is the constant v.
func equalsFact(path []string, v any) Fact { return factAt(path, "="+string(value.Encode(v))) }

// typeFact is the fact that type(x) of the value at a path is one of the typeNames.
func typeFact(path []string, name string) Fact { return factAt(path, "a "+name) }

// Present is the fact that a variable has a key, as steps has a step that succeeded.
func Present(variable, key string) Fact { return factAt([]string{variable, key}, present) }

// Absent is the fact that a variable lacks a key.
func Absent(variable, key string) Fact { return Present(variable, key).negated() }

// Bound is the subject of all facts about a variable such as a foreach's item.
func Bound(variable string) Fact { return factAt([]string{variable}, present) }

// Provided is the fact that a step has succeeded, unless its "if" is false.
func Provided(step string) Fact { return factAt([]string{"steps", step}, provided) }

// Ended is the fact that a step has either succeeded or failed.
func Ended(step string) Fact { return factAt([]string{"steps", step}, ended) }

// NotAnswered is the fact that a step's output, if it has one, is not the payload of an outcome.
func NotAnswered(step, outcome string) Fact {
	return factAt([]string{"steps", step}, "not answered "+outcome)
}

func (f Fact) negated() Fact { return Fact{path: f.path, predicate: "!" + f.predicate} }

// being returns f if truth is true, and otherwise its negation.
func (f Fact) being(truth bool) Fact {
	if truth {
		return f
	}
	return f.negated()
}

// variable returns the first part of the fact's path.
func (f Fact) variable() string {
	name, _, _ := strings.Cut(f.path, pathSeparator)
	return name
}

// Presence returns the arguments of a fact made by Present, and empty strings for any other.
func (f Fact) Presence() (variable, key string) {
	if path := strings.Split(f.path, pathSeparator); f.predicate == present && len(path) == 2 {
		return path[0], path[1]
	}
	return "", ""
}

// Subject is what must change for f to stop holding: the Present fact of a step,
// an error or a state key, or the Bound fact of any other variable. A state key,
// once present, stays so, and that fact has the zero Fact as its subject.
func (f Fact) Subject() Fact {
	path := strings.SplitN(f.path, pathSeparator, 3)
	switch {
	case len(path) == 1 || !isChanging(path[0]):
		return Bound(path[0])
	case f == Present("state", path[1]):
		return Fact{}
	}
	return Present(path[0], path[1])
}

// Claim is the fact that a whole condition holds, such as input.n > 3. With it,
// the checker sees that two steps run under the same "if". A claim stops holding
// when any of its subjects changes.
type Claim struct {
	Fact
	Subjects []Fact
}

// Claims returns a claim for each part of the condition a && b && …. It returns
// nil for a condition whose subjects can't be listed.
func (t *Template) Claims() []Claim {
	tree := t.wholeTree()
	if tree == nil {
		return nil
	}
	var claims []Claim
	queue := []ast.Expr{tree}
	for len(queue) > 0 {
		part := queue[0]
		queue = queue[1:]
		if name, args, _ := callOf(part); name == operators.LogicalAnd {
			queue = append(queue, args...)
			continue
		}
		claim := Claim{Fact: Fact{predicate: canonicalText(part)}}
		if !claim.addSubjects(part) {
			return nil
		}
		claims = append(claims, claim)
	}
	return claims
}

// addSubjects adds what e reads to the subjects. It reports false if e reads all
// of a variable such as steps, since any step may then change the result.
func (c *Claim) addSubjects(e ast.Expr) bool {
	if a, ok := accessOf(e); ok && a.named && isChanging(a.operand.AsIdent()) {
		c.Subjects = append(c.Subjects, Present(a.operand.AsIdent(), a.name))
		return true
	}
	if name := e.AsIdent(); name != "" {
		c.Subjects = append(c.Subjects, Bound(name))
		return !isChanging(name)
	}
	for _, part := range children(e) {
		if !c.addSubjects(part) {
			return false
		}
	}
	return true
}
