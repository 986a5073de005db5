package model_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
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

// withTools asks one turn, with tools that have these names and take anything.
func (f fixture) withTools(messages string, names ...string) harness.Value {
	f.t.Helper()
	var tools []string
	for _, name := range names {
		tools = append(tools, fmt.Sprintf(`{"name": %q, "input_schema": {}}`, name))
	}
	return f.call("chat", `{"messages": [{"role": "user", "content": "Go"}%s], "tools": [%s]}`, messages, strings.Join(tools, ","))
}

func TestEveryToolGetsANameThatTheVendorsAllow(t *testing.T) {
	long := strings.Repeat("github.repos.", 6)
	names := []string{"a.b", "a_b", "a/b", long + "get", long + "list", "größe", "天气", "天空", "7zip", ""}
	allowed := regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)
	forBothAPIs(t, func(t *testing.T, api string) {
		f := openScripted(t, api, "", func(r *modeltest.Request) (callsAll reply) {
			for _, tool := range r.Tools() {
				callsAll.ToolCalls = append(callsAll.ToolCalls, modeltest.ToolCall{Name: tool.Name})
			}
			return callsAll
		})
		message := f.withTools("", names...).At("output/message")
		f.withTools(","+message.String(), names...)
		for i, name := range names {
			message.Want(t, fmt.Sprintf("tool_calls/%d/name", i), name)
			offered := f.Requests()[0].Tools()[i].Name
			if remembered := f.last().Last().ToolCalls[i].Name; !allowed.MatchString(offered) || remembered != offered {
				t.Errorf("%q was offered as %q, and sent back as %q", name, offered, remembered)
			}
		}
		wantParts(t, f.withTools("", "a", "a"), "invalid_input", "two tools")
	})
}

func TestArgumentsThatAreNoObjectAreKeptAsText(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := openScripted(t, api, "", func(r *modeltest.Request) reply { return modeltest.Calling("made.up", r.Last().Content) })
		const asking = `, {"role": "assistant", "content": "Say?"}, {"role": "user", "content": %q}`
		f.withTools(fmt.Sprintf(asking, `{"id": 1, "id": "\ud800"}`), "find").Want(t, "output/message/tool_calls/0/input/id", "\uFFFD")
		for _, arguments := range []string{`{"id": 7`, `[7]`, `{"id": 1e999}`, `{} {}`} {
			message := f.withTools(fmt.Sprintf(asking, arguments), "find").At("output/message")
			message.Want(t, "tool_calls/0/name", "made.up", "tool_calls/0/raw_input", arguments, "tool_calls/0/input", "null")

			f.withTools(","+message.String(), "find")
			sentBack := f.last().Last().ToolCalls[0]
			harness.Parse(t, sentBack.Arguments).Want(t, "invalid_json", arguments)
			wantParts(t, sentBack.Name, "made_up")
		}
	})
}

func TestEachCallGetsAnIDOfItsOwn(t *testing.T) {
	allowed := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, "", reply{ToolCalls: []modeltest.ToolCall{
			{ID: "functions.find:0", Name: "find"}, {ID: "functions.find:0", Name: "find"}, {ID: strings.Repeat("x", 50), Name: "find"},
		}})
		history := ""
		for range 3 {
			message := f.withTools(history, "find").At("output/message")
			history += "," + message.String()
			for _, call := range message.At("tool_calls").List() {
				history += fmt.Sprintf(`, {"role": "tool", "tool_call_id": %q, "content": "ok"}`, call.At("id"))
			}
		}
		var made, answered []string
		for _, m := range f.last().Messages() {
			for _, call := range m.ToolCalls {
				if slices.Contains(made, call.ID) || !allowed.MatchString(call.ID) {
					t.Errorf("the id %q follows %q", call.ID, made)
				}
				made = append(made, call.ID)
			}
			if m.Role == "tool" {
				answered = append(answered, m.ToolCallID)
			}
		}
		if len(made) != 6 || !slices.Equal(made, answered) {
			t.Errorf("the calls %q have the results %q", made, answered)
		}
	})
}

func TestAToolSchemaThatAVendorRefusesIsPutInAnObject(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		for _, schema := range []string{
			`{"type": "object", "properties": {"$filter": {"type": "string"}}}`,
			`{"anyOf": [{"required": ["$filter"]}, {"required": ["id"]}]}`,
		} {
			f := open(t, api, "", modeltest.Calling("find", `{"value":{"$filter":"new"}}`))
			const input = `{"tools": [{"name": "find", "input_schema": %s}], "messages": [{"role": "user", "content": "Go"}%s]}`
			message := f.call("chat", input, schema, "").At("output/message").Want(t, "tool_calls/0/input", `{"$filter":"new"}`)
			harness.Parse(t, string(f.last().Tools()[0].Schema)).Want(t, "type", "object", "properties/value", compact(t, schema))

			f.call("chat", input, schema, ","+message.String())
			wantParts(t, f.last().Last().ToolCalls[0].Arguments, `{"value":{"$filter":"new"}}`)
		}
	})
}

func TestAToolSchemaIsSentInTheCurrentDraft(t *testing.T) {
	f := open(t, modeltest.OpenAI, "", reply{Text: "ok"})
	f.call("chat", `{"messages": [{"role": "user", "content": "Go"}], "tools": [{"name": "find", "input_schema": {
		"$schema": "http://json-schema.org/draft-04/schema#",
		"properties": {"x-ids": {"type": "array", "x-wf-source": true}, "name": {"type": "string", "nullable": true}}}}]}`)
	f.sent().Want(t, "tools/0/function/parameters", compact(t,
		`{"type": "object", "properties": {"x-ids": {"type": "array", "items": {}}, "name": {"type": ["string", "null"]}}}`))
}

func TestASchemaNeverKeepsAModelFromItsTools(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, "", reply{Text: "```json\n{\"team\": \"sales\", \"note\": null}\n```"})
		f.call("chat", `{"messages": [{"role": "user", "content": "Go"}], "tools": [%s], "schema": %s}`, orderTool, triageSchema).
			Want(t, "output/message/content", `{"team":"sales"}`) // The agent step validates it.
		f.sent().Want(t, "response_format", "null", "tool_choice", "null", "output_config/format/type", f.either("null", "json_schema"))
		wantParts(t, f.last().Messages()[0].Content, "tools", `"billing"`)
		f.wantRequests(1)
	})
}

// chunk returns an event of OpenAI's API.
func chunk(delta, finishReason string) string {
	return fmt.Sprintf(`{"choices": [{"delta": %s, "finish_reason": %q}]}`, delta, finishReason)
}

// Gemini gives its calls no index and no id, and signs the first. OpenRouter sends its reasoning in pieces.
func TestTheReasoningOfOtherServersIsSentBack(t *testing.T) {
	f := open(t, modeltest.OpenAI, "", reply{Events: []string{
		chunk(`{"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Two ", "signature": ""}]}`, ""),
		chunk(`{"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "finds.", "signature": "s"}]}`, ""),
		chunk(`{"reasoning_details": [{"type": "reasoning.encrypted", "index": 1, "data": "d"}]}`, ""),
		chunk(`{"tool_calls": [{"function": {"name": "find", "arguments": "{\"n\":1}"}, "extra_content": {"google": {"thought_signature": "g"}}}]}`, ""),
		chunk(`{"tool_calls": [{"function": {"name": "find", "arguments": "{\"n\":2}"}}]}`, "stop"),
		`{"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 45}}`,
	}})
	message := f.withTools("", "find").Want(t, "output/usage/output_tokens", "35").At("output/message")
	f.withTools(","+message.String(), "find")
	f.sent().Want(t, "messages/1", compact(t, `{"role": "assistant", "content": null,
		"reasoning_details": [
			{"type": "reasoning.text", "index": 0, "text": "Two finds.", "signature": "s"},
			{"type": "reasoning.encrypted", "index": 1, "data": "d"}],
		"tool_calls": [
			{"id": "call00001", "type": "function", "function": {"name": "find", "arguments": "{\"n\":1}"},
			 "extra_content": {"google": {"thought_signature": "g"}}},
			{"id": "call00002", "type": "function", "function": {"name": "find", "arguments": "{\"n\":2}"}}]}`))

	other := open(t, modeltest.Anthropic, "", reply{Text: "ok"})
	other.withTools(","+message.String(), "find")
	other.sent().Want(t, "messages/1/content/0/type", "tool_use", "messages/1/content/2", "null")
}

func TestThinkingBlocksGoBackInTheirOrder(t *testing.T) {
	blocks := []string{
		`{"type": "thinking", "thinking": "", "signature": "s1"}`,
		`{"type": "tool_use", "id": "a", "name": "find", "input": {"n": 1}}`,
		`{"type": "redacted_thinking", "data": "d"}`,
		`{"type": "text", "text": "And:"}`,
		`{"type": "tool_use", "id": "b", "name": "find", "input": {}}`,
	}
	events := []string{`{"type": "a_later_invention"}`}
	for i, block := range blocks {
		events = append(events, fmt.Sprintf(`{"type": "content_block_start", "index": %d, "content_block": %s}`, i, block))
	}
	events = append(events, `{"type": "message_delta", "delta": {"stop_reason": "tool_use"}}`, `{"type": "message_stop"}`)
	f := open(t, modeltest.Anthropic, "", reply{Events: events})
	message := f.withTools("", "find").At("output/message")
	f.withTools(","+message.String(), "find")
	f.sent().Want(t, "messages/1/content", compact(t, "["+strings.Join(blocks, ",")+"]"))
}

func TestAConversationIsCheckedBeforeItIsSent(t *testing.T) {
	f := open(t, modeltest.Anthropic, "", reply{Text: "ok"})
	for input, want := range map[string]string{
		`{}`:                              "either",
		`{"prompt": "a", "messages": []}`: "either",
		`{"prompt": " "}`:                 "empty",
		`{"messages": []}`:                "needs a message",
		`{"messages": [{"role": "tool", "content": "a"}]}`: "messages[0]",
	} {
		wantParts(t, f.call("generate", "%s", input), "invalid_input", want)
	}
	f.wantRequests(0)

	f.call("generate", `{"system": "One.", "max_tokens": 100.0, "messages": [{"role": "user", "content": "a"},
		{"role": "assistant", "content": ""}, {"role": "system", "content": "Two."}, {"role": "user", "content": "b"}]}`)
	f.sent().Want(t, "system", "One.\n\nTwo.", "max_tokens", "100", "messages/0/content/1/text", "b", "messages/1", "null")
}

const (
	png = `{"base64": "iVBORw0KGgo=", "content_type": "image/jpeg"}`
	pdf = `{"base64": "JVBERi0xLjQ=", "filename": "a.pdf"}`
)

func TestFilesAreSentAsWhatTheyAre(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, "", reply{Text: "ok"})
		stored := f.do("cap.call", `{"name": "wf.file.write", "input": {"name": "a.csv", "text": "ä,b"}}`).At("output")
		const latin1 = `{"base64": "5A==", "content_type": "text/plain; charset=iso-8859-1"}`
		f.call("generate", `{"prompt": "Read", "files": [%s, %s, %s, %s]}`, png, pdf, stored, latin1).Want(t, "outcome", "ok")
		f.sent().At("messages/0/content").Want(t,
			"0/"+f.either("image_url/url", "source/media_type"), f.either("data:image/png;base64,iVBORw0KGgo=", "image/png"),
			"1/"+f.either("file/file_data", "source/data"), f.either("data:application/pdf;base64,", "")+"JVBERi0xLjQ=",
			"2/text", "<file name=\"a.csv\">\nä,b\n</file>",
			"3/text", "<file name=\"unnamed\">\nä\n</file>",
			"4/text", "Read")

		wantParts(t, f.call("generate", `{"prompt": "Read", "files": [{"base64": "UEsDBAAA", "filename": "a.docx"}]}`),
			"invalid_input", "a.docx", "application/zip")
		f.wantRequests(1)
	})
}

func TestEmbedGivesAVectorForEachText(t *testing.T) {
	f := open(t, modeltest.OpenAI, `, "options": {"dimensions": 2}`, reply{Status: 500, RetryAfter: "0.001"}, reply{})
	f.call("embed", `{"texts": ["a", "bcd"]}`).Want(t, "output", `{"usage":{"input_tokens":10,"output_tokens":0},"vectors":[[1,0],[3,1]]}`)
	f.sent().Want(t, "dimensions", "2")
	f.call("embed", `{"texts": []}`).Want(t, "output/vectors", "[]")
	f.wantRequests(2)

	wantParts(t, open(t, modeltest.Anthropic, "").call("embed", `{"texts": ["a"]}`).At("rejected"), "ai.embed")
}
