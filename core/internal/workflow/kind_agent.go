package workflow

import (
	"strings"

	"github.com/wf/wf/core/internal/schema"
)

// Agent is the kind of a step in which a model chooses among tools until it has an answer.
const Agent Kind = "agent"

// ChatCapability is what an agent calls on its model's source for each turn.
const ChatCapability = "chat"

// AgentSettings are the Settings of an agent step. The step's Input has the keys
// that go to the model: see requestKeys.
type AgentSettings struct {
	// Turn is the part that calls the model.
	Turn  *Step
	Tools []*Tool
	// Schema is nil where the answer is free text.
	Schema   *schema.Schema
	MaxTurns int
	// MaxTotalTokens is 0 for no limit.
	MaxTotalTokens int
	// MaxResultBytes is the length at which a tool's result is cut.
	MaxResultBytes int
}

// AgentOf returns the settings of an agent step, and nil for a step of another kind or one that is Broken.
func AgentOf(s *Step) *AgentSettings {
	settings, _ := s.Settings.(*AgentSettings)
	return settings
}

// The defaults of an agent's limits.
const (
	defaultMaxTurns       = 10
	defaultMaxResultBytes = 32 << 10
)

// requestKeys are the keys of "agent" that are templates for the model's call.
var requestKeys = []string{"system", "prompt", "messages", "files", "max_tokens", "temperature"}

var agentObject = newObjectType("agent", `"agent"`, []key{
	{
		name:     "model",
		doc:      "The id of a model source.",
		schema:   stringSchema,
		required: true,
		aliases:  []string{"llm", "source", "use"},
		form:     formField{hint: "A source of the kind model.", control: modelControl},
	},
	{
		name:    "system",
		doc:     "The instructions: a template.",
		schema:  stringSchema,
		aliases: []string{"instructions", "system_prompt"},
		form: formField{
			label:    "Instructions",
			hint:     "They hold for the whole conversation.",
			control:  proseControl,
			isCommon: true,
		},
	},
	{
		name:    "prompt",
		doc:     "The task or the question: a template.",
		schema:  stringSchema,
		aliases: []string{"input", "task", "message"},
		form:    formField{hint: "The task or the question.", control: proseControl, isCommon: true},
	},
	{
		name:    "messages",
		doc:     `A conversation to continue, such as an earlier agent's "messages". A "prompt" is added to its end.`,
		schema:  `{"type": ["string", "array"]}`,
		form:    formField{control: expressionControl},
		aliases: []string{"history"},
	},
	{
		name:   "files",
		doc:    `Stored files that go with "prompt".`,
		schema: `{"type": ["string", "array"]}`,
		form:   formField{control: expressionControl},
	},
	{
		name:   "tools",
		doc:    "What the model may call: the names of capabilities, or objects.",
		schema: `{"type": "array", "items": {"anyOf": [` + stringSchema + `, ` + toolObject.ref() + `]}}`,
		form:   formField{hint: "What the model may call.", control: toolsControl, isCommon: true},
	},
	{
		name:   "schema",
		doc:    `JSON Schema of the answer, which is then the output's "value".`,
		schema: jsonSchemaSchema,
		form: formField{
			label:    "Fields of the answer",
			hint:     "Later steps read them under value. Without any, the answer is text.",
			isCommon: true,
		},
		aliases: []string{"output_schema", "response_format"},
	},
	{
		name:    "max_turns",
		doc:     "The step fails if the model has no answer after this many turns. Default: 10.",
		schema:  countSchema,
		aliases: []string{"max_iterations", "max_steps"},
	},
	{name: "max_total_tokens", doc: "The step fails if the model has no answer after this many tokens in all.", schema: countSchema},
	{name: "max_result_bytes", doc: "The model gets only this much of a tool's result. Default: 32768.", schema: countSchema},
	{
		name:   "max_tokens",
		doc:    "The longest reply in one turn.",
		schema: `{"type": ["integer", "string"]}`,
		form:   formField{control: expressionControl},
	},
	{
		name:   "temperature",
		doc:    "How much the model's replies vary.",
		schema: `{"type": ["number", "string"]}`,
		form:   formField{control: expressionControl},
	},
	{name: "turn_timeout", doc: `How long one turn may take. Default: "5m".`, schema: durationSchema},
})

func init() {
	register(&Description{
		Kind:      Agent,
		key:       key{doc: "A model that calls tools until it has an answer.", schema: agentObject.ref()},
		otherKeys: []key{timeoutKey, retryKey},
		objects:   []*objectType{agentObject, toolObject, refObject, retryObject, notifyObject},
		read:      readAgent,
		Blocks:    []string{"agent/tools/*/notify/steps"},
		Failures:  []string{TimedOut, InDoubt},
		Title:     "AI agent",
		Starter:   `{"id": "agent", "agent": {"model": "", "prompt": ""}}`,
		Look: Look{
			Detail:      agentDetail,
			Summary:     "asks {detail}",
			BareSummary: "asks a model",
			Purpose:     "Lets a model call tools until it has an answer.",
			Icon:        "M2 3h12v8H7l-3 3v-3H2zM5.5 7h.01M8 7h.01M10.5 7h.01",
		},
		docs: kindDocs{
			guide: "`" + `"agent": {"model": "ai", "system", "prompt", "schema", "tools": ["shop.get", {"use", "input", "approve": true}]}` +
				"`: a model calls tools, and gives `{text, value, messages}`. It can't change a tool's `input` (topic `agents`). " +
				"For one reply, `use` a model source's `generate` or `extract` (topic `model`).",
			takes:  "a model, a prompt and tools",
			output: "`{text, value, turns, usage, messages}`",
		},
	})
}

// agentDetail names the model and the tools.
func agentDetail(s *Step) string {
	agent := AgentOf(s)
	if agent == nil {
		return ""
	}
	var names []string
	for _, tool := range agent.Tools {
		names = append(names, tool.Name)
	}
	if names == nil {
		return agent.Turn.Capability.Source
	}
	return agent.Turn.Capability.Source + " with " + strings.Join(names, ", ")
}

func readAgent(p *parser, step *object, s *Step) {
	s.Timeout = step.duration("timeout")
	o := step.child("agent", agentObject)
	if o == nil {
		s.Broken = true
		return
	}
	s.Input = p.template(readRequest(o), o.path)
	s.Settings = &AgentSettings{
		Turn:           readTurn(p, step, o, s),
		Tools:          readTools(p, o, s),
		Schema:         o.schema("schema"),
		MaxTurns:       o.count("max_turns", defaultMaxTurns),
		MaxTotalTokens: o.count("max_total_tokens", 0),
		MaxResultBytes: o.count("max_result_bytes", defaultMaxResultBytes),
	}
}

// readRequest returns those of the agent's keys that go to the model.
func readRequest(o *object) map[string]any {
	request := map[string]any{}
	for _, name := range requestKeys {
		if o.has(name) {
			request[name] = o.values[name]
		}
	}
	switch {
	case o.has("prompt") || o.hasUnknownKey:
	case !o.has("messages"):
		o.p.problem(o.path, `an agent needs a "prompt", or "messages" to continue`)
	case o.has("files"):
		o.p.problem(o.at("files"), `"files" go with a "prompt"; in "messages", a user's message has its own`)
	}
	return request
}

// readTurn makes the part that calls the model. The step's "retry" is for that call.
func readTurn(p *parser, step, agent *object, s *Step) *Step {
	turn := s.addPart(Use, agent.path)
	turn.namePath = agent.at("model")
	turn.Capability = Ref{Source: agent.text("model"), Name: ChatCapability}
	turn.Broken = turn.Capability.Source == ""
	turn.Input = s.Input
	turn.Timeout = agent.duration("turn_timeout")
	turn.Retry = readRetry(p, step)
	isMissing := !agent.has("model") && !agent.hasUnknownKey
	if isMissing || agent.values["model"] == "" {
		p.problem(agent.path, `an agent needs a "model", which is the id of a source of the kind "model"`)
	}
	return turn
}
