package modeltest

import (
	"context"
	"encoding/json"
	"net/http"
)

// Request is one request as it came. Its methods read the body of either API, each time anew.
type Request struct {
	API    string
	Header http.Header
	Body   json.RawMessage
	// Context ends when the client leaves.
	Context context.Context
}

// Message is a message of a request. The result of a tool is one of its own in both APIs.
type Message struct {
	// Role is system, user, assistant or tool.
	Role string
	// Content is the text. That of a failed tool starts with "Error: ".
	Content    string
	ToolCalls  []ToolCall
	ToolCallID string
}

// Tool is one that a request offers.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// part has the fields of every message, block and tool of both APIs.
type part struct {
	Role, Type, Text, ID, Name, Description, Arguments string
	Content, Input, Parameters                         json.RawMessage
	Function                                           *part

	InputSchema json.RawMessage `json:"input_schema"`
	ToolCalls   []part          `json:"tool_calls"`
	ToolCallID  string          `json:"tool_call_id"`
	ToolUseID   string          `json:"tool_use_id"`
	IsError     bool            `json:"is_error"`
}

// Messages returns the conversation, with the instructions first if there are any.
func (r *Request) Messages() []Message {
	var body struct {
		System   string
		Messages []part
	}
	_ = json.Unmarshal(r.Body, &body) // A request that is not JSON has none.
	var messages []Message
	if body.System != "" {
		messages = append(messages, Message{Role: "system", Content: body.System})
	}
	for _, sent := range body.Messages {
		messages = append(messages, sent.messages()...)
	}
	return messages
}

func (p part) messages() []Message {
	own := Message{Role: p.Role, Content: textOf(p.Content), ToolCallID: p.ToolCallID}
	for _, call := range p.ToolCalls {
		own.ToolCalls = append(own.ToolCalls, ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	var blocks []part
	_ = json.Unmarshal(p.Content, &blocks) // A text has none.
	var results []Message
	for _, block := range blocks {
		switch block.Type {
		case "text":
			own.Content += block.Text
		case "tool_use":
			own.ToolCalls = append(own.ToolCalls, ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		case "tool_result":
			result := Message{Role: "tool", Content: textOf(block.Content), ToolCallID: block.ToolUseID}
			if block.IsError {
				result.Content = "Error: " + result.Content
			}
			results = append(results, result)
		}
	}
	if results != nil && own.Content == "" {
		return results
	}
	return append(results, own)
}

func textOf(content json.RawMessage) string {
	var text string
	_ = json.Unmarshal(content, &text) // A list of blocks is read by the caller.
	return text
}

// Last returns the conversation's last message.
func (r *Request) Last() Message {
	messages := r.Messages()
	return messages[len(messages)-1]
}

// Turn counts the model's earlier messages, and so is 0 at the start.
func (r *Request) Turn() int {
	turn := 0
	for _, m := range r.Messages() {
		if m.Role == "assistant" {
			turn++
		}
	}
	return turn
}

// Tools returns the tools that the model is offered.
func (r *Request) Tools() []Tool {
	var body struct{ Tools []part }
	_ = json.Unmarshal(r.Body, &body)
	var tools []Tool
	for _, t := range body.Tools {
		if f := t.Function; f != nil {
			tools = append(tools, Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters})
		} else {
			tools = append(tools, Tool{Name: t.Name, Description: t.Description, Schema: t.InputSchema})
		}
	}
	return tools
}
