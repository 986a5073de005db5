package contracts

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxTextWords bounds the work for one text.
const maxTextWords = 400

// wordPattern splits camelCase and snake_case too.
var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pN+|\pL+`)

var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a an the of to in for and or my on with from that i is it its by as at be
		are am this these there their our your into has have do does s some someone something one two`) {
		set[word] = true
	}
	return set
})

// synonymGroups has words that people and APIs use for one thing. A word may be in several groups.
const synonymGroups = `issue ticket bug, task todo, repo repository, org organization organisation, user person people member,
	customer client, me myself self current, company organization, comment reply, attachment attach upload, attachment file, folder directory,
	email mail, message mail, meeting event appointment, doc document documentation, image picture photo,
	row record entry, spreadsheet excel xlsx sheet, label tag, copy duplicate clone, latest newest last recent,
	now current today, date time, hook webhook, config configuration setting, permission access allowed,
	cancel stop end, run trigger dispatch execute start, approve approval, assign assignee, invoice bill,
	payment charge pay, dispute chargeback, discount coupon, order purchase, stock inventory, price cost,
	status state, history changelog, relation relationship related link, watcher watch subscriber, parse decode,
	notify notification, secret credential, id uuid identifier, employee staff, vendor supplier, pr pull, db database`

// synonyms returns, by stem, the stems that may mean the same.
var synonyms = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for group := range strings.SplitSeq(synonymGroups, ",") {
		stems := words(group)
		for _, word := range stems {
			all[word] = append(all[word], stems...)
		}
	}
	return all
})

// words returns the stems of a text's words, without the stopWords.
func words(text string) []string { return stems(lowerWords(text)) }

func stems(words []string) []string {
	var all []string
	for _, word := range words {
		if !stopWords()[word] {
			all = append(all, stem(word))
		}
	}
	return all
}

func lowerWords(text string) []string {
	all := splitWords(text)
	for i, word := range all {
		all[i] = strings.ToLower(word)
	}
	return all
}

// isPlural guesses from a word's ending.
func isPlural(word string) bool {
	endsIn := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
	return endsIn("s") && !stopWords()[word] && !slices.ContainsFunc([]string{"ss", "us", "is"}, endsIn)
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
