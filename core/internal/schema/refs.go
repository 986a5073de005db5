package schema

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

// In a normalised schema, a $ref is rootRef, or defsPrefix and a name.
const (
	rootRef    = "#"
	defsPrefix = "#/$defs/"
)

// resolve returns the target of a $ref in a normalised schema, where it always exists.
func resolve(doc map[string]any, ref string) map[string]any {
	name, ok := strings.CutPrefix(ref, defsPrefix)
	if !ok {
		return doc
	}
	defs := doc["$defs"].(map[string]any)
	return defs[name].(map[string]any)
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

// ref writes a $ref to out, and copies its target into defs the first time that it is referred to.
func (n *normalizer) ref(out map[string]any, v any, path string) {
	ref, _ := v.(string)
	if ref == fileRef {
		out["$ref"] = n.refToFile()
		return
	}
	pointer, ok := n.pointerOf(ref, path)
	if !ok {
		n.note(path, `the $ref %s doesn't point into this schema, as "#/$defs/name" does, and names no "$id" or "$anchor" in it`,
			value.Encode(v))
		return
	}
	if _, seen := n.refs[pointer]; !seen {
		target, err := value.At(n.root, pointer)
		if err != nil {
			n.note(path, "the $ref %q leads nowhere: %v", ref, err)
			return
		}
		lastToken := pointer[strings.LastIndex(pointer, "/")+1:]
		name := n.reserveName(unsafeInName.ReplaceAllString(lastToken, "_"))
		// The $ref is known before its target is read, since the target may refer to itself.
		n.refs[pointer] = defsPrefix + name
		n.defs[name] = n.schema(target, pointer)
	}
	out["$ref"] = n.refs[pointer]
}

// pointerOf returns where the $ref at path leads in the schema as it was given.
//
// A pointer such as "#/$defs/a" starts at the root if it leads somewhere from there, and only else at the
// nearest "$id". JSON Schema knows only the latter, but stored workflows and many generated schemas mean the former.
func (n *normalizer) pointerOf(ref, path string) (pointer string, ok bool) {
	fragment, isLocal := strings.CutPrefix(ref, "#")
	fromRoot, err := url.PathUnescape(fragment)
	if isLocal && err == nil && n.has(fromRoot) {
		return fromRoot, true
	}
	if n.ids == nil {
		n.ids = findIDs(n.root)
	}
	pointer, ok = n.ids.resolve(ref, path)
	if ok && n.has(pointer) {
		n.refersByID = true
	}
	return pointer, ok
}

func (n *normalizer) has(pointer string) bool {
	_, err := value.At(n.root, pointer)
	return err == nil
}

// reserveName takes a free name in defs, by adding underscores to the wanted one. The caller puts the schema there.
func (n *normalizer) reserveName(name string) string {
	for name == "" || n.defs[name] != nil {
		name += "_"
	}
	n.defs[name] = true
	return name
}

// cutAllCycles drops each $ref that comes back to its own schema without moving
// into a part of the value, since validating it would never end.
func (n *normalizer) cutAllCycles(doc map[string]any) {
	n.cutCycles(doc, doc, map[string]bool{rootRef: true}, map[string]bool{})
	for _, name := range value.Keys(n.defs) {
		n.cutCycles(doc, n.defs[name], map[string]bool{defsPrefix + name: true}, map[string]bool{})
	}
}

// cutCycles searches depth first from node. open has the $refs on the way to
// node, and done those that have been searched already.
func (n *normalizer) cutCycles(doc map[string]any, node any, open, done map[string]bool) {
	s, _ := node.(map[string]any)
	ref, _ := s["$ref"].(string)
	switch {
	case open[ref]:
		delete(s, "$ref")
		n.note("", "the $ref %q refers to itself", ref)
	case ref != "" && !done[ref]:
		open[ref] = true
		n.cutCycles(doc, resolve(doc, ref), open, done)
		open[ref] = false
		done[ref] = true
	}
	for _, child := range inPlaceSchemas(s) {
		n.cutCycles(doc, child, open, done)
	}
}

// inPlaceSchemas returns the schemas in s that apply to the same value as s does.
func inPlaceSchemas(s map[string]any) []any {
	var found []any
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		list, _ := s[keyword].([]any)
		found = append(found, list...)
	}
	dependent, _ := s["dependentSchemas"].(map[string]any)
	for _, key := range value.Keys(dependent) {
		found = append(found, dependent[key])
	}
	for _, keyword := range []string{"not", "if", "then", "else"} {
		if s[keyword] != nil {
			found = append(found, s[keyword])
		}
	}
	return found
}
