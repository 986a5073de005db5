package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/wf/wf/core/internal/value"
)

// Scope gives an expression its variables, as values in the form of package value.
type Scope interface {
	// Variable returns a whole variable, and whether it exists.
	Variable(name string) (any, bool)
	// Member reads one key of a variable, without building the variable.
	Member(name, key string) (any, bool)
}

// Eval returns the template's value. An absent optional gives null here, and is
// left out of an object, a list or a text. The value may share parts with the
// scope's, so the caller must not modify it.
func (t *Template) Eval(scope Scope, limits Limits) (any, error) {
	if limits.Meter == nil {
		limits.Meter = &Meter{}
	}
	v, _, err := t.eval(scope, limits)
	return v, err
}

// eval is Eval, and also tells an absent optional from null.
func (t *Template) eval(scope Scope, limits Limits) (v any, present bool, err error) {
	switch {
	case t.isKey:
		v, err = t.evalKey(scope, limits)
	case t.Whole() != nil:
		return t.Whole().eval(scope, limits)
	case t.Parts != nil:
		v, err = t.evalText(scope, limits)
	case t.Fields != nil:
		v, err = t.evalObject(scope, limits)
	case t.Items != nil:
		v, err = t.evalList(scope, limits)
	default:
		v = t.Source
	}
	if err != nil {
		return nil, false, err
	}
	return v, true, nil
}

func (t *Template) evalObject(scope Scope, limits Limits) (map[string]any, error) {
	object := make(map[string]any, len(t.keys))
	built := 0
	for _, key := range t.keys {
		v, present, err := t.Fields[key].evalMember(scope, limits, &built)
		if err != nil {
			return nil, err
		}
		if present {
			object[key] = v
		}
	}
	return object, nil
}

func (t *Template) evalList(scope Scope, limits Limits) ([]any, error) {
	list := make([]any, 0, len(t.Items))
	built := 0
	for _, item := range t.Items {
		v, present, err := item.evalMember(scope, limits, &built)
		if err != nil {
			return nil, err
		}
		if present {
			list = append(list, v)
		}
	}
	return list, nil
}

// evalMember is eval for a field or an item. It adds the size of a costly one to built,
// so that an object of many large values fails before they have all taken their memory.
func (t *Template) evalMember(scope Scope, limits Limits, built *int) (v any, present bool, err error) {
	costBefore := limits.Meter.Cost()
	v, present, err = t.eval(scope, limits)
	wasCostly := limits.Meter.Cost()-costBefore >= lightCost
	if err != nil || !wasCostly || limits.version() < Version2 {
		return v, present, err
	}
	size, _ := value.Size(v, limits.Bytes)
	*built += size
	if *built > limits.Bytes {
		return nil, false, limitError("the value", "max_value_bytes", limits.Bytes)
	}
	return v, present, nil
}

func (t *Template) evalText(scope Scope, limits Limits) (string, error) {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Expr == nil {
			text.WriteString(part.Text)
			continue
		}
		v, present, err := t.evalPart(part.Expr, scope, limits)
		if err != nil {
			return "", err
		}
		if size, _ := value.Size(v, limits.Bytes); text.Len()+size > limits.Bytes {
			return "", limitError("the text", "max_value_bytes", limits.Bytes)
		}
		if present {
			text.WriteString(value.Text(v))
		}
	}
	limits.Meter.spend(text.Len() / bytesPerUnit)
	return text.String(), limits.Meter.Err()
}

func (e *Expr) eval(scope Scope, limits Limits) (v any, present bool, err error) {
	if v, ok := e.readPath(scope); ok {
		return v, true, nil
	}
	v, present, err = e.runPlan(scope, limits)
	if err != nil {
		return nil, false, fmt.Errorf("in ${%s}: %w", value.Preview([]byte(e.code), 200), err)
	}
	return v, present, nil
}

// readPath is the fast way to evaluate an expression that only reads a path. It
// also gives up if a part is absent, and runPlan then says which.
func (e *Expr) readPath(scope Scope) (v any, ok bool) {
	switch len(e.path) {
	case 0:
		return nil, false
	case 1:
		return scope.Variable(e.path[0])
	}
	v, ok = scope.Member(e.path[0], e.path[1])
	for _, key := range e.path[2:] {
		object, _ := v.(map[string]any)
		v, ok = object[key]
	}
	return v, ok
}

func (e *Expr) runPlan(scope Scope, limits Limits) (v any, present bool, err error) {
	if e.tree == nil {
		return nil, false, errors.New("the expression doesn't parse")
	}
	plan, err := e.plan(limits)
	if err != nil {
		return nil, false, err
	}
	result, _, err := plan.run(scope, limits.Meter)
	if err != nil {
		return nil, false, explainFailure(err, limits)
	}
	if isAbsent(result) {
		return nil, false, nil
	}
	v, err = toJSON(result)
	if err != nil {
		return nil, false, err
	}
	return v, true, nil
}

// noOverloadText starts cel-go's error for arguments of the wrong types. It has no type or field for that error.
const noOverloadText = "no such overload"

// lacksTypes reports whether a message is that error, without the types that some functions add in brackets.
func lacksTypes(message string) bool {
	return strings.HasPrefix(message, noOverloadText) && !strings.HasSuffix(message, ")")
}

// explainFailure turns an error of cel-go's evaluator into one for the workflow's author.
func explainFailure(err error, limits Limits) error {
	_, stoppedByCost := errors.AsType[interpreter.EvalCancelledError](err)
	if stoppedByCost || errors.Is(err, errTooCostly) {
		return limitError("the expression", "max_expression_cost", limits.Cost)
	}
	const wrongType = "a value is of the wrong type for its operation"
	explained := errors.New(strings.Replace(err.Error(), noOverloadText, wrongType, 1))
	if hint := HintOf(err); hint != "" {
		return hintedError{error: explained, hint: hint}
	}
	return explained
}

// hintedError keeps a hint out of an error's message. A workflow can read that message, so it must not change.
type hintedError struct {
	error
	hint string
}

// HintOf returns what may be added to the message of an error of Eval once no workflow can read it, or "".
func HintOf(err error) string {
	hinted, _ := errors.AsType[hintedError](err)
	return hinted.hint
}

// activation gives cel-go the variables and the late functions of one evaluation.
type activation struct {
	scope Scope
	plan  *plan
	meter *Meter
	// built holds those of the changingVariables that have been read so far.
	built   map[string]any
	indexes *indexes
	// mismatch is the error of the first call whose arguments had the wrong types, and mismatchedTypes names those.
	mismatch        *types.Err
	mismatchedTypes string
	// cutFailure is the error of the latest call that has failed to shorten a text.
	cutFailure *types.Err
}

// CallCost implements cel-go's cost estimator with the meter. That is also the only place at
// which cel-go shows the arguments of a call that has failed.
func (a *activation) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	failure, hasFailed := result.(*types.Err)
	isFirstCause := hasFailed && a.mismatch == nil && !slices.ContainsFunc(args, types.IsError)
	if isFirstCause && lacksTypes(failure.Error()) {
		names := make([]string, len(args))
		for i, arg := range args {
			names[i] = typeName(arg)
		}
		a.mismatch = failure
		a.mismatchedTypes = strings.Join(names, " and ")
	}
	if hasFailed && triesToTruncate(function, args) {
		a.cutFailure = failure
	}
	return a.meter.CallCost(function, overload, args, result)
}

// Parent implements interpreter.Activation.
func (a *activation) Parent() interpreter.Activation { return nil }

// ResolveFunction implements interpreter.FunctionActivation.
func (a *activation) ResolveFunction(name string) (functions.LateBoundOp, bool) {
	call := func(_ string, args ...ref.Val) ref.Val {
		return callWithinWorkLimit(strings.TrimPrefix(name, ownPrefix), args, a.meter)
	}
	return call, true
}

// ResolveName implements interpreter.Activation.
func (a *activation) ResolveName(name string) (any, bool) {
	if name == indexesVariable {
		if a.indexes == nil {
			a.indexes = &indexes{sets: map[listID]map[any]bool{}}
		}
		return a.indexes, true
	}
	if !isChanging(name) {
		return a.scope.Variable(name)
	}
	if a.built == nil {
		a.built = map[string]any{}
	}
	if a.built[name] == nil {
		a.built[name] = a.build(name)
	}
	return a.built[name], true
}

// build returns a variable such as steps with only the keys that the expression
// reads. Building all of it would make a long workflow take quadratic time.
func (a *activation) build(name string) any {
	if a.plan.usedWhole[name] {
		v, _ := a.scope.Variable(name)
		return v
	}
	object := map[string]any{}
	for _, key := range a.plan.usedKeys[name] {
		if v, ok := a.scope.Member(name, key); ok {
			object[key] = v
		}
	}
	return object
}
