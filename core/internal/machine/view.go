package machine

import (
	"maps"
	"reflect"
	"slices"

	"github.com/wf/wf/core/internal/workflow"
)

// A fork that reads what it has written sees its origin's value with its own writes on top. If
// each of n items copied a list of n entries for that, they would cost n². So the forks share one
// spare copy. A fork borrows it for one evaluation, makes its writes in it, and takes them back.

// minBorrowed is the number of entries below which a copy is cheaper than borrowing.
const minBorrowed = 64

// view is a variable as one state sees it, for one evaluation or one "set".
type view struct {
	*cell
	id variable
	// lender is the cell whose spare the view has borrowed, or nil. Rollbacks has the writes to that spare.
	lender    *cell
	rollbacks rollbacks
}

func (v *view) isBorrowed() bool { return v.lender != nil }

// view returns the variable as the state sees it. Nothing else may read or write the variable until the view is closed.
func (s *state) view(v variable) *view {
	id := v.identity()
	if s.cells[id] != nil || !s.inherits(v) {
		return &view{cell: s.read(v), id: id}
	}
	seen := s.origin.view(v)
	if !slices.Contains(s.logged, id) {
		return seen
	}
	if !seen.overlay(s.log, s.limits) {
		seen.close(nil)
		return &view{cell: s.read(v), id: id}
	}
	if !slices.Contains(s.readBack, id) {
		s.readBack = append(s.readBack, id)
	}
	return seen
}

// overlay makes a fork's writes in a borrowed copy. It reports false if the fork needs a copy of its own.
func (v *view) overlay(log []write, limits *Limits) bool {
	// A fork may read after each write, and each read makes all of its writes again.
	if entries := entriesOf(v.value); entries < max(minBorrowed, len(log)*len(log)) {
		return false
	}
	for _, w := range log {
		if w.identity() != v.id {
			continue
		}
		if !v.isBorrowed() && !v.borrow(w.variable, limits) {
			return false
		}
		if w.Var != v.writer {
			return false // Two versions of a subworkflow have written it.
		}
		u, failure := v.reduce(w, limits)
		v.rollbacks = append(v.rollbacks, u)
		if failure != nil {
			return false
		}
	}
	return true
}

// borrow moves the view to its cell's spare. It reports false if the variable's reducer doesn't work in place.
func (v *view) borrow(through variable, limits *Limits) bool {
	if v.spare == nil || v.spare.writer != through.Var {
		v.spare = newSpare(v.cell, through, limits)
	}
	if v.spare == nil {
		return false
	}
	v.lender = v.cell
	v.cell = v.spare
	return true
}

// newSpare returns a copy of the cell that is ready for writes in place, or nil.
func newSpare(original *cell, through variable, limits *Limits) *cell {
	var nothing any
	switch through.Reducer {
	case workflow.Append, workflow.Union:
		nothing = []any{}
	case workflow.Merge:
		nothing = map[string]any{}
	default:
		return nil
	}
	spare := &cell{value: original.value, writer: through.Var}
	_, failure := spare.reduce(write{variable: through, value: nothing}, limits)
	if failure != nil || entriesOf(spare.value) != entriesOf(original.value) {
		return nil
	}
	if list, isList := spare.value.([]any); isList {
		spare.value = slices.Grow(list, len(list)/4)
	}
	return spare
}

// close ends the view. It returns result, which is what the evaluation gave or nil, in a form that no later write changes.
func (v *view) close(result any) any {
	if v.isBorrowed() {
		result, _ = detach(result, v.value)
		v.rollbacks.restore()
		return result
	}
	// A list only grows at its end, which a result doesn't see. An object must be copied before the next merge.
	if _, isObject := v.value.(map[string]any); isObject && v.isExclusive && holds(result, v.value) {
		v.isExclusive = false
	}
	return result
}

// views are those that one evaluation or one "set" has opened, all of the same state.
type views []*view

func (vs *views) get(s *state, v variable) *view {
	id := v.identity()
	for _, open := range *vs {
		if open.id == id {
			return open
		}
	}
	opened := s.view(v)
	*vs = append(*vs, opened)
	return opened
}

func (vs *views) close(result any) any {
	for _, open := range *vs {
		result = open.close(result)
	}
	return result
}

func entriesOf(v any) int {
	switch v := v.(type) {
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	}
	return 0
}

// holds reports whether v is, or has at any depth, the very object.
func holds(v, object any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, object) })
	case map[string]any:
		for _, member := range v {
			if holds(member, object) {
				return true
			}
		}
		return addressOf(v) == addressOf(object)
	}
	return false
}

// detach replaces each part of a result that shares memory with the borrowed list or object by a copy, and reports
// whether the result itself was one. It modifies only what holds such a part, which the evaluation has just made.
func detach(result, borrowed any) (_ any, isCopy bool) {
	switch v := result.(type) {
	case []any:
		if isSliceOf(v, borrowed) {
			return slices.Clone(v), true
		}
		for i, item := range v {
			if own, isCopy := detach(item, borrowed); isCopy {
				v[i] = own
			}
		}
	case map[string]any:
		if addressOf(v) == addressOf(borrowed) {
			return maps.Clone(v), true
		}
		for key, member := range v {
			if own, isCopy := detach(member, borrowed); isCopy {
				v[key] = own
			}
		}
	}
	return result, false
}

// isSliceOf reports whether part begins inside the list whole, as the result of slice() does.
func isSliceOf(part []any, whole any) bool {
	list, _ := whole.([]any)
	begin := addressOf(list)
	end := begin + uintptr(len(list))*reflect.TypeFor[any]().Size()
	return len(part) > 0 && begin <= addressOf(part) && addressOf(part) < end
}

// addressOf takes a list or an object.
func addressOf(v any) uintptr { return reflect.ValueOf(v).Pointer() }
