package schema

import (
	"math"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// maxIssues is the count at which the check of one list or object stops reporting.
const maxIssues = 20

// Check returns how v breaks what the type captures of its schema. The issues
// are in the same order each time.
func (t *Type) Check(v any) []Issue { return t.CheckIn(ECMA, v) }

// CheckIn is Check with the patterns read in a dialect.
func (t *Type) CheckIn(d Dialect, v any) []Issue {
	if t.Enum != nil && !contains(t.Enum, v) && t.admitsKindOf(v) {
		return []Issue{notInEnum(v, t.Enum)}
	}
	switch t.Kind {
	case Dyn:
		return nil
	case Union:
		return t.checkUnion(v, d)
	}
	if !t.admitsKindOf(v) {
		if t.guessed {
			return nil
		}
		return []Issue{mismatch(t, kindNames[KindOf(v)])}
	}
	issues := t.checkBounds(v)
	switch v := v.(type) {
	case string:
		return t.checkString(issues, v, d)
	case []any:
		return t.checkItems(issues, v, d)
	case map[string]any:
		return append(issues, t.checkObject(v, d)...)
	}
	return issues
}

// admitsKindOf reports whether v is of the type's kind. A whole float counts as an integer.
func (t *Type) admitsKindOf(v any) bool {
	if f, isFloat := v.(float64); isFloat && t.Kind == Int {
		return f == math.Trunc(f)
	}
	return t.Kind.includes(KindOf(v))
}

func (t *Type) checkBounds(v any) []Issue {
	var issues []Issue
	for _, b := range t.bounds {
		if message := b.violation(v); message != "" {
			issues = append(issues, Issue{Code: diag.InvalidValue, Message: message})
		}
	}
	return issues
}

// checkItems appends to the issues.
func (t *Type) checkItems(issues []Issue, list []any, d Dialect) []Issue {
	if len(list) == 0 || t.Items.Kind == Dyn {
		return issues
	}
	for i, item := range list {
		if len(issues) >= maxIssues {
			break
		}
		// The path is built only for an issue, so that a valid item allocates nothing.
		if found := t.Items.CheckIn(d, item); found != nil {
			issues = append(issues, under(value.Index("", i), found)...)
		}
	}
	return issues
}

func (t *Type) checkObject(object map[string]any, d Dialect) []Issue {
	var issues []Issue
	for name, required := range t.Required {
		if _, present := object[name]; required && !present {
			similar := diag.Nearest(name, undeclared(t, object))
			issues = append(issues, missing(name, t, similar))
		}
	}
	for name, v := range object {
		prop := t.fieldType(name)
		if prop == nil {
			if t.Closed {
				issues = append(issues, unknownField(name, t))
			}
			continue
		}
		if found := prop.CheckIn(d, v); found != nil {
			issues = append(issues, under(value.Key("", name), found)...)
		}
	}
	// Maps are walked in random order. Sorting before the cut keeps the result the same in a replay.
	if len(issues) > 1 {
		slices.SortStableFunc(issues, compareIssues)
	}
	return issues[:min(len(issues), maxIssues)]
}

// undeclared returns the object's keys that are no field of t, sorted.
func undeclared(t *Type, object map[string]any) []string {
	return slices.DeleteFunc(value.Keys(object), func(name string) bool { return t.Props[name] != nil })
}

// checkShallow finds an object's wrong tags and absent fields without going into it.
// Going into each member of a recursive union would take exponential time.
func (t *Type) checkShallow(v any, d Dialect) []Issue {
	object, isObject := v.(map[string]any)
	if !isObject {
		return nil
	}
	var issues []Issue
	for name, prop := range t.Props {
		field, present := object[name]
		switch {
		case !present && t.Required[name]:
			issues = append(issues, missing(name, t, nil))
		case present && prop.Enum != nil:
			issues = append(issues, under(value.Key("", name), prop.CheckIn(d, field))...)
		}
	}
	if len(issues) == 0 {
		return nil
	}
	slices.SortFunc(issues, compareIssues)
	return issues
}

// checkUnion returns nil if a member fits. Otherwise it reports on the member that v comes closest to.
func (t *Type) checkUnion(v any, d Dialect) []Issue {
	var closest []Issue
	var enum []any // It collects the values of all members of v's kind.
	for _, alt := range t.Variants() {
		issues := alt.checkShallow(v, d)
		if issues == nil {
			issues = alt.CheckIn(d, v)
		}
		if len(issues) == 0 {
			return nil
		}
		if !alt.admitsKindOf(v) {
			continue
		}
		enum = append(enum, alt.Enum...)
		if closest == nil || weight(issues) < weight(closest) {
			closest = issues
		}
	}
	if closest == nil {
		return []Issue{mismatch(t, kindNames[KindOf(v)])}
	}
	if enum != nil && !contains(enum, v) {
		return []Issue{notInEnum(v, enum)}
	}
	return closest
}
