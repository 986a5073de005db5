package schema

import (
	"slices"
	"strconv"

	"github.com/wf/wf/core/internal/value"
)

// Path leads to the parts of a value that a workflow reads. The empty Path is the value itself.
type Path []Segment

// Segment is one move along a Path.
type Segment struct {
	// Key is a field's name, an index in decimal, EachItem or EachValue.
	Key string
	// Optional says that the reader allows for the part to be absent or null, as has() and ".?" do.
	Optional bool
}

// These keys stand for several parts.
const (
	// EachItem is every item of a list.
	EachItem = "\x00item"
	// EachValue is every item of a list, or every field of an object.
	EachValue = "\x00value"
)

// CheckPaths returns how v breaks the type on the way to the ends of the paths, and at those ends. A list or
// an object there is judged without its parts. The issues are sorted.
func (t *Type) CheckPaths(v any, paths []Path) []Issue {
	var issues []Issue
	for _, path := range paths {
		issues = append(issues, t.checkPath(v, path, false)...)
	}
	slices.SortFunc(issues, compareIssues)
	return slices.CompactFunc(issues, func(a, b Issue) bool { return compareIssues(a, b) == 0 })
}

// checkPath is CheckPaths for one path. Optional is that of the segment which has led to v.
func (t *Type) checkPath(v any, rest Path, optional bool) []Issue {
	allowsNull := optional || (len(rest) > 0 && rest[0].Optional) // a.?b gives nothing for a null a.
	if t.Kind == Dyn || (v == nil && allowsNull) {
		return nil
	}
	kind := KindOf(v)
	hasParts := kind == List || kind == Object
	if !hasParts || !t.Can(kind) {
		return t.Check(v)
	}
	if t.Kind == Union {
		return t.checkPathInUnion(v, rest)
	}
	if len(rest) == 0 {
		return t.checkBounds(v)
	}
	if list, isList := v.([]any); isList {
		return t.checkPathInList(list, rest)
	}
	return t.checkPathInObject(v.(map[string]any), rest)
}

func (t *Type) checkPathInList(list []any, path Path) []Issue {
	next := path[0]
	isEach := next.Key == EachItem || next.Key == EachValue
	var issues []Issue
	for i, item := range list {
		if !isEach && next.Key != strconv.Itoa(i) {
			continue
		}
		if found := t.Items.checkPath(item, path[1:], next.Optional); len(found) > 0 {
			issues = append(issues, under(value.Index("", i), found)...)
		}
		if len(issues) >= maxIssues {
			break
		}
	}
	return issues
}

func (t *Type) checkPathInObject(object map[string]any, path Path) []Issue {
	next := path[0]
	names := []string{next.Key}
	if next.Key == EachValue {
		names = value.Keys(object)
	}
	var issues []Issue
	for _, name := range names {
		field, isPresent := object[name]
		if !isPresent && t.Required[name] && !next.Optional {
			issues = append(issues, missing(name, t, nil))
		}
		if declared := t.fieldType(name); isPresent && declared != nil {
			found := declared.checkPath(field, path[1:], next.Optional)
			issues = append(issues, under(value.Key("", name), found)...)
		}
		if len(issues) >= maxIssues {
			break
		}
	}
	return issues
}

// checkPathInUnion returns nil if the path holds in one of the members that v is meant to be.
// Asking every member would excuse any break, since a member that lacks the field has no rule for it.
func (t *Type) checkPathInUnion(v any, path Path) []Issue {
	var first []Issue
	for _, member := range t.closestMembers(v) {
		issues := member.checkPath(v, path, false)
		if len(issues) == 0 {
			return nil
		}
		if first == nil {
			first = issues
		}
	}
	return first
}

// closestMembers returns the members of a union that are of v's kind, and whose tags and required fields it fits best.
func (t *Type) closestMembers(v any) []*Type {
	var closest []*Type
	least := 0
	for _, member := range t.Variants() {
		if member.Kind != Dyn && !member.admitsKindOf(v) {
			continue
		}
		distance := weight(member.checkShallow(v, ECMA))
		if closest == nil || distance < least {
			closest = nil
			least = distance
		}
		if distance == least {
			closest = append(closest, member)
		}
	}
	return closest
}
