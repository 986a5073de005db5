package contracts

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// overviewTopics is shared among the sources, so that the overview of many stays small.
	overviewTopics  = 160
	maxSourceTopics = 12
)

// SourceOverview says in few words what a source offers.
type SourceOverview struct {
	ID           string
	Capabilities int
	// About has the names of its capabilities, or for many the words that those use most.
	About string
}

// Overview describes the sources of the items, in the order in which they first occur.
func Overview(items []*Item) []SourceOverview {
	var ids []string
	bySource := map[string][]*Item{}
	for _, item := range items {
		if bySource[item.Source] == nil {
			ids = append(ids, item.Source)
		}
		bySource[item.Source] = append(bySource[item.Source], item)
	}
	var all []SourceOverview
	for _, id := range ids {
		about := aboutSource(bySource[id], min(overviewTopics/len(ids), maxSourceTopics))
		all = append(all, SourceOverview{ID: id, Capabilities: len(bySource[id]), About: strings.Join(about, " ")})
	}
	return all
}

// CountConfigured counts the items that are not the platform's own.
func (f *Finder) CountConfigured(items []*Item) int {
	count := 0
	for _, item := range items {
		if !f.isPlatform(item.Source) {
			count++
		}
	}
	return count
}

// aboutSource returns at most so many names or topics.
func aboutSource(items []*Item, most int) []string {
	if len(items) > most {
		found := topics(items)
		return found[:min(len(found), most)]
	}
	var names []string
	for _, item := range items {
		names = append(names, item.Name)
	}
	return names
}

// topics returns the words of the items' names, the most used first. It leaves out verbs that any source has.
func topics(items []*Item) []string {
	counts := map[string]int{}
	spellings := map[string]string{} // The shortest word with each stem.
	for _, item := range items {
		name := lowerWords(item.Name)
		_, verb := leadingAction(name)
		for _, word := range name {
			key := stem(word)
			if key == verb || len(word) < 3 || stopWords()[word] {
				continue
			}
			counts[key]++
			if known := spellings[key]; known == "" || len(word) < len(known) {
				spellings[key] = word
			}
		}
	}
	found := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	for i, key := range found {
		found[i] = spellings[key]
	}
	return found
}
