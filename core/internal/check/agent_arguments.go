package check

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// This file turns a model's arguments into the input of a call, so a replay depends on its results.

// CheckArguments holds the model's arguments to the shape that it was offered, so the issues name no field
// that is hidden from it. An argument that stands for a fixed field is no issue, since Complete drops it.
func (o *Offer) CheckArguments(dialect schema.Dialect, arguments map[string]any) []schema.Issue {
	open, issues := openArguments(arguments, o.fixed, "")
	if len(issues) > 0 {
		return issues
	}
	issues = o.arguments().CheckIn(dialect, open)
	// A rule such as minProperties also counts the fixed fields, so only the whole input can be refused for it.
	isOfShape := func(issue schema.Issue) bool { return issue.Code != diag.InvalidValue }
	if !slices.ContainsFunc(issues, isOfShape) {
		return nil
	}
	return issues
}

// openArguments returns the arguments at a path that stand for no fixed field. The issues are for
// what the model meant to add to a partly fixed object, and Complete would lose.
func openArguments(arguments map[string]any, fixed schema.Mask, path string) (open map[string]any, issues []schema.Issue) {
	partlyFixed := maps.Clone(fixed)
	maps.DeleteFunc(partlyFixed, func(_ string, inner schema.Mask) bool { return inner == nil })
	open = map[string]any{}
	for _, name := range value.Keys(arguments) {
		v := arguments[name]
		at := value.Key(path, name)
		object, isObject := v.(map[string]any)
		_, isFixed := fixed[name]
		switch {
		case !standsForAny(name, fixed):
			open[name] = v
		case v == nil:
		case partlyFixed[name] != nil && isObject:
			inner, found := openArguments(object, fixed[name], at)
			issues = append(issues, found...)
			if len(inner) > 0 {
				open[name] = inner
			}
		case partlyFixed[name] != nil:
			message := "expected an object, found " + value.Preview(value.Encode(v), 60)
			issues = append(issues, schema.Issue{Path: at, Code: diag.TypeMismatch, Message: message})
		case !isFixed && standsForAny(name, partlyFixed):
			message := fmt.Sprintf("there is no field %q%s", name, diag.Hint(name, value.Keys(partlyFixed)))
			issues = append(issues, schema.Issue{Path: at, Code: diag.UnknownField, Message: message})
		}
	}
	return open, issues
}

// Complete returns a call's input: the model's arguments, without any that could stand in for
// a fixed field, and then the values of the fixed fields. It modifies neither. The arguments have passed CheckArguments.
func (o *Offer) Complete(arguments, fixedValues map[string]any) map[string]any {
	input := merge(arguments, fixedValues, o.fixed)
	// A parameter in "query" would replace one of the same name in the address.
	address, _ := fixedValues[o.addressField].(string)
	if _, written, hasQuery := strings.Cut(address, "?"); hasQuery && o.addressField != "" {
		own, _ := fixedValues[queryField].(map[string]any)
		if query, isObject := input[queryField].(map[string]any); isObject {
			input[queryField] = merge(query, own, withQueryNames(o.fixed[queryField], written))
		}
	}
	return input
}

// withQueryNames returns a copy of a mask that also has the parameters of an address's query.
func withQueryNames(mask schema.Mask, query string) schema.Mask {
	all := schema.Mask{}
	for pair := range strings.SplitSeq(query, "&") {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped) // The source matches no name with a broken escape either.
		all[name] = nil
	}
	maps.Copy(all, mask)
	return all
}

func merge(arguments, fixedValues map[string]any, fixed schema.Mask) map[string]any {
	merged := map[string]any{}
	for name, v := range arguments {
		if !standsForAny(name, fixed) {
			merged[name] = v
		}
	}
	for name, inner := range fixed {
		v, hasValue := fixedValues[name]
		if inner != nil {
			innerArguments, _ := arguments[name].(map[string]any)
			innerValues, _ := v.(map[string]any)
			merged[name] = merge(innerArguments, innerValues, inner)
		} else if hasValue {
			merged[name] = v
		}
	}
	return merged
}

// standsForAny reports whether some server could take a name for one in the mask.
func standsForAny(name string, fixed schema.Mask) bool {
	name = foldName(name)
	return slices.ContainsFunc(slices.Collect(maps.Keys(fixed)), func(other string) bool {
		other = foldName(other)
		return strings.EqualFold(name, other) || isMemberOf(name, other) || isMemberOf(other, name)
	})
}

// foldName removes the differences that headers and forms lose on their way: CGI reads X_User as X-User, and PHP a.b as a_b.
func foldName(name string) string {
	return nameFolder.Replace(strings.TrimSpace(name))
}

var nameFolder = strings.NewReplacer("-", "_", ".", "_", " ", "_")

// isMemberOf reports whether a name is one like filter[owner], which a query or a form reads as a part of filter.
func isMemberOf(name, outer string) bool {
	return strings.HasPrefix(strings.ToLower(name), strings.ToLower(outer)+"[")
}
