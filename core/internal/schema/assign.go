package schema

import (
	"fmt"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// maxAssignIssues limits the issues of one pair of types.
const maxAssignIssues = 5 * maxIssues

// Assign returns how a value of type from may fail to fit the type to. Bounds,
// patterns and enums count only against known values. An issue that only some
// values of from would have is marked with Doubt.
func Assign(from, to *Type) []Issue {
	return assigner{}.assign(from, to)
}

// assigner remembers the issues of each pair, so that cyclic and shared types cost little.
// Those slices are shared, and must be copied before they are changed.
type assigner map[[2]*Type][]Issue

func (a assigner) assign(from, to *Type) []Issue {
	isUnknown := from.Kind == Dyn || to.Kind == Dyn
	if from == to || isUnknown || from.Kind == Never {
		return nil
	}
	pair := [2]*Type{from, to}
	if issues, seen := a[pair]; seen {
		return issues
	}
	a[pair] = nil // A cycle that comes back to this pair finds no issue.
	issues := a.compare(from, to)
	issues = issues[:min(len(issues), maxAssignIssues)]
	a[pair] = issues
	return issues
}

func (a assigner) compare(from, to *Type) []Issue {
	switch {
	case from.Kind == Union:
		return a.fromUnion(from, to)
	case from.Enum != nil:
		return fromEnum(from, to)
	case to.Kind == Union:
		return a.toUnion(from, to)
	case from.Kind == Number && to.Kind == Int:
		return []Issue{mayHaveFraction(to)}
	case !kindsMatch(from, to):
		return []Issue{wrongKind(from, to)}
	case from.Kind == List:
		return a.lists(from, to)
	case from.Kind == Object:
		return a.objects(from, to)
	}
	return nil
}

func kindsMatch(from, to *Type) bool {
	bothNumeric := from.Kind.Numeric() && to.Kind.Numeric()
	return from.Kind == to.Kind || bothNumeric || to.Kind == Dyn
}

// certainlyFails reports whether one of the issues would stop every value at run time.
func certainlyFails(issues []Issue) bool {
	return slices.ContainsFunc(issues, func(i Issue) bool { return !i.Doubt && !i.Undeclared })
}

// asDoubts returns a copy of the issues, marked as holding for some values only.
func asDoubts(issues []Issue) []Issue {
	issues = slices.Clone(issues)
	for i := range issues {
		issues[i].Doubt = true
		issues[i].Near = ""
	}
	return issues
}

// fromUnion reports on the member that fits worst. Null gets an issue of its
// own, since its fix is a different one.
func (a assigner) fromUnion(from, to *Type) []Issue {
	var worst []Issue
	var someFit, nullRefused bool
	variants := from.Variants()
	for _, alt := range variants {
		found := a.assign(alt, to)
		if alt.Kind == Null && len(variants) > 1 {
			nullRefused = len(found) > 0
			continue
		}
		if !certainlyFails(found) {
			someFit = true
		}
		if weight(found) > weight(worst) {
			worst = found
		}
	}
	if someFit {
		worst = asDoubts(worst)
	}
	if nullRefused && !certainlyFails(worst) {
		return append(slices.Clone(worst), mayBeNull(to))
	}
	return worst
}

// fromEnum checks each possible value, and reports on the first that fails.
// Values that the author wrote must all fit.
func fromEnum(from, to *Type) []Issue {
	var issues []Issue
	someFit := false
	for _, v := range from.Enum {
		found := to.Check(v)
		switch {
		case len(found) == 0:
			someFit = true
		case issues == nil:
			issues = found
		}
	}
	if someFit && !from.Literal {
		return asDoubts(issues)
	}
	return issues
}

// toUnion returns nil if a member fits. Otherwise it reports on the member that comes closest.
func (a assigner) toUnion(from, to *Type) []Issue {
	var closest []Issue
	for _, alt := range to.Variants() {
		if !kindsMatch(from, alt) {
			continue
		}
		issues := a.assign(from, alt)
		if len(issues) == 0 {
			return nil
		}
		if closest == nil || weight(issues) < weight(closest) {
			closest = issues
		}
	}
	if closest == nil {
		return []Issue{wrongKind(from, to)}
	}
	return closest
}

// lists checks a literal list's length and each of its items. In any other list, item 0 stands for all.
func (a assigner) lists(from, to *Type) []Issue {
	if !from.Literal {
		return under("/0", a.assign(from.Items, to.Items))
	}
	issues := to.checkBounds(int64(len(from.Elems)))
	for i, elem := range from.Elems {
		issues = append(issues, under(value.Index("", i), a.assign(elem, to.Items))...)
	}
	return issues
}

func (a assigner) objects(from, to *Type) []Issue {
	issues, misspelt := a.givenFields(from, to)
	for _, name := range to.Names() {
		issues = append(issues, a.wantedField(from, to, name, misspelt[name])...)
	}
	if from.Extra != nil && to.Extra != nil {
		issues = append(issues, under("/*", a.assign(from.Extra, to.Extra))...)
	}
	return issues
}

// givenFields checks the fields that from declares. It also returns the
// required fields of to that the author seems to have misspelt.
func (a assigner) givenFields(from, to *Type) (issues []Issue, misspelt map[string]bool) {
	misspelt = map[string]bool{}
	for _, name := range value.Keys(from.Props) {
		if want := to.fieldType(name); want != nil {
			issues = append(issues, under(value.Key("", name), a.assign(from.Props[name], want))...)
			continue
		}
		issue := unknownField(name, to)
		if from.Props[issue.Near] != nil {
			issue.Near = "" // That field is given too, so this one can't be renamed to it.
		}
		issue.Doubt = to.Closed && !from.Required[name]
		if from.Literal && to.Required[issue.Near] {
			// This issue stands for the missing field too, so it must count as an error.
			misspelt[issue.Near] = true
			issue.Undeclared = false
		}
		issues = append(issues, issue)
	}
	return issues, misspelt
}

// wantedField checks that from provides a field that to declares.
func (a assigner) wantedField(from, to *Type, name string, isMisspelt bool) []Issue {
	_, isDeclared := from.Props[name]
	if !isDeclared && from.Extra != nil {
		// The field may be among from's other fields.
		if from.Extra.Kind != Dyn && to.Required[name] {
			return []Issue{mayBeAbsent(name)}
		}
		return under(value.Key("", name), asDoubts(a.assign(from.Extra, to.Props[name])))
	}
	if !to.Required[name] || from.Required[name] || isMisspelt {
		return nil
	}
	if isDeclared {
		return []Issue{mayBeAbsent(name)}
	}
	return []Issue{missing(name, to, nil)}
}

func wrongKind(from, to *Type) Issue {
	issue := mismatch(to, from.String())
	issue.Found = from
	if from.IsFile && to.Can(String) {
		issue.Message += ReadFileHint
	}
	return issue
}

func mayHaveFraction(want *Type) Issue {
	return Issue{
		Code:    diag.TypeMismatch,
		Message: "expected integer, found number, which may have a fraction; int(x) drops it",
		Doubt:   true,
		Want:    want,
	}
}

func mayBeNull(want *Type) Issue {
	const format = "expected %s, and the value may be null or absent; give it a default with .?field.orValue(…)"
	return Issue{Code: diag.MaybeMissing, Message: fmt.Sprintf(format, want), Doubt: true}
}

func mayBeAbsent(name string) Issue {
	return Issue{
		Path:    value.Key("", name),
		Code:    diag.MaybeMissing,
		Message: "the field is required, and may be absent; give it a default with .orValue(…)",
		Doubt:   true,
	}
}
