package workflow

// Value is the kind of a step whose output is the value of a template.
const Value Kind = "value"

func init() {
	register(&Description{
		Kind: Value,
		key: key{
			doc:    "A template, whose value is the step's output.",
			schema: templateSchema,
			form:   formField{hint: "What this step gives to later ones."},
		},
		read:    func(_ *parser, o *object, s *Step) { s.Template = o.template("value") },
		Title:   "Work out a value",
		Starter: `{"id": "value", "value": ""}`,
		Look: Look{
			Summary: "works out a value",
			Purpose: "Works out a value from what came before.",
			Icon:    "M3.5 6h9m-9 4h9",
		},
		docs: kindDocs{
			guide:  "`\"value\": …`",
			takes:  "a template",
			output: "its value",
		},
	})
}
