package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
)

// object reads the keys of one object of the document. A misspelt key is
// reported and then read as what was meant, so that it causes nothing further.
type object struct {
	p      *parser
	path   string
	values map[string]any
	// written maps a key to its spelling in the document.
	written map[string]string
	// strange says that some key was neither known nor near a known one.
	strange bool
}

// foreignKeys are other workflow languages' names for ours.
var foreignKeys = map[string][]string{
	"tool": {"use"}, "capability": {"use"}, "call": {"use"}, "action": {"use"}, "run": {"use"},
	"with": {"input"}, "args": {"input"}, "arguments": {"input"}, "params": {"input"}, "parameters": {"input", "input_schema"},
	"when": {"if"}, "if": {"when"}, "condition": {"when", "if"}, "goto": {"next"}, "then": {"next"},
	"name": {"id", "description"}, "id": {"name"}, "title": {"description"}, "nodes": {"steps"}, "do": {"steps"}, "body": {"steps"},
	"return": {"output"}, "result": {"output"}, "wait": {"sleep"}, "delay": {"sleep", "backoff"}, "retries": {"retry", "attempts"},
	"max_attempts": {"attempts"}, "max": {"attempts"}, "prompt": {"message"},
	"loop": {"foreach"}, "cases": {"switch"}, "branches": {"parallel"}, "options": {"outcomes"}, "schema": {"resume_schema"},
}

var foreignChoices = map[string]string{"sum": Add, "concat": Append, "push": Append, "skip": "continue", "ignore": "continue", "stop": "fail"}

var keyAdvice = map[string]string{
	"else":              `; write a "switch" whose last case has no "when"`,
	"default":           `; the default is a last case with no "when"`,
	"depends_on":        `; steps run in order, and "parallel" runs them side by side`,
	"needs":             `; steps run in order, and "parallel" runs them side by side`,
	"on_error":          `; a failure is routed with "next": {"error": "<step>"}`,
	"continue-on-error": `; a failure is routed with "next": {"error": "<step>"}`,
	"while":             `; a loop is a step with an "if" whose "next" points back`,
	"catch":             `; a failure is routed with "next": {"error": "<step>"}`,
	"type":              `; a step's kind is its key, as in "use": "source.capability"`,
}

// object returns nil, with a diagnostic, if v is not an object.
func (p *parser) object(v any, path, what string, keys []string) *object {
	given, ok := v.(map[string]any)
	if !ok {
		p.problem(path, "%s must be an object", what)
		return nil
	}
	o := &object{p: p, path: path, values: make(map[string]any, len(given))}
	for _, key := range value.Keys(given) {
		if slices.Contains(keys, key) {
			o.values[key] = given[key]
			continue
		}
		unused := slices.DeleteFunc(slices.Clone(keys), func(k string) bool { _, used := given[k]; return used || o.has(k) })
		meant := slices.DeleteFunc(slices.Clone(foreignKeys[key]), func(k string) bool { return !slices.Contains(unused, k) })
		if meant = append(meant, nearKeys(key, unused)...); len(meant) == 0 {
			o.strange = true
			advice, ok := keyAdvice[key]
			if !ok {
				advice = diag.Hint("", keys)
				if given["use"] != nil && given["input"] == nil {
					advice = `; a capability's arguments go under "input"`
				}
			}
			p.problem(value.Key(path, key), "%s has no key %q%s", what, key, advice)
			continue
		}
		if o.written == nil {
			o.written = map[string]string{}
		}
		o.values[meant[0]], o.written[meant[0]] = given[key], key
		p.problem(value.Key(path, key), "%s has no key %q; did you mean %q?", what, key, meant[0]).
			Fix = Move(value.Key(path, key), value.Key(path, meant[0]))
	}
	return o
}

// nearKeys leaves out short words with another first letter: "text" is no slip for "next".
func nearKeys(key string, keys []string) []string {
	return slices.DeleteFunc(diag.Nearest(key, keys), func(near string) bool {
		return len(key) == 4 && len(near) == 4 && !strings.EqualFold(key[:1], near[:1]) && key[1:] == near[1:]
	})
}

// Move returns the patch that renames a key.
func Move(from, to string) []diag.PatchOp { return []diag.PatchOp{{Op: "move", From: from, Path: to}} }

// Put returns the patch that adds or replaces a value.
func Put(op, path string, v any) []diag.PatchOp {
	return []diag.PatchOp{{Op: op, Path: path, Value: value.Encode(v)}}
}

func (o *object) has(key string) bool {
	_, ok := o.values[key]
	return ok
}

func (o *object) at(key string) string {
	if written, ok := o.written[key]; ok {
		key = written
	}
	return value.Key(o.path, key)
}

// typed returns a key's value, or the zero value if it is absent or of another type.
func typed[T any](o *object, key, want string) (T, bool) {
	v, ok := o.values[key].(T)
	if !ok && o.has(key) {
		d := o.p.problem(o.at(key), "%q must be %s, not %s", key, want, value.Preview(value.Encode(o.values[key]), 40))
		text, _ := o.values[key].(string)
		unquoted, _ := value.Decode([]byte(text))
		if _, fits := unquoted.(T); fits {
			d.Fix = Put("replace", d.Path, unquoted)
		}
	}
	return v, ok
}

func (o *object) text(key string) string {
	s, _ := typed[string](o, key, "a string")
	return s
}

func (o *object) count(key string, fallback int) int {
	n, ok := typed[int64](o, key, "a whole number")
	if ok && (n < 1 || n > 1<<30) {
		o.p.problem(o.at(key), "%q must be from 1 to %d, not %d", key, 1<<30, n)
	} else if ok {
		return int(n)
	}
	return fallback
}

func (o *object) choice(key string, options ...string) string {
	s, ok := typed[string](o, key, "a string")
	if ok && !slices.Contains(options, s) {
		d := o.p.problem(o.at(key), "%q can't be %q%s", key, s, diag.Hint(s, options))
		near := diag.Nearest(s, options)
		if slices.Contains(options, foreignChoices[s]) {
			near = []string{foreignChoices[s]}
		}
		if len(near) > 0 {
			d.Fix = Put("replace", o.at(key), near[0])
			return near[0]
		}
		return ""
	}
	return s
}

// template returns nil for an absent key.
func (o *object) template(key string) *expr.Template {
	if !o.has(key) {
		return nil
	}
	return o.p.template(o.values[key], o.at(key))
}

func (o *object) duration(key string) *expr.Template {
	t := o.template(key)
	if t == nil || t.Parts != nil {
		return t
	}
	if _, err := ParseDuration(t.Source); err != nil {
		d := o.p.problem(t.Path, "%v", err)
		if seconds, ok := value.AsFloat(t.Source); ok && seconds >= 0 && seconds < 1000 {
			d.Fix = t.Replace(fmt.Sprint(seconds, "s"))
		}
		return o.p.template("1s", t.Path)
	}
	return t
}
