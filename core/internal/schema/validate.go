package schema

import (
	"maps"
	"math"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

const maxIssues = 20

// Check returns how v breaks what the type captures of its schema.
func (t *Type) Check(v any) []Issue {
	if t.Enum != nil && !contains(t.Enum, v) && t.admits(v) {
		return []Issue{notInEnum(v, t.Enum)}
	}
	switch {
	case t.Kind == Dyn:
		return nil
	case t.Kind == Union:
		return t.checkUnion(v)
	case !t.admits(v) && t.guessed:
		return nil
	case !t.admits(v):
		return []Issue{mismatch(t, kindNames[KindOf(v)])}
	}
	var issues []Issue
	for _, b := range t.bounds {
		if message := b.broken(v); message != "" {
			issues = append(issues, Issue{Code: diag.InvalidValue, Message: message})
		}
	}
	switch v := v.(type) {
	case string:
		for _, pattern := range t.patterns {
			if !pattern.MatchString(v) {
				issues = append(issues, Issue{Code: diag.InvalidValue, Message: "must match " + pattern.String()})
			}
		}
	case []any:
		for i := 0; i < len(v) && t.Items.Kind != Dyn && len(issues) < maxIssues; i++ {
			if found := t.Items.Check(v[i]); found != nil {
				issues = append(issues, under(value.Index("", i), found)...)
			}
		}
	case map[string]any:
		issues = append(issues, t.checkObject(v)...)
	}
	return issues
}

func (t *Type) admits(v any) bool {
	kind := KindOf(v)
	if f, isFloat := v.(float64); isFloat && t.Kind == Int {
		return f == math.Trunc(f)
	}
	return kind == t.Kind || kind == Int && t.Kind == Number
}

func (t *Type) checkObject(object map[string]any) []Issue {
	var issues []Issue
	for name, required := range t.Required {
		if _, present := object[name]; required && !present {
			issues = append(issues, missing(name, t, diag.Nearest(name, undeclared(t, object))))
		}
	}
	for name, v := range object {
		prop := t.Props[name]
		if prop == nil {
			prop = t.Extra
		}
		if prop != nil {
			if found := prop.Check(v); found != nil {
				issues = append(issues, under(value.Key("", name), found)...)
			}
		} else if t.Closed {
			issues = append(issues, unknownField(name, t))
		}
	}
	if len(issues) > 1 {
		slices.SortStableFunc(issues, compareIssues)
	}
	return issues[:min(len(issues), maxIssues)]
}

func undeclared[V any](t *Type, object map[string]V) []string {
	return slices.DeleteFunc(value.Keys(object), func(name string) bool { return t.Props[name] != nil })
}

// glance finds an object's wrong tags and absent fields without going into it.
// Going into each member of a recursive union would take exponential time.
func (t *Type) glance(v any) (issues []Issue) {
	object, isObject := v.(map[string]any)
	if !isObject {
		return nil
	}
	for name, prop := range t.Props {
		if field, present := object[name]; !present && t.Required[name] {
			issues = append(issues, missing(name, t, nil))
		} else if present && prop.Enum != nil {
			issues = append(issues, under(value.Key("", name), prop.Check(field))...)
		}
	}
	if len(issues) == 0 {
		return nil
	}
	slices.SortFunc(issues, compareIssues)
	return issues
}

func (t *Type) checkUnion(v any) []Issue {
	var best []Issue
	var enum []any
	for _, alt := range t.Variants() {
		issues := alt.glance(v)
		if issues == nil {
			issues = alt.Check(v)
		}
		if len(issues) == 0 {
			return nil
		}
		if alt.admits(v) {
			enum = append(enum, alt.Enum...)
			if best == nil || weight(issues) < weight(best) {
				best = issues
			}
		}
	}
	switch {
	case best == nil:
		return []Issue{mismatch(t, kindNames[KindOf(v)])}
	case enum != nil && !contains(enum, v):
		return []Issue{notInEnum(v, enum)}
	}
	return best
}

// WithDefaults returns v with the defaults of absent fields filled in. It
// invents no object to hold them.
func (t *Type) WithDefaults(v any) any {
	switch v := v.(type) {
	case []any:
		if t.Kind == List && t.Items.Kind != Dyn {
			filled := make([]any, len(v))
			for i, item := range v {
				filled[i] = t.Items.WithDefaults(item)
			}
			return filled
		}
	case map[string]any:
		if t.Kind == Object {
			return t.objectWithDefaults(v)
		}
	default:
		return v
	}
	for _, alt := range t.Alts {
		if filled := alt.WithDefaults(v); len(alt.Check(filled)) == 0 {
			return filled
		}
	}
	return v
}

func (t *Type) objectWithDefaults(object map[string]any) map[string]any {
	filled := maps.Clone(object)
	for name, v := range object {
		if prop := t.Props[name]; prop != nil {
			filled[name] = prop.WithDefaults(v)
		} else if t.Extra != nil {
			filled[name] = t.Extra.WithDefaults(v)
		}
	}
	for name, prop := range t.Props {
		if _, present := object[name]; !present && prop.fallback != nil {
			filled[name] = prop.fallback[0]
			if !prop.reaches(t, map[*Type]bool{}) {
				filled[name] = prop.WithDefaults(prop.fallback[0])
			}
		}
	}
	return filled
}

// reaches reports whether target is a part of t, in which case filling in the
// defaults of a default might never end.
func (t *Type) reaches(target *Type, seen map[*Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	parts := slices.AppendSeq(slices.Concat(t.Alts, []*Type{t.Items, t.Extra}), maps.Values(t.Props))
	return t == target || slices.ContainsFunc(parts, func(p *Type) bool { return p.reaches(target, seen) })
}
