package workflow

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// CallVariable is the name under which Tool.Approve reads the call that the model has asked for.
const CallVariable = "call"

// The outcomes of the approval of a tool's call.
const (
	Approved = "approved"
	Rejected = "rejected"
)

// Tool is something that an agent's model may call.
type Tool struct {
	// Name is what the model calls it. No two tools of an agent have the same.
	Name string
	// Description is empty where the capability's or the workflow's own is used.
	Description string
	// Call is the part that does the work: a use or a subworkflow. Its Input has
	// the fields that the author has fixed, and is an object that is written out.
	Call *Step
	// Approve says whether a call needs a person's approval, and Approval is the
	// part that asks for it. Both are nil for a tool that never does.
	Approve  *expr.Template
	Approval *Step
}

var toolObject = newObjectType("tool", "a tool", []key{
	{
		name:    "use",
		doc:     "The capability to call.",
		schema:  useSchema,
		aliases: []string{"tool", "capability", "call"},
		form:    formField{label: "Capability", control: capabilityControl, isCommon: true},
	},
	{
		name:   "workflow",
		doc:    "A saved workflow's id.",
		schema: stringSchema,
		form:   formField{hint: "A saved workflow to call, in place of a capability.", control: workflowControl},
	},
	versionKey,
	{name: "name", doc: "What the model calls it. Default: the capability's or the workflow's name.", schema: stringSchema, aliases: []string{"id"}},
	{name: "description", doc: "Tells the model what it is for. Default: the capability's or the workflow's.", schema: stringSchema},
	{
		name:   "input",
		doc:    "Templates for the fields that the model neither sees nor can change.",
		schema: `{"type": "object"}`,
		form: formField{
			label:   "Fixed input",
			hint:    "The model neither sees nor can change these fields.",
			control: fixedInputControl,
		},
		aliases: []string{"with", "args", "arguments", "fixed"},
	},
	{
		name:   "approve",
		doc:    `Whether a person must approve a call: true, or a condition on "call.input".`,
		schema: conditionSchema,
		form: formField{
			label:    "Needs approval",
			hint:     "Whether a person must approve a call. A condition can read call.input.",
			isCommon: true,
		},
		aliases: []string{"approval", "confirm", "needs_approval", "require_approval"},
	},
	roleKey,
	notifyKey,
	timeoutKey,
	retryKey,
	idempotentKey,
})

// approvalSchema is that of the payload of an approval. It is closed, so that nobody takes it for a way to edit the call.
var approvalSchema, _ = schema.New(map[string]any{
	"type": "object",
	"properties": map[string]any{
		"reason": map[string]any{"type": "string", "description": "The model is told this if the call is rejected."},
	},
	"additionalProperties": false,
})

func readTools(p *parser, agent *object, s *Step) []*Tool {
	var tools []*Tool
	list, _ := typed[[]any](agent, "tools", "a list of tools")
	for i, given := range list {
		path := value.Index(agent.at("tools"), i)
		tool := readTool(p, given, path, s)
		if tool == nil {
			continue
		}
		hasSameName := func(other *Tool) bool { return other.Name == tool.Name }
		if !tool.Call.Broken && slices.ContainsFunc(tools, hasSameName) {
			p.problem(path, `two tools are called %q; give each its own "name"`, tool.Name)
		}
		tools = append(tools, tool)
	}
	return tools
}

// readTool returns nil if it can't be told what the tool calls.
func readTool(p *parser, given any, path string, s *Step) *Tool {
	name, isBareName := given.(string)
	if isBareName {
		given = map[string]any{"use": name}
	}
	o := p.object(given, path, toolObject)
	if o == nil {
		return nil
	}
	call := readToolCall(p, o, s)
	if call == nil {
		return nil
	}
	if isBareName {
		call.namePath = path
	}
	if call.Input.Fields == nil {
		p.problem(call.Input.Path, `a tool's "input" is an object that names each field which the model may not set`)
		call.Input = p.template(map[string]any{}, call.Input.Path)
	}
	tool := &Tool{
		Name:        cmp.Or(o.text("name"), call.Workflow, call.Capability.String()),
		Description: o.text("description"),
		Call:        call,
	}
	readApproval(o, s, tool)
	return tool
}

func readToolCall(p *parser, o *object, s *Step) *Step {
	if o.has("use") == o.has("workflow") {
		if !o.hasUnknownKey {
			p.problem(o.path, `a tool has either "use" or "workflow"`)
		}
		return nil
	}
	kind, other := Describe(Use), Describe(Subworkflow)
	if o.has("workflow") {
		kind, other = other, kind
	}
	for _, k := range other.otherKeys {
		if o.has(k.name) && !kind.takes(k.name) {
			p.problem(o.at(k.name), "%q goes only on a tool with %q", k.name, other.Kind)
		}
	}
	call := s.addPart(kind.Kind, o.path)
	kind.read(p, o, call)
	return call
}

func readApproval(o *object, s *Step, tool *Tool) {
	role := o.choice("role", roles...)
	if !o.has("approve") {
		if role != "" && !o.hasUnknownKey {
			o.p.problem(o.at("role"), `"role" says who may approve a call, so it needs "approve"`)
		}
		if o.has("notify") && !o.hasUnknownKey {
			o.p.problem(o.at("notify"), `"notify" tells of a call that awaits approval, so it needs "approve"`)
		}
		return
	}
	tool.Approve = o.template("approve")
	tool.Approval = s.addPart(Interrupt, o.path)
	tool.Approval.Outcomes = []string{Approved, Rejected}
	tool.Approval.ResumeSchema = approvalSchema
	tool.Approval.Role = cmp.Or(role, roles[0])
	readNotify(o.p, o, tool.Approval)
}
