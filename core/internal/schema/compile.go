package schema

import (
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// maxTypes limits the types made from one schema. Beyond it, the remaining parts allow anything.
const maxTypes = 50_000

// defaultsMode says whether a field that has a default counts as required.
type defaultsMode int

const (
	defaultsAsDeclared defaultsMode = iota // The schema's "required" decides.
	defaultsRequired
	defaultsOptional
)

// compiler makes Types from a normalised schema.
//
// It compiles conjunctions: lists of schemas that a value must all satisfy. A
// $ref or an allOf only adds parts to the list. So no types have to be merged,
// which would fail for a recursive type that is still being built.
type compiler struct {
	doc map[string]any
	// byParts holds the type of each conjunction, finished or not. That ends the recursion of a cyclic schema.
	byParts map[string]*Type
	all     []*Type
	// exact stays true while the Types capture every rule of the schema.
	exact bool
}

// compile returns the type of a normalised schema, and whether it captures every rule.
func compile(doc map[string]any, mode defaultsMode) (t *Type, exact bool) {
	c := &compiler{doc: doc, byParts: map[string]*Type{}, exact: true}
	t = c.conjunction(nil, doc)
	// Defaults can be checked only now that every type is finished.
	c.dropInvalidDefaults()
	if mode != defaultsAsDeclared {
		c.requireDefaulted(mode == defaultsRequired)
	}
	return t, c.exact
}

func (c *compiler) dropInvalidDefaults() {
	for _, t := range c.all {
		if t.hasDefault && len(t.CheckIn(defaultsDialect, t.defaultValue)) > 0 {
			t.hasDefault = false
			t.defaultValue = nil
		}
	}
}

// requireDefaulted sets whether the fields that have a default are required.
func (c *compiler) requireDefaulted(required bool) {
	for _, t := range c.all {
		for name, prop := range t.Props {
			if prop.hasDefault {
				t.Required[name] = required
			}
		}
	}
}

// expand adds a schema to the parts, with all that its $ref and allOf bring.
func (c *compiler) expand(parts []part, node any) []part {
	s, ok := node.(map[string]any)
	if !ok || hasSchema(parts, s) {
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
	for _, choice := range choiceKeywords {
		if s[choice] != nil {
			parts = append(parts, part{schema: s, choice: choice})
		}
	}
	return parts
}

// conjunction returns the type of the values that satisfy the parts and all of the schemas.
func (c *compiler) conjunction(parts []part, schemas ...any) *Type {
	for _, s := range schemas {
		parts = c.expand(parts, s)
	}
	key := keyOf(parts)
	if t, ok := c.byParts[string(key)]; ok {
		return t
	}
	if len(c.all) > maxTypes {
		c.exact = false
		return DynType
	}
	t := c.newType()
	c.byParts[string(key)] = t
	c.annotate(t, parts)
	if i := slices.IndexFunc(parts, part.isChoice); i >= 0 {
		c.buildUnion(t, parts, i)
		return t
	}
	c.build(t, parts)
	return t
}

// buildUnion distributes the other parts over the choice parts[i]: "A and (B or C)"
// becomes "(A and B) or (A and C)".
func (c *compiler) buildUnion(t *Type, parts []part, i int) {
	t.Kind = Union
	chosen := parts[i]
	for _, alt := range chosen.schema[chosen.choice].([]any) {
		others := slices.Concat(parts[:i], parts[i+1:]) // Each member appends to a copy of its own.
		t.Alts = append(t.Alts, c.conjunction(others, alt))
	}
}

func (c *compiler) newType() *Type {
	t := &Type{}
	c.all = append(c.all, t)
	return t
}

// annotate reads the keywords that apply to a type of any kind.
func (c *compiler) annotate(t *Type, parts []part) {
	if defaults := valuesOf(parts, "default"); len(defaults) > 0 {
		t.hasDefault = true
		t.defaultValue = defaults[0]
	}
	t.IsAddress = hasKeyword(parts, "x-wf-address")
	for _, name := range valuesOf(parts, "x-wf-same-as") {
		t.SameAs, _ = name.(string)
	}
	for _, name := range valuesOf(parts, "x-wf-cell-types") {
		t.CellTypes, _ = name.(string)
	}
	for _, name := range valuesOf(parts, "x-wf-typed-by") {
		t.TypedBy, _ = name.(string)
	}
	t.Accept = namesListed(parts, "x-wf-accept")
	t.OneOf = namesListed(parts, "x-wf-one-of")
	t.IsUsage = hasKeyword(parts, "x-wf-usage")
	t.NamesSource = hasKeyword(parts, "x-wf-source")
	t.IsLinks = hasKeyword(parts, "x-wf-links")
	for _, name := range valuesOf(parts, "x-wf-keys-of") {
		t.KeysOf, _ = name.(string)
	}
	if c.exact && hasKeyword(parts, unmodelled...) {
		c.exact = false
	}
}

// namesListed returns the strings in the lists that the parts have under a keyword.
func namesListed(parts []part, keyword string) []string {
	var all []string
	for _, listed := range valuesOf(parts, keyword) {
		names, _ := listed.([]any)
		for _, name := range names {
			text, _ := name.(string)
			all = append(all, text)
		}
	}
	return all
}

// build makes t from parts that hold no choice. If they allow several kinds, t is a union with a member for each.
func (c *compiler) build(t *Type, parts []part) {
	enum, hasEnum := enumOf(parts)
	kinds, hasType := kindsOf(parts)
	if !hasEnum && !hasType {
		c.guess(t, parts)
		return
	}
	if hasEnum {
		declared := kinds
		kinds = kindsIn(enum)
		if hasType {
			kinds = slices.DeleteFunc(kinds, func(kind Kind) bool { return !allows(declared, kind) })
		}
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
			alt := c.newType()
			t.Alts = append(t.Alts, alt)
			fill(alt, kind)
		}
	}
}

// guess types a schema that has no "type" by the keywords that it does have.
// If they suggest no object, list or checked format, t stays Dyn.
func (c *compiler) guess(t *Type, parts []part) {
	switch {
	case hasKeyword(parts, "properties", "required", "additionalProperties"):
		t.guessed = true
		c.fill(t, Object, parts)
	case hasKeyword(parts, "items"):
		t.guessed = true
		c.fill(t, List, parts)
	case hasKeyword(parts, checkFormatMarker):
		t.guessed = true
		c.fill(t, String, parts)
	}
	hasBound := slices.ContainsFunc(boundRules, func(r boundRule) bool { return hasKeyword(parts, r.keyword) })
	if t.guessed || hasBound || hasKeyword(parts, "pattern") {
		c.exact = false
	}
}

// fill gives t its kind, and the rules that the parts have for that kind.
func (c *compiler) fill(t *Type, kind Kind, parts []part) {
	t.Kind = kind
	t.IsFile = kind == Object && hasKeyword(parts, fileMarker)
	for i := range boundRules {
		rule := &boundRules[i]
		if !rule.kind.includes(kind) {
			continue
		}
		for _, limit := range valuesOf(parts, rule.keyword) {
			t.bounds = append(t.bounds, bound{boundRule: rule, limit: limit})
		}
	}
	switch kind {
	case String:
		t.stringRules = append(patternsOf(parts), formatsOf(parts)...)
	case List:
		t.Items = DynType
		// Beside prefixItems, "items" speaks only of the later items.
		if !hasKeyword(parts, "prefixItems") {
			t.Items = c.conjunction(nil, valuesOf(parts, "items")...)
		}
	case Object:
		c.fillObject(t, parts)
	}
}

func (c *compiler) fillObject(t *Type, parts []part) {
	t.Props = map[string]*Type{}
	t.Required = map[string]bool{}
	declared := valuesOf(parts, "properties")
	c.fillProps(t, declared)

	extra := valuesOf(parts, "additionalProperties")
	switch {
	case hasKeyword(parts, "patternProperties"):
		// Which rule holds for another field depends on its name. That is left to jsonschema-go.
		t.Extra = DynType
		extra = nil
	case slices.Contains(extra, any(false)):
		t.Closed = true
	case len(extra) > 0 || len(declared) == 0:
		t.Extra = c.conjunction(nil, extra...)
	}
	// A part's additionalProperties also covers the fields that only other parts declare, which a Type can't say.
	hasBothKeywords := len(extra) > 0 && len(declared) > 0
	if hasBothKeywords && !onePartOwnsFields(parts) {
		c.exact = false
	}
	c.fillRequired(t, valuesOf(parts, "required"), extra)
}

// fillProps takes the "properties" of each part. A field must satisfy every part that declares it.
func (c *compiler) fillProps(t *Type, declared []any) {
	schemas := map[string][]any{}
	for _, props := range declared {
		for name, s := range props.(map[string]any) {
			schemas[name] = append(schemas[name], s)
		}
	}
	for _, name := range value.Keys(schemas) {
		t.Props[name] = c.conjunction(nil, schemas[name]...)
	}
}

// fillRequired takes the "required" of each part. A required field that no part
// declares gets the type of the other fields, whose schemas are extra.
func (c *compiler) fillRequired(t *Type, lists, extra []any) {
	for _, list := range lists {
		for _, item := range list.([]any) {
			name := item.(string)
			t.Required[name] = true
			if t.Props[name] != nil {
				continue
			}
			if t.Closed {
				c.exact = false // The schema both requires and forbids the field.
			}
			t.Props[name] = c.conjunction(nil, extra...)
		}
	}
}
