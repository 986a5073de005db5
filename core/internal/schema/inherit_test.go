package schema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMembersThatInheritFromTheirChoiceKeepItsFields(t *testing.T) {
	const (
		fields = `"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}`
		choice = `"oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}]`
		heir   = `{"allOf": [{"$ref": "#/$defs/%s"}, {"required": ["%s"], "properties": {"%[2]s": {"type": "integer"}}}]}`
	)
	for form, pet := range map[string]string{
		"side by side": `{` + fields + `, ` + choice + `}`,
		"in an allOf":  `{"allOf": [{` + fields + `}, {` + choice + `}]}`,
		"nullable":     `{"nullable": true, ` + fields + `, ` + choice + `}`,
		"two levels":   `{` + fields + `, "oneOf": [{"$ref": "#/$defs/Furry"}]}, "Furry": {"$ref": "#/$defs/Pet", ` + choice + `}`,
	} {
		parent := map[bool]string{true: "Furry", false: "Pet"}[form == "two levels"]
		defs := fmt.Sprintf(`"Pet": %s, "Cat": %s, "Dog": %s`, pet, fmt.Sprintf(heir, parent, "lives"), fmt.Sprintf(heir, parent, "bones"))
		for root, want := range map[string][]string{"Pet": {"[lives name]", "[bones name]"}, "Cat": {"[lives name]"}, "Dog": {"[bones name]"}} {
			first, notes := Parse([]byte(`{"$ref": "#/$defs/` + root + `", "$defs": {` + defs + `}}`))
			again, _ := Parse(first.JSON())
			if !bytes.Equal(first.JSON(), again.JSON()) {
				t.Errorf("%s, from %s: it reads back as %s", form, root, again.JSON())
			}
			for _, s := range []*Schema{first, again} {
				var got []string
				for _, variant := range s.Type.NonNull().Variants() {
					got = append(got, fmt.Sprint(variant.Names()))
				}
				if !slices.Equal(got, want) || notes != nil {
					t.Errorf("%s, from %s: the fields are %v, with the notes %v", form, root, got, notes)
				}
				for text, valid := range map[string]bool{`{"name": "a", "lives": 9}`: root != "Dog", `{"lives": 9}`: false, `{"name": "a"}`: false} {
					if issues := s.Validate(decoded(text)); valid != (issues == nil) {
						t.Errorf("%s, from %s: %s gives %v", form, root, text, issues)
					}
				}
			}
		}
	}
}

func TestAnyWebOfReferencesIsNormalisedForGood(t *testing.T) {
	webs := rapid.Custom(func(t *rapid.T) string {
		text := `{"$ref": "#/$defs/a", "$defs": {"a": S, "b": S, "c": S}}`
		for budget := 8; strings.Contains(text, "S"); budget-- {
			part := pick(t, `{"$ref": R}`, `{"$ref": R}`, `{"required": ["x"]}`)
			if budget > 0 {
				part = pick(t, part, `{"anyOf": [S, S]}`, `{"allOf": [S, S]}`, `{"$ref": R, "oneOf": [S]}`, `{"nullable": true, "allOf": [S]}`)
			}
			text = strings.Replace(text, "S", strings.Replace(part, "R", pick(t, `"#/$defs/a"`, `"#/$defs/b"`, `"#/$defs/c"`, `"#"`), 1), 1)
		}
		return text
	})
	for seed := range 500 {
		s, _ := Parse([]byte(webs.Example(seed)))
		s.Validate(decoded("{}"))
		if again, notes := Parse(s.JSON()); notes != nil || (again.Validate(decoded("{}")) == nil) != (s.Validate(decoded("{}")) == nil) {
			t.Fatalf("%s reads back as %s, with %v", webs.Example(seed), again.JSON(), notes)
		}
	}
}
