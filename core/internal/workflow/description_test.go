package workflow

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	doc, err := value.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func parseSteps(t *testing.T, steps string) (*Workflow, []diag.Diagnostic) {
	t.Helper()
	return Parse(decode(t, `{"name": "w", "steps": [`+steps+`]}`), 100)
}

func TestEveryDescriptionIsComplete(t *testing.T) {
	for _, d := range kinds.listed {
		texts := []string{d.Look.Summary, d.Look.Purpose, d.docs.guide, d.docs.takes}
		if d.read == nil || slices.Contains(texts, "") {
			t.Errorf("%s needs read, Look.Summary, Look.Purpose, docs.guide and docs.takes", d.Kind)
		}
	}
	for _, k := range allKeys() {
		if k.doc == "" || k.schema == "" {
			t.Errorf("the key %q needs a doc and a schema", k.name)
		}
	}
	// An object that no description lists would have features that this wf doesn't claim.
	generated := decode(t, DocumentSchema())
	for _, rest := range strings.Split(DocumentSchema(), `"$ref": "#`)[1:] {
		pointer, _, _ := strings.Cut(rest, `"`)
		if _, err := value.At(generated, pointer); err != nil {
			t.Errorf("no description lists %s in its objects", pointer)
		}
	}
}

func TestEveryKindHasAStarterOfThatKind(t *testing.T) {
	for _, kind := range Kinds() {
		d := Describe(kind)
		if d.Title == "" {
			t.Errorf("%q needs a Title", kind)
		}
		if kind == Use {
			continue
		}
		w, _ := parseSteps(t, d.Starter)
		if len(w.Body.Steps) != 1 || w.Body.Steps[0].Kind != kind {
			t.Errorf("the Starter of %q is no step of that kind: %s", kind, d.Starter)
		}
	}
}

func TestTheBaselineIsFrozen(t *testing.T) {
	withoutFeature := 0
	for _, k := range allKeys() {
		if k.feature == "" {
			withoutFeature++
		}
	}
	const released = 57
	if len(baseline) != released || withoutFeature != released {
		t.Errorf("the baseline has %d names, and %d keys need no feature; both must stay %d, or an older wf misreads workflows",
			len(baseline), withoutFeature, released)
	}
}

// registerForTest adds a kind until the test ends.
func registerForTest(t *testing.T, d *Description) {
	saved := kinds
	t.Cleanup(func() { kinds = saved })
	kinds.byKind = maps.Clone(saved.byKind)
	kinds.listed = slices.Clone(saved.listed)
	register(d)
}

func registerZigzag(t *testing.T) {
	settings := newObjectType("zigzag", `"zigzag"`, []key{
		{name: "turns", doc: "How many.", schema: countSchema, forms: []string{"zigzag.turns.list"}},
		stepsKey,
	})
	registerForTest(t, &Description{
		Kind:      "zigzag",
		key:       key{doc: "A test.", schema: settings.ref(), aliases: []string{"slalom"}},
		otherKeys: []key{timeoutKey, {name: "as", doc: "A number here.", schema: countSchema}},
		objects:   []*objectType{settings},
		Blocks:    []string{"zigzag/steps"},
		read: func(p *parser, step *object, s *Step) {
			o := step.child("zigzag", settings)
			s.Settings = o.count("turns", 1)
			s.Blocks = []*Block{p.optionalBlock(o, s)}
		},
	})
}

func TestANewKindAndItsKeysNeedFeatures(t *testing.T) {
	registerZigzag(t)
	for steps, want := range map[string][]string{
		`{"id": "a", "use": "s.t", "timeout": "1s", "retry": {"attempts": 2}}`: nil,
		`{"id": "a", "zigzag": {}}, {"id": "b", "zigzag": {}}`:                 {"step.zigzag"},
		`{"id": "a", "use": "s.t", "retry": {"if": true, "max_backoff": "1m"}, "pages": {"items": [], "while": false, "next": {}}}`: {
			"pages.items", "pages.next", "pages.while", "retry.if", "retry.max_backoff", "step.use.pages",
		},
		`{"id": "a", "steps": [{"id": "b", "zigzag": {"turns": 2}, "timeout": "1s"}]}`: {
			"step.zigzag", "step.zigzag.timeout", "zigzag.turns",
		},
	} {
		w, problems := parseSteps(t, steps)
		if len(problems) > 0 || !slices.Equal(w.Needs, want) {
			t.Errorf("%s needs %v, with %v; want %v", steps, w.Needs, problems, want)
		}
	}
	for _, name := range []string{"step.zigzag", "step.zigzag.timeout", "zigzag.turns", "zigzag.turns.list"} {
		if !slices.Contains(Features(), name) {
			t.Errorf("Features lacks %s", name)
		}
	}
}

func TestOneDescriptionIsEnoughForANewKind(t *testing.T) {
	registerZigzag(t)
	const step = `{"id": "a", "zigzag": {"turns": 3, "steps": [{"id": "b", "value": 1}]}}`
	w, problems := parseSteps(t, step)
	if s := w.ByID["a"]; len(problems) > 0 || s.Kind != "zigzag" || s.Settings != 3 || len(s.Inner) != 1 {
		t.Errorf("got %+v, with %v", s, problems)
	}
	if lists := StepLists(decode(t, step)); len(lists) != 1 || lists[0].Path != "/zigzag/steps" {
		t.Errorf("the lists of steps are %v", lists)
	}
	for steps, want := range map[string]string{
		`{"id": "a"}`:                              `zigzag, or a "set"`,
		`{"id": "a", "slalom": {}}`:                `did you mean "zigzag"?`,
		`{"id": "a", "zigzag": {"truns": 1}}`:      `did you mean "turns"?`,
		`{"id": "a", "value": 1, "as": "x"}`:       `foreach or zigzag`,
		`{"id": "a", "zigzag": {}, "sleep": "1s"}`: `both "sleep" and "zigzag"`,
	} {
		if _, problems := parseSteps(t, steps); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s gives %v; want %s", steps, problems, want)
		}
	}
	for _, pointer := range []string{"/$defs/zigzag/properties/turns", "/$defs/step/properties/as/anyOf/1/minimum"} {
		if _, err := value.At(decode(t, DocumentSchema()), pointer); err != nil {
			t.Errorf("the schema lacks %s", pointer)
		}
	}
}

func TestKindsKeepTheirOrder(t *testing.T) {
	want := []Kind{Plain, Use, Value, Switch, Group, Foreach, Parallel, Interrupt, Subworkflow, Sleep, Fail}
	if got := Kinds(); !slices.Equal(got[:len(want)], want) {
		t.Errorf("got %q", got)
	}
}
