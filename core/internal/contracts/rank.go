package contracts

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// Where a word stands decides what it counts for.
const (
	inName        = 3.0
	inSource      = 2.0
	inDescription = 1.0
	inField       = 0.4
)

var (
	wordPattern  = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pN+|\pL+`)
	fieldPattern = regexp.MustCompile(`"([^"]{1,40})"\s*:\s*\{`)
	fillers      = []string{"a", "an", "the", "of", "to", "in", "for", "and", "or", "my", "on", "with", "from", "that", "i", "is", "it"}
)

func words(text string) []string {
	var list []string
	for _, word := range wordPattern.FindAllString(text, 400) {
		if word = strings.ToLower(word); !slices.Contains(fillers, word) {
			list = append(list, stem(word))
		}
	}
	return list
}

// stem makes one word of create, creates, created and creating. A short word keeps its "e", or note would be not.
func stem(word string) string {
	for _, ending := range [][2]string{{"ies", "y"}, {"ing", ""}, {"ed", ""}, {"es", ""}, {"ss", "ss"}, {"s", ""}, {"e", ""}} {
		if base, ok := strings.CutSuffix(word, ending[0]); ok && len(base) >= 3 && (len(base) > 3 || ending[0][0] != 'e' || ending[0] == "ed") {
			return base + ending[1]
		}
	}
	return word
}

// terms returns the weight of each word that describes the item.
func (i *Item) terms(description func() string) map[string]float64 {
	i.mu.Lock()
	known := i.words
	i.mu.Unlock()
	if known != nil {
		return known
	}
	terms := map[string]float64{}
	add := func(text string, weight float64) {
		for _, word := range words(text) {
			terms[word] = max(terms[word], weight)
		}
	}
	add(i.Name, inName)
	add(i.Source, inSource)
	add(description(), inDescription)
	for _, match := range fieldPattern.FindAllSubmatch(i.InputSchema, 50) {
		if name := string(match[1]); name != "properties" && name != "items" {
			add(name, inField)
		}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.words = terms
	return terms
}

// Rank returns the items that match a query, best first. Without a query it
// returns them all, those of the platform last.
func (f *Finder) Rank(items []*Item, query string) []*Item {
	scores := make(map[*Item]float64, len(items))
	if strings.TrimSpace(query) == "" {
		for _, item := range items {
			if scores[item] = 2; slices.Contains(f.sources, Source{item.Source, true}) {
				scores[item] = 1
			}
		}
	} else {
		f.score(items, query, scores)
	}
	ranked := slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return scores[item] == 0 })
	slices.SortStableFunc(ranked, func(a, b *Item) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked
}

// score weighs each word of the query by how rare it is, and prefers a name that says no more than the query.
func (f *Finder) score(items []*Item, query string, scores map[*Item]float64) {
	terms := make([]map[string]float64, len(items))
	vocabulary := map[string]int{}
	for i, item := range items {
		terms[i] = item.terms(func() string {
			if item.Workflow != nil {
				if contract, _ := f.Resolve(item); contract != nil {
					return contract.Description
				}
			}
			return item.Description
		})
		for word := range terms[i] {
			vocabulary[word]++
		}
	}
	asked := words(query)
	for _, word := range asked[:min(len(asked), 30)] {
		meant := readings(word, vocabulary)
		for i, item := range items {
			best := 0.0
			for reading, trust := range meant {
				best = max(best, trust*terms[i][reading]*math.Log(1+float64(len(items))/float64(vocabulary[reading])))
			}
			scores[item] += best
		}
	}
	for _, item := range items {
		if scores[item] > 0 {
			scores[item] /= 1 + 0.05*float64(len(words(item.Name)))
		}
		if strings.EqualFold(query, item.Name) || strings.EqualFold(query, item.Ref().String()) {
			scores[item] += 1000
		}
	}
}

// readings returns the known words that a query's word may mean, and how far to trust each.
func readings(word string, vocabulary map[string]int) map[string]float64 {
	meant := map[string]float64{}
	var others []string
	for known := range vocabulary {
		if known == word {
			meant[known] = 1
		} else if len(word) >= 3 && strings.HasPrefix(known, word) {
			meant[known] = 0.5
		}
		others = append(others, known)
	}
	if len(meant) == 0 && len(word) >= 5 {
		for _, near := range diag.Nearest(word, others) {
			meant[near] = 0.5
		}
	}
	return meant
}
