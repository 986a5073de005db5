package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Issue is one way in which a value, or a type, doesn't fit a type.
type Issue struct {
	// Path is a JSON Pointer into the value; for a missing field, to its object.
	Path string
	// Code is the code of the diagnostic that reports the issue.
	Code string
	// Message can be read by a workflow, so a replay depends on its exact words.
	Message string
	// Doubt says that some values of the type would fit, and others would not.
	Doubt bool
	// Undeclared marks an unknown field that would pass at run time.
	Undeclared bool
	// Field is the missing field.
	Field string
	// Near is the field name, or the enum value, that was probably meant.
	Near string
	// Want is the type expected at Path.
	Want *Type
	// Found is the type that is there, where that is all that is known of the value.
	Found *Type

	// within, if set, finds a more exact place below Path. Only a refusal asks for it, since the search takes
	// time, and since Path is part of messages that a replay depends on.
	within func() string
}

// String gives the issue with its place, as in "items[2].id: expected integer, found string".
func (i Issue) String() string {
	if i.Path == "" {
		return i.Message
	}
	return value.Dotted(i.Path) + ": " + i.Message
}

// WithBriefTypes returns the issues with a short name for each large type in their messages, which would hide the rest.
func WithBriefTypes(issues []Issue) []Issue {
	const briefBytes = 40
	brief := slices.Clone(issues)
	for i, issue := range issues {
		named := issue.Want
		if named != nil && issue.Field != "" {
			named = named.Props[issue.Field]
		}
		if named != nil {
			brief[i].Message = strings.Replace(issue.Message, named.String(), named.DescribeLevels(0, briefBytes), 1)
		}
	}
	return brief
}

func mismatch(want *Type, found string) Issue {
	return Issue{Code: diag.TypeMismatch, Want: want, Message: fmt.Sprintf("expected %s, found %s", want, found)}
}

// missing is the issue of an absent field. similar are the undeclared keys that resemble its name.
func missing(name string, object *Type, similar []string) Issue {
	message := fmt.Sprintf("the required field %q (%s) is missing", name, object.Props[name])
	if len(similar) > 0 {
		message += fmt.Sprintf("; is %q meant to be it?", similar[0])
	}
	return Issue{Code: diag.MissingInput, Field: name, Want: object, Message: message}
}

func unknownField(name string, object *Type) Issue {
	names := object.Names()
	hint := cmp.Or(diag.Hint(name, names), "; it has no fields")
	return Issue{
		Path:       value.Key("", name),
		Code:       diag.UnknownField,
		Message:    fmt.Sprintf("there is no field %q%s", name, hint),
		Undeclared: !object.Closed,
		Near:       onlyNearest(name, names),
	}
}

func notInEnum(v any, enum []any) Issue {
	given := value.Preview(value.Encode(v), 60)
	allowed := value.Preview(value.Encode(enum), 300)
	issue := Issue{Code: diag.InvalidValue, Message: fmt.Sprintf("%s is not one of %s", given, allowed)}
	word, isString := v.(string)
	if !isString {
		return issue
	}
	var names []string
	for _, option := range enum {
		if name, ok := option.(string); ok {
			names = append(names, name)
		}
	}
	issue.Near = onlyNearest(word, names)
	return issue
}

// onlyNearest returns the name that word resembles, or "" if there is none or more than one.
func onlyNearest(word string, names []string) string {
	if near := diag.Nearest(word, names); len(near) == 1 {
		return near[0]
	}
	return ""
}

// under returns a copy of the issues with prefix before each path.
func under(prefix string, issues []Issue) []Issue {
	moved := make([]Issue, len(issues))
	for i, issue := range issues {
		issue.Path = prefix + issue.Path
		moved[i] = issue
	}
	return moved
}

func compareIssues(a, b Issue) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
}

// weight ranks the members of a union by how far a value is from them. A wrong
// constant weighs most, since it usually names another member.
func weight(issues []Issue) int {
	total := 0
	for _, issue := range issues {
		switch {
		case issue.Undeclared:
			total++
		case issue.Doubt:
			total += 10
		case issue.Code == diag.InvalidValue:
			total += 10_000
		default:
			total += 1000
		}
	}
	return total
}

// Summary puts the first three issues in one line, and counts the others.
func Summary(issues []Issue) string {
	const shown = 3
	var parts []string
	for _, issue := range issues[:min(len(issues), shown)] {
		parts = append(parts, issue.String())
	}
	if len(issues) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(issues)-shown))
	}
	return strings.Join(parts, "; ")
}

// Refusal is the error for a parameter, at path, whose value has the issues.
func Refusal(what, path string, issues []Issue) *diag.Error {
	err := diag.Errorf(diag.InvalidParams, "%s: %s", what, Summary(issues))
	for _, issue := range issues {
		place := path + issue.Path
		if issue.within != nil {
			place += issue.within()
		}
		err.Diagnostics = append(err.Diagnostics, diag.Problem(issue.Code, place, "%s", issue.Message))
	}
	return err
}
