package workflow

import "github.com/wf/wf/core/internal/expr"

// Start is the kind of a step that creates a run of its own, and doesn't wait for it.
const Start Kind = "start"

// Child is the Step.Settings of a start step.
type Child struct {
	// Deployment is an id, and never a template.
	Deployment string
	// Key is nil for a step that creates a run each time.
	Key *expr.Template
}

var startKey = key{
	name:    "key",
	doc:     "A template that gives text or a number. A key that has started a run of the deployment before starts none.",
	schema:  templateSchema,
	form:    formField{hint: "A key that has started a run of the deployment before starts none."},
	aliases: []string{"idempotency_key"},
}

func init() {
	register(&Description{
		Kind: Start,
		key: key{
			doc:    "The id of the deployment of which to start a separate run.",
			schema: stringSchema,
			form: formField{
				label:   "Deployment",
				hint:    "The deployment of which to start a separate run.",
				control: deploymentControl,
			},
		},
		otherKeys: []key{inputKey, startKey},
		read:      readStart,
		Title:     "Start a separate run",
		Starter:   `{"id": "start", "start": "", "input": {}}`,
		Look: Look{
			Detail:  func(s *Step) string { return s.Child().Deployment },
			Summary: "starts {detail}",
			Purpose: "Starts a separate run, and doesn't wait for it.",
			Icon:    "M5 3l8 5-8 5z",
			Shape:   Framed,
		},
		docs: kindDocs{
			guide:  "`\"start\": deployment, \"input\": {…}, \"key\": …` starts a separate run, once per key (topic `start`).",
			takes:  "a deployment's id",
			output: "`{id, created}`",
		},
	})
}

// Child returns what a start step starts, and the zero Child for any other.
func (s *Step) Child() Child {
	child, _ := s.Settings.(Child)
	return child
}

func readStart(p *parser, o *object, s *Step) {
	deployment, ok := typed[string](o, "start", "a deployment's id")
	s.Broken = !ok
	key := o.template("key")
	key.MarkAsKey()
	if o.values["key"] == "" {
		p.problem(o.at("key"), `"key" can't be empty; to start a run every time, leave it out`)
	}
	s.Settings = Child{Deployment: deployment, Key: key}
	s.Input = o.input()
}
