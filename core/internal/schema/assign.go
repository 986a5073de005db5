package schema

import (
	"fmt"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Assign returns how a value of type from may fail to fit the type to. Bounds,
// patterns and enums count only against known values.
func Assign(from, to *Type) []Issue {
	return assigner{}.assign(from, to)
}

// assigner remembers each pair, so that cyclic and shared types cost little.
type assigner map[[2]*Type][]Issue

func (a assigner) assign(from, to *Type) []Issue {
	if from == to || from.Kind == Dyn || from.Kind == Never || to.Kind == Dyn {
		return nil
	}
	pair := [2]*Type{from, to}
	issues, seen := a[pair]
	if !seen {
		a[pair] = nil
		issues = a.compare(from, to)
		issues = issues[:min(len(issues), 5*maxIssues)]
		a[pair] = issues
	}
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
		return []Issue{{Code: diag.TypeMismatch, Doubt: true, Want: to, Message: "expected integer, found number, which may have a fraction; int(x) drops it"}}
	case !alike(from, to):
		return unlike(from, to)
	case from.Kind == List:
		return a.lists(from, to)
	case from.Kind == Object:
		return a.objects(from, to)
	}
	return nil
}

func unlike(from, to *Type) []Issue {
	issue := mismatch(to, from.String())
	issue.Found = from
	return []Issue{issue}
}

func alike(from, to *Type) bool {
	return from.Kind == to.Kind || from.Kind.Numeric() && to.Kind.Numeric() || to.Kind == Dyn
}

func sure(issues []Issue) bool {
	return slices.ContainsFunc(issues, func(i Issue) bool { return !i.Doubt && !i.Undeclared })
}

func doubted(issues []Issue) []Issue {
	issues = slices.Clone(issues)
	for i := range issues {
		issues[i].Doubt, issues[i].Near = true, ""
	}
	return issues
}

func (a assigner) fromUnion(from, to *Type) []Issue {
	var issues []Issue
	someFit, nullRefused := false, false
	for _, alt := range from.Variants() {
		found := a.assign(alt, to)
		if alt.Kind == Null && len(from.Variants()) > 1 {
			nullRefused = len(found) > 0
			continue
		}
		someFit = someFit || !sure(found)
		if len(found) > 0 && (issues == nil || weight(found) > weight(issues)) {
			issues = found
		}
	}
	if someFit {
		issues = doubted(issues)
	}
	if nullRefused && !sure(issues) {
		message := fmt.Sprintf("expected %s, and the value may be null or absent; give it a default with .?field.orValue(…)", to)
		issues = append(slices.Clone(issues), Issue{Code: diag.MaybeMissing, Doubt: true, Message: message})
	}
	return issues
}

func fromEnum(from, to *Type) []Issue {
	var issues []Issue
	someFit := false
	for _, v := range from.Enum {
		if found := to.Check(v); len(found) == 0 {
			someFit = true
		} else if issues == nil {
			issues = found
		}
	}
	if someFit && !from.Literal {
		return doubted(issues)
	}
	return issues
}

func (a assigner) toUnion(from, to *Type) []Issue {
	var best []Issue
	for _, alt := range to.Variants() {
		if !alike(from, alt) {
			continue
		}
		issues := a.assign(from, alt)
		if len(issues) == 0 {
			return nil
		}
		if best == nil || weight(issues) < weight(best) {
			best = issues
		}
	}
	if best == nil {
		return unlike(from, to)
	}
	return best
}

func (a assigner) lists(from, to *Type) []Issue {
	if !from.Literal {
		return under("/0", a.assign(from.Items, to.Items))
	}
	var issues []Issue
	for _, b := range to.bounds {
		if message := b.broken(int64(len(from.Elems))); message != "" {
			issues = append(issues, Issue{Code: diag.InvalidValue, Message: message})
		}
	}
	for i, elem := range from.Elems {
		issues = append(issues, under(value.Index("", i), a.assign(elem, to.Items))...)
	}
	return issues
}

func (a assigner) objects(from, to *Type) []Issue {
	var issues []Issue
	misspelt := map[string]bool{}
	for _, name := range value.Keys(from.Props) {
		want := to.Props[name]
		if want == nil {
			want = to.Extra
		}
		if want != nil {
			issues = append(issues, under(value.Key("", name), a.assign(from.Props[name], want))...)
			continue
		}
		issue := unknownField(name, to)
		if from.Props[issue.Near] != nil {
			issue.Near = ""
		}
		issue.Doubt = to.Closed && !from.Required[name]
		if from.Literal && to.Required[issue.Near] {
			misspelt[issue.Near], issue.Undeclared = true, false
		}
		issues = append(issues, issue)
	}
	for _, name := range to.Names() {
		switch _, declared := from.Props[name]; {
		case !declared && from.Extra != nil && from.Extra.Kind != Dyn && to.Required[name]:
			issues = append(issues, mayLack(name))
		case !declared && from.Extra != nil:
			issues = append(issues, under(value.Key("", name), doubted(a.assign(from.Extra, to.Props[name])))...)
		case !to.Required[name] || from.Required[name] || misspelt[name]:
		case declared:
			issues = append(issues, mayLack(name))
		default:
			issues = append(issues, missing(name, to, nil))
		}
	}
	if from.Extra != nil && to.Extra != nil {
		issues = append(issues, under("/*", a.assign(from.Extra, to.Extra))...)
	}
	return issues
}

func mayLack(name string) Issue {
	return Issue{Path: value.Key("", name), Code: diag.MaybeMissing, Doubt: true, Message: "the field is required, and may be absent; give it a default with .orValue(…)"}
}
