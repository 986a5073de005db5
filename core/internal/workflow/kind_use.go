package workflow

// Use is the kind of a step that calls a capability.
const Use Kind = "use"

// Ref names a capability: by Source and Name, or by a qualified Name alone.
type Ref struct{ Source, Name string }

// String returns the qualified name, such as "gh.list_issues".
func (r Ref) String() string {
	if r.Source == "" {
		return r.Name
	}
	return r.Source + "." + r.Name
}

var refObject = newObjectType("ref", `"use", if not a name,`, []key{
	{name: "source", doc: "The source's id.", schema: stringSchema, required: true},
	{name: "capability", doc: "The capability's name in that source.", schema: stringSchema, required: true},
})

var useSchema = `{"anyOf": [` + stringSchema + `, ` + refObject.ref() + `]}`

// The keys that an agent's tool has too.
var (
	retryKey = key{
		name:    "retry",
		doc:     "How a failed call is repeated.",
		schema:  retryObject.ref(),
		aliases: []string{"retries"},
	}
	idempotentKey = key{
		name:   "idempotent",
		doc:    "Whether sending the call twice does no harm. Default: the source's word.",
		schema: booleanSchema,
		form:   formField{label: "Safe to repeat"},
	}
)

func init() {
	register(&Description{
		Kind: Use,
		key: key{
			doc:     "The capability to call.",
			schema:  useSchema,
			form:    formField{label: "Capability", hint: "Type to search the sources.", control: capabilityControl},
			aliases: []string{"tool", "capability", "call", "action", "run"},
		},
		otherKeys: []key{
			inputKey,
			timeoutKey,
			retryKey,
			{
				name:    "pages",
				doc:     "Repeats the call for each page of a long list, and gives all the items.",
				schema:  pagesObject.ref(),
				aliases: []string{"paginate", "pagination", "paging"},
			},
			idempotentKey,
			outputSchemaKey,
		},
		objects: []*objectType{refObject, retryObject, pagesObject},
		read:    readUse,
		// Only the capability's contract knows them.
		successes: func(*Step) []string { return nil },
		Failures:  []string{InDoubt},
		Title:     "Call a capability",
		Look: Look{
			Detail:  func(s *Step) string { return s.Capability.String() },
			Summary: DetailMark,
			Purpose: "Calls a capability of a source.",
			Icon:    "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z",
			Caption: DetailMark,
		},
		docs: kindDocs{
			guide:     "`\"use\": name, \"input\": {…}`; also `\"timeout\": \"30s\"`, `\"retry\": {\"attempts\": 3}`, and `pages` for a paged list (topic `paging`).",
			takes:     "a capability",
			output:    "the capability's; with `pages`, a list",
			successes: "its own (default `ok`)",
		},
	})
}

func readUse(p *parser, o *object, s *Step) {
	readCapability(p, o, s)
	s.Input = o.input()
	s.Timeout = o.duration("timeout")
	s.OutputSchema = o.schema("output_schema")
	if idempotent, ok := o.boolean("idempotent"); ok {
		s.Idempotent = &idempotent
	}
	s.Retry = readRetry(p, o)
	s.Pages = readPages(p, o)
}

func readCapability(p *parser, step *object, s *Step) {
	if name, ok := step.values["use"].(string); ok {
		s.Capability.Name = name
		return
	}
	o := step.child("use", refObject)
	if o == nil {
		s.Broken = true
		return
	}
	s.Capability = Ref{Source: o.text("source"), Name: o.text("capability")}
	s.Broken = s.Capability.Source == "" || s.Capability.Name == ""
	if s.Broken && !o.hasUnknownKey {
		p.problem(step.at("use"), `"use" needs both "source" and "capability"`)
	}
}
