package workflow

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
)

// Switch is the kind of a step that takes the first of its cases whose condition holds.
const Switch Kind = "switch"

// Case is one case of a switch.
type Case struct {
	// When is nil in the default case.
	When *expr.Template
	// Body is never nil, but may have no steps.
	Body *Block
	// Jump has an empty Target if the case doesn't jump.
	Jump Route
}

// Jumps reports whether the case has a "next" of its own.
func (c Case) Jumps() bool { return c.Jump.Target != "" }

// EndsWithDefaultCase reports whether the step has cases, and the last one has no condition.
func (s *Step) EndsWithDefaultCase() bool {
	return len(s.Cases) > 0 && s.Cases[len(s.Cases)-1].When == nil
}

var caseObject = newObjectType("case", "a case", []key{
	{
		name:    "when",
		doc:     "Only the last case may leave it out.",
		schema:  conditionSchema,
		form:    formField{hint: "The last case may have no condition, and then takes the rest.", isCommon: true},
		aliases: []string{"if", "condition"},
	},
	{
		name:    "next",
		doc:     `Where the case jumps: a step of the switch's block, or "$end".`,
		schema:  stringSchema,
		form:    formField{label: "Jump to", hint: "In place of steps of its own.", control: targetControl},
		aliases: nextAliases,
	},
	stepsKey,
	outputKey,
})

func init() {
	register(&Description{
		Kind: Switch,
		key: key{
			doc:     "The first case that matches jumps or runs its steps.",
			schema:  `{"type": "array", "items": ` + caseObject.ref() + `}`,
			form:    formField{label: "Cases"},
			aliases: []string{"cases"},
		},
		objects: []*objectType{caseObject},
		read:    readSwitch,
		Blocks:  []string{"switch/*/steps"},
		Title:   "Branch: if, else",
		Starter: `{"id": "choose", "switch": [{"when": "${true}", "steps": []}, {"steps": []}]}`,
		Look: Look{
			Summary: "chooses a way",
			Purpose: "Takes the first case whose condition holds.",
			Icon:    "M8 1.5L14.5 8 8 14.5 1.5 8z",
			Shape:   Diamond,
		},
		docs: kindDocs{
			guide:  "`\"switch\": [{\"when\": \"${…}\", \"steps\": […]}, {\"steps\": […]}]` gives the output of the first case that matches.",
			takes:  "cases",
			output: "that of the case taken",
		},
	})
}

func readSwitch(p *parser, step *object, s *Step) {
	list, ok := typed[[]any](step, "switch", `a list of cases, such as [{"when": "${…}", "next": "a"}]`)
	s.Broken = !ok
	for i, v := range list {
		o := p.object(v, value.Index(step.at("switch"), i), caseObject)
		if o == nil {
			continue
		}
		c := Case{When: o.template("when")}
		isLast := i == len(list)-1
		if c.When == nil && !isLast && !o.hasUnknownKey {
			p.problem(o.path, `only the last case may leave out "when"`)
		}
		if o.has("next") {
			c.Jump = p.route("", o.values["next"], o.at("next"))
		}
		c.Body = p.optionalBlock(o, s)
		s.Cases = append(s.Cases, c)
	}
}
