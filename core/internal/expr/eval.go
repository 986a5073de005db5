package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/wf/wf/core/internal/value"
)

// Scope gives an expression its variables.
type Scope interface {
	Variable(name string) (any, bool)
	// Member reads one key of a variable, without building the variable.
	Member(name, key string) (any, bool)
}

// Eval returns the template's value. An absent optional gives null here, and is
// left out of an object, a list or a text.
func (t *Template) Eval(scope Scope, limits Limits) (any, error) {
	v, _, err := t.eval(scope, limits)
	return v, err
}

func (t *Template) eval(scope Scope, limits Limits) (v any, present bool, err error) {
	switch {
	case t.Whole() != nil:
		return t.Whole().eval(scope, limits)
	case t.Parts != nil:
		v, err = t.text(scope, limits)
		return v, true, err
	case t.Fields != nil:
		object := make(map[string]any, len(t.keys))
		for _, key := range t.keys {
			if v, present, err = t.Fields[key].eval(scope, limits); err != nil {
				return nil, false, err
			} else if present {
				object[key] = v
			}
		}
		return object, true, nil
	case t.Items != nil:
		list := make([]any, 0, len(t.Items))
		for _, item := range t.Items {
			if v, present, err = item.eval(scope, limits); err != nil {
				return nil, false, err
			} else if present {
				list = append(list, v)
			}
		}
		return list, true, nil
	}
	return t.Source, true, nil
}

func (t *Template) text(scope Scope, limits Limits) (string, error) {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Expr == nil {
			text.WriteString(part.Text)
			continue
		}
		v, present, err := part.Expr.eval(scope, limits)
		if err != nil {
			return "", err
		}
		if size, _ := value.Size(v, limits.Bytes); text.Len()+size > limits.Bytes {
			return "", limits.exceeded("the text", "max_value_bytes", limits.Bytes)
		}
		if present {
			text.WriteString(value.Text(v))
		}
	}
	return text.String(), nil
}

func (e *Expr) eval(scope Scope, limits Limits) (v any, present bool, err error) {
	if v, ok := e.follow(scope); ok {
		return v, true, nil
	}
	if v, present, err = e.run(scope, limits); err != nil {
		err = fmt.Errorf("in ${%s}: %w", value.Preview([]byte(e.code), 200), err)
	}
	return v, present, err
}

// follow reads a plain path. If a part is absent, run says which.
func (e *Expr) follow(scope Scope) (v any, ok bool) {
	switch len(e.plain) {
	case 0:
		return nil, false
	case 1:
		return scope.Variable(e.plain[0])
	}
	v, ok = scope.Member(e.plain[0], e.plain[1])
	for _, key := range e.plain[2:] {
		object, _ := v.(map[string]any)
		v, ok = object[key]
	}
	return v, ok
}

func (e *Expr) run(scope Scope, limits Limits) (v any, present bool, err error) {
	if e.tree == nil {
		return nil, false, errors.New("the expression doesn't parse")
	}
	plan, err := e.plan(limits)
	if err != nil {
		return nil, false, err
	}
	result, _, err := plan.program.Eval(&activation{scope: scope, plan: plan})
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled || errors.Is(err, errTooCostly) {
		return nil, false, limits.exceeded("the expression", "max_expression_cost", limits.Cost)
	}
	if err != nil {
		return nil, false, errors.New(strings.Replace(err.Error(), "no such overload", "a value is of the wrong type for its operation", 1))
	}
	if optional, ok := result.(*types.Optional); ok && plain(optional) == types.NullValue {
		return nil, false, nil
	}
	v, err = native(result)
	return v, true, err
}

type activation struct {
	scope Scope
	plan  *plan
	built map[string]any
	index *indexes
}

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	if name == indexesName {
		if a.index == nil {
			a.index = &indexes{sets: map[listID]map[any]bool{}}
		}
		return a.index, true
	}
	if !slices.Contains(changing, name) {
		return a.scope.Variable(name)
	}
	if a.built[name] == nil {
		if a.built == nil {
			a.built = map[string]any{}
		}
		a.built[name] = a.build(name)
	}
	return a.built[name], true
}

func (a *activation) build(name string) any {
	if a.plan.wholes[name] {
		v, _ := a.scope.Variable(name)
		return v
	}
	object := map[string]any{}
	for _, key := range a.plan.members[name] {
		if v, ok := a.scope.Member(name, key); ok {
			object[key] = v
		}
	}
	return object
}
