package workflow

import "cmp"

// Interrupt is the kind of a step that waits for a person's answer.
const Interrupt Kind = "interrupt"

// roles are those that may answer an interrupt, the least first.
var roles = []string{"operator", "author", "admin"}

var roleKey = key{
	name:   "role",
	doc:    "The least role that may answer.",
	schema: `{"enum": ["operator", "author", "admin"]}`,
	form:   formField{label: "Who may answer"},
}

var interruptObject = newObjectType("interrupt", `"interrupt"`, []key{
	{
		name:    "message",
		doc:     "The question: a template.",
		schema:  templateSchema,
		aliases: []string{"prompt"},
		form:    formField{hint: "The question that the person sees.", control: proseControl, isCommon: true},
	},
	{
		name:   "request",
		doc:    "What to look at: a template.",
		schema: templateSchema,
		form:   formField{label: "Details", hint: "What the person needs to see in order to answer.", isCommon: true},
	},
	{
		name:    "resume_schema",
		doc:     "JSON Schema of the answer's payload.",
		schema:  jsonSchemaSchema,
		form:    formField{label: "Form", hint: "What the person fills in. It is the step's output.", isCommon: true},
		aliases: []string{"schema"},
	},
	{
		name:   "outcomes",
		doc:    "A list of names, or an object with the JSON Schema of each one's payload. Default: submitted.",
		schema: `{"type": ["array", "object"], "items": {"type": "string"}, "uniqueItems": true, "additionalProperties": ` + jsonSchemaSchema + `}`,
		form: formField{
			hint:     "The answers to choose from, such as approved and rejected. Default: submitted.",
			control:  outcomesControl,
			isCommon: true,
		},
		aliases: []string{"options"},
		forms:   []string{outcomeSchemasFeature},
	},
	{
		name:    "defaults",
		doc:     "What the answer's form holds at first: a template.",
		schema:  templateSchema,
		aliases: []string{"default", "prefill"},
		form:    formField{hint: "What the form holds at first."},
	},
	timeoutKey,
	roleKey,
	notifyKey,
})

func init() {
	register(&Description{
		Kind:       Interrupt,
		key:        key{doc: "A question, which waits for a person's answer.", schema: interruptObject.ref()},
		otherKeys:  []key{roleKey, timeoutKey},
		objects:    []*objectType{interruptObject, notifyObject},
		read:       readInterrupt,
		Blocks:     []string{"interrupt/notify/steps"},
		successes:  func(s *Step) []string { return s.Outcomes },
		Failures:   []string{TimedOut},
		AsksPerson: true,
		Title:      "Ask a person for approval",
		Starter: `{"id": "ask", "interrupt": {"message": "Do you approve?", "outcomes": ["approved", "rejected"]},
			"next": {"rejected": "$end"}}`,
		Look: Look{
			Detail:  templateDetail,
			Summary: "asks a person",
			Purpose: "Stops, and waits for a person's answer.",
			Icon:    "M8 2a2.7 2.7 0 1 0 .01 0M2.8 14a5.2 4.4 0 0 1 10.4 0",
			Caption: DetailMark,
			Shape:   Slanted,
		},
		docs: kindDocs{
			guide:     "`\"interrupt\"` waits for `run_resume {id, outcome, payload}`, and gives the payload, typed by its `resume_schema` (topic `approval`).",
			takes:     "a question",
			output:    "the answer's payload",
			successes: "its own",
		},
	})
}

func readInterrupt(p *parser, step *object, s *Step) {
	given := step.values["interrupt"]
	if message, isText := given.(string); isText {
		given = map[string]any{"message": message}
		d := p.problem(step.at("interrupt"), `"interrupt" is an object: {"message": …}`)
		d.Fix = Put("replace", d.Path, given)
	}
	o := p.object(given, step.at("interrupt"), interruptObject)
	if o == nil {
		s.Broken = true
		return
	}
	s.Template = o.template("message")
	s.Request = o.template("request")

	// These two keys may stand in the interrupt or beside it.
	for _, name := range []string{"role", "timeout"} {
		if o.has(name) && step.has(name) {
			p.problem(step.at(name), `%q is given both here and in "interrupt"`, name)
		}
	}
	s.Role = cmp.Or(o.choice("role", roles...), step.choice("role", roles...), "operator")
	s.Timeout = cmp.Or(o.duration("timeout"), step.duration("timeout"))
	readAnswers(p, o, s)
	readNotify(p, o, s)
}
