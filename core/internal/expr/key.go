package expr

import (
	"fmt"

	"github.com/wf/wf/core/internal/value"
)

// MarkAsKey is for a template whose value tells one piece of work from another. Evaluating it then fails if an
// expression in it is null or absent, or if the whole is empty. Otherwise all the work that lacks the value would
// share a key such as "order-null". The template may be nil, and must not be in use yet.
func (t *Template) MarkAsKey() {
	if t != nil {
		t.isKey = t.Parts != nil
	}
}

func (t *Template) evalKey(scope Scope, limits Limits) (key any, err error) {
	if whole := t.Whole(); whole != nil {
		key, _, err = t.evalPart(whole, scope, limits)
	} else {
		key, err = t.evalText(scope, limits)
	}
	if err == nil && key == "" {
		return nil, fmt.Errorf("in %.200s: the key is empty", t.Source)
	}
	return key, err
}

// evalPart evaluates one of the expressions in a string.
func (t *Template) evalPart(e *Expr, scope Scope, limits Limits) (v any, present bool, err error) {
	v, present, err = e.eval(scope, limits)
	if t.isKey && err == nil && v == nil {
		return nil, false, fmt.Errorf("in ${%s}: no part of a key may be null or absent", value.Preview([]byte(e.code), 200))
	}
	return v, present, err
}
