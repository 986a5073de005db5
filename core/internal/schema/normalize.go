package schema

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Note is something in a schema that could not be kept.
type Note struct {
	// Path is a JSON Pointer into the schema as it was given.
	Path    string
	Message string
	// Unknown says that the key is no keyword: a typo by an author, but harmless in a source's schema.
	Unknown bool
	// Harmless says that the schema is whole, but does less than its author may think.
	Harmless bool
	// Rename is the key, and Replace the value, that was probably meant.
	Rename, Replace string
}

// normalizer rewrites a schema of any draft as 2020-12, with every $ref pointing
// at the root or into the root's $defs. In its result every keyword has the shape
// that the table of keywords gives, which the compiler relies on.
type normalizer struct {
	// root is the schema as it was given.
	root any
	// defs becomes the result's $defs.
	defs map[string]any
	// refs maps the pointer of a target in root to its new $ref.
	refs map[string]string
	// ids is nil until a $ref needs it. refersByID says that it has led one to its target.
	ids           *ids
	refersByID    bool
	checksFormats bool
	notes         []Note
}

func newNormalizer(root any) *normalizer {
	return &normalizer{
		root: root,
		defs: map[string]any{},
		refs: map[string]string{"": rootRef},
	}
}

func (n *normalizer) normalize() map[string]any {
	doc := n.schema(n.root, "")
	if len(n.defs) > 0 {
		doc["$defs"] = n.defs
	}
	wasSplit := n.splitParents(doc)
	n.cutAllCycles(doc)
	if wasSplit {
		// No cycle is left. This drops what is no longer reached, so that a stored schema reads back the same.
		doc = newNormalizer(doc).normalize()
	}
	return doc
}

// note adds a note. The result can be filled in until the next one is added.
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

// keyword writes to out what becomes of one key of the schema in.
func (n *normalizer) keyword(out, in map[string]any, key, path string) {
	v := in[key]
	if isExtension(key) {
		out[key] = v
		return
	}
	wanted, known := keywords[key]
	isDraft4ID := key == "id" && text.fits(v)
	if isDraft4ID || wanted == dropped {
		return
	}
	if !known {
		n.noteUnknown(key, path, v)
		return
	}
	if n.upgrade(out, in, key, path) {
		return
	}
	switch {
	case key == "$ref":
		n.ref(out, v, path)
	case key == "type":
		n.typeNames(out, v, path)
	case key == "additionalProperties" && flag.fits(v):
		out[key] = v // The compiler knows a closed object by false.
	case wanted == oneSchema:
		out[key] = n.schema(v, path)
	case !wanted.fits(v):
		n.note(path, "%q must be %s", key, wanted)
	case key == "pattern":
		if n.compiles(v.(string), path) {
			out[key] = v
		}
	case key == "format" && n.checksFormats:
		out[key] = v
		n.markFormat(out, v.(string), path)
	case key == "patternProperties":
		n.patternProperties(out, v.(map[string]any), path)
	case wanted == schemaList:
		out[key] = n.list(v.([]any), path)
	case wanted == schemaMap:
		out[key] = n.object(v.(map[string]any), path)
	default:
		out[key] = v
	}
}

// upgrade rewrites a keyword that is in the form of an older draft, and reports whether it was.
func (n *normalizer) upgrade(out, in map[string]any, key, path string) bool {
	v := in[key]
	switch {
	case key == "items" && KindOf(v) == List:
		out["prefixItems"] = n.list(v.([]any), path)
	case key == "additionalItems":
		// It has a meaning only beside a list of "items".
		if KindOf(in["items"]) == List {
			out["items"] = n.schema(v, path)
		}
	case key == "dependencies" && KindOf(v) == Object:
		n.dependencies(out, v.(map[string]any), path)
	case limitOfExclusive[key] != "" && flag.fits(v):
		limit := in[limitOfExclusive[key]]
		if v == true && number.fits(limit) {
			out[key] = limit
		}
	default:
		return false
	}
	return true
}

// limitOfExclusive names where the number is in draft 4, whose exclusive keywords are booleans.
var limitOfExclusive = map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}

func (n *normalizer) noteUnknown(key, path string, v any) {
	note := n.note(path, "%q is not a JSON Schema keyword", key)
	note.Unknown = true
	near := diag.Nearest(key, value.Keys(keywords))
	switch {
	case len(near) > 0 && keywords[near[0]].fits(v):
		note.Rename = near[0]
		note.Message += fmt.Sprintf("; did you mean %q?", near[0])
	case KindOf(v) == Object:
		note.Message += `; fields go under "properties"`
	}
}

// compiles reports whether Go can match the pattern, and adds a note if not.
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

func (n *normalizer) object(schemas map[string]any, path string) map[string]any {
	out := make(map[string]any, len(schemas))
	for _, key := range value.Keys(schemas) {
		out[key] = n.schema(schemas[key], value.Key(path, key))
	}
	return out
}

func (n *normalizer) patternProperties(out, schemas map[string]any, path string) {
	kept := make(map[string]any, len(schemas))
	for _, pattern := range value.Keys(schemas) {
		at := value.Key(path, pattern)
		if n.compiles(pattern, at) {
			kept[pattern] = n.schema(schemas[pattern], at)
		}
	}
	out["patternProperties"] = kept
	if len(kept) < len(schemas) {
		// What a dropped pattern matched must still pass. Keys are read in sorted order, so this has the last word.
		out["additionalProperties"] = true
	}
}

// dependencies splits the keyword of draft 7 into the two that replace it.
func (n *normalizer) dependencies(out, in map[string]any, path string) {
	required := map[string]any{}
	schemas := map[string]any{}
	for _, key := range value.Keys(in) {
		if stringList.fits(in[key]) {
			required[key] = in[key]
		} else {
			schemas[key] = n.schema(in[key], value.Key(path, key))
		}
	}
	out["dependentRequired"] = required
	out["dependentSchemas"] = schemas
}

// typeNames keeps "type" only if every name in it is known. Dropping one name would refuse valid values.
func (n *normalizer) typeNames(out map[string]any, v any, path string) {
	names := asList(v)
	for i, item := range names {
		name, _ := item.(string)
		if _, known := kindByName[name]; known {
			continue
		}
		if KindOf(v) == List {
			path = value.Index(path, i)
		}
		n.noteUnknownType(item, path)
		return
	}
	if len(names) > 0 {
		out["type"] = v
	}
}

func (n *normalizer) noteUnknownType(v any, path string) {
	name, _ := v.(string)
	known := value.Keys(kindByName)
	note := n.note(path, "%s is not a JSON Schema type%s", value.Encode(v), diag.Hint(name, known))
	note.Replace = foreignTypeNames[name]
	if near := diag.Nearest(name, known); len(near) > 0 {
		note.Replace = near[0]
	}
}

// orNull rewrites OpenAPI's "nullable". It may modify s.
func orNull(s map[string]any) map[string]any {
	if !canAddNullType(s) {
		either := map[string]any{"anyOf": []any{s, map[string]any{"type": "null"}}}
		if defaultValue, ok := s["default"]; ok {
			either["default"] = defaultValue
		}
		return either
	}
	s["type"] = []any{s["type"], "null"}
	if enum, ok := s["enum"].([]any); ok && !contains(enum, nil) {
		s["enum"] = append(slices.Clone(enum), nil)
	}
	return s
}

// canAddNullType reports whether s has a single type, and no keyword but enum that could still refuse null.
func canAddNullType(s map[string]any) bool {
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "const"} {
		if s[keyword] != nil {
			return false
		}
	}
	name, hasOneType := s["type"].(string)
	return hasOneType && name != "null"
}
