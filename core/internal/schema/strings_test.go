package schema

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/wf/wf/core/internal/value"
)

func TestSpacesInPatternsAreThoseOfECMA262(t *testing.T) {
	for source, matchesSpaces := range map[string]bool{`\s`: true, `[\s]`: true, `[^\S]`: true, `\S`: false, `[\S]`: false, `[^\s]`: false} {
		pattern := regexp.MustCompile(ECMA.translate(source))
		for r := range rune(0x10100) {
			isSpace := strings.ContainsRune("\t\n\v\f\r\ufeff\u2028\u2029", r) || unicode.Is(unicode.Zs, r)
			if pattern.MatchString(string(r)) != (isSpace == matchesSpaces) {
				t.Fatalf("%s is wrong about %U", source, r)
			}
		}
	}
	for source, text := range map[string]string{
		`^\\s$`: `\s`, `^\Q\s[\E\s$`: "\\s[\u00a0", `^[\s-a]+$`: "-a\u00a0", `^[]\s]+$`: "]\u00a0", `^[[:digit:]\s]+$`: "1\u00a0", `^\[\s\]$`: "[\u00a0]",
	} {
		if !regexp.MustCompile(ECMA.translate(source)).MatchString(text) {
			t.Errorf("%s doesn't match %q", source, text)
		}
	}
}

func TestEachDialectHoldsWhereverAPatternStands(t *testing.T) {
	for doc, v := range map[string]string{
		`{"type": "array", "items": {"type": ["string", "null"], "pattern": "^\\s$"}}`: `["\u00a0"]`,
		`{"pattern": "^\\s$"}`: `"\u00a0"`,
		`{"patternProperties": {"^\\s$": true}, "additionalProperties": false}`: `{"\u00a0": 1}`,
		`{"prefixItems": [{"pattern": "\\s"}, {"const": {"pattern": "\\s"}}]}`:  `["\u00a0", {"pattern": "\\s"}]`,
	} {
		s, _ := Parse([]byte(doc))
		if ecma, re2 := s.Validate(decoded(v)), s.ValidateIn(RE2, decoded(v)); len(ecma) > 0 || len(re2) == 0 {
			t.Errorf("%s: %v in ECMA, %v in RE2", doc, ecma, re2)
		}
	}
}

func TestFormatsAreCheckedOnlyWhenAskedFor(t *testing.T) {
	// The first text of each format fits, and the others don't.
	for name, texts := range map[string][]string{
		"date":      {"2028-02-29", "2027-02-29", "31.01.2027", "2027-01-31\n"},
		"time":      {"09:00:00.5+01:00", "9:00:00Z", "09:00:00"},
		"date-time": {"2027-01-31t09:00:00z", "2027-01-31", "2027-01-31T24:00:00Z"},
		"email":     {"Ann.O'Neil+a@example.co.uk", "ann", "Ann <ann@example.com>", "a..b@example.com", "a@example.com, b@example.com"},
		"hostname":  {"a-1.example.com", "-a.com", "https://example.com"},
		"uri":       {"https://example.com/a%20b?c=d#e", "example.com", "https://example.com/a b"},
		"uuid":      {"3F2B8C1E-5d4a-4e6f-9a7b-0c1d2e3f4a5b", "3f2b8c1e"},
		"ipv4":      {"192.0.2.1", "192.0.2.256", "::1"},
		"ipv6":      {"2001:db8::1", "192.0.2.1"},
	} {
		doc := map[string]any{"format": name}
		unchecked, _ := New(doc)
		checked, _ := NewCheckingFormats(doc)
		stored, _ := Parse(checked.JSON())
		for i, text := range texts {
			if issues := stored.Validate(text); (len(issues) == 0) != (i == 0) || unchecked.Validate(text) != nil {
				t.Errorf("%q as %s gives %v", text, name, issues)
			}
		}
		if issues := stored.Validate(int64(1)); issues != nil {
			t.Errorf("the format %s refuses a number: %v", name, issues)
		}
	}
}

func TestARefFindsAnIDOrAnAnchor(t *testing.T) {
	const integer = `"type": "integer"`
	for _, c := range []struct{ id, ref, part string }{
		{"", "#n", `"$anchor": "n", ` + integer},
		{"", "#n", `"$id": "#n", ` + integer},
		{"", "n.json", `"$id": "n.json", ` + integer},
		{"", "urn:example:n", `"$id": "urn:example:n", ` + integer},
		{"urn:example:root", "#n", `"$anchor": "n", ` + integer},
		{"https://example.com/a/root.json#", "https://example.com/a/root.json#/$defs/d", integer},
		{"https://example.com/a/root.json", "https://example.com/b/n", `"id": "../b/n", ` + integer},
		{"https://example.com/root", "part#n", `"$id": "part", "items": {"$anchor": "n", ` + integer + `}`},
		{"https://example.com/root", "part", `"$id": "part", "$ref": "#/$defs/n", "$defs": {"n": {` + integer + `}}`},
	} {
		doc := `{"$id": "` + c.id + `", "items": {"$ref": "` + c.ref + `"}, "$defs": {"d": {` + c.part + `}}}`
		s, notes := Parse([]byte(doc))
		stored, _ := Parse(s.JSON())
		if len(notes) > 0 || !s.RefersByID || s.Type.String() != "integer[]" || !value.Equal(stored.Doc, s.Doc) {
			t.Errorf("%s gives %s, %v", doc, s.JSON(), notes)
		}
	}
	for _, ref := range []string{"#n", "other.json", "https://example.com/other#/$defs/d", "", "#/$defs/e"} {
		doc := `{"$ref": "` + ref + `", "$defs": {"d": {"$id": "part", "$anchor": "n"}}, "const": {"$anchor": "n"}}`
		if s, notes := Parse([]byte(doc)); len(notes) != 1 || s.RefersByID {
			t.Errorf("%s gives %v", doc, notes)
		}
	}
}
