package workflow

import (
	"fmt"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

const (
	// maxCount bounds a whole number such as "concurrency". countSchema has the same bound.
	maxCount = 1 << 30
	// previewBytes bounds a wrong value where a message quotes it.
	previewBytes = 40
	// maxGuessedSeconds bounds the numbers that a fix takes for seconds. A larger one may be milliseconds.
	maxGuessedSeconds = 1000
)

// object reads the keys of one object of the document. A misspelt key is
// reported and then read as what was meant, so that it causes no further errors.
// Each method that reads a value reports what is wrong with it, so call it once for a key.
type object struct {
	p      *parser
	path   string
	values map[string]any
	// written maps a misspelt key to its spelling in the document.
	written map[string]string
	// hasUnknownKey says that some key was neither known nor near a known one.
	// It may be the one that seems to be missing, so that isn't reported too.
	hasUnknownKey bool
}

// object starts to read v as an object of type t. It returns nil, with a diagnostic, if v is not an object.
func (p *parser) object(v any, path string, t *objectType) *object {
	given, ok := v.(map[string]any)
	if !ok {
		p.problem(path, "%s must be an object", t.subject)
		return nil
	}
	o := &object{p: p, path: path, values: make(map[string]any, len(given))}
	for _, name := range value.Keys(given) {
		k := findKey(t.keys, name)
		if k == nil {
			o.readUnknownKey(t, given, name)
			continue
		}
		o.values[name] = given[name]
		p.need(k.feature)
	}
	return o
}

// child starts to read a key's value as an object. It returns nil, with a diagnostic, if it is absent or no object.
func (o *object) child(name string, t *objectType) *object {
	return o.p.object(o.values[name], o.at(name), t)
}

func (o *object) has(name string) bool {
	_, ok := o.values[name]
	return ok
}

// at returns the JSON Pointer of a key, as the document spells it.
func (o *object) at(name string) string {
	if written, ok := o.written[name]; ok {
		name = written
	}
	return value.Key(o.path, name)
}

// typed returns a key's value, or the zero value and false if it is absent or of another type.
// Want names the type in the message.
func typed[T any](o *object, name, want string) (T, bool) {
	v, ok := o.values[name].(T)
	if ok || !o.has(name) {
		return v, ok
	}
	d := o.p.problem(o.at(name), "%q must be %s, not %s", name, want, preview(o.values[name]))
	if unquoted, fits := unquote(o.values[name]).(T); fits {
		d.Fix = Put("replace", d.Path, unquoted)
	}
	return v, false
}

// unquote returns the JSON value that a string holds, such as 4 for "4", or nil.
func unquote(v any) any {
	text, _ := v.(string)
	decoded, err := value.Decode([]byte(text))
	if err != nil {
		return nil
	}
	return decoded
}

func preview(v any) string { return value.Preview(value.Encode(v), previewBytes) }

// text returns "" for an absent key or a wrong value.
func (o *object) text(name string) string {
	s, _ := typed[string](o, name, "a string")
	return s
}

func (o *object) boolean(name string) (v, ok bool) {
	return typed[bool](o, name, "true or false")
}

// count reads a whole number from 1 to maxCount. It returns fallback for an absent key or a wrong value.
func (o *object) count(name string, fallback int) int {
	n, ok := typed[int64](o, name, "a whole number")
	if !ok {
		return fallback
	}
	if n < 1 || n > maxCount {
		o.p.problem(o.at(name), "%q must be from 1 to %d, not %d", name, maxCount, n)
		return fallback
	}
	return int(n)
}

// choiceAliases maps other workflow languages' words to our choices.
var choiceAliases = map[string]string{
	"sum":    Add,
	"concat": Append,
	"push":   Append,
	"skip":   "continue",
	"ignore": "continue",
	"stop":   "fail",
}

// choice returns the option that is given or was probably meant, or "".
func (o *object) choice(name string, options ...string) string {
	given, ok := typed[string](o, name, "a string")
	if !ok || slices.Contains(options, given) {
		return given
	}
	d := o.p.problem(o.at(name), "%q can't be %q%s", name, given, diag.Hint(given, options))
	meant := Meant(given, options, choiceAliases)
	if meant != "" {
		d.Fix = Put("replace", d.Path, meant)
	}
	return meant
}

// Meant returns the option of which a wrong word is an alias, else the nearest in spelling, else "".
func Meant(word string, options []string, aliases map[string]string) string {
	if meant := aliases[word]; slices.Contains(options, meant) {
		return meant
	}
	if near := diag.Nearest(word, options); len(near) > 0 {
		return near[0]
	}
	return ""
}

// template returns nil for an absent key.
func (o *object) template(name string) *expr.Template {
	if !o.has(name) {
		return nil
	}
	return o.p.template(o.values[name], o.at(name))
}

// input reads the key "input", whose default is an empty object.
func (o *object) input() *expr.Template {
	if t := o.template("input"); t != nil {
		return t
	}
	return o.p.template(map[string]any{}, o.at("input"))
}

// duration returns nil for an absent key. A template with expressions is left for the run to judge.
func (o *object) duration(name string) *expr.Template {
	t := o.template(name)
	if t == nil || t.Parts != nil {
		return t
	}
	_, err := ParseDuration(t.Source)
	if err == nil {
		return t
	}
	d := o.p.problem(t.Path, "%v", err)
	if seconds, ok := value.AsFloat(t.Source); ok && seconds >= 0 && seconds < maxGuessedSeconds {
		d.Fix = t.Replace(fmt.Sprint(seconds, "s"))
	}
	// A valid stand-in keeps the check from reporting the same value again.
	return o.p.template("1s", t.Path)
}

// fixedDuration reads a duration that can't be an expression. It reports false for an absent key or a wrong value.
func (o *object) fixedDuration(name string) (time.Duration, bool) {
	t := o.duration(name)
	if t == nil {
		return 0, false
	}
	d, err := ParseDuration(o.values[name])
	if err != nil && t.Parts != nil { // duration has reported any other wrong value.
		o.p.problem(t.Path, "%v", err)
	}
	return d, err == nil
}

// schema reads a JSON Schema. It returns nil for an absent key.
func (o *object) schema(name string) *schema.Schema {
	if !o.has(name) {
		return nil
	}
	return o.p.schema(o.values[name], o.at(name))
}
