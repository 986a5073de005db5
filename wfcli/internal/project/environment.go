package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

// entry is a deployment or a trigger as it is written, so that a key which is absent differs from one that is null or false.
type entry map[string]json.RawMessage

func (e entry) id() string {
	var id string
	_ = json.Unmarshal(e["id"], &id) // An entry without an id has "".
	return id
}

type writtenEntries struct {
	Deployments []entry `json:"deployments"`
	Triggers    []entry `json:"triggers"`
}

// mergeEnvironment sets the project's entries. The document must have been decoded as a File without a mistake.
func (p *Project) mergeEnvironment(document json.RawMessage, name string) {
	var written struct {
		writtenEntries
		Environments map[string]writtenEntries `json:"environments"`
	}
	_ = json.Unmarshal(document, &written)
	p.Environments = slices.Sorted(maps.Keys(written.Environments))
	environment, exists := written.Environments[name]
	if name != "" && !exists {
		p.report("/environments", "there is no environment %q%s", name, diag.Hint(name, p.Environments))
		return
	}
	at := string(jsontext.Pointer("/environments").AppendToken(name))
	merged, _ := json.Marshal(writtenEntries{ // It was read from JSON.
		Deployments: p.mergeList("/deployments", written.Deployments, at, environment.Deployments),
		Triggers:    p.mergeList("/triggers", written.Triggers, at, environment.Triggers),
	})
	jsonfile.Decode(merged, &p.Entries) // Each part has been decoded before.
}

// setURL takes an environment's "url". Its messages don't repeat the text, which may hold a secret.
func (p *Project) setURL(environment, text string) {
	if text == "" {
		return
	}
	at := string(jsontext.Pointer("/environments").AppendToken(environment).AppendToken("url"))
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		p.report(at, `"url" must be a server's URL, such as https://wf.example.com`)
	case u.User != nil || u.RawQuery != "":
		p.report(at, `a project file holds no secret, so "url" has no user and no query; put the token in $WF_TOKEN`)
	default:
		p.URL = text
	}
}

// mergeList applies each of an environment's entries to the one that has its id, or else adds it to the list.
func (p *Project) mergeList(list string, base []entry, environment string, changes []entry) []entry {
	p.checkIDs(list, base)
	p.checkIDs(environment+list, changes)
	var merged []entry
	for _, e := range base {
		merged = append(merged, patched(entry{}, e))
	}
	for i, change := range changes {
		written := fmt.Sprintf("%s%s/%d", environment, list, i)
		index := slices.IndexFunc(merged, func(e entry) bool { return e.id() == change.id() })
		if index < 0 {
			p.origins[fmt.Sprintf("%s/%d", list, len(merged))] = written
			merged = append(merged, patched(entry{}, change))
			continue
		}
		merged[index] = patched(merged[index], change)
		for key := range change {
			p.origins[fmt.Sprintf("%s/%d/%s", list, index, key)] = written + "/" + key
		}
	}
	return merged
}

// patched sets an entry's keys, and removes those that are null. It merges objects as a JSON Merge Patch does.
func patched(e, change entry) entry {
	for key, value := range change {
		bothAreObjects := jsontext.Value(e[key]).Kind() == '{' && jsontext.Value(value).Kind() == '{'
		switch {
		case string(value) == "null":
			delete(e, key)
		case bothAreObjects:
			e[key], _ = jsonpatch.MergePatch(e[key], value) // Two objects always merge.
		default:
			e[key] = value
		}
	}
	return e
}

func (p *Project) checkIDs(list string, entries []entry) {
	seen := map[string]bool{}
	for i, e := range entries {
		at := fmt.Sprintf("%s/%d", list, i)
		id := e.id()
		if id == "" {
			p.report(at, `this entry needs an "id"`)
		} else if seen[id] {
			p.report(at+"/id", "the id %q is in this list twice", id)
		}
		seen[id] = true
	}
}

// Origin takes a pointer into the merged entries, such as /triggers/2/cron. It returns
// the pointer to where that is written in the project file, which may be in the environment.
func (p *Project) Origin(pointer string) string {
	for at := jsontext.Pointer(pointer); at != ""; at = at.Parent() {
		if written, ok := p.origins[string(at)]; ok {
			return written + pointer[len(at):]
		}
	}
	return pointer
}
