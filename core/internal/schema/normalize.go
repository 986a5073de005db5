package schema

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Note is something in a schema that could not be kept.
type Note struct {
	Path, Message string
	// Unknown says that it is no keyword: a slip by an author, but harmless in a source's schema.
	Unknown bool
	// Rename is the key, and Replace the value, that was probably meant.
	Rename, Replace string
}

// normalizer rewrites a schema of any draft as 2020-12, with every $ref pointing
// at the root or into the root's $defs.
type normalizer struct {
	root  any
	defs  map[string]any
	refs  map[string]string // A target's pointer → its new $ref.
	notes []Note
}

func normalize(root any) (map[string]any, []Note) {
	n := &normalizer{root: root, defs: map[string]any{}, refs: map[string]string{"": "#"}}
	doc := n.schema(root, "")
	if len(n.defs) > 0 {
		doc["$defs"] = n.defs
	}
	split := n.splitParents(doc)
	n.cutCycles(doc, doc, map[string]bool{"#": true}, map[string]bool{})
	for _, name := range value.Keys(n.defs) {
		n.cutCycles(doc, n.defs[name], map[string]bool{"#/$defs/" + name: true}, map[string]bool{})
	}
	if split {
		// No cycle is left. This drops what is no longer reached, so that a stored schema reads back the same.
		doc, _ = normalize(doc)
	}
	return doc, n.notes
}

func (n *normalizer) note(path, format string, args ...any) *Note {
	n.notes = append(n.notes, Note{Path: path, Message: fmt.Sprintf(format, args...)})
	return &n.notes[len(n.notes)-1]
}

// schema always returns an object: some MCP clients refuse a schema that is just true.
func (n *normalizer) schema(v any, path string) map[string]any {
	out := map[string]any{}
	switch v := v.(type) {
	case bool:
		if !v {
			out["not"] = map[string]any{}
		}
	case map[string]any:
		for _, key := range value.Keys(v) {
			n.keyword(out, v, key, value.Key(path, key))
		}
		if v["nullable"] == true {
			return orNull(out)
		}
	default:
		n.note(path, `a schema must be an object, such as {"type": "string"}`)
	}
	return out
}

func (n *normalizer) keyword(out, in map[string]any, key, path string) {
	v := in[key]
	list, isList := v.([]any)
	object, isObject := v.(map[string]any)
	_, isBool := v.(bool)
	_, isTuple := in["items"].([]any)
	switch shape, known := keywords[key]; {
	case strings.HasPrefix(key, "x-"):
		out[key] = v
	case key == "id" && text.fits(v): // The $id of draft 4.
	case !known:
		n.unknown(key, path, v)
	case shape == dropped:
	case key == "$ref":
		n.ref(out, v, path)
	case key == "type":
		n.typeNames(out, v, path)
	case key == "items" && isList:
		out["prefixItems"] = n.list(list, path)
	case key == "additionalItems":
		if isTuple {
			out["items"] = n.schema(v, path)
		}
	case key == "dependencies" && isObject:
		n.dependencies(out, object, path)
	case strings.HasPrefix(key, "exclusive") && isBool:
		if limit, ok := in["m"+key[len("exclusiveM"):]]; ok && v == true && number.fits(limit) {
			out[key] = limit
		}
	case key == "additionalProperties" && isBool:
		out[key] = v
	case shape == oneSchema:
		out[key] = n.schema(v, path)
	case shape == schemaList && len(list) > 0:
		out[key] = n.list(list, path)
	case shape == schemaMap && isObject:
		out[key] = n.object(object, path, key == "patternProperties")
	case !shape.fits(v):
		n.note(path, "%q must be %s", key, shape)
	case key == "pattern" && !n.compiles(v.(string), path):
	default:
		out[key] = v
	}
	if _, kept := out["patternProperties"]; key == "patternProperties" && kept && len(out[key].(map[string]any)) < len(object) {
		out["additionalProperties"] = true // What the dropped pattern matched must still pass.
	}
}

func (n *normalizer) unknown(key, path string, v any) {
	note := n.note(path, "%q is not a JSON Schema keyword", key)
	note.Unknown = true
	if near := diag.Nearest(key, value.Keys(keywords)); len(near) > 0 && keywords[near[0]].fits(v) {
		note.Rename = near[0]
		note.Message += fmt.Sprintf("; did you mean %q?", near[0])
	} else if _, isObject := v.(map[string]any); isObject {
		note.Message += `; fields go under "properties"`
	}
}

func (n *normalizer) compiles(pattern, path string) bool {
	_, err := regexp.Compile(pattern)
	if err != nil {
		n.note(path, "the pattern is not in RE2 syntax: %v", err)
	}
	return err == nil
}

func (n *normalizer) list(schemas []any, path string) []any {
	out := make([]any, len(schemas))
	for i, s := range schemas {
		out[i] = n.schema(s, value.Index(path, i))
	}
	return out
}

func (n *normalizer) object(schemas map[string]any, path string, keysArePatterns bool) map[string]any {
	out := make(map[string]any, len(schemas))
	for _, key := range value.Keys(schemas) {
		if at := value.Key(path, key); !keysArePatterns || n.compiles(key, at) {
			out[key] = n.schema(schemas[key], at)
		}
	}
	return out
}

func (n *normalizer) dependencies(out, in map[string]any, path string) {
	required, schemas := map[string]any{}, map[string]any{}
	for _, key := range value.Keys(in) {
		if stringList.fits(in[key]) {
			required[key] = in[key]
		} else {
			schemas[key] = n.schema(in[key], value.Key(path, key))
		}
	}
	out["dependentRequired"], out["dependentSchemas"] = required, schemas
}

func (n *normalizer) typeNames(out map[string]any, v any, path string) {
	names, isList := v.([]any)
	if !isList {
		names = []any{v}
	}
	for i, item := range names {
		name, _ := item.(string)
		if _, known := kindByName[name]; known {
			continue
		}
		if isList {
			path = value.Index(path, i)
		}
		note := n.note(path, "%s is not a JSON Schema type%s", value.Encode(item), diag.Hint(name, value.Keys(kindByName)))
		if near := diag.Nearest(name, value.Keys(kindByName)); len(near) > 0 {
			note.Replace = near[0]
		} else {
			note.Replace = foreignTypeNames[name]
		}
		return
	}
	if len(names) > 0 {
		out["type"] = v
	}
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

func (n *normalizer) ref(out map[string]any, v any, path string) {
	text, _ := v.(string)
	fragment, isLocal := strings.CutPrefix(text, "#")
	pointer, err := url.PathUnescape(fragment)
	if !isLocal || err != nil {
		n.note(path, `the $ref %s doesn't point into this schema, as "#/$defs/name" does`, value.Encode(v))
		return
	}
	if _, seen := n.refs[pointer]; !seen {
		target, err := value.At(n.root, pointer)
		if err != nil {
			n.note(path, "the $ref %q leads nowhere: %v", text, err)
			return
		}
		name := n.freeName(unsafeInName.ReplaceAllString(pointer[strings.LastIndex(pointer, "/")+1:], "_"))
		n.refs[pointer], n.defs[name] = "#/$defs/"+name, true
		n.defs[name] = n.schema(target, pointer)
	}
	out["$ref"] = n.refs[pointer]
}

func (n *normalizer) freeName(name string) string {
	for name == "" || n.defs[name] != nil {
		name += "_"
	}
	return name
}

// cutCycles drops each $ref that comes back to its own schema without moving
// into a part of the value, since validating it would never end.
func (n *normalizer) cutCycles(doc map[string]any, node any, open, done map[string]bool) {
	s, _ := node.(map[string]any)
	if ref, _ := s["$ref"].(string); open[ref] {
		delete(s, "$ref")
		n.note("", "the $ref %q refers to itself", ref)
	} else if ref != "" && !done[ref] {
		open[ref] = true
		n.cutCycles(doc, resolve(doc, ref), open, done)
		open[ref], done[ref] = false, true
	}
	var inPlace []any
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		list, _ := s[key].([]any)
		inPlace = append(inPlace, list...)
	}
	dependent, _ := s["dependentSchemas"].(map[string]any)
	for _, key := range value.Keys(dependent) {
		inPlace = append(inPlace, dependent[key])
	}
	for _, child := range append(inPlace, s["not"], s["if"], s["then"], s["else"]) {
		if child != nil {
			n.cutCycles(doc, child, open, done)
		}
	}
}

func resolve(doc map[string]any, ref string) map[string]any {
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return doc["$defs"].(map[string]any)[name].(map[string]any)
	}
	return doc
}

func orNull(s map[string]any) map[string]any {
	name, hasName := s["type"].(string)
	if !hasName || name == "null" || slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf", "const"}, func(k string) bool { return s[k] != nil }) {
		either := map[string]any{"anyOf": []any{s, map[string]any{"type": "null"}}}
		if fallback, ok := s["default"]; ok {
			either["default"] = fallback
		}
		return either
	}
	s["type"] = []any{name, "null"}
	if enum, ok := s["enum"].([]any); ok && !contains(enum, nil) {
		s["enum"] = append(slices.Clone(enum), nil)
	}
	return s
}
