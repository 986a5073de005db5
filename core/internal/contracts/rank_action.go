package contracts

import (
	"slices"
	"strings"
	"sync"
)

// action is what a capability does to its thing, or what a query wants done. It tells apart the
// capabilities of one thing, whose other words are the same.
type action int

const (
	unknownAction action = iota
	getAction
	listAction
	searchAction
	createAction
	updateAction
	deleteAction
	// otherAction has a verb of its own, such as "merge".
	otherAction
)

var verbsByAction = [...]string{
	getAction:    "get read fetch retrieve return show view download load check what which who how is",
	listAction:   "list all every browse",
	searchAction: "search find look lookup query filter",
	createAction: "create add new make post open file insert register write send submit publish put start " +
		"book leave store save upload append grant give",
	updateAction: "update edit change modify set patch rename replace mark close move",
	deleteAction: "delete remove destroy erase drop cancel end revoke clear",
}

// actionsByVerb is keyed by stem.
var actionsByVerb = sync.OnceValue(func() map[string]action {
	all := map[string]action{}
	for a, verbs := range verbsByAction {
		for verb := range strings.FieldsSeq(verbs) {
			all[stem(verb)] = action(a)
		}
	}
	return all
})

// plainVerbs say what is done wherever they stand. Any other verb may be a noun, unless it comes first.
var plainVerbs = []string{"get", "list", "search", "create", "add", "update", "edit", "delete", "remove"}

// agreement has a row for what a query wants, and a column for what a capability does. It multiplies a score.
var agreement = [...][otherAction + 1]float64{
	// The columns are unknown, get, list, search, create, update, delete and other.
	unknownAction: {1, 1, 1, 0.9, 0.9, 0.8, 0.75, 0.9},
	getAction:     {0.8, 1, 0.85, 0.75, 0.5, 0.5, 0.4, 0.6},
	listAction:    {0.8, 0.75, 1, 0.85, 0.5, 0.5, 0.4, 0.6},
	searchAction:  {0.75, 0.7, 0.8, 1, 0.5, 0.5, 0.4, 0.6},
	createAction:  {0.8, 0.5, 0.5, 0.5, 1, 0.7, 0.4, 0.8},
	updateAction:  {0.8, 0.5, 0.5, 0.5, 0.65, 1, 0.45, 0.85},
	deleteAction:  {0.7, 0.5, 0.5, 0.5, 0.5, 0.55, 1, 0.8},
	otherAction:   {1, 0.65, 0.65, 0.65, 0.95, 0.85, 0.65, 1},
}

// leadingAction returns the action of a phrase's first word, or else of its first plain verb, and that word's stem.
func leadingAction(phrase []string) (a action, verb string) {
	for i, word := range phrase {
		a := actionsByVerb()[stem(word)]
		if a != unknownAction && (i == 0 || slices.Contains(plainVerbs, word)) {
			return a, stem(word)
		}
	}
	return unknownAction, ""
}

// offeredAction returns what a capability does, from the words of its name and of its summary, and its name's verb.
func offeredAction(name, summary []string) (action, string) {
	a, verb := leadingAction(name)
	summarized, _ := leadingAction(summary[:min(len(summary), 1)])
	isOfMany := len(name) > 0 && isPlural(headNoun(name))
	switch {
	case a == unknownAction:
		a = summarized
	case verb == "post" && summarized != unknownAction: // HTTP's POST may do anything.
		a = summarized
	case verb == "post" && !isOfMany:
		a = otherAction
	case a == getAction && summarized == searchAction:
		a = searchAction
	}
	if a == getAction && (isOfMany || summarized == listAction) {
		a = listAction
	}
	return a, verb
}

// wantedAction returns what a query wants done, and the verb that says so, if that is a general one.
func wantedAction(query []string) (action, string) {
	a, verb := leadingAction(query)
	isCommand := len(query) > 2 && slices.Contains([]string{"a", "an", "the", "to", "on"}, query[1])
	isAboutMany := slices.ContainsFunc(query, isPlural) && !slices.Contains(query, "details") ||
		slices.Contains(query, "who")
	switch {
	case a == unknownAction && slices.Contains(query, "new") && !isAboutMany:
		return createAction, "new"
	case a == unknownAction && isCommand:
		return otherAction, ""
	case a == getAction && isAboutMany:
		return listAction, verb
	case a == unknownAction && isAboutMany:
		return listAction, ""
	}
	return a, verb
}

// headNoun returns the word that a name is about: "tasks" in both get_project_tasks and get_tasks_for_project.
func headNoun(name []string) string {
	head := beforePreposition(name)
	return head[len(head)-1]
}

var prepositions = []string{"for", "of", "from", "by", "in", "to", "on"}

// beforePreposition returns the start of a phrase, which has at least its first word.
func beforePreposition(phrase []string) []string {
	for i, word := range phrase {
		if i > 0 && slices.Contains(prepositions, word) {
			return phrase[:i]
		}
	}
	return phrase
}
