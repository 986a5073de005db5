package contracts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// change is one difference between a pinned contract and the live one.
type change struct {
	// text describes it in a message.
	text string
	// field is the name of the field that has changed, without its parents. It is empty for any other change.
	field string
	// ofOutcomes says that the outcomes have changed.
	ofOutcomes bool
	// harmless says that no workflow can break on it.
	harmless bool
}

type changes []change

// The sides of a contract, as a message names them.
const (
	inputSide  = "input"
	outputSide = "output"
)

// changesBetween lists the differences that matter to the check or to a run.
func changesBetween(pinned, live *Contract) changes {
	found := slices.Concat(
		schemaChanges(live.Ref, inputSide, pinned.Input.Type, live.Input.Type),
		schemaChanges(live.Ref, outputSide, pinned.Output.Type, live.Output.Type),
	)
	if !slices.Equal(pinned.Outcomes, live.Outcomes) {
		text := fmt.Sprintf("the outcomes of %s were %v and are now %v", live.Ref, pinned.Outcomes, live.Outcomes)
		found = append(found, change{text: text, ofOutcomes: true})
	}
	if pinned.Idempotent != live.Idempotent {
		text := fmt.Sprintf("idempotent was %t and is now %t", pinned.Idempotent, live.Idempotent)
		found = append(found, change{text: text, harmless: true})
	}
	return found
}

func schemaChanges(ref workflow.Ref, side string, was, now *schema.Type) changes {
	var found changes
	for _, difference := range schema.Diff(was, now) {
		path := "/" + side + difference.Path
		existed, _ := fieldAt(was, difference.Path)
		_, isRequired := fieldAt(now, difference.Path)
		found = append(found, change{
			text:  fmt.Sprintf("%s of %s was %s and is now %s", value.Dotted(path), ref, difference.Was, difference.Now),
			field: lastFieldName(path),
			// A workflow reads no new output, and needn't give a new input that is optional.
			harmless: !existed && (side == outputSide || !isRequired),
		})
	}
	return found
}

// fieldAt reports whether a type has something at the path of a schema.Change, and whether its parent requires it.
func fieldAt(t *schema.Type, path string) (exists, required bool) {
	required = true
	for _, token := range value.Tokens(path) {
		if t.Kind == schema.List {
			required = true
			t = t.Items
			continue
		}
		required = t.Required[token]
		t = t.Props[token]
		if t == nil {
			return false, false
		}
	}
	return true, required
}

// lastFieldName returns the last part of a path that doesn't stand for a list's item.
func lastFieldName(path string) string {
	names := slices.DeleteFunc(value.Tokens(path), func(token string) bool { return token == "0" })
	return names[len(names)-1]
}

// union adds the changes that are not yet in the list.
func (c changes) union(more changes) changes {
	for _, each := range more {
		if !slices.Contains(c, each) {
			c = append(c, each)
		}
	}
	return c
}

// String puts the first few changes in one line.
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

// outcomeCodes are the diagnostics that a change of outcomes can cause.
var outcomeCodes = []string{diag.UnknownOutcome, diag.OutcomeUnrouted, diag.IgnoredOutcome}

// likelyCauses returns the changes that have probably caused a diagnostic of the
// document: those that can do harm, and of these, the ones that it is about.
func (c changes) likelyCauses(d diag.Diagnostic, document any) changes {
	written, _ := value.At(document, d.Path)
	place := d.Path + " " + value.Text(written)
	canHarm := func(each change) bool { return !each.harmless }
	isRelated := func(each change) bool {
		if each.ofOutcomes {
			return slices.Contains(outcomeCodes, d.Code)
		}
		return slices.Contains(d.Fields, each.field) || containsWord(place, each.field)
	}
	return c.preferring(canHarm).preferring(isRelated)
}

// preferring returns the changes that match, or all of them if none does.
func (c changes) preferring(matches func(change) bool) changes {
	var matching changes
	for _, each := range c {
		if matches(each) {
			matching = append(matching, each)
		}
	}
	if matching == nil {
		return c
	}
	return matching
}

// containsWord reports whether a word stands in a text, and not only as a part of a longer name.
func containsWord(text, word string) bool {
	found, _ := regexp.MatchString(`(^|\W)`+regexp.QuoteMeta(word)+`($|\W)`, text)
	return found
}
