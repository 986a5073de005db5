package model

import (
	"cmp"
	"net/http"
	"net/url"
	"path"

	"github.com/go-json-experiment/json/jsontext"
)

// anthropicMaxTokens is sent where neither the call nor the options have max_tokens, which this API demands.
const anthropicMaxTokens = 8192

var anthropic = api{
	defaultURL: "https://api.anthropic.com",
	chatURL:    anthropicURL,
	header:     http.Header{"Anthropic-Version": {"2023-06-01"}},
	keyHeader:  "X-Api-Key",
	body:       anthropicBody,
	newStream:  func() stream { return &anthropicStream{} },
}

// anthropicURL takes a base without /v1, as Anthropic's SDK does, or with it, as OpenAI's does.
func anthropicURL(base *url.URL) *url.URL {
	if path.Base(base.Path) == "v1" {
		return base.JoinPath("messages")
	}
	return base.JoinPath("v1/messages")
}

// anthropicReasoning is a message's "reasoning". Its blocks must come back in their order, so it
// has them all. Those of text and of tool calls have only their type, since the message has the rest.
type anthropicReasoning struct {
	Blocks []anthropicBlock `json:"blocks"`
}

// anthropicBlock is a part of a message that can be sent back.
type anthropicBlock struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitzero"`
	Signature *string `json:"signature,omitzero"`
	Data      string  `json:"data,omitempty"`
}

// The types of block.
const (
	textBlock     = "text"
	toolUseBlock  = "tool_use"
	thinkingBlock = "thinking"
	redactedBlock = "redacted_thinking"
)

type anthropicMessage struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

func anthropicBody(r *request, options object) object {
	body := object{"messages": anthropicMessages(r), "stream": true}
	if r.System != "" {
		body["system"] = r.System
	}
	if r.MaxTokens != nil {
		body["max_tokens"] = r.MaxTokens
	} else if options["max_tokens"] == nil {
		body["max_tokens"] = anthropicMaxTokens
	}
	if r.Temperature != nil {
		body["temperature"] = r.Temperature
	}
	var tools []object
	for _, t := range r.Tools {
		tools = append(tools, t.definition("input_schema"))
	}
	if tools != nil {
		body["tools"] = tools
	}
	if r.format != nil && r.format.forAnthropic != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.format.forAnthropic}}
	}
	return body
}

// anthropicMessages joins the neighbours of one role, because the results of a turn's
// tools must be in one message. It leaves out an empty one, which the API refuses.
func anthropicMessages(r *request) []anthropicMessage {
	var messages []anthropicMessage
	for _, m := range r.Messages {
		next := anthropicMessage{Role: roleUser}
		switch m.Role {
		case roleAssistant:
			next = anthropicMessage{Role: roleAssistant, Content: anthropicAnswer(r, m)}
		case roleTool:
			next.Content = []any{anthropicResult(m)}
		default:
			next.Content = contentParts(m, anthropicFile)
		}
		last := len(messages) - 1
		if last >= 0 && messages[last].Role == next.Role {
			messages[last].Content = append(messages[last].Content, next.Content...)
		} else if len(next.Content) > 0 {
			messages = append(messages, next)
		}
	}
	return messages
}

// anthropicAnswer returns the blocks of an assistant's message.
func anthropicAnswer(r *request, m message) []any {
	var text, calls []any
	if !isBlank(m.Content) {
		text = []any{textPart(r.contentToSend(m))}
	}
	for _, made := range m.ToolCalls {
		call := r.toolbox.toSend(made)
		calls = append(calls, object{"type": toolUseBlock, "id": call.ID, "name": call.Name, "input": call.Input})
	}
	var blocks []any
	for _, block := range anthropicBlocksOf(m.Reasoning) {
		switch {
		case block.Type == textBlock:
			blocks = append(blocks, text...)
			text = nil
		case block.Type != toolUseBlock:
			blocks = append(blocks, block)
		case len(calls) > 0:
			blocks = append(blocks, calls[0])
			calls = calls[1:]
		}
	}
	blocks = append(blocks, text...)
	return append(blocks, calls...)
}

func anthropicBlocksOf(reasoning jsontext.Value) []anthropicBlock {
	var kept anthropicReasoning
	if reasoning != nil {
		_ = decodeReply(reasoning, &kept) // That of the other API is left out.
	}
	return kept.Blocks
}

func anthropicResult(m message) object {
	result := object{"type": "tool_result", "tool_use_id": allowedID(m.ToolCallID), "content": m.Content}
	if m.IsError {
		result["is_error"] = true
		result["content"] = cmp.Or(m.Content, "The tool failed.") // The API refuses an empty error.
	}
	return result
}

func anthropicFile(file attachment) object {
	source := object{"type": "base64", "media_type": file.mediaType, "data": file.content}
	if file.mediaType == pdfType {
		return object{"type": "document", "title": file.name, "source": source}
	}
	return object{"type": "image", "source": source}
}
