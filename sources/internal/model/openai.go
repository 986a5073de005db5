package model

import (
	"maps"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"
)

var openAI = api{
	defaultURL: "https://api.openai.com/v1",
	chatURL:    func(base *url.URL) *url.URL { return base.JoinPath("chat/completions") },
	canEmbed:   true,
	body:       openAIBody,
	newStream:  func() stream { return &openAIStream{} },
}

// openAIReasoning is a message's "reasoning". OpenAI itself gives none, but other servers of its API do.
type openAIReasoning struct {
	// Content is DeepSeek's and llama.cpp's, and Details is OpenRouter's.
	Content string   `json:"reasoning_content,omitempty"`
	Details []object `json:"reasoning_details,omitempty"`
	// Extras has Gemini's thought signature for each tool call.
	Extras []jsontext.Value `json:"extra_content,omitempty"`
}

func openAIBody(r *request, options object) object {
	messages := make([]object, 0, len(r.Messages)+1)
	if r.System != "" {
		messages = append(messages, object{"role": roleSystem, "content": r.System})
	}
	for _, m := range r.Messages {
		messages = append(messages, openAIMessage(r, m))
	}
	body := object{"messages": messages, "stream": true, "stream_options": object{"include_usage": true}}

	if r.MaxTokens != nil {
		// OpenAI's reasoning models refuse the old name, and some other servers know only that.
		name := "max_completion_tokens"
		if options["max_tokens"] != nil {
			name = "max_tokens"
		}
		body[name] = r.MaxTokens
	}
	if r.Temperature != nil {
		body["temperature"] = r.Temperature
	}
	switch {
	case len(r.Tools) > 0:
		// Beside a response_format, most servers of this API would let the model call no tool.
		body["tools"] = openAITools(r.Tools)
	case r.format != nil:
		body["response_format"] = openAIFormat(r.format)
	}
	return body
}

func openAITools(tools []tool) []object {
	var sent []object
	for _, t := range tools {
		sent = append(sent, object{"type": "function", "function": t.definition("parameters")})
	}
	return sent
}

// definition returns a tool as both APIs describe it, but for the key of its schema.
func (t tool) definition(schemaKey string) object {
	fields := object{"name": t.sentName, schemaKey: t.sentSchema.text}
	if t.Description != "" {
		fields["description"] = t.Description
	}
	return fields
}

func openAIFormat(f *answerFormat) object {
	format := object{"name": "answer", "strict": false, "schema": f.text}
	if f.forOpenAI != nil {
		maps.Copy(format, object{"strict": true, "schema": f.forOpenAI})
	}
	return object{"type": "json_schema", "json_schema": format}
}

func openAIMessage(r *request, m message) object {
	sent := object{"role": m.Role, "content": r.contentToSend(m)}
	switch {
	case m.Role == roleAssistant:
		addOpenAICalls(sent, m, r.toolbox)
	case m.Role == roleTool:
		sent["tool_call_id"] = allowedID(m.ToolCallID)
		if m.IsError {
			sent["content"] = "Error: " + m.Content // The API has no field for it.
		}
	case len(m.attachments) > 0:
		sent["content"] = contentParts(m, openAIFile)
	}
	return sent
}

// addOpenAICalls adds the tool calls of an assistant's message, and its reasoning.
func addOpenAICalls(sent object, m message, tools toolbox) {
	var reasoning openAIReasoning
	if m.Reasoning != nil {
		_ = decodeReply(m.Reasoning, &reasoning) // That of the other API is left out.
	}
	if reasoning.Content != "" {
		sent["reasoning_content"] = reasoning.Content
	}
	if reasoning.Details != nil {
		sent["reasoning_details"] = reasoning.Details
	}
	var calls []object
	for i, made := range m.ToolCalls {
		call := tools.toSend(made)
		fields := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.Input)}}
		if i < len(reasoning.Extras) && !isAbsent(reasoning.Extras[i]) {
			fields["extra_content"] = reasoning.Extras[i]
		}
		calls = append(calls, fields)
	}
	if calls == nil {
		return
	}
	sent["tool_calls"] = calls
	if m.Content == "" {
		sent["content"] = nil
	}
}

func openAIFile(file attachment) object {
	if file.mediaType == pdfType {
		return object{"type": "file", "file": object{"filename": file.name, "file_data": file.dataURL()}}
	}
	return object{"type": "image_url", "image_url": object{"url": file.dataURL()}}
}
