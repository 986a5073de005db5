package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/value"
)

const (
	chatMessageSchema = `{"type": "object", "required": ["role", "content"], "additionalProperties": true,
		"properties": {"role": {"type": "string"}, "content": {"type": "string"}}}`
	chatInputSchema = `{"type": "object", "required": ["messages"], "additionalProperties": true,
		"properties": {"messages": {"type": "array", "items": ` + chatMessageSchema + `}}}`
	chatOutputSchema = `{"type": "object", "required": ["message", "usage"],
		"properties": {"message": ` + chatMessageSchema + `, "usage": {"type": "object", "x-wf-usage": true}}}`
)

// chatTool is a model that follows the script in its system prompt, which has a line for each turn. The last line repeats.
//
//	call t.act {"s": 1} & t.peek {}   asks for tool calls; arguments that are no JSON are raw, and LAST is the latest result
//	fail                              fails
//	hang                              gives no answer
//	results                           answers with the tools' results so far, joined by " | "
//
// Any other line is the answer.
var chatTool = tool{name: "chat", idempotent: true, input: chatInputSchema, output: chatOutputSchema, do: followScript}

func followScript(ctx context.Context, call capability.Call) capability.Result {
	var input struct {
		System   string
		Messages []struct{ Role, Content string }
	}
	if err := json.Unmarshal(call.Input, &input); err != nil {
		panic(err)
	}
	turn := 0
	var results []string
	for _, message := range input.Messages {
		switch message.Role {
		case "assistant":
			turn++
		case "tool":
			results = append(results, message.Content)
		}
	}
	lines := strings.Split(input.System, "\n")
	line := lines[min(turn, len(lines)-1)]
	message := object{"role": "assistant", "content": line}
	if line == "fail" {
		return capability.Failed(capability.Answered, capability.CallFailed, "the model is down")
	}
	if line == "hang" {
		<-ctx.Done()
		return capability.Failed(capability.Unanswered, capability.ConnectionLost, "too late")
	}
	if line == "results" {
		message["content"] = strings.Join(results, " | ")
	}
	if calls, isCall := strings.CutPrefix(line, "call "); isCall {
		if turn > 0 {
			calls = strings.ReplaceAll(calls, "LAST", input.Messages[len(input.Messages)-1].Content)
		}
		message["content"] = ""
		message["tool_calls"] = scriptedCalls(turn, calls)
	}
	usage := object{"input_tokens": 10, "output_tokens": 1, "cost": 0.1}
	return capability.Result{Output: encode(object{"message": message, "usage": usage})}
}

func scriptedCalls(turn int, text string) []object {
	var calls []object
	for i, written := range strings.Split(text, " & ") {
		name, arguments, _ := strings.Cut(written, " ")
		call := object{"id": fmt.Sprintf("c%d_%d", turn, i), "name": name, "raw_input": arguments}
		if json.Valid([]byte(arguments)) {
			delete(call, "raw_input")
			call["input"] = json.RawMessage(arguments)
		}
		calls = append(calls, call)
	}
	return calls
}

// agentStep returns the step "a", whose model is that of the source t. Keys go into "agent", and each line into the script.
func agentStep(keys string, lines ...string) string {
	script := strings.ReplaceAll(strings.Join(lines, "\n"), "${", "$${")
	return `{"id": "a", "agent": {"model": "t", "prompt": "p", "system": ` + string(value.Encode(script)) + `, ` + keys + `}}`
}

// withKeys adds keys to a step.
func withKeys(step, keys string) string { return strings.TrimSuffix(step, "}") + ", " + keys + "}" }

// sentTo returns the inputs of a capability's calls so far, as a list.
func sentTo(t *testing.T, source *goSource, name string) reply {
	source.mu.Lock()
	defer source.mu.Unlock()
	inputs := []json.RawMessage{}
	for _, call := range source.calls {
		if call.Capability == name {
			inputs = append(inputs, call.Input)
		}
	}
	raw := encode(inputs)
	v, _ := value.Decode(raw)
	return reply{t, raw, v}
}
