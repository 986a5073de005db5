package workflow

// Subworkflow is the kind of a step that runs a saved workflow as part of this run.
const Subworkflow Kind = "workflow"

var versionKey = key{
	name:   "version",
	doc:    "The subworkflow's. Default: the latest.",
	schema: countSchema,
	form:   formField{hint: "Default: the latest."},
}

func init() {
	register(&Description{
		Kind: Subworkflow,
		key: key{
			doc:    "A saved workflow's id.",
			schema: stringSchema,
			form:   formField{hint: "The saved workflow to run.", control: workflowControl},
		},
		otherKeys: []key{inputKey, versionKey},
		read:      readSubworkflow,
		Title:     "Run another workflow",
		Starter:   `{"id": "run_workflow", "workflow": "", "input": {}}`,
		Look: Look{
			Detail:  func(s *Step) string { return s.Workflow },
			Summary: "runs {detail}",
			Purpose: "Runs another workflow.",
			Shape:   Framed,
		},
		docs: kindDocs{
			guide:  "`\"workflow\": name, \"input\": {…}`",
			takes:  "a workflow's name",
			output: "that workflow's",
		},
	})
}

func readSubworkflow(_ *parser, o *object, s *Step) {
	name, ok := typed[string](o, "workflow", "an artifact's id")
	s.Workflow = name
	s.Broken = !ok
	s.Version = o.count("version", 0)
	s.Input = o.input()
}
