package workflow

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// keyAdvice ends the message about a key of another workflow language that no key of ours replaces.
var keyAdvice = map[string]string{
	"else":              `; write a "switch" whose last case has no "when"`,
	"default":           `; the default is a last case with no "when"`,
	"depends_on":        `; steps run in order, and "parallel" runs them side by side`,
	"needs":             `; steps run in order, and "parallel" runs them side by side`,
	"on_error":          `; a failure is routed with "next": {"error": "<step>"}`,
	"continue-on-error": `; a failure is routed with "next": {"error": "<step>"}`,
	"while":             `; a loop is a step with an "if" whose "next" points back`,
	"catch":             `; a failure is routed with "next": {"error": "<step>"}`,
	"vars":              `; declare a deployment's settings in "vars_schema", and give their values to publish`,
	"type":              `; a step's kind is its key, as in "use": "source.capability"`,
}

// readUnknownKey reports a key of given that t doesn't have. If it is clear which key was
// meant, the object gets the value under that name.
func (o *object) readUnknownKey(t *objectType, given map[string]any, name string) {
	path := value.Key(o.path, name)
	if kind := kindThatHasKey(t, given, name); kind != "" {
		o.hasUnknownKey = true
		d := o.p.problem(path, "%s has no key %q; move it into %q", t.subject, name, kind)
		if inner, isObject := given[kind].(map[string]any); isObject && inner[name] == nil {
			d.Fix = []diag.PatchOp{{Op: "move", From: path, Path: value.Key(value.Key(o.path, kind), name)}}
		}
		return
	}
	meant := o.meantKey(t, given, name)
	if meant == "" {
		o.hasUnknownKey = true
		o.p.problem(path, "%s has no key %q%s", t.subject, name, adviceOnKey(t, given, name))
		return
	}
	if o.written == nil {
		o.written = map[string]string{}
	}
	o.written[meant] = name
	o.values[meant] = given[name]
	d := o.p.problem(path, "%s has no key %q; did you mean %q?", t.subject, name, meant)
	d.Fix = Rename(path, meant)
}

// kindThatHasKey returns a step's kind if the key belongs in that kind's object, as "notify" does in "interrupt". Else it returns "".
func kindThatHasKey(t *objectType, given map[string]any, name string) string {
	if t != kinds.step {
		return ""
	}
	for _, d := range kinds.listed {
		for _, inner := range d.objects {
			if inner.name == d.key.name && given[inner.name] != nil && findKey(inner.keys, name) != nil {
				return inner.name
			}
		}
	}
	return ""
}

// meantKey returns the key of which name is an alias or a misspelling, or "".
// A key that the object already has can't be the one.
func (o *object) meantKey(t *objectType, given map[string]any, name string) string {
	var unused []string
	for _, k := range t.keys {
		if _, isGiven := given[k.name]; isGiven || o.has(k.name) {
			continue
		}
		if slices.Contains(k.aliases, name) {
			return k.name
		}
		unused = append(unused, k.name)
	}
	for _, near := range diag.Nearest(name, unused) {
		if !differsOnlyInFirstLetter(name, near) {
			return near
		}
	}
	return ""
}

// differsOnlyInFirstLetter reports whether two words of four letters differ in just the first.
// Those are different words: "text" is no typo for "next".
func differsOnlyInFirstLetter(a, b string) bool {
	if len(a) != 4 || len(b) != 4 {
		return false
	}
	return !strings.EqualFold(a[:1], b[:1]) && a[1:] == b[1:]
}

// adviceOnKey returns the end of the message about a key that resembles none of t's.
func adviceOnKey(t *objectType, given map[string]any, name string) string {
	if advice, ok := keyAdvice[name]; ok {
		return advice
	}
	if given["use"] != nil && given["input"] == nil {
		return `; a capability's arguments go under "input"`
	}
	return diag.Hint("", t.keyNames())
}
