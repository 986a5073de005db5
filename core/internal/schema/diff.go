package schema

import (
	"fmt"
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// Change is one difference between two versions of a type.
type Change struct {
	// Path is a JSON Pointer to the field, with 0 for any item.
	Path string
	// Was and Now describe the field, for a message.
	Was, Now string
}

// Diff returns the fields that differ between two versions of a type.
func Diff(was, now *Type) []Change {
	return diff("", was, now, map[[2]*Type]bool{})
}

// diff compares each pair of types once, which ends the walk through cyclic types.
func diff(path string, was, now *Type, seen map[[2]*Type]bool) []Change {
	pair := [2]*Type{was, now}
	if seen[pair] {
		return nil
	}
	seen[pair] = true
	if was.Kind == List && now.Kind == List {
		return diff(path+"/0", was.Items, now.Items, seen)
	}
	if was.Kind == Object && now.Kind == Object {
		return diffObjects(path, was, now, seen)
	}
	change := Change{Path: path, Was: was.describeWithRules(), Now: now.describeWithRules()}
	if change.Was == change.Now {
		return nil
	}
	return []Change{change}
}

func diffObjects(path string, was, now *Type, seen map[[2]*Type]bool) []Change {
	names := append(was.Names(), now.Names()...)
	slices.Sort(names)
	var changes []Change
	for _, name := range slices.Compact(names) {
		at := value.Key(path, name)
		inBoth := was.Props[name] != nil && now.Props[name] != nil
		if inBoth && was.Required[name] == now.Required[name] {
			changes = append(changes, diff(at, was.Props[name], now.Props[name], seen)...)
			continue
		}
		changes = append(changes, Change{Path: at, Was: was.describePresence(name), Now: now.describePresence(name)})
	}
	return changes
}

// describeWithRules is String with the bounds and patterns.
func (t *Type) describeWithRules() string {
	description := t.String()
	for _, b := range t.bounds {
		description += fmt.Sprintf(", %s %s", b.keyword, value.Encode(b.limit))
	}
	for _, rule := range t.stringRules {
		description += ", " + rule.description
	}
	return description
}

// describePresence gives a field's type, and says whether it is required.
func (t *Type) describePresence(name string) string {
	switch {
	case t.Props[name] == nil:
		return "absent"
	case t.Required[name]:
		return t.Props[name].String() + " (required)"
	}
	return t.Props[name].String() + " (optional)"
}
