package schema

import (
	"encoding/binary"
	"reflect"
	"regexp"
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// maxTypes bounds the types made from one schema. Past it, parts are dynamic.
const maxTypes = 50_000

// compiler makes Types from a normalised schema. It compiles conjunctions, so
// that $ref and allOf need no merging of types that may be unfinished.
type compiler struct {
	doc  map[string]any
	made map[string]*Type
	all  []*Type
	// exact stays true while the Types say all that the schema does.
	exact bool
}

// part is one schema of a conjunction. With choice set, it stands for that
// keyword of the schema alone (anyOf or oneOf).
type part struct {
	schema map[string]any
	choice string
}

// compile takes whether a field with a default is required; nil leaves that to the schema.
func compile(doc map[string]any, defaulted *bool) (t *Type, exact bool) {
	c := &compiler{doc: doc, made: map[string]*Type{}, exact: true}
	t = c.conjunction(nil, doc)
	for _, made := range c.all {
		if v, ok := made.Default(); ok && len(made.Check(v)) > 0 {
			made.fallback = nil
		}
	}
	for _, made := range c.all {
		for name, prop := range made.Props {
			if defaulted != nil && prop.fallback != nil {
				made.Required[name] = *defaulted
			}
		}
	}
	return t, c.exact
}

func identity(s map[string]any) uintptr { return reflect.ValueOf(s).Pointer() }

func (c *compiler) expand(parts []part, node any) []part {
	s, ok := node.(map[string]any)
	if !ok || slices.ContainsFunc(parts, func(p part) bool { return identity(p.schema) == identity(s) }) {
		return parts
	}
	parts = append(parts, part{schema: s})
	if ref, ok := s["$ref"].(string); ok {
		parts = c.expand(parts, resolve(c.doc, ref))
	}
	all, _ := s["allOf"].([]any)
	for _, member := range all {
		parts = c.expand(parts, member)
	}
	for _, choice := range []string{"anyOf", "oneOf"} {
		if s[choice] != nil {
			parts = append(parts, part{s, choice})
		}
	}
	return parts
}

func (c *compiler) conjunction(parts []part, nodes ...any) *Type {
	for _, node := range nodes {
		parts = c.expand(parts, node)
	}
	var key []byte
	for _, p := range parts {
		key = append(binary.AppendUvarint(key, uint64(identity(p.schema))), p.choice...)
	}
	if t, ok := c.made[string(key)]; ok {
		return t
	}
	if len(c.all) > maxTypes {
		c.exact = false
		return DynType
	}
	t := c.newType()
	c.made[string(key)] = t
	c.annotate(t, parts)
	if i := slices.IndexFunc(parts, func(p part) bool { return p.choice != "" }); i >= 0 {
		t.Kind = Union
		for _, alt := range parts[i].schema[parts[i].choice].([]any) {
			t.Alts = append(t.Alts, c.conjunction(slices.Concat(parts[:i], parts[i+1:]), alt))
		}
		return t
	}
	c.build(t, parts)
	return t
}

func (c *compiler) newType() *Type {
	c.all = append(c.all, &Type{})
	return c.all[len(c.all)-1]
}

// each returns the values that the parts give a keyword.
func each(parts []part, keyword string) []any {
	var values []any
	for _, p := range parts {
		if v, ok := p.schema[keyword]; ok && p.choice == "" {
			values = append(values, v)
		}
	}
	return values
}

func (c *compiler) annotate(t *Type, parts []part) {
	if defaults := each(parts, "default"); len(defaults) > 0 {
		t.fallback = defaults[:1]
	}
	for _, name := range each(parts, "x-wf-same-as") {
		t.SameAs, _ = name.(string)
	}
	t.NamesSource = len(each(parts, "x-wf-source")) > 0
	if c.exact && slices.ContainsFunc(unmodelled, func(k string) bool { return len(each(parts, k)) > 0 }) {
		c.exact = false
	}
}

func (c *compiler) build(t *Type, parts []part) {
	enum, hasEnum := enumOf(parts)
	kinds, typed := kindsOf(parts)
	switch {
	case hasEnum:
		allowed := kinds
		kinds = nil
		for _, v := range enum {
			if kind := KindOf(v); !slices.Contains(kinds, kind) && (!typed || allows(allowed, kind)) {
				kinds = append(kinds, kind)
			}
		}
	case !typed:
		c.guess(t, parts)
		return
	}
	fill := func(t *Type, kind Kind) {
		c.fill(t, kind, parts)
		if hasEnum {
			t.Enum = slices.DeleteFunc(slices.Clone(enum), func(v any) bool { return KindOf(v) != kind })
		}
	}
	switch len(kinds) {
	case 0:
		t.Kind = Never
	case 1:
		fill(t, kinds[0])
	default:
		t.Kind = Union
		for _, kind := range kinds {
			t.Alts = append(t.Alts, c.newType())
			fill(t.Alts[len(t.Alts)-1], kind)
		}
	}
}

// guess types a schema that has no "type" by the keywords that it does have.
func (c *compiler) guess(t *Type, parts []part) {
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(keywords, func(k string) bool { return len(each(parts, k)) > 0 })
	}
	switch {
	case has("properties", "required", "additionalProperties"):
		t.guessed = true
		c.fill(t, Object, parts)
	case has("items"):
		t.guessed = true
		c.fill(t, List, parts)
	}
	if t.guessed || has("pattern") || slices.ContainsFunc(boundRules, func(r boundRule) bool { return has(r.keyword) }) {
		c.exact = false
	}
}

func allows(kinds []Kind, kind Kind) bool {
	return slices.Contains(kinds, kind) || kind == Int && slices.Contains(kinds, Number)
}

func kindsOf(parts []part) (kinds []Kind, typed bool) {
	for _, v := range each(parts, "type") {
		names, isList := v.([]any)
		if !isList {
			names = []any{v}
		}
		var own, both []Kind
		for _, name := range names {
			own = append(own, kindByName[name.(string)])
		}
		for _, kind := range slices.Concat(own, kinds) {
			if allows(own, kind) && (!typed || allows(kinds, kind)) && !slices.Contains(both, kind) {
				both = append(both, kind)
			}
		}
		kinds, typed = both, true
	}
	return kinds, typed
}

func enumOf(parts []part) (enum []any, found bool) {
	lists := each(parts, "enum")
	for _, v := range each(parts, "const") {
		lists = append(lists, []any{v})
	}
	if len(lists) == 0 {
		return nil, false
	}
	enum = slices.Clone(lists[0].([]any))
	for _, list := range lists[1:] {
		enum = slices.DeleteFunc(enum, func(v any) bool { return !contains(list.([]any), v) })
	}
	return enum, true
}

func (c *compiler) fill(t *Type, kind Kind, parts []part) {
	t.Kind = kind
	for i, rule := range boundRules {
		if rule.kind == kind || rule.kind == Number && kind == Int {
			for _, limit := range each(parts, rule.keyword) {
				t.bounds = append(t.bounds, bound{&boundRules[i], limit})
			}
		}
	}
	switch kind {
	case String:
		for _, pattern := range each(parts, "pattern") {
			t.patterns = append(t.patterns, regexp.MustCompile(pattern.(string)))
		}
	case List:
		t.Items = DynType
		if len(each(parts, "prefixItems")) == 0 {
			t.Items = c.conjunction(nil, each(parts, "items")...)
		}
	case Object:
		c.fillObject(t, parts)
	}
}

func (c *compiler) fillObject(t *Type, parts []part) {
	t.Props, t.Required = map[string]*Type{}, map[string]bool{}
	declared := each(parts, "properties")
	schemas := map[string][]any{}
	for _, props := range declared {
		for name, s := range props.(map[string]any) {
			schemas[name] = append(schemas[name], s)
		}
	}
	for _, name := range value.Keys(schemas) {
		t.Props[name] = c.conjunction(nil, schemas[name]...)
	}
	extra := each(parts, "additionalProperties")
	switch {
	case len(each(parts, "patternProperties")) > 0:
		t.Extra, extra = DynType, nil
	case slices.Contains(extra, any(false)):
		t.Closed = true
	case len(extra) > 0 || len(declared) == 0:
		t.Extra = c.conjunction(nil, extra...)
	}
	if len(extra) > 0 && len(parts) > 1 && len(declared) > 0 && !ownsAll(parts) {
		c.exact = false
	}
	for _, names := range each(parts, "required") {
		for _, name := range names.([]any) {
			name := name.(string)
			t.Required[name] = true
			if t.Props[name] == nil {
				c.exact = c.exact && !t.Closed
				t.Props[name] = c.conjunction(nil, extra...)
			}
		}
	}
}

// ownsAll reports whether one part has every "properties" and "additionalProperties".
func ownsAll(parts []part) bool {
	owners := 0
	for _, p := range parts {
		if p.choice == "" && (p.schema["properties"] != nil || p.schema["additionalProperties"] != nil) {
			owners++
		}
	}
	return owners == 1
}
