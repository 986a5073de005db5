package contracts

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// A score adds up the query's words that a capability has, each by its rarity and by where it stands. It is then
// lowered if the capability does something else to its thing, is about more than the query, or is in another source
// than the query names. After a change, run TestSearchAmong5000Capabilities in sources/internal/openapi.

const (
	// inexactTrust is what a word counts for if the query has only its start, or a misspelling.
	inexactTrust = 0.5
	synonymTrust = 0.7
	// A verb counts mostly as an action. These say what it counts for as a word.
	plainVerbTrust = 0.1
	verbTrust      = 0.4
	// asideTrust is for the words after a preposition, such as "channel" in "post a message to a channel".
	asideTrust = 0.8

	// extraWordPenalty lowers a score for each word of the capability's name that the query lacks.
	extraWordPenalty  = 0.2
	otherSourceFactor = 0.4
	deprecatedFactor  = 0.8
	// exactNameBonus puts first the capability whose name is the query.
	exactNameBonus = 1000

	maxQueryWords = 30
	maxNeeds      = 8
	// A shorter word of a query would match too much as a start, or as a misspelling.
	minPrefixLength   = 3
	minMisspeltLength = 5
)

// Needs returns the parts of a query that commas or semicolons separate, up to maxNeeds of them.
func Needs(query string) []string {
	needs := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || r == ';' })
	needs = slices.DeleteFunc(needs, func(need string) bool { return strings.TrimSpace(need) == "" })
	return needs[:min(len(needs), maxNeeds)]
}

// Rank returns the items that match a query, best first. Without a query it returns them all, those of the
// platform last. The matches of several Needs take turns, so that those of one can't crowd out the others.
func (f *Finder) Rank(items []*Item, query string) []*Item {
	whole := f.rankOne(items, query)
	needs := Needs(query)
	if len(needs) < 2 || len(whole) == 0 {
		return whole
	}
	// The commas may be those of one sentence, so its best match stays the first.
	rankings := [][]*Item{whole[:1]}
	for _, need := range needs {
		rankings = append(rankings, f.rankOne(items, strings.TrimSpace(need)))
	}
	var merged []*Item
	for place := range len(items) {
		for _, ranking := range rankings {
			if place < len(ranking) {
				merged = append(merged, ranking[place])
			}
		}
	}
	return distinctItems(merged, whole)
}

// WithConfigured returns the first few of the matches, then every other item that is not the platform's, and then the rest
// of the matches. The count is that of the items before that rest.
func (f *Finder) WithConfigured(matches, items []*Item, few int) (ranked []*Item, count int) {
	configured := slices.DeleteFunc(slices.Concat(matches, items), func(item *Item) bool { return f.isPlatform(item.Source) })
	leading := distinctItems(matches[:min(len(matches), few)], configured)
	return distinctItems(leading, matches), len(leading)
}

// distinctItems joins lists, and keeps each item only where it first occurs.
func distinctItems(lists ...[]*Item) []*Item {
	seen := map[*Item]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(item *Item) bool {
		isRepeat := seen[item]
		seen[item] = true
		return isRepeat
	})
}

func (f *Finder) rankOne(items []*Item, query string) []*Item {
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

func (f *Finder) score(items []*Item, text string) map[*Item]float64 {
	itemsWith := map[string]int{} // How many items have each word.
	for _, item := range items {
		for word := range f.termsOf(item).weights {
			itemsWith[word]++
		}
	}
	q := f.newQuery(text, items, itemsWith)
	scores := make(map[*Item]float64, len(items))
	for _, item := range items {
		score := q.score(f.termsOf(item))
		if len(q.sources) > 0 && !q.sources[item.Source] {
			score *= otherSourceFactor
		}
		if strings.EqualFold(text, item.Name) || strings.EqualFold(text, item.Ref().String()) {
			score += exactNameBonus
		}
		scores[item] = score
	}
	return scores
}

// query is a search's text, read against the words of the items that are searched.
type query struct {
	// meanings has, for each word of the text, the known words that it may mean and what each is worth.
	meanings []map[string]float64
	// mentioned has every word of meanings.
	mentioned map[string]bool
	// sources has those that the text names.
	sources map[string]bool
	action  action
}

func (f *Finder) newQuery(text string, items []*Item, itemsWith map[string]int) query {
	asked := lowerWords(text)
	asked = asked[:min(len(asked), maxQueryWords)]
	q := query{mentioned: map[string]bool{}, sources: map[string]bool{}}
	var phrase []string // The words that name no source.
	for _, word := range asked {
		named := sourcesNamed(stem(word), items, itemsWith)
		named = slices.DeleteFunc(named, f.isPlatform) // Their ids are everyday words, such as "file" and "event".
		for _, source := range named {
			q.sources[source] = true
		}
		if len(named) == 0 {
			phrase = append(phrase, word)
		}
	}
	action, verb := wantedAction(phrase)
	q.action = action

	rarity := func(word string) float64 { return math.Log(1 + float64(len(items))/float64(itemsWith[word])) }
	for _, word := range distinctStems(asked, "") {
		worth := matchingWords(word, itemsWith)
		for known := range worth {
			// A rare synonym must not outweigh the common word that was asked for.
			worth[known] *= min(rarity(known), rarity(word)) * importance(word, verb, phrase)
			q.mentioned[known] = true
		}
		q.meanings = append(q.meanings, worth)
	}
	return q
}

// importance returns how much a stem counts, by its part in the phrase.
func importance(word, verb string, phrase []string) float64 {
	switch {
	case word == verb && slices.Contains(stems(plainVerbs), verb):
		return plainVerbTrust
	case word == verb:
		return verbTrust
	case slices.Contains(stems(beforePreposition(phrase)), word):
		return 1
	}
	return asideTrust
}

// sourcesNamed returns the sources that have a word in their id. It returns none for a word
// such as "file", which the capabilities of other sources use more than theirs do.
func sourcesNamed(word string, items []*Item, itemsWith map[string]int) []string {
	hasWord := map[string]bool{}
	var named []string
	count := 0
	for _, item := range items {
		if _, isKnown := hasWord[item.Source]; !isKnown {
			hasWord[item.Source] = slices.Contains(words(item.Source), word)
			if hasWord[item.Source] {
				named = append(named, item.Source)
			}
		}
		if hasWord[item.Source] {
			count++
		}
	}
	if 2*count <= itemsWith[word] {
		return nil
	}
	return named
}

// score returns 0 for an item that has no word of the query.
func (q query) score(t *terms) float64 {
	sum := 0.0
	for _, worth := range q.meanings {
		best := 0.0
		for word, value := range worth {
			best = max(best, value*t.weights[word])
		}
		sum += best
	}
	if sum == 0 {
		return 0
	}
	if t.isDeprecated {
		sum *= deprecatedFactor
	}
	extra := q.countUnmentioned(t.name)
	if len(t.summary) > 0 { // A name may have a prefix that says nothing, such as "api_v1".
		extra = min(extra, (extra+q.countUnmentioned(t.summary))/2)
	}
	return sum * agreement[q.action][t.action] / (1 + extraWordPenalty*extra)
}

func (q query) countUnmentioned(words []string) float64 {
	count := 0.0
	for _, word := range words {
		if !q.mentioned[word] {
			count++
		}
	}
	return count
}

// matchingWords returns the known words that a query's word may mean, and how far to trust each.
func matchingWords(word string, vocabulary map[string]int) map[string]float64 {
	trust := map[string]float64{}
	for known := range vocabulary {
		switch {
		case known == word:
			trust[known] = 1
		case len(word) >= minPrefixLength && strings.HasPrefix(known, word):
			trust[known] = inexactTrust
		}
	}
	for _, synonym := range synonyms()[word] {
		if vocabulary[synonym] > 0 {
			trust[synonym] = max(trust[synonym], synonymTrust)
		}
	}
	if len(trust) == 0 && len(word) >= minMisspeltLength {
		for _, near := range diag.Nearest(word, slices.Collect(maps.Keys(vocabulary))) {
			trust[near] = inexactTrust
		}
	}
	return trust
}
