package model_test

import (
	"testing"

	"github.com/wf/wf/internal/modeltest"
)

func TestGenerateGivesTextAndCost(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, `, "price": {"input": 3, "output": 15, "cached_input": 0.3}`,
			reply{Text: "Grüß dich", Thinking: "A greeting.", InputTokens: 1000, CachedTokens: 900, OutputTokens: 20})
		f.call("generate", `{"prompt": "Hi", "system": "Be brief.", "temperature": 0, "max_tokens": 50}`).Want(t,
			"output/text", "Grüß dich",
			"output/usage", `{"cost":0.00087,"input_tokens":1000,"output_tokens":20}`)
		f.sent().Want(t, "model", "m", "stream", "true", "temperature", "0", f.either("max_completion_tokens", "max_tokens"), "50")
		wantParts(t, f.last().Messages(), "{system Be brief.", "{user Hi")
	})
}

const orderTool = `{"name": "shop.getOrder", "description": "Find an order.",
	"input_schema": {"type": "object", "properties": {"id": {"type": "integer"}}}}`

func TestATurnWithSeveralCallsGoesBackAsItCame(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, "", reply{Text: "Let me look.", Thinking: "Two orders.", ToolCalls: []modeltest.ToolCall{
			{ID: "a", Name: "shop_getOrder", Arguments: `{"id":9007199254740993}`},
			{ID: "b", Name: "shop_getOrder"},
		}}, reply{Text: "Done."})
		const ask = `{"role": "user", "content": "Where?"}`
		message := f.call("chat", `{"messages": [%s], "tools": [%s]}`, ask, orderTool).Want(t,
			"output/message/content", "Let me look.",
			"output/message/tool_calls", compact(t, `[
				{"id": "a", "name": "shop.getOrder", "input": {"id": 9007199254740993}},
				{"id": "b", "name": "shop.getOrder", "input": {}}]`),
		).At("output/message")

		f.call("chat", `{"tools": [%s], "messages": [%s, %s,
			{"role": "tool", "tool_call_id": "a", "content": "shipped"},
			{"role": "tool", "tool_call_id": "b", "content": "no id", "is_error": true}]}`, orderTool, ask, message,
		).Want(t, "output/message", `{"content":"Done.","role":"assistant"}`)
		f.sent().Want(t, "messages", compact(t, f.either(`[
			{"role": "user", "content": "Where?"},
			{"role": "assistant", "content": "Let me look.", "reasoning_content": "Two orders.", "tool_calls": [
				{"id": "a", "type": "function", "function": {"name": "shop_getOrder", "arguments": "{\"id\":9007199254740993}"}},
				{"id": "b", "type": "function", "function": {"name": "shop_getOrder", "arguments": "{}"}}]},
			{"role": "tool", "tool_call_id": "a", "content": "shipped"},
			{"role": "tool", "tool_call_id": "b", "content": "Error: no id"}]`, `[
			{"role": "user", "content": [{"type": "text", "text": "Where?"}]},
			{"role": "assistant", "content": [
				{"type": "thinking", "thinking": "Two orders.", "signature": "signed"},
				{"type": "text", "text": "Let me look."},
				{"type": "tool_use", "id": "a", "name": "shop_getOrder", "input": {"id": 9007199254740993}},
				{"type": "tool_use", "id": "b", "name": "shop_getOrder", "input": {}}]},
			{"role": "user", "content": [
				{"type": "tool_result", "tool_use_id": "a", "content": "shipped"},
				{"type": "tool_result", "tool_use_id": "b", "content": "no id", "is_error": true}]}]`)))
	})
}
