package machine

import (
	"maps"
	"slices"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// An agent step makes no call itself. Its parts (parts.go) are its turns, at <step>.turn[n], and the
// tool calls that each turn asks for (agent_tools.go). It takes them in alternation until a turn asks for none.
//
// The conversation follows from the results of those parts, so the journal holds each message once. Every
// word that wf adds to it goes into the input of the next turn, and so must never change.
func init() {
	register(workflow.Agent, behavior{begin: beginAgent, woke: timeOutAgent, partEnded: agentPartEnded, goOn: continueAgent})
}

// conversation is what the task of an agent step has gathered.
type conversation struct {
	// messages only grows, so each turn's input shares it. Bytes is its size.
	messages []any
	bytes    int
	// checked counts the messages that an earlier turn has sent, which need no validation again.
	checked     int
	turns       int
	corrections int
	// usage sums up the turns. HasCost says that the model has a price.
	usage   journal.Usage
	hasCost bool

	// fixed has the values of each tool's fixed fields, in the order of the tools.
	fixed []map[string]any
	// files has the ids of the stored files that the tools have given.
	files map[string]bool

	// reply is the latest turn's message, until the agent acts on it.
	reply map[string]any
	// calls are those that the latest reply has asked for, in its order.
	calls []*toolCall
	// hasAskedModel says that some turn was not copied from an earlier run.
	hasAskedModel bool
	// goesOn says that the frame is runnable.
	goesOn bool
	// end is set once the step is bound to fail, and only waits for its parts.
	end *partEnd
}

func (t *task) agent() *workflow.AgentSettings { return workflow.AgentOf(t.step) }

func beginAgent(t *task) *journal.Failure {
	request, failure := t.frame.eval(t.step.Input)
	if failure != nil {
		return failure
	}
	t.input = request
	if isMocked := t.frame.invocation.program.Contracts[t.step] != nil; isMocked {
		return t.beginCall()
	}
	deadline, failure := t.frame.evalDeadline(t.step.Timeout)
	if failure != nil {
		return failure
	}
	t.conversation = &conversation{}
	if failure := t.evalFixedInputs(); failure != nil {
		return failure
	}
	if failure := t.conversation.open(request.(map[string]any)); failure != nil {
		return failure
	}
	if deadline != 0 {
		t.setTimeout(deadline)
	}
	t.useParts()
	return t.beginTurn(request)
}

// open takes the messages that the step begins with.
func (c *conversation) open(request map[string]any) *journal.Failure {
	earlier, isList := request["messages"].([]any)
	if !isList && request["messages"] != nil {
		return journal.Failuref(journal.CodeExpression, `"messages" must give a list, not %s`, preview(request["messages"], 60))
	}
	for _, message := range earlier {
		c.add(message)
	}
	if request["prompt"] != nil {
		message := map[string]any{"role": "user", "content": request["prompt"]}
		if request["files"] != nil {
			message["files"] = request["files"]
		}
		c.add(message)
	}
	if len(c.messages) == 0 {
		return journal.Failuref(journal.CodeInvalidInput, `the agent has no "prompt" and no "messages"`)
	}
	return nil
}

func (c *conversation) add(message any) {
	c.messages = append(c.messages, message)
	c.bytes += sizeOf(message)
}

// turnSuffix is what follows the step's address in that of the latest turn.
func (c *conversation) turnSuffix() string {
	return ".turn[" + strconv.Itoa(c.turns-1) + "]"
}

// beginTurn sends the conversation to the model. Shown is what the turn's trace item has as its input, and may be nil.
func (t *task) beginTurn(shown any) *journal.Failure {
	c := t.conversation
	if limits := t.machine().limits; c.bytes > limits.ValueBytes {
		return limits.tooManyBytes("the conversation of " + t.step.ID)
	}
	c.turns++
	turn := t.addPart(t.agent().Turn, c.turnSuffix(), t.chatInput())
	turn.shown = &shown
	if turn.enterPart() {
		turn.begin()
	}
	return nil
}

func (t *task) chatInput() map[string]any {
	agent := t.agent()
	request := t.input.(map[string]any)
	input := map[string]any{"messages": slices.Clip(t.conversation.messages)}
	for _, name := range []string{"system", "max_tokens", "temperature"} {
		if request[name] != nil {
			input[name] = request[name]
		}
	}
	var tools []any
	for _, tool := range agent.Tools {
		tools = append(tools, t.frame.invocation.program.Offers[tool.Call].Definition)
	}
	if tools != nil {
		input["tools"] = tools
	}
	if agent.Schema != nil {
		input["schema"] = agent.Schema.Doc
	}
	return input
}

// withNewMessagesOnly returns a turn's input as it is validated. Else each turn would go through the whole conversation.
func (c *conversation) withNewMessagesOnly(input map[string]any) map[string]any {
	input = maps.Clone(input)
	input["messages"] = c.messages[c.checked:]
	return input
}

func agentPartEnded(t, part *task, end partEnd) {
	c := t.conversation
	switch {
	case part.step != t.agent().Turn:
		t.toolPartEnded(part, end)
	case end.failure != nil:
		t.failAfterParts(end.outcome, atPart(end.failure, part), letCallsFinish)
	default:
		output, _ := end.output.(map[string]any)
		c.reply, _ = output["message"].(map[string]any)
		c.addUsage(output["usage"])
		c.checked = len(c.messages)
		c.hasAskedModel = c.hasAskedModel || !part.isCopied
	}
	if len(t.parts.live) == 0 && !c.goesOn {
		c.goesOn = true
		t.goOnSoon()
	}
}

// failAfterParts makes the step fail once its parts have ended. The first real failure stands.
func (t *task) failAfterParts(outcome string, failure *journal.Failure, mode stopMode) {
	if c := t.conversation; c.end == nil || c.end.failure == stopped {
		c.end = &partEnd{outcome: outcome, failure: failure}
	}
	if !t.parts.stopped || mode == dropIdempotentCalls {
		t.stopParts(mode)
	}
}

func timeOutAgent(t *task) {
	failure := journal.Failuref(journal.CodeTimeout, "the agent %s did not end within its timeout", t.step.ID)
	t.failAfterParts(workflow.TimedOut, failure, dropIdempotentCalls)
}

// continueAgent acts on a turn's reply, or on the results of its tool calls.
func continueAgent(t *task) *journal.Failure {
	c := t.conversation
	c.goesOn = false
	if c.end != nil {
		t.fail(c.end.outcome, c.end.failure)
		return nil
	}
	if c.calls != nil {
		return t.returnResults()
	}
	failure := t.takeReply()
	if failure != nil && failure != stopped {
		// A copy of this reply would fail a rerun in the same way.
		t.machine().withdrawResult(t.address + c.turnSuffix())
	}
	return failure
}

// takeReply ends the step with the latest turn's answer, or begins the tool calls that the turn asks for.
func (t *task) takeReply() *journal.Failure {
	c := t.conversation
	reply := c.reply
	c.reply = nil
	c.add(reply)
	requested, _ := reply["tool_calls"].([]any)
	if len(requested) == 0 {
		return t.takeAnswer(reply)
	}
	// No tool is called whose result the model would never see.
	if failure := t.checkMayGoOn(); failure != nil {
		return failure
	}
	t.beginToolCalls(requested)
	return nil
}

// checkMayGoOn returns why the agent may take no further turn, or nil.
func (t *task) checkMayGoOn() *journal.Failure {
	c := t.conversation
	agent := t.agent()
	tokens := c.usage.InputTokens + c.usage.OutputTokens
	switch {
	case t.frame.stopping:
		return stopped
	case c.turns >= agent.MaxTurns:
		return journal.Failuref(diag.TooLarge, `the model has no answer after "max_turns" (%d) turns`, agent.MaxTurns)
	case agent.MaxTotalTokens > 0 && tokens >= int64(agent.MaxTotalTokens):
		return journal.Failuref(diag.TooLarge,
			`the model has no answer after %d tokens, and "max_total_tokens" is %d`, tokens, agent.MaxTotalTokens)
	}
	return nil
}
