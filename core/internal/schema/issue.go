package schema

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Issue is one way in which a value, or a type, doesn't fit a type.
type Issue struct {
	// Path is a JSON Pointer into the value; for a missing field, to its object.
	Path string
	// Code is a diagnostic's.
	Code    string
	Message string
	// Doubt says that some values would fit.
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
}

// String gives the issue with its place, as in "items[2].id: expected integer, found string".
func (i Issue) String() string {
	if i.Path == "" {
		return i.Message
	}
	return value.Dotted(i.Path) + ": " + i.Message
}

func mismatch(want *Type, found string) Issue {
	return Issue{Code: diag.TypeMismatch, Want: want, Message: fmt.Sprintf("expected %s, found %s", want, found)}
}

func missing(name string, object *Type, given []string) Issue {
	message := fmt.Sprintf("the required field %q (%s) is missing", name, object.Props[name])
	if len(given) > 0 {
		message += fmt.Sprintf("; is %q meant to be it?", given[0])
	}
	return Issue{Code: diag.MissingInput, Field: name, Want: object, Message: message}
}

func unknownField(name string, object *Type) Issue {
	issue := Issue{
		Path: value.Key("", name), Code: diag.UnknownField, Undeclared: !object.Closed,
		Message: fmt.Sprintf("there is no field %q%s", name, cmp.Or(diag.Hint(name, object.Names()), "; it has no fields")),
	}
	if near := diag.Nearest(name, object.Names()); len(near) == 1 {
		issue.Near = near[0]
	}
	return issue
}

func notInEnum(v any, enum []any) Issue {
	issue := Issue{
		Code:    diag.InvalidValue,
		Message: fmt.Sprintf("%s is not one of %s", value.Preview(value.Encode(v), 60), value.Preview(value.Encode(enum), 300)),
	}
	var names []string
	for _, option := range enum {
		if name, ok := option.(string); ok {
			names = append(names, name)
		}
	}
	if text, ok := v.(string); ok {
		if near := diag.Nearest(text, names); len(near) == 1 {
			issue.Near = near[0]
		}
	}
	return issue
}

// under returns the issues as seen from the value that holds theirs at prefix.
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

// Summary puts the first few issues in one line.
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
		err.Diagnostics = append(err.Diagnostics, diag.Problem(issue.Code, path+issue.Path, "%s", issue.Message))
	}
	return err
}
