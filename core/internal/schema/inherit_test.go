package schema

import (
	"fmt"
	"slices"
	"testing"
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
