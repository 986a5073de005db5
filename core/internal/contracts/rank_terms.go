package contracts

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/author"
)

// Where a word stands in a capability decides its weight.
const (
	nameWeight        = 3.0
	summaryWeight     = 2.2
	sourceWeight      = 2.0
	descriptionWeight = 0.8
	fieldWeight       = 0.8
)

// maxFields bounds the work for one schema.
const maxFields = 50

// fieldPattern finds the names of fields in a schema's text, which is far faster than parsing it.
var fieldPattern = regexp.MustCompile(`"([^"]{1,40})"\s*:\s*\{`)

// terms is what a search knows of an item. It is not modified once built.
type terms struct {
	// weights has the stem of each word that describes the item.
	weights map[string]float64
	// name and summary have the stems of the name and of the description's first sentence, without their verb.
	name, summary []string
	action        action
	isDeprecated  bool
}

// termsOf returns an item's terms, and keeps them in the item.
func (f *Finder) termsOf(item *Item) *terms {
	item.mu.Lock()
	known := item.terms
	item.mu.Unlock()
	if known != nil {
		return known
	}
	// The item must not be locked here, since describing a recipe takes its contract.
	known = newTerms(item, f.descriptionOf(item))
	item.mu.Lock()
	defer item.mu.Unlock()
	item.terms = known
	return known
}

// descriptionOf returns an item's description. A recipe may have it in its workflow.
func (f *Finder) descriptionOf(item *Item) string {
	if item.Workflow != nil {
		if contract, _ := f.Resolve(item); contract != nil {
			return contract.Description
		}
	}
	return item.Description
}

func newTerms(item *Item, description string) *terms {
	sentence, _, _ := strings.Cut(author.PlainBrief(description), ". ")
	name := lowerWords(item.Name)
	summary := lowerWords(sentence)
	action, verb := offeredAction(name, summary)
	t := &terms{
		weights:      map[string]float64{},
		name:         distinctStems(name, verb),
		summary:      distinctStems(summary[min(len(summary), 1):], verb),
		action:       action,
		isDeprecated: strings.HasSuffix(description, "(deprecated)"),
	}
	t.add(stems(name), nameWeight)
	t.add(stems(summary), summaryWeight)
	t.add(words(item.Source), sourceWeight)
	t.add(words(description), descriptionWeight)
	for _, field := range inputFields(item) {
		t.add(words(field), fieldWeight)
	}
	return t
}

func (t *terms) add(stems []string, weight float64) {
	for _, word := range stems {
		t.weights[word] = max(t.weights[word], weight)
	}
}

// distinctStems returns each stem of the words once, except that of the verb.
func distinctStems(words []string, verb string) []string {
	all := slices.DeleteFunc(stems(words), func(word string) bool { return word == verb })
	slices.Sort(all)
	return slices.Compact(all)
}

// inputFields returns at most maxFields names of the fields of an item's input. It builds no schema.
func inputFields(item *Item) []string {
	if item.Deferred != nil {
		names := item.Deferred.InputFields
		return names[:min(len(names), maxFields)]
	}
	var names []string
	for _, match := range fieldPattern.FindAllSubmatch(item.InputSchema, maxFields) {
		if name := string(match[1]); name != "properties" && name != "items" {
			names = append(names, name)
		}
	}
	return names
}
