package clients

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

const offersAllTools = "a workflow can call every tool of the server"

// inPlaceOf says what holds in wf, for the ignored keys whose loss matters most.
var inPlaceOf = map[string]string{
	"envFile":       `put its variables under "env", or in an auth record`,
	"timeout":       "a step's timeout bounds each call, and the source's connect_timeout the start",
	"disabledTools": offersAllTools,
	"excludeTools":  offersAllTools,
	"includeTools":  offersAllTools,
	"tools":         offersAllTools,
}

// take returns a key's value, or nil, and counts the key as honoured.
func (e *entry) take(key string) json.RawMessage {
	e.taken = append(e.taken, key)
	return e.given.Get(key)
}

// takeText returns the first of the keys' values that is text, or "". Only that key counts as honoured.
func (e *entry) takeText(keys ...string) string {
	for _, key := range keys {
		if text := e.given.Text(key); text != "" {
			e.take(key)
			return text
		}
	}
	return ""
}

// takeBool reports whether a key is true or false as wanted. Any other value doesn't count as honoured.
func (e *entry) takeBool(key string, wanted bool) bool {
	given := string(e.given.Get(key))
	if given == "true" || given == "false" {
		e.take(key)
	}
	return given == strconv.FormatBool(wanted)
}

// noteIgnoredKeys names each key of the entry that the conversion has not taken.
func (e *entry) noteIgnoredKeys() {
	for _, key := range otherKeys(e.given, e.taken) {
		if advice, ok := inPlaceOf[key]; ok {
			e.note("%q is not imported: %s", key, advice)
		} else {
			e.note("%.80q is not imported", key)
		}
	}
}

// IgnoredKeys returns the keys at the top of a config that Read passes over, as a list for a message, or "".
func IgnoredKeys(document json.RawMessage) string {
	keys := otherKeys(object.Parse(document), append([]string{"$schema"}, serverKeys...))
	for i, key := range keys {
		keys[i] = strconv.Quote(key)
	}
	return strings.Join(keys, ", ")
}

// otherKeys returns the keys that are not among the known ones. It leaves out those whose value is empty.
func otherKeys(given object.Object, known []string) []string {
	var keys []string
	for _, member := range given {
		isEmpty := slices.Contains([]string{"null", `""`, "[]", "{}"}, string(member.Value))
		if !isEmpty && !slices.Contains(known, member.Name) {
			keys = append(keys, member.Name)
		}
	}
	return keys
}
