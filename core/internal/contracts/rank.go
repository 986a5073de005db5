package contracts

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wf/wf/core/diag"
)

// Where a word stands in a capability decides its weight.
const (
	nameWeight        = 3.0
	sourceWeight      = 2.0
	descriptionWeight = 1.0
	fieldWeight       = 0.4
)

const (
	// inexactTrust is what a word counts for if the query has only its start, or a misspelling.
	inexactTrust = 0.5
	// longNamePenalty lowers a score for each word in the capability's name.
	longNamePenalty = 0.05
	// exactNameBonus puts first the capability whose name is the query.
	exactNameBonus = 1000

	// These bound the work for one text, one schema and one query.
	maxTextWords  = 400
	maxFields     = 50
	maxQueryWords = 30

	// A shorter word of a query would match too much as a start, or as a misspelling.
	minPrefixLength   = 3
	minMisspeltLength = 5
)

var (
	// wordPattern splits camelCase and snake_case too.
	wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pN+|\pL+`)
	// fieldPattern finds the names of fields in a schema's text, which is far faster than parsing it.
	fieldPattern = regexp.MustCompile(`"([^"]{1,40})"\s*:\s*\{`)
	stopWords    = []string{
		"a", "an", "the", "of", "to", "in", "for", "and", "or", "my", "on", "with", "from", "that", "i", "is", "it",
	}
)

// Rank returns the items that match a query, best first. Without a query it
// returns them all, those of the platform last.
func (f *Finder) Rank(items []*Item, query string) []*Item {
	var scores map[*Item]float64
	if strings.TrimSpace(query) == "" {
		scores = f.scoreWithoutQuery(items)
	} else {
		scores = f.score(items, query)
	}
	ranked := slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return scores[item] == 0 })
	slices.SortStableFunc(ranked, func(a, b *Item) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked
}

func (f *Finder) scoreWithoutQuery(items []*Item) map[*Item]float64 {
	scores := make(map[*Item]float64, len(items))
	for _, item := range items {
		if f.isPlatform(item.Source) {
			scores[item] = 1
		} else {
			scores[item] = 2
		}
	}
	return scores
}

// score weighs each word of the query by how rare it is, and prefers a name that says no more than the query.
func (f *Finder) score(items []*Item, query string) map[*Item]float64 {
	terms := make([]map[string]float64, len(items))
	itemsWith := map[string]int{} // How many items have each word.
	for i, item := range items {
		terms[i] = f.termsOf(item)
		for word := range terms[i] {
			itemsWith[word]++
		}
	}

	scores := make(map[*Item]float64, len(items))
	asked := words(query)
	for _, word := range asked[:min(len(asked), maxQueryWords)] {
		candidates := matchingWords(word, itemsWith)
		for i, item := range items {
			best := 0.0
			for candidate, trust := range candidates {
				rarity := math.Log(1 + float64(len(items))/float64(itemsWith[candidate]))
				best = max(best, trust*terms[i][candidate]*rarity)
			}
			scores[item] += best
		}
	}

	for _, item := range items {
		if scores[item] > 0 {
			scores[item] /= 1 + longNamePenalty*float64(len(words(item.Name)))
		}
		if strings.EqualFold(query, item.Name) || strings.EqualFold(query, item.Ref().String()) {
			scores[item] += exactNameBonus
		}
	}
	return scores
}

// matchingWords returns the known words that a query's word may mean, and how far to trust each.
func matchingWords(word string, vocabulary map[string]int) map[string]float64 {
	trust := map[string]float64{}
	for known := range vocabulary {
		if known == word {
			trust[known] = 1
		} else if len(word) >= minPrefixLength && strings.HasPrefix(known, word) {
			trust[known] = inexactTrust
		}
	}
	if len(trust) == 0 && len(word) >= minMisspeltLength {
		for _, near := range diag.Nearest(word, slices.Collect(maps.Keys(vocabulary))) {
			trust[near] = inexactTrust
		}
	}
	return trust
}

// termsOf returns the weight of each word that describes an item, and keeps that in the item.
func (f *Finder) termsOf(item *Item) map[string]float64 {
	item.mu.Lock()
	terms := item.terms
	item.mu.Unlock()
	if terms != nil {
		return terms
	}
	// The item must not be locked here, since describing a recipe takes its contract.
	terms = weighTerms(item, f.descriptionOf(item))
	item.mu.Lock()
	defer item.mu.Unlock()
	item.terms = terms
	return terms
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

func weighTerms(item *Item, description string) map[string]float64 {
	terms := map[string]float64{}
	add := func(text string, weight float64) {
		for _, word := range words(text) {
			terms[word] = max(terms[word], weight)
		}
	}
	add(item.Name, nameWeight)
	add(item.Source, sourceWeight)
	add(description, descriptionWeight)
	for _, name := range inputFields(item) {
		add(name, fieldWeight)
	}
	return terms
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

// words returns the stems of a text's words, in lower case and without the stopWords.
func words(text string) []string {
	var stems []string
	for _, word := range splitWords(text) {
		word = strings.ToLower(word)
		if !slices.Contains(stopWords, word) {
			stems = append(stems, stem(word))
		}
	}
	return stems
}

// splitWords returns at most maxTextWords words of a text. It spares the plain ones the
// slow wordPattern, since the first search of a source goes through all its descriptions.
func splitWords(text string) []string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	var found []string
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		if len(found) == maxTextWords {
			break
		}
		if isPlainWord(field) {
			found = append(found, field)
		} else {
			found = append(found, wordPattern.FindAllString(field, maxTextWords-len(found))...)
		}
	}
	return found
}

// isPlainWord reports whether a text is one word, such as "order", "Order" or "ORDER".
func isPlainWord(text string) bool {
	isNotLower := func(r rune) bool { return !unicode.IsLower(r) }
	isNotUpper := func(r rune) bool { return !unicode.IsUpper(r) }
	if first, size := utf8.DecodeRuneInString(text); unicode.IsUpper(first) {
		rest := text[size:]
		return !strings.ContainsFunc(rest, isNotLower) || !strings.ContainsFunc(rest, isNotUpper)
	}
	return !strings.ContainsFunc(text, isNotLower)
}

// endings are tried in this order. One is replaced only if at least minBase letters are left.
var endings = []struct {
	suffix, replacement string
	minBase             int
}{
	{suffix: "ies", replacement: "y", minBase: 3},
	{suffix: "ing", minBase: 3},
	{suffix: "ed", minBase: 3},
	{suffix: "es", minBase: 4},
	{suffix: "ss", replacement: "ss", minBase: 3},
	{suffix: "s", minBase: 3},
	{suffix: "e", minBase: 4}, // A short word keeps its "e", or "note" would become "not".
}

// stem makes one word of create, creates, created and creating.
func stem(word string) string {
	for _, ending := range endings {
		if base, ok := strings.CutSuffix(word, ending.suffix); ok && len(base) >= ending.minBase {
			return base + ending.replacement
		}
	}
	return word
}
