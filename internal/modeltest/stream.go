package modeltest

import "encoding/json"

type object = map[string]any

// Stream returns the data of the events with which the reply answers a request. Each text comes in two pieces.
func (reply Reply) Stream(r *Request) []string {
	if reply.Events != nil {
		return reply.Events
	}
	reply = reply.withDefaults(r)
	start, end := openAIEvents(reply)
	if r.API == Anthropic {
		start, end = anthropicEvents(reply)
	}
	switch {
	case reply.BreaksOff:
		end = nil
	case reply.Error != "":
		end = []object{errorBody(r.API, reply.Error)}
	}
	var events []string
	for _, event := range append(start, end...) {
		data, _ := json.Marshal(event) // It has only texts and numbers.
		events = append(events, string(data))
	}
	if r.API == OpenAI && !reply.BreaksOff && reply.Error == "" {
		events = append(events, "[DONE]")
	}
	return events
}

func halves(text string) []string {
	if text == "" {
		return nil
	}
	letters := []rune(text)
	return []string{string(letters[:len(letters)/2]), string(letters[len(letters)/2:])}
}

func errorBody(api, message string) object {
	if api == Anthropic {
		return object{"type": "error", "request_id": nil, "error": object{"type": "api_error", "message": message}}
	}
	return object{"error": object{"type": "server_error", "message": message, "code": nil, "param": nil}}
}

func openAIEvents(reply Reply) (start, end []object) {
	chunk := func(choices ...object) object {
		return object{
			"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted",
			"choices": append([]object{}, choices...),
		}
	}
	add := func(delta object) {
		start = append(start, chunk(object{"index": 0, "delta": delta, "finish_reason": nil}))
	}
	addText := func(key, text string) {
		for _, piece := range halves(text) {
			add(object{key: piece})
		}
	}
	add(object{"role": "assistant", "content": nil})
	addText("reasoning_content", reply.Thinking)
	addText("content", reply.Text)
	addText("refusal", reply.Refusal)
	reason := "stop"
	for i, call := range reply.ToolCalls {
		reason = "tool_calls"
		function := object{"name": call.Name, "arguments": ""}
		add(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": function}}})
		for _, piece := range halves(call.Arguments) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	if reply.HitsMaxTokens {
		reason = "length"
	}
	usage := chunk()
	usage["usage"] = object{
		"prompt_tokens":         reply.InputTokens,
		"prompt_tokens_details": object{"cached_tokens": reply.CachedTokens},
		"completion_tokens":     reply.OutputTokens,
		"total_tokens":          reply.InputTokens + reply.OutputTokens,
	}
	return start, []object{chunk(object{"index": 0, "delta": object{}, "finish_reason": reason}), usage}
}

func anthropicEvents(reply Reply) (start, end []object) {
	start = []object{anthropicStart(reply), {"type": "ping"}}
	index := 0
	addBlock := func(block object, deltas ...object) {
		start = append(start, object{"type": "content_block_start", "index": index, "content_block": block})
		for _, delta := range deltas {
			start = append(start, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		start = append(start, object{"type": "content_block_stop", "index": index})
		index++
	}
	pieces := func(deltaType, key, text string) (deltas []object) {
		for _, piece := range halves(text) {
			deltas = append(deltas, object{"type": deltaType, key: piece})
		}
		return deltas
	}
	if reply.Thinking != "" {
		signature := object{"type": "signature_delta", "signature": "signed"}
		addBlock(object{"type": "thinking", "thinking": "", "signature": ""},
			append(pieces("thinking_delta", "thinking", reply.Thinking), signature)...)
	}
	if reply.Text != "" {
		addBlock(object{"type": "text", "text": "", "citations": nil}, pieces("text_delta", "text", reply.Text)...)
	}
	for _, call := range reply.ToolCalls {
		addBlock(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}, "caller": object{"type": "direct"}},
			pieces("input_json_delta", "partial_json", call.Arguments)...)
	}
	return start, []object{anthropicEnd(reply), {"type": "message_stop"}}
}

func anthropicStart(reply Reply) object {
	usage := withNulls(object{
		"input_tokens":            reply.InputTokens - reply.CachedTokens,
		"cache_read_input_tokens": reply.CachedTokens,
		"output_tokens":           1,
	}, "cache_creation", "cache_creation_input_tokens", "inference_geo", "output_tokens_details", "server_tool_use", "service_tier", "speed")
	message := object{"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}
	return object{"type": "message_start", "message": withNulls(message, "container", "diagnostics", "stop_details", "stop_reason", "stop_sequence")}
}

func anthropicEnd(reply Reply) object {
	delta := withNulls(object{"stop_reason": "end_turn"}, "container", "stop_details", "stop_sequence")
	switch {
	case reply.Refusal != "":
		delta["stop_reason"] = "refusal"
		delta["stop_details"] = object{"type": "refusal", "category": nil, "explanation": reply.Refusal}
	case reply.HitsMaxTokens:
		delta["stop_reason"] = "max_tokens"
	case len(reply.ToolCalls) > 0:
		delta["stop_reason"] = "tool_use"
	}
	usage := withNulls(object{"output_tokens": reply.OutputTokens},
		"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens_details", "server_tool_use")
	return object{"type": "message_delta", "delta": delta, "usage": usage}
}

func withNulls(fields object, keys ...string) object {
	for _, key := range keys {
		fields[key] = nil
	}
	return fields
}

// embeddings lists the last text first, since only an item's index says whose it is.
func embeddings(r *Request, reply Reply) object {
	var body struct{ Input []string }
	_ = json.Unmarshal(r.Body, &body) // A request that is not JSON has no texts.
	var data []object
	for i := len(body.Input) - 1; i >= 0; i-- {
		data = append(data, object{"object": "embedding", "index": i, "embedding": []int{len(body.Input[i]), i}})
	}
	usage := object{"prompt_tokens": reply.InputTokens, "total_tokens": reply.InputTokens}
	return object{"object": "list", "model": "scripted", "data": data, "usage": usage}
}
