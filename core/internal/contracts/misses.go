package contracts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The functions here explain a name that doesn't find exactly one capability.

func ambiguous(ref workflow.Ref, matches []*Item) *check.Miss {
	var options []string
	for _, item := range matches {
		options = append(options, fmt.Sprintf(`{"source": %q, "capability": %q}`, item.Source, item.Name))
	}
	return &check.Miss{
		Code:    diag.AmbiguousCapability,
		Message: fmt.Sprintf("%q could be %s; write the one that you mean", ref, strings.Join(options, " or ")),
	}
}

// unknown offers the nearest names: in the source that was named, else anywhere.
// Siblings are the capabilities of that source, and nil if there is no such source.
func (f *Finder) unknown(ref workflow.Ref, siblings []*Item) *check.Miss {
	near := nearestSiblings(ref.String(), siblings)
	if len(near) == 0 {
		if f.allItems == nil {
			f.allItems, _ = f.All() // A source that is down only offers no names.
		}
		near = nearestAnywhere(ref.String(), f.allItems, siblings == nil)
	}

	miss := &check.Miss{Code: diag.UnknownCapability, Message: fmt.Sprintf("there is no capability %q", ref)}
	switch {
	case len(near) > 0:
		miss.Message += fmt.Sprintf(`; did you mean "%s"?`, strings.Join(qualifiedNames(near), `" or "`))
	case siblings != nil:
		miss.Message += diag.Hint("", qualifiedNames(siblings)) + ". If it is new, refresh its source"
	default:
		miss.Message += ", and no source with such an id" + diag.Hint("", f.sourceIDs()) +
			". Sources come from the config file, or from wf source add"
	}
	// Of two sources with the same tool, such as two accounts, the choice is the author's.
	if len(near) == 1 {
		miss.Meant = writtenLike(ref, near[0].Ref())
	}
	return miss
}

// writtenLike returns the value of "use" for the name that is meant, in the form that the author chose.
func writtenLike(written, meant workflow.Ref) any {
	if written.Source == "" {
		return meant.String()
	}
	return map[string]any{"source": meant.Source, "capability": meant.Name}
}

func (f *Finder) sourceIDs() []string {
	var ids []string
	for _, source := range f.sources {
		ids = append(ids, source.ID)
	}
	return ids
}

func qualifiedNames(items []*Item) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Ref().String()
	}
	return names
}

// nearestSiblings compares only what follows the source's id, since a long id would make every name near.
func nearestSiblings(name string, siblings []*Item) []*Item {
	byQualifiedName := map[string]*Item{}
	namesBySource := map[string][]string{}
	for _, item := range siblings {
		byQualifiedName[item.Ref().String()] = item
		namesBySource[item.Source] = append(namesBySource[item.Source], item.Name)
	}
	var near []*Item
	for _, source := range value.Keys(namesBySource) {
		for _, meant := range diag.Nearest(strings.TrimPrefix(name, source+"."), namesBySource[source]) {
			near = append(near, byQualifiedName[source+"."+meant])
		}
	}
	return near
}

// maxOtherSources bounds the capabilities of the same name that a message offers.
const maxOtherSources = 3

// nearestAnywhere finds a capability whose source is wrong or left out.
func nearestAnywhere(name string, all []*Item, sourceIsUnknown bool) []*Item {
	var sameName []*Item
	for _, item := range all {
		if endsWithName(name, item.Name) {
			sameName = append(sameName, item)
		}
	}
	if len(sameName) == 0 {
		if sourceIsUnknown { // Both parts may be misspelt.
			return nearestQualified(name, all)
		}
		return nil
	}
	if near := nearestQualified(name, sameName); len(near) > 0 {
		return near
	}
	return sameName[:min(len(sameName), maxOtherSources)]
}

// endsWithName reports whether what was written is a capability's name, alone or after some separator.
func endsWithName(written, name string) bool {
	before, ok := strings.CutSuffix(written, name)
	return ok && (before == "" || strings.ContainsAny(before[len(before)-1:], "./:_"))
}

func nearestQualified(name string, items []*Item) []*Item {
	names := qualifiedNames(items)
	var near []*Item
	for _, meant := range diag.Nearest(name, names) {
		near = append(near, items[slices.Index(names, meant)])
	}
	return near
}
