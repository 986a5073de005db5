package expr

import (
	"strings"
	"testing"
)

// completingWorld is a world in which no step has ended.
type completingWorld struct{ world }

func (completingWorld) Earlier(string) []string { return nil }

// A suggestion replaces only what stands just before the cursor.
func FuzzCompletion(f *testing.F) {
	for _, seed := range []string{"${", "a ${input.o.", "${input.nums.map(x, x > 1 ? [r'\\', {'k': input.?la", "${'}' + has(inp"} {
		f.Add(seed)
	}
	env := completingWorld{sample()}
	f.Fuzz(func(t *testing.T, text string) {
		got := Complete(env, text)
		if !strings.HasSuffix(text, got.Replaces) || !strings.HasSuffix(got.Replaces, got.Word) {
			t.Errorf("it replaces %q, with the word %q", got.Replaces, got.Word)
		}
		for _, item := range got.Items {
			if item.Insert == "" || strings.Contains(item.Insert, cursorName) {
				t.Errorf("it suggests %+v", item)
			}
		}
	})
}

// After a step has been renamed, the text still parses, and the old name is gone.
func FuzzRename(f *testing.F) {
	f.Add(`é ${steps.a.b + steps['a'].c} ${has(steps.a) && "a" in errors ? steps.?a : [1].map(steps, steps.a)}`)
	f.Add("${(steps) . a} ${steps[r'''a''']} ${steps[?'a']} ${has(steps.a.b)}")
	f.Fuzz(func(t *testing.T, text string) {
		template, problems := Parse(text, "")
		if len(problems) > 0 {
			return
		}
		for _, name := range []string{"next", "next-one"} {
			renamed, isSure := template.Rename(NewNames{Steps: map[string]string{"a": name}})
			after, problems := Parse(renamed, "")
			if len(problems) > 0 {
				t.Fatalf("%q doesn't parse: %s", renamed, problems[0].Message)
			}
			if again, _ := after.Rename(NewNames{Steps: map[string]string{"a": "other"}}); isSure && again != renamed {
				t.Errorf("%q still reads the old name", renamed)
			}
		}
	})
}
