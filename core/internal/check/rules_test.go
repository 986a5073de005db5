package check

import (
	"slices"
	"testing"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

func TestEveryKindHasRules(t *testing.T) {
	for _, kind := range workflow.Kinds() {
		rules := rulesByKind[kind]
		if rules == nil {
			t.Errorf("the kind %q has no rules: add a file that registers them, as kind_sleep.go does", kind)
			continue
		}
		if len(workflow.Describe(kind).Blocks) > 0 && rules.flow == nil {
			t.Errorf("the kind %q has blocks, so its rules need a flow that leads into them", kind)
		}
	}
}

// childCatalog has one subworkflow and one recipe, whatever their names.
type childCatalog struct{ subworkflow, recipe *Program }

func (c childCatalog) Workflow(string, int) (*Program, *Miss) { return c.subworkflow, nil }

func (c childCatalog) Capability(ref workflow.Ref) (*Contract, *Miss) {
	return &Contract{Ref: ref, Input: schema.Any, Output: schema.Any, Outcomes: []string{workflow.OK}, Recipe: c.recipe}, nil
}

func TestAProgramNeedsTheFeaturesOfItsChildren(t *testing.T) {
	programOf := func(catalog Catalog, steps string, needs ...string) *Program {
		doc, err := value.Decode([]byte(`{"name": "w", "steps": [` + steps + `]}`))
		if err != nil {
			t.Fatal(err)
		}
		w, parsed := workflow.Parse(doc, 10)
		w.Needs = needs
		program, problems := Check(w, parsed, catalog)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		return program
	}
	catalog := childCatalog{subworkflow: programOf(nil, "", "a", "c"), recipe: programOf(nil, "", "d")}
	parent := programOf(catalog, `{"id": "x", "use": "s.recipe"}, {"id": "y", "workflow": "child"}`, "b", "c")
	if want := []string{"a", "b", "c", "d"}; !slices.Equal(parent.Needs, want) {
		t.Errorf("got %v, want %v", parent.Needs, want)
	}
	if want := []string{"b", "c"}; !slices.Equal(parent.Workflow.Needs, want) {
		t.Errorf("the check changed the workflow's own list to %v", parent.Workflow.Needs)
	}
}
