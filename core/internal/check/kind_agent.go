package check

import (
	"cmp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Agent, &kindRules{resolve: resolveAgent, flow: agentFlow, check: checkAgent, output: agentOutput})
}

// usageType is that of the tokens which an agent has used, and of their cost if the model has a price.
var usageType = schema.ObjectOf(map[string]*schema.Type{
	"input_tokens":  schema.IntType,
	"output_tokens": schema.IntType,
	"cost":          schema.NumberType,
}, "cost")

func resolveAgent(c *checker, s *workflow.Step) {
	agent := workflow.AgentOf(s)
	if !agent.Turn.Broken {
		resolveModel(c, agent.Turn)
	}
	for _, tool := range agent.Tools {
		c.resolve(tool.Call)
	}
}

// resolveModel finds the capability that an agent calls for each turn.
func resolveModel(c *checker, turn *workflow.Step) {
	const advice = `"model" takes the id of a source of the kind "model"`
	contract, miss := c.catalog.Capability(turn.Capability)
	if contract == nil {
		c.reportMiss(turn, turn.KindPath(), asModelMiss(miss, advice))
		return
	}
	isChat := contract.Input.Type.Props["messages"] != nil && contract.Output.Type.Props["message"] != nil
	if !isChat || contract.Recipe != nil {
		c.report(turn, diag.Problem(diag.InvalidValue, turn.KindPath(), "%s is not a model's chat; %s", contract.Ref, advice))
		return
	}
	c.Contracts[turn] = contract
	c.Sources = append(c.Sources, contract.Source)
}

// asModelMiss turns a miss of a source's chat into one of the source. It ignores nil.
func asModelMiss(miss *Miss, advice string) *Miss {
	if miss == nil || miss.Code != diag.UnknownCapability {
		return miss
	}
	ofModel := &Miss{Code: miss.Code, Message: advice + ", which has a chat: " + miss.Message}
	if meant, _ := miss.Meant.(map[string]any); meant["capability"] == workflow.ChatCapability {
		ofModel.Meant = meant["source"]
	}
	return ofModel
}

func agentFlow(c *checker, f *stepFlow) {
	c.flow.link(f.inside, &f.done, f.innerWrites, f.succeeded)
	agent := workflow.AgentOf(f.step)
	if agent == nil {
		return
	}
	for _, part := range f.step.Parts {
		retryFlow(c, part)
		c.notifyFlow(f, part)
	}
	for _, tool := range agent.Tools {
		if tool.Approve != nil {
			c.flow.points[tool.Approve] = c.flow.bind(&f.run, approveVariables)
		}
	}
}

func checkAgent(c *checker, s *workflow.Step) {
	agent := workflow.AgentOf(s)
	if agent == nil {
		return
	}
	messages := c.messagesType(agent)
	request := schema.ObjectOf(map[string]*schema.Type{
		"system":      schema.StringType,
		"prompt":      schema.StringType,
		"messages":    messages,
		"files":       cmp.Or(filesOfMessage(messages), schema.DynType),
		"max_tokens":  schema.IntType,
		"temperature": schema.NumberType,
	}, "system", "prompt", "messages", "files", "max_tokens", "temperature")
	c.assign(c.running(s), s.Input, request, "agent")
	c.checkTimeout(agent.Turn)
	checkRetry(c, agent.Turn)
	for _, tool := range agent.Tools {
		c.checkTool(tool)
	}
}

// messagesType is the type of a conversation, as the model's source declares it.
func (p *Program) messagesType(agent *workflow.AgentSettings) *schema.Type {
	if contract := p.Contracts[agent.Turn]; contract != nil {
		return contract.Input.Type.Props["messages"]
	}
	return schema.ListOf(schema.DynType)
}

// filesOfMessage returns the type of a message's "files", or nil if the source doesn't declare one.
func filesOfMessage(messages *schema.Type) *schema.Type {
	if messages.Items == nil {
		return nil
	}
	return messages.Items.Props["files"]
}

func agentOutput(c *checker, s *workflow.Step) *schema.Type { return c.AgentOutput(s) }

// AgentOutput returns the type of an agent step's output.
func (p *Program) AgentOutput(s *workflow.Step) *schema.Type {
	agent := workflow.AgentOf(s)
	fields := map[string]*schema.Type{
		"text":     schema.StringType,
		"turns":    schema.IntType,
		"usage":    usageType,
		"messages": p.messagesType(agent),
	}
	if agent.Schema != nil {
		fields["value"] = agent.Schema.Type
	}
	output := schema.ObjectOf(fields)
	output.Closed = true
	return output
}
