package openapi

import (
	"fmt"
	"strconv"
	"strings"
)

// style says how a value is written as text. It is OpenAPI's "style" and "explode", of which
// docs/openapi.md has a table.
type style struct {
	name string
	// explode gives each item of a list, and each key of an object, a pair of its own.
	explode bool
}

// delimiters has every style, with what joins the items of a value that is not exploded.
var delimiters = map[string]string{
	"simple":         ",",
	"label":          ",",
	"matrix":         ",",
	"form":           ",",
	"cookie":         ",",
	"deepObject":     ",",
	"spaceDelimited": " ",
	"pipeDelimited":  "|",
	"tabDelimited":   "\t", // Only Swagger 2.0 has tabs.
}

// collectionFormats has the style for each collectionFormat of Swagger 2.0 that is not the default.
var collectionFormats = map[string]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}

// itemPrefixes has the styles that put a mark before each item in a path.
var itemPrefixes = map[string]string{"matrix": ";", "label": "."}

// parseStyle reads the style of a parameter, or of a form field's encoding.
func (d *document) parseStyle(declared object, defaultName string) (style, error) {
	s := style{name: defaultName}
	if d.isSwagger {
		format := asText(declared["collectionFormat"])
		if name, ok := collectionFormats[format]; ok {
			s.name = name
		}
		s.explode = format == "multi"
		return s, nil
	}
	if name := asText(declared["style"]); name != "" {
		s.name = name
	}
	if _, ok := delimiters[s.name]; !ok {
		return style{}, fmt.Errorf("OpenAPI has no style %q", s.name)
	}
	if declared["explode"] == nil {
		s.explode = s.name == "form" || s.name == "cookie"
	} else {
		s.explode = declared["explode"] == true
	}
	return s, nil
}

// pair is a name and a value, both already escaped.
type pair struct{ name, value string }

func (p pair) String() string { return p.name + "=" + p.value }

func joinPairs(pairs []pair, separator string) string {
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = p.String()
	}
	return strings.Join(texts, separator)
}

// pairs writes a value for a query, a form or cookies. Null, an empty list and an empty object
// give no pair.
func (s style) pairs(name string, value any, escape escapeFunc) []pair {
	if s.name == "deepObject" {
		return deepObjectPairs(name, value, escape)
	}
	exploded := s.explodedPairs(name, value, escape)
	if s.explode || len(exploded) == 0 {
		return exploded
	}

	// A value that is not exploded is one pair, in which an object's keys and values alternate.
	isObject := asObject(value) != nil
	var items []string
	for _, p := range exploded {
		if isObject {
			items = append(items, p.name)
		}
		items = append(items, p.value)
	}
	delimiter := delimiters[s.name]
	if delimiter != "," {
		delimiter = escape(delimiter)
	}
	return []pair{{name: escape(name), value: strings.Join(items, delimiter)}}
}

// explodedPairs returns a pair for each key of an object, for each item of a list, or for a
// single value. A value that is nested deeper is written as JSON.
func (s style) explodedPairs(name string, value any, escape escapeFunc) []pair {
	var pairs []pair
	add := func(name string, items []any) {
		for _, item := range items {
			if item != nil {
				pairs = append(pairs, pair{name: escape(name), value: escape(plainText(item))})
			}
		}
	}
	fields := asObject(value)
	if fields == nil {
		add(name, itemsOf(value))
		return pairs
	}
	for _, key := range sortedKeys(fields) {
		if s.explode {
			add(key, itemsOf(fields[key]))
		} else {
			add(key, []any{fields[key]})
		}
	}
	return pairs
}

// itemsOf returns the items of a list, or any other value as the only item.
func itemsOf(value any) []any {
	if items, ok := value.([]any); ok {
		return items
	}
	return []any{value}
}

// deepObjectPairs writes name[key]=value. OpenAPI defines only one level; deeper ones are
// written as Rails, PHP and qs read them.
func deepObjectPairs(name string, value any, escape escapeFunc) []pair {
	var pairs []pair
	switch value := value.(type) {
	case nil:
		return nil
	case object:
		for _, key := range sortedKeys(value) {
			pairs = append(pairs, deepObjectPairs(name+"["+key+"]", value[key], escape)...)
		}
	case []any:
		for i, item := range value {
			pairs = append(pairs, deepObjectPairs(name+"["+strconv.Itoa(i)+"]", item, escape)...)
		}
	default:
		return []pair{{name: escape(name), value: escape(plainText(value))}}
	}
	return pairs
}

// text writes a value for a path or a header.
func (s style) text(name string, value any, escape escapeFunc) string {
	isMatrix := s.name == "matrix"
	isExplodedObject := s.explode && asObject(value) != nil
	var items []string
	for _, p := range s.pairs(name, value, escape) {
		switch {
		case isMatrix && p.value == "":
			items = append(items, p.name)
		case isMatrix || isExplodedObject:
			items = append(items, p.String())
		default:
			items = append(items, p.value)
		}
	}
	if prefix, ok := itemPrefixes[s.name]; ok && len(items) > 0 {
		return prefix + strings.Join(items, prefix)
	}
	return strings.Join(items, ",")
}
