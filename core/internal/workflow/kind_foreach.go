package workflow

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/internal/schema"
)

// Foreach is the kind of a step that runs its block once for each item of a list.
const Foreach Kind = "foreach"

// reservedNames can't name an item. The list must not grow, since saved workflows may use any other name.
var reservedNames = []string{"input", "state", "steps", "errors", "run", "index", "true", "false", "null", "in"}

func init() {
	register(&Description{
		Kind: Foreach,
		key: key{
			doc:     "A list: the steps run once for each item.",
			schema:  `{"type": ["string", "array"]}`,
			form:    formField{label: "For each of", control: expressionControl},
			aliases: []string{"loop"},
		},
		otherKeys: []key{
			{
				name:   "as",
				doc:    "The name of a foreach's item. Default: item.",
				schema: stringSchema,
				form:   formField{label: "Name of the item", hint: "Default: item."},
			},
			{
				name:   "concurrency",
				doc:    "How many items run at once.",
				schema: countSchema,
				form:   formField{label: "Items at once", hint: "Default: 1."},
			},
			{
				name:   "on_error",
				doc:    "Whether a foreach goes on after a failed item.",
				schema: `{"enum": ["fail", "continue"]}`,
				form:   formField{label: "If an item fails", hint: "Default: fail."},
			},
			stepsKey,
			outputKey,
		},
		read:    readForeach,
		Blocks:  []string{"steps"},
		Title:   "Loop over a list",
		Starter: `{"id": "each", "foreach": "${[]}", "steps": []}`,
		Look: Look{
			Detail:  templateDetail,
			Summary: "for each of {detail}",
			Purpose: "Runs its steps once for each item of a list.",
			Icon:    "M13.5 8a5.5 5.5 0 1 1-2-4.2M12 1v3.2H8.8",
			Caption: "for each of {detail}",
		},
		docs: kindDocs{
			guide:  "`\"foreach\"` gives a list, in order; `\"on_error\": \"continue\"` makes it `[{ok, output?, error?}]`.",
			takes:  "a list",
			output: "a list, in item order",
		},
	})
}

func readForeach(p *parser, o *object, s *Step) {
	s.Template = o.template("foreach")
	s.As = cmp.Or(o.text("as"), "item")
	hidesVars := s.As == VarsVariable && p.workflow.Vars != nil
	if !schema.IsName(s.As) || hidesVars || slices.Contains(reservedNames, s.As) {
		p.problem(o.at("as"), `%q can't name the item; take a plain word, such as "row"`, s.As)
	}
	s.Concurrency = o.count("concurrency", 1)
	s.KeepGoing = o.choice("on_error", "fail", "continue") == "continue"
	s.Blocks = []*Block{p.block(o, s)}
}
