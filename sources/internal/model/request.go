package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The roles of a message.
const (
	roleSystem    = "system"
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

// request is the input of generate, extract or chat. Once readRequest has returned it,
// System has all the instructions, and Messages all the rest.
type request struct {
	System      string         `json:"system"`
	Prompt      *string        `json:"prompt"`
	Files       []object       `json:"files"`
	Messages    []message      `json:"messages"`
	Tools       []tool         `json:"tools"`
	Schema      jsontext.Value `json:"schema"`
	MaxTokens   jsontext.Value `json:"max_tokens"`
	Temperature jsontext.Value `json:"temperature"`

	toolbox toolbox
	// format is nil without a Schema.
	format *answerFormat
}

// message is one message of a conversation, as a workflow reads and writes it.
type message struct {
	Role       string         `json:"role"`
	Content    string         `json:"content"`
	Files      []object       `json:"files,omitempty"`
	ToolCalls  []toolCall     `json:"tool_calls,omitempty"`
	Reasoning  jsontext.Value `json:"reasoning,omitzero"`
	ToolCallID string         `json:"tool_call_id,omitempty"`
	IsError    bool           `json:"is_error,omitzero"`

	// attachments have the content of Files.
	attachments []attachment
}

// toolCall has RawInput in place of Input if the model's arguments are no JSON object.
type toolCall struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	Input    jsontext.Value `json:"input,omitzero"`
	RawInput string         `json:"raw_input,omitempty"`
}

// readRequest reads the call's input, and the files that it refers to.
func (c *call) readRequest(ctx context.Context) (*request, error) {
	r := &request{}
	if err := json.Unmarshal(c.asked.Input, r); err != nil {
		return nil, err
	}
	if err := r.gatherMessages(); err != nil {
		return nil, err
	}
	if err := attachFiles(ctx, c.asked.Files, r.Messages); err != nil {
		return nil, err
	}
	var err error
	r.toolbox, err = newToolbox(r.Tools, &c.toolSchemas)
	if err != nil {
		return nil, err
	}
	if r.Schema != nil {
		r.format = c.answerFormats.get(r.Schema, newAnswerFormat)
		if r.format.malformed != nil {
			return nil, fmt.Errorf(`"schema" is malformed %w`, r.format.malformed)
		}
	}
	r.gatherInstructions()
	return r, nil
}

// gatherMessages puts the prompt and the files among the messages, and checks those.
func (r *request) gatherMessages() error {
	if (r.Prompt == nil) == (r.Messages == nil) {
		return errors.New(`give either "prompt" or "messages"`)
	}
	if r.Prompt != nil {
		r.Messages = []message{{Role: roleUser, Content: *r.Prompt}}
	}
	var lastOfUser *message
	for i := range r.Messages {
		m := &r.Messages[i]
		if err := m.check(); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		if m.Role == roleUser {
			lastOfUser = m
		}
	}
	if lastOfUser == nil {
		return errors.New(`"messages" needs a message with the role "user"`)
	}
	lastOfUser.Files = append(lastOfUser.Files, r.Files...)
	if isBlank(lastOfUser.Content) && len(lastOfUser.Files) == 0 {
		return errors.New("the prompt is empty, so there is nothing to ask")
	}
	return nil
}

func (m *message) check() error {
	switch {
	case m.Role != roleUser && len(m.Files) > 0:
		return errors.New(`only a message with the role "user" can have "files"`)
	case m.Role != roleAssistant && len(m.ToolCalls) > 0:
		return errors.New(`only a message with the role "assistant" can have "tool_calls"`)
	case m.Role == roleTool && m.ToolCallID == "":
		return errors.New(`a message with the role "tool" needs "tool_call_id"`)
	}
	return nil
}

// gatherInstructions joins them into System, because many models take them only at the start.
func (r *request) gatherInstructions() {
	parts := []string{r.System}
	for _, m := range r.Messages {
		if m.Role == roleSystem {
			parts = append(parts, m.Content)
		}
	}
	if r.format != nil {
		parts = append(parts, r.format.instruction(len(r.Tools) > 0))
	}
	r.System = strings.Join(slices.DeleteFunc(parts, isBlank), "\n\n")
	r.Messages = slices.DeleteFunc(r.Messages, func(m message) bool { return m.Role == roleSystem })
}

// contentToSend returns a message's text in the form that the model was asked to write it in.
func (r *request) contentToSend(m message) string {
	if m.Role == roleAssistant && len(m.ToolCalls) == 0 && r.format != nil {
		return string(r.format.box([]byte(m.Content)))
	}
	return m.Content
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
