package machine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The tool calls of a turn run at once, each as a part at <turn>.tool[n]. One that needs
// an approval waits for a further part, at <turn>.tool[n].approve, before its own is added.
// Their results go back in the model's order, so that timing changes no conversation.

// toolCall is one call that the model has asked for.
type toolCall struct {
	// id is the model's own, and suffix follows the step's address in the call's.
	id     any
	suffix string
	// step is the tool's part, or the agent's own step for a tool that it doesn't have.
	step  *workflow.Step
	input any
	// part is the approval's or the call's, while that is under way. Refusal is why the call may not go out, or nil.
	part    *task
	refusal *journal.Failure
	// result is the message for the model, once the call has ended. Writes are those of a subworkflow.
	result map[string]any
	writes []write
}

// evalFixedInputs evaluates each tool's "input" once, so that a mistake in one fails the step before a turn is paid for.
func (t *task) evalFixedInputs() *journal.Failure {
	c := t.conversation
	for _, tool := range t.agent().Tools {
		v, failure := t.frame.eval(tool.Call.Input)
		if failure != nil {
			return failure
		}
		c.fixed = append(c.fixed, v.(map[string]any))
		c.noteFiles(v)
	}
	return nil
}

func (t *task) beginToolCalls(requested []any) {
	c := t.conversation
	for i, request := range requested {
		fields, _ := request.(map[string]any)
		call := &toolCall{id: fields["id"], suffix: c.turnSuffix() + ".tool[" + strconv.Itoa(i) + "]"}
		c.calls = append(c.calls, call)
		if tool := t.prepareCall(call, fields); call.refusal == nil {
			t.addApproval(call, tool)
		}
		if call.part == nil {
			call.part = t.addPart(call.step, call.suffix, call.input)
		}
	}
	for _, call := range c.calls {
		call.beginPart()
	}
}

func (call *toolCall) beginPart() {
	part := call.part
	switch {
	case part == nil || !part.enterPart():
	case call.refusal != nil:
		part.isCopied = true // The refusal follows from the results before it, so it makes no rerun differ.
		part.fail(workflow.Error, call.refusal)
	default:
		part.begin()
	}
}

// prepareCall finds the tool that the model has named, and fills in the call's step, input and refusal.
func (t *task) prepareCall(call *toolCall, request map[string]any) *workflow.Tool {
	tools := t.agent().Tools
	name, _ := request["name"].(string)
	i := slices.IndexFunc(tools, func(tool *workflow.Tool) bool { return tool.Name == name })
	if i < 0 {
		call.step = t.step
		call.refusal = journal.Failuref(diag.UnknownCapability, "there is no tool %s", preview(name, 200))
		return nil
	}
	call.step = tools[i].Call
	if raw, isRaw := request["raw_input"]; isRaw {
		call.refusal = journal.Failuref(journal.CodeInvalidInput, "the arguments are not a JSON object: %s", preview(raw, 200))
		return tools[i]
	}
	program := t.frame.invocation.program
	arguments, _ := request["input"].(map[string]any)
	offer := program.Offers[call.step]
	dialect := t.machine().limits.dialect()
	if issues := offer.CheckArguments(dialect, arguments); len(issues) > 0 {
		call.input = request["input"]
		call.refusal = invalidArguments(issues)
		return tools[i]
	}
	call.input = offer.Complete(arguments, t.conversation.fixed[i])

	var wanted *schema.Schema
	if child := program.Children[call.step]; child != nil {
		wanted = child.Input
		call.input = wanted.Type.WithDefaults(call.input)
	} else {
		wanted = program.Contracts[call.step].Input
	}
	if issues := wanted.ValidateIn(dialect, call.input); len(issues) > 0 {
		call.refusal = invalidArguments(issues)
	} else {
		call.refusal = t.checkFilesAreGiven(call.input, journal.CodeInvalidInput)
	}
	return tools[i]
}

func invalidArguments(issues []schema.Issue) *journal.Failure {
	return journal.Failuref(journal.CodeInvalidInput, "the arguments are not valid: %s", schema.Summary(issues))
}

// addApproval gives the call a part that asks a person, if its tool wants that. A condition that fails counts as true.
func (t *task) addApproval(call *toolCall, tool *workflow.Tool) {
	if tool.Approve == nil {
		return
	}
	use := call.step.Workflow
	if contract := t.frame.invocation.program.Contracts[call.step]; contract != nil {
		use = t.machine().concreteSource(contract.Source) + "." + contract.Name
	}
	request := map[string]any{"use": use, "input": call.input}
	isNeeded, failure := t.frame.evalConditionWith(tool.Approve, "approve", locals{workflow.CallVariable: request})
	if failure == nil && !isNeeded {
		return
	}
	message := "May the agent call " + use + "?"
	if failure != nil {
		message += ` You are asked because the condition in "approve" has failed on this input.`
	}
	call.part = t.addPart(tool.Approval, call.suffix+".approve", map[string]any{"message": message, "request": request})
}

// toolPartEnded takes the end of a tool call, or of its approval.
func (t *task) toolPartEnded(part *task, end partEnd) {
	calls := t.conversation.calls
	call := calls[slices.IndexFunc(calls, func(call *toolCall) bool { return call.part == part })]
	call.part = nil
	switch {
	case end.failure == stopped, end.failure != nil && end.failure.Code == journal.CodeInDoubt:
		// The model is never told of a call in doubt, since it might just ask for it again.
		// That also holds once a person has declared the call failed, and for a call inside a workflow.
		t.failAfterParts(end.outcome, atPart(end.failure, part), letCallsFinish)
	case end.failure != nil:
		call.result = t.toolMessage(call, errorText(end.failure))
		call.result["is_error"] = true
	case part.step.Kind == workflow.Interrupt:
		t.takeApproval(call, end)
	default:
		call.result = t.toolMessage(call, t.resultText(part, end))
		t.noteFilesOf(part, end.output)
		if part.children != nil {
			call.writes = part.children.allWrites()
		}
	}
}

func (t *task) takeApproval(call *toolCall, answer partEnd) {
	if answer.outcome != workflow.Approved {
		call.refusal = journal.Failuref(journal.CodeRejected, "a person has rejected the call, so it was not made")
		payload, _ := answer.output.(map[string]any)
		if reason, _ := payload["reason"].(string); reason != "" {
			call.refusal.Message += ": " + reason
		}
	}
	call.part = t.addPart(call.step, call.suffix, call.input)
	call.beginPart()
}

// resultText is a tool's output as the model reads it. An HTTP reply with a body loses its headers, which cost many tokens.
func (t *task) resultText(part *task, end partEnd) string {
	output := end.output
	contract := t.frame.invocation.program.Contracts[part.step]
	if reply, _ := output.(map[string]any); contract != nil && contract.IsHTTP() && reply["body"] != nil {
		reply = maps.Clone(reply)
		delete(reply, "headers")
		output = reply
	}
	if len(part.outcomes()) > 1 {
		output = map[string]any{"outcome": end.outcome, "output": output}
	}
	return value.Text(output)
}

// errorText is a tool's failure as the model reads it. An exception's data is left out, since its traceback shows the server's paths and code.
func errorText(failure *journal.Failure) string {
	told := failureValue(failure)
	if data, _ := told["data"].(map[string]any); data["traceback"] != nil {
		delete(told, "data")
	}
	return string(value.Encode(map[string]any{"error": told}))
}

// toolMessage cuts a text that is too long, and says so.
func (t *task) toolMessage(call *toolCall, text string) map[string]any {
	if limit := t.agent().MaxResultBytes; len(text) > limit {
		start := strings.ToValidUTF8(text[:limit], "")
		text = start + "\n[cut: these are the first " + strconv.Itoa(len(start)) + " of " + strconv.Itoa(len(text)) + " bytes]"
	}
	return map[string]any{"role": "tool", "tool_call_id": call.id, "content": text}
}

// returnResults gives the model the results of all the calls that it has asked for.
func (t *task) returnResults() *journal.Failure {
	if t.frame.stopping {
		return stopped
	}
	c := t.conversation
	var writes []write
	for _, call := range c.calls {
		c.add(call.result)
		writes = append(writes, call.writes...)
	}
	c.calls = nil
	if failure := t.frame.state.apply(writes); failure != nil {
		return failure
	}
	return t.beginTurn(nil)
}
