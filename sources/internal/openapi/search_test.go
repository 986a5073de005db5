package openapi_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

var showMisses = flag.Bool("misses", false, "show what the tuning queries find in place of their answers")

// searchedDocuments has the file of each source.
var searchedDocuments = map[string]string{
	"asana": "asana-3.0.yaml", "gitea": "gitea-2.0.json", "jira": "jira-3.0.json", "keto": "keto-3.0.json",
	"keto2": "keto-2.0.json", "notion": "notion-3.1.json", "styles": "parameter-styles-3.0.json",
	"readme": "readme-3.1.json", "stripe": "stripe-3.0.json", "toolhive": "toolhive-3.1.yaml",
}

const searchedCapabilities = 5000

// dataLines returns the lines of a file in testdata, without its comments.
func dataLines(name string) []string {
	text := string(must(os.ReadFile(filepath.Join("testdata", name))))
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") })
}

// listedSource has capabilities that can be found, and not called.
type listedSource struct{ listing capability.Listing }

func (s *listedSource) List(context.Context) (*capability.Listing, error) { return &s.listing, nil }

func (s *listedSource) Call(context.Context, capability.Call) capability.Result {
	return capability.Failed(capability.Unsent, capability.CallFailed, "this source is only searched")
}

// paddingActions are what a made-up source can do with each of its things.
var paddingActions = []struct{ name, description, fields string }{
	{"list %ss", "Lists the %ss of the account, newest first. Pass the cursor to get the next page.", "cursor limit"},
	{"get %s", "Returns the details of one %s by its ID.", "id"},
	{"create %s", "Creates a new %s, and returns it with its ID.", "name description owner"},
	{"update %s", "Updates an existing %s. Fields that are not given keep their values.", "id name description status"},
	{"delete %s", "Permanently deletes a %s. This cannot be undone.", "id"},
	{"search %ss", "Finds the %ss that match a text query or a filter.", "query filter limit"},
	{"archive %s", "Archives a %s, so that users no longer see it.", "id reason"},
	{"export %ss", "Starts an export of all %ss, and returns a link to the file.", "format since"},
}

// paddingSources returns made-up sources with so many capabilities in all. Every other one has names in camelCase.
func paddingSources(count int) map[string]capability.Source {
	sources := map[string]capability.Source{}
	for i, line := range dataLines("search_padding.txt") {
		id, things, _ := strings.Cut(line, ": ")
		var all []capability.Capability
		for thing := range strings.SplitSeq(things, ", ") {
			for _, action := range paddingActions {
				properties := strings.ReplaceAll(action.fields, " ", `": {"type": "string"}, "`)
				all = append(all, capability.Capability{
					Name:        spellName(fmt.Sprintf(action.name, thing), i%2 == 1),
					Description: fmt.Sprintf(action.description, thing),
					InputSchema: fmt.Appendf(nil, `{"type": "object", "properties": {"%s": {"type": "string"}}}`, properties),
				})
			}
		}
		all = all[:min(len(all), count)]
		count -= len(all)
		if len(all) > 0 {
			sources[id] = &listedSource{capability.Listing{Capabilities: all}}
		}
	}
	return sources
}

func spellName(phrase string, inCamelCase bool) string {
	words := strings.Fields(phrase)
	if !inCamelCase {
		return strings.Join(words, "_")
	}
	name := words[0]
	for _, word := range words[1:] {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

// openSearched returns a wf with the public documents, its own capabilities, and made-up ones.
func openSearched(t *testing.T) fixture {
	const publicOperations, builtIn = 1732, 19
	u := serve(t, nil)
	var entries []string
	for id, document := range searchedDocuments {
		settings, _ := public(t, u, document)
		entries = append(entries, fmt.Sprintf(`{"kind": "openapi", "id": %q, %s}`, id, settings))
	}
	slices.Sort(entries)
	f := fixture{t: t, dir: t.TempDir()}
	f.write("wf.config.json", `{"server": {"sources": [`+strings.Join(entries, ",")+`]}}`)
	options := server.Options{
		Logger:  slog.New(slog.DiscardHandler),
		Sources: paddingSources(searchedCapabilities - publicOperations - builtIn),
	}
	s := must(server.Open(t.Context(), must(config.Load(filepath.Join(f.dir, "wf.config.json"))), options))
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	f.api = s.API()
	for id := range searchedDocuments { // A search of all sources would not wait for a slow one.
		f.do("cap.list", `{"source": %q, "limit": 1}`, id).want("refused", "null")
	}
	return f
}

// hits counts the queries whose answer came first, and among the first three.
type hits struct{ queries, first, firstThree int }

func (h *hits) add(place int) {
	h.queries++
	if place == 0 {
		h.first++
	}
	if place >= 0 && place < 3 {
		h.firstThree++
	}
}

func TestSearchAmong5000Capabilities(t *testing.T) {
	t.Parallel()
	f := openSearched(t)
	f.do("cap.list", `{"cursor": "%d"}`, searchedCapabilities-1).want("items/0/name", "~.")
	var tuning, heldOut hits
	largest := 0
	for i, line := range dataLines("search_queries.txt") {
		query, answers, _ := strings.Cut(line, " => ")
		reply := must(f.api.Invoke(t.Context(), "cap.list", fmt.Appendf(nil, `{"query": %q, "brief": true}`, query)))
		largest = max(largest, len(reply))
		page := value{t: t}
		must(0, json.Unmarshal(reply, &page.data))
		var found []string
		for _, item := range page.at("items").list() {
			found = append(found, strings.Replace(item.at("name").String(), "keto2.", "keto.", 1))
		}
		place := slices.IndexFunc(found, func(name string) bool { return slices.Contains(strings.Fields(answers), name) })
		if i%3 == 2 {
			heldOut.add(place)
			continue
		}
		tuning.add(place)
		if *showMisses && place != 0 {
			t.Logf("%s: %v", query, found)
		}
	}
	t.Logf("tuning: %+v", tuning)
	t.Logf("held out: %+v", heldOut)
	t.Logf("the largest reply has %d bytes", largest)
	if tuning.first < 54 || largest >= 4000 {
		t.Error("the search has become worse")
	}
}
