package workflow

import "github.com/wf/wf/core/internal/value"

// Parallel is the kind of a step that runs named blocks at the same time.
const Parallel Kind = "parallel"

var branchObject = newObjectType("branch", "a branch", []key{required(stepsKey), outputKey})

func init() {
	register(&Description{
		Kind: Parallel,
		key: key{
			doc:     "Branches that run side by side.",
			schema:  `{"type": "object", "additionalProperties": ` + branchObject.ref() + `}`,
			form:    formField{label: "Branches"},
			aliases: []string{"branches"},
		},
		objects:  []*objectType{branchObject},
		read:     readParallel,
		Blocks:   []string{"parallel/*/steps"},
		Branches: true,
		Title:    "Run in parallel",
		Starter:  `{"id": "both", "parallel": {"first": {"steps": []}, "second": {"steps": []}}}`,
		Look: Look{
			Summary: "side by side",
			Purpose: "Runs its branches at the same time.",
			Icon:    "M5 2.5v11M11 2.5v11",
			Caption: "in parallel",
		},
		docs: kindDocs{
			guide:  "`\"parallel\": {\"a\": {\"steps\": […]}, …}` gives `{a, …}`.",
			takes:  "named blocks",
			output: "an object of their outputs",
		},
	})
}

func readParallel(p *parser, step *object, s *Step) {
	branches, ok := typed[map[string]any](step, "parallel", `an object of branches, such as {"a": {"steps": […]}}`)
	s.Broken = !ok
	for _, name := range value.Keys(branches) {
		path := value.Key(step.at("parallel"), name)
		if !isID(name) {
			p.problem(path, `a branch's name is made of A-Z, a-z, 0-9, "_" and "-", and starts with a letter or "_"`)
		}
		branch := branches[name]
		if list, isList := branch.([]any); isList {
			branch = map[string]any{"steps": list}
			d := p.problem(path, `a branch is an object: {"steps": […]}`)
			d.Fix = Put("replace", path, branch)
		}
		o := p.object(branch, path, branchObject)
		if o == nil {
			s.Broken = true
			continue
		}
		b := p.block(o, s)
		b.Name = name
		s.Blocks = append(s.Blocks, b)
	}
}
