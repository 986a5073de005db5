package workflow

import "time"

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

// Retry says how a failed call is repeated.
type Retry struct {
	// Attempts counts the first attempt too, so 1 means no retry.
	Attempts int
	// Backoff is the wait after the first failure.
	Backoff time.Duration
}

// The defaults of the keys of "retry".
const (
	defaultAttempts = 3
	defaultBackoff  = time.Second
)

var refObject = newObjectType("ref", `"use", if not a name,`, []key{
	{name: "source", doc: "The source's id.", schema: stringSchema, required: true},
	{name: "capability", doc: "The capability's name in that source.", schema: stringSchema, required: true},
})

var retryObject = newObjectType("retry", `"retry"`, []key{
	{
		name:    "attempts",
		doc:     "In all. Default: 3.",
		schema:  countSchema,
		aliases: []string{"retries", "max_attempts", "max"},
	},
	{
		name:    "backoff",
		doc:     `The wait after the first failure, which then doubles. Default: "1s".`,
		schema:  durationSchema,
		aliases: []string{"delay"},
	},
})

func init() {
	register(&Description{
		Kind: Use,
		key: key{
			doc:     "The capability to call.",
			schema:  `{"anyOf": [` + stringSchema + `, ` + refObject.ref() + `]}`,
			aliases: []string{"tool", "capability", "call", "action", "run"},
		},
		otherKeys: []key{
			inputKey,
			timeoutKey,
			{
				name:    "retry",
				doc:     "How a failed call is repeated.",
				schema:  retryObject.ref(),
				aliases: []string{"retries"},
			},
			{
				name:   "idempotent",
				doc:    "Whether sending the call twice does no harm. Default: the source's word.",
				schema: booleanSchema,
			},
			outputSchemaKey,
		},
		objects: []*objectType{refObject, retryObject},
		read:    readUse,
		// Only the capability's contract knows them.
		successes: func(*Step) []string { return nil },
		Failures:  []string{InDoubt},
		Look: Look{
			Detail:  func(s *Step) string { return s.Capability.String() },
			Summary: DetailMark,
			Purpose: "Calls a capability of a source.",
			Icon:    "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z",
			Caption: DetailMark,
		},
		docs: kindDocs{
			guide: "`\"use\": name, \"input\": {…}`; also `\"retry\": {\"attempts\": 3, \"backoff\": \"1s\"}` " +
				"(on any error that the tool reports), `\"timeout\": \"30s\"`.",
			takes:     "a capability",
			output:    "the capability's",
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

func readRetry(p *parser, step *object) Retry {
	retry := Retry{Attempts: 1, Backoff: defaultBackoff}
	if !step.has("retry") {
		return retry
	}
	if n, isCount := step.values["retry"].(int64); isCount && n > 0 {
		d := p.problem(step.at("retry"), `"retry" is an object: {"attempts": %d}`, n)
		d.Fix = Put("replace", d.Path, map[string]any{"attempts": n})
		return retry
	}
	o := step.child("retry", retryObject)
	if o == nil {
		return retry
	}
	retry.Attempts = o.count("attempts", defaultAttempts)
	backoff := o.duration("backoff")
	if backoff == nil {
		return retry
	}
	// Unlike other durations, a backoff can't be an expression.
	wait, err := ParseDuration(backoff.Source)
	if err != nil {
		p.problem(backoff.Path, "%v", err)
		return retry
	}
	retry.Backoff = wait
	return retry
}
