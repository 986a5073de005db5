package workflow

import (
	"cmp"
	"strings"
	"time"

	"github.com/wf/wf/core/internal/schema"
)

// Wait is the kind of a step that waits for an event. Its Template is the key, and its OutputSchema that of the payload.
const Wait Kind = "wait"

// WaitFeature is among the needs of every workflow and run that has a wait step.
const WaitFeature = stepScope + "." + string(Wait)

// Awaited is the Step.Settings of a wait step.
type Awaited struct {
	// Event is a name and never a template, so that a run can tell from its start which events must be kept for it.
	Event string
	// Since is how long before the run's start the event may have been sent.
	Since time.Duration
}

var waitObject = newObjectType("wait", `"wait"`, []key{
	{
		name:     "event",
		doc:      "The event's name. It is not a template.",
		schema:   stringSchema,
		required: true,
		aliases:  []string{"name", "signal", "for"},
		form:     formField{hint: "The event's name."},
	},
	{
		name:    "key",
		doc:     "What the event is about, such as an order's id: a template.",
		schema:  templateSchema,
		aliases: []string{"id", "match"},
		form:    formField{hint: "What the event is about, such as an order's id.", isCommon: true},
	},
	{
		name:    "schema",
		doc:     "JSON Schema of the payload. An event that doesn't fit is passed over.",
		schema:  jsonSchemaSchema,
		aliases: []string{"output_schema", "payload"},
		form:    formField{label: "Fields of the payload", hint: "An event that doesn't fit is passed over."},
	},
	{name: "since", doc: `How long before the run's start the event may have been sent, such as "1h".`, schema: durationSchema},
	timeoutKey,
})

func init() {
	register(&Description{
		Kind:      Wait,
		key:       key{doc: "Waits for an event, and gives its payload.", schema: waitObject.ref(), aliases: []string{"wait_for", "event", "signal"}},
		otherKeys: []key{timeoutKey},
		objects:   []*objectType{waitObject},
		read:      readWait,
		Failures:  []string{TimedOut},
		Title:     "Wait for an event",
		Starter:   `{"id": "wait", "wait": {"event": "done", "key": "${run.id}", "timeout": "1d"}}`,
		Look: Look{
			Detail:  func(s *Step) string { return s.Awaited().Event },
			Summary: "waits for {detail}",
			Purpose: "Waits for an event.",
			Icon:    "M3 11.5h10l-1.3-2V6.2a3.7 3.7 0 0 0-7.4 0v3.3zM6.7 14h2.6",
			Shape:   Slanted,
		},
		docs: kindDocs{
			guide:  "`\"wait\": {\"event\": \"paid\", \"key\": \"${input.id}\", \"timeout\": \"3d\"}` gives the payload of that event, once it is sent (topic `events`).",
			takes:  "[an event](events.md#waiting-for-an-event)",
			output: "its payload",
		},
	})
}

// Awaited returns what a wait step waits for, and the zero Awaited for any other.
func (s *Step) Awaited() Awaited {
	awaited, _ := s.Settings.(Awaited)
	return awaited
}

func readWait(p *parser, step *object, s *Step) {
	given := step.values["wait"]
	if text, isText := given.(string); isText {
		reportWaitText(p, step.at("wait"), text)
		s.Broken = true
		return
	}
	o := p.object(given, step.at("wait"), waitObject)
	if o == nil {
		s.Broken = true
		return
	}
	since, _ := o.fixedDuration("since")
	s.Settings = Awaited{Event: readEventName(p, o), Since: since}
	s.Template = o.template("key")
	s.Template.MarkAsKey()
	if o.values["key"] == "" {
		p.problem(o.at("key"), `"key" can't be empty; to wait for an event without a key, leave it out`)
	}
	s.OutputSchema = cmp.Or(o.schema("schema"), schema.Any)

	// As with an interrupt, the timeout may stand inside or beside.
	if o.has("timeout") && step.has("timeout") {
		p.problem(step.at("timeout"), `"timeout" is given both here and in "wait"`)
	}
	s.Timeout = cmp.Or(o.duration("timeout"), step.duration("timeout"))
}

// reportWaitText is for a "wait" that is a string. Other workflow languages write a sleep so.
func reportWaitText(p *parser, path, text string) {
	_, durationErr := ParseDuration(text)
	_, timeErr := ParseTime(text)
	if durationErr == nil || timeErr == nil || strings.Contains(text, "${") {
		d := p.problem(path, `"wait" waits for an event; to wait for a time, use "sleep"`)
		d.Fix = Rename(path, string(Sleep))
		return
	}
	d := p.problem(path, `"wait" is an object: {"event": …}`)
	d.Fix = Put("replace", path, map[string]any{"event": text})
}

func readEventName(p *parser, o *object) string {
	if !o.has("event") && !o.hasUnknownKey {
		p.problem(o.path, `"wait" needs the name of an "event"; to wait for a time, use "sleep"`)
	}
	name, ok := typed[string](o, "event", "a string")
	if !ok {
		return ""
	}
	if strings.Contains(name, "${") {
		p.problem(o.at("event"), `"event" is a name and not a template; put what varies into "key"`)
	} else if err := CheckEventName(name); err != nil {
		p.problem(o.at("event"), "%v", err)
	}
	return name
}
