package contracts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// change is one difference between a pinned contract and the live one.
type change struct {
	// field is the word by which a workflow or a diagnostic would name what has changed.
	field, text string
	// harmless says that no workflow can break on it.
	harmless bool
}

type changes []change

func differences(pinned, live *Contract) (found changes) {
	for _, side := range []struct {
		name     string
		was, now *schema.Schema
	}{{"input", pinned.Input, live.Input}, {"output", pinned.Output, live.Output}} {
		for _, c := range schema.Diff(side.was.Type, side.now.Type) {
			path := "/" + side.name + c.Path
			names := slices.DeleteFunc(value.Tokens(path), func(token string) bool { return token == "0" })
			found = append(found, change{
				field: names[len(names)-1], text: fmt.Sprintf("%s of %s was %s and is now %s", value.Dotted(path), live.Ref, c.Was, c.Now),
				harmless: c.Was == "absent" && (side.name == "output" || strings.HasSuffix(c.Now, "(optional)")),
			})
		}
	}
	if !slices.Equal(pinned.Outcomes, live.Outcomes) {
		found = append(found, change{field: "outcome", text: fmt.Sprintf("the outcomes of %s were %v and are now %v", live.Ref, pinned.Outcomes, live.Outcomes)})
	}
	if pinned.Idempotent != live.Idempotent {
		found = append(found, change{text: fmt.Sprintf("idempotent was %t and is now %t", pinned.Idempotent, live.Idempotent), harmless: true})
	}
	return found
}

func (c changes) with(more changes) changes {
	for _, each := range more {
		if !slices.Contains(c, each) {
			c = append(c, each)
		}
	}
	return c
}

func (c changes) String() string {
	const shown = 3
	if len(c) == 0 {
		return "only descriptions, or details that the check doesn't use"
	}
	var parts []string
	for _, each := range c[:min(len(c), shown)] {
		parts = append(parts, each.text)
	}
	if len(c) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(c)-shown))
	}
	return strings.Join(parts, "; ")
}

// behind returns the changes that are a diagnostic's likely cause: those that
// can do harm, and of these, the ones whose field stands in it or at its place.
func (c changes) behind(d diag.Diagnostic, document any) changes {
	written, _ := value.At(document, d.Path)
	finding, _, _ := strings.Cut(d.Message, ";") // What follows lists other fields.
	text := d.Path + " " + value.Text(written) + " " + finding
	unnamed := func(each change) bool {
		named, _ := regexp.MatchString(`(^|\W)`+regexp.QuoteMeta(each.field)+`($|\W)`, text)
		return !named
	}
	return c.without(func(each change) bool { return each.harmless }).without(unnamed)
}

// without drops the changes that match, unless none would be left.
func (c changes) without(matches func(change) bool) changes {
	if rest := slices.DeleteFunc(slices.Clone(c), matches); len(rest) > 0 {
		return rest
	}
	return c
}
