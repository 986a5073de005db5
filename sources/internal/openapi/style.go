package openapi

import (
	"fmt"
	"strconv"
	"strings"
)

// style says how a value is written as text: OpenAPI's "style" and "explode".
type style struct {
	name    string
	explode bool
}

// delimiters join the items of a value that is not exploded. Swagger 2.0 alone has tabs.
var delimiters = map[string]string{
	"simple": ",", "label": ",", "matrix": ",", "form": ",", "cookie": ",", "deepObject": ",",
	"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t",
}

var collectionFormats = map[string]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}

// styleOf reads a parameter or an encoding, where the place's own style is fallback.
func (d *document) styleOf(declared object, fallback string) (style, error) {
	s := style{name: fallback}
	if d.swagger {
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
	if delimiters[s.name] == "" {
		return s, fmt.Errorf("OpenAPI has no style %q", s.name)
	}
	s.explode = declared["explode"] == true || declared["explode"] == nil && (s.name == "form" || s.name == "cookie")
	return s, nil
}

// pair is a name and a value, both escaped.
type pair struct{ name, value string }

func (p pair) String() string { return p.name + "=" + p.value }

func joinPairs(pairs []pair, separator string) string {
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = p.String()
	}
	return strings.Join(texts, separator)
}

// pairs writes a value as a query, a form or cookies have it. Null, an empty list
// and an empty object give nothing.
func (s style) pairs(name string, v any, escape func(string) string) (pairs []pair) {
	if s.name == "deepObject" {
		return deepPairs(name, v, escape)
	}
	var items []string
	add := func(name string, item any, keyed bool) {
		if item == nil {
			return
		}
		if pairs = append(pairs, pair{escape(name), escape(plain(item))}); keyed {
			items = append(items, escape(name))
		}
		items = append(items, escape(plain(item)))
	}
	for _, key := range keys(asObject(v)) {
		for _, item := range spread(asObject(v)[key], s.explode) {
			add(key, item, true)
		}
	}
	if asObject(v) == nil {
		for _, item := range spread(v, true) {
			add(name, item, false)
		}
	}
	if s.explode || items == nil {
		return pairs
	}
	delimiter := delimiters[s.name]
	if delimiter != "," {
		delimiter = escape(delimiter)
	}
	return []pair{{escape(name), strings.Join(items, delimiter)}}
}

// spread returns the items of a list if asked to, and else the value alone.
func spread(v any, asked bool) []any {
	if list, ok := v.([]any); ok && asked {
		return list
	}
	return []any{v}
}

// deepPairs goes on below the one level that OpenAPI defines, as Rails, PHP and qs read it.
func deepPairs(name string, v any, escape func(string) string) (pairs []pair) {
	switch v := v.(type) {
	case nil:
	case object:
		for _, key := range keys(v) {
			pairs = append(pairs, deepPairs(name+"["+key+"]", v[key], escape)...)
		}
	case []any:
		for i, item := range v {
			pairs = append(pairs, deepPairs(name+"["+strconv.Itoa(i)+"]", item, escape)...)
		}
	default:
		return []pair{{escape(name), escape(plain(v))}}
	}
	return pairs
}

// text writes a value as a path or a header has it.
func (s style) text(name string, v any, escape func(string) string) string {
	var texts []string
	for _, p := range s.pairs(name, v, escape) {
		switch {
		case s.name == "matrix" && p.value == "":
			texts = append(texts, p.name)
		case s.name == "matrix" || s.explode && asObject(v) != nil:
			texts = append(texts, p.String())
		default:
			texts = append(texts, p.value)
		}
	}
	if mark := map[string]string{"matrix": ";", "label": "."}[s.name]; mark != "" && texts != nil {
		return mark + strings.Join(texts, mark)
	}
	return strings.Join(texts, ",")
}

// plain returns a string as it is, and any other value as JSON.
func plain(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(encode(v))
}

func verbatim(text string) string { return text }

// escape percent-encodes all but the unreserved characters of RFC 3986.
func escape(text string) string { return escapeBut(text, "") }

// escapeReserved is for allowReserved. It still encodes what would end the value, or change it.
func escapeReserved(text string) string { return escapeBut(text, "%:/?@!$'()*,;=") }

// escapeBut keeps a "%" only where it starts an escape.
func escapeBut(text, kept string) string {
	var out []byte
	for i, c := range []byte(text) {
		keep := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
			strings.IndexByte("-._~", c) >= 0 || strings.IndexByte(kept, c) >= 0
		if keep && c == '%' {
			_, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 8)
			keep = err == nil && i+3 <= len(text)
		}
		if keep {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}
