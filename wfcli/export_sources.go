package wfcli

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/wfcli/internal/object"
)

// hiddenMark is what source.inspect shows in place of a text that may be a secret.
const hiddenMark = "[hidden]"

// fileSettings are the settings of a source that name a file or a folder on the server.
var fileSettings = []string{"module", "path", "spec_path", "overlay"}

// exportSources returns the stored sources and those in use as a config has them, and what those settings lack.
func exportSources(t *target, used []string) (specs []json.RawMessage, supply []itemNote, err error) {
	listed, err := t.listAll("source.list")
	if err != nil {
		return nil, nil, err
	}
	specs = []json.RawMessage{}
	supply = []itemNote{}
	for _, source := range listed {
		id := source.Text("id")
		origin := source.Text("origin")
		isUsed := slices.Contains(used, id)
		used = slices.DeleteFunc(used, func(other string) bool { return other == id })
		if origin == core.OriginPlatform || (origin != core.OriginStore && !isUsed) {
			continue
		}
		reply, err := t.call("source.inspect", fields{"id": id})
		if err != nil {
			return nil, nil, err
		}
		e := sourceExport{id: id, variables: map[string]string{}}
		if settings := object.Parse(reply).Get("settings"); settings != nil {
			specs = append(specs, e.withVariables(nil, settings))
		}
		supply = append(supply, e.needs(object.Parse(reply))...)
	}
	for _, id := range used {
		supply = append(supply, itemNote{"source", id, "the server doesn't have it either; add it to wf.config.json"})
	}
	return specs, supply, nil
}

// sourceExport collects what one source's settings leave to the environment.
type sourceExport struct {
	id string
	// variables says for each variable what it must hold.
	variables map[string]string
}

// withVariables returns settings in which each text with a hidden part is a ${VAR}, named after its path.
func (e sourceExport) withVariables(path []string, settings json.RawMessage) json.RawMessage {
	switch settings[0] {
	case '{':
		members := object.Parse(settings)
		for _, member := range members {
			members = members.With(member.Name, e.withVariables(append(path, member.Name), member.Value))
		}
		return members.JSON()
	case '[':
		items := []json.RawMessage{}
		for i, item := range object.List(settings) {
			items = append(items, e.withVariables(append(path, strconv.Itoa(i)), item))
		}
		return object.Encode(items)
	}
	text, _ := object.Text(settings)
	setting := strings.Join(path, ".")
	if !strings.Contains(text, hiddenMark) {
		for _, match := range regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`).FindAllStringSubmatch(text, -1) {
			e.variables[match[1]] = "what " + setting + " takes from it"
		}
		return settings
	}
	name := "SOURCE_" + strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString(e.id+"."+setting, "_"))
	e.variables[name] = "the whole of " + setting
	if text != hiddenMark {
		e.variables[name] += ", which is " + text
	}
	return object.Encode("${" + name + "}")
}

// needs takes the reply of source.inspect.
func (e sourceExport) needs(inspected object.Object) []itemNote {
	var notes []itemNote
	note := func(format string, args ...any) {
		notes = append(notes, itemNote{"source", e.id, fmt.Sprintf(format, args...)})
	}
	settings := inspected.Object("settings")
	if settings == nil {
		note("add it to wf.config.json; only an admin's export has its settings")
	}
	for _, name := range slices.Sorted(maps.Keys(e.variables)) {
		note("set $%s to %s", name, e.variables[name])
	}
	if name := settings.Object("auth").Text("name"); name != "" {
		note("set $%s to its credential", name)
	}
	if record := inspected.Text("auth_record"); record != "" {
		note("store its credential %s, with wf auth set or wf auth login", record)
	}
	for _, key := range fileSettings {
		if name := settings.Text(key); name != "" {
			note("copy its %s, %s, from the server", key, name)
		}
	}
	return notes
}
