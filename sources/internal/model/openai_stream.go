package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// openAIChunk is one event of a stream.
type openAIChunk struct {
	Choices []struct {
		Delta struct {
			Content          string            `json:"content"`
			Refusal          string            `json:"refusal"`
			ToolCalls        []openAICallPiece `json:"tool_calls"`
			ReasoningContent string            `json:"reasoning_content"`
			ReasoningDetails []object          `json:"reasoning_details"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *openAIUsage   `json:"usage"`
	Error jsontext.Value `json:"error"`
}

type openAICallPiece struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content"`
}

type openAIUsage struct {
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	PromptDetails    struct {
		CachedTokens     int64 `json:"cached_tokens"`
		CacheWriteTokens int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
}

// openAIStream reads the chunks of a chat completion.
type openAIStream struct {
	reply
	// positions has the place in calls of the latest call with each index. Extras runs beside calls.
	positions map[int]int
	extras    []jsontext.Value
	thoughts  strings.Builder
	details   []*reasoningDetail
}

// reasoningDetail is one of OpenRouter's. Its text comes in pieces, under the key textKey.
type reasoningDetail struct {
	fields  object
	index   float64
	textKey string
	text    strings.Builder
}

func (s *openAIStream) read(data []byte) error {
	if string(data) == "[DONE]" {
		s.isOver = true
		return nil
	}
	var chunk openAIChunk
	if err := decodeReply(data, &chunk); err != nil {
		return err
	}
	if u := chunk.Usage; u != nil {
		s.tokens = tokens{
			input:      u.PromptTokens,
			cacheRead:  u.PromptDetails.CachedTokens,
			cacheWrite: u.PromptDetails.CacheWriteTokens,
			// Gemini counts reasoning only in the total.
			output: max(u.CompletionTokens, u.TotalTokens-u.PromptTokens),
		}
	}
	if !isAbsent(chunk.Error) {
		return errorOf(chunk.Error)
	}
	for _, choice := range chunk.Choices {
		s.keep(&s.text, choice.Delta.Content)
		s.keep(&s.refusal, choice.Delta.Refusal)
		s.keep(&s.thoughts, choice.Delta.ReasoningContent)
		for _, piece := range choice.Delta.ToolCalls {
			s.addCallPiece(piece)
		}
		for _, piece := range choice.Delta.ReasoningDetails {
			s.addDetailPiece(piece)
		}
		if choice.FinishReason != "" {
			return s.finish(choice.FinishReason)
		}
	}
	return nil
}

func (s *openAIStream) finish(reason string) error {
	switch {
	case reason == "content_filter" || s.refusal.Len() > 0:
		s.ending = refused
	case reason == "length":
		s.ending = hitMaxTokens
	case reason == "model_length":
		s.ending = hitContextWindow
	case reason == "error" || reason == "abort" || reason == "insufficient_system_resource":
		return &serverError{Message: "the model stopped with the reason " + reason}
	default:
		s.ending = finished
	}
	return nil
}

func (s *openAIStream) addCallPiece(piece openAICallPiece) {
	position, isKnown := s.positions[piece.Index]
	// Gemini gives all its calls the same index, and each a name.
	if !isKnown || s.calls[position].isFollowedBy(piece) {
		position = len(s.calls)
		if s.positions == nil {
			s.positions = map[int]int{}
		}
		s.positions[piece.Index] = position
		s.calls = append(s.calls, &partialCall{})
		s.extras = append(s.extras, nil)
		s.size += partBytes
	}
	call := s.calls[position]
	call.id = cmp.Or(call.id, piece.ID)
	call.name = cmp.Or(call.name, piece.Function.Name)
	s.keep(&call.arguments, piece.Function.Arguments)
	if !isAbsent(piece.ExtraContent) {
		s.extras[position] = piece.ExtraContent
	}
	s.size += len(piece.ID) + len(piece.Function.Name) + len(piece.ExtraContent)
}

// isFollowedBy reports whether a piece with the call's index begins another call.
func (c *partialCall) isFollowedBy(piece openAICallPiece) bool {
	if piece.Function.Name == "" || c.name == "" {
		return false
	}
	hasOtherID := piece.ID != "" && piece.ID != c.id
	return hasOtherID || piece.Function.Arguments != "" && isJSON(c.arguments.String())
}

func (s *openAIStream) addDetailPiece(piece object) {
	var textKey string
	switch piece["type"] {
	case "reasoning.text":
		textKey = "text"
	case "reasoning.summary":
		textKey = "summary"
	}
	text, _ := piece[textKey].(string)
	delete(piece, textKey)

	last := len(s.details) - 1
	index, _ := piece["index"].(float64)
	continues := textKey != "" && last >= 0 && s.details[last].textKey == textKey && s.details[last].index == index
	if !continues {
		s.details = append(s.details, &reasoningDetail{fields: object{}, textKey: textKey, index: index})
		s.size += partBytes
	}
	detail := s.details[len(s.details)-1]
	s.keep(&detail.text, text)
	for key, value := range piece {
		if earlier := detail.fields[key]; earlier == nil || earlier == "" {
			detail.fields[key] = value
			s.size += len(key) + len(encode(value))
		}
	}
}

func (s *openAIStream) reasoning() jsontext.Value {
	kept := openAIReasoning{Content: s.thoughts.String()}
	for _, detail := range s.details {
		if detail.textKey != "" {
			detail.fields[detail.textKey] = detail.text.String()
		}
		kept.Details = append(kept.Details, detail.fields)
	}
	if slices.ContainsFunc(s.extras, func(extra jsontext.Value) bool { return extra != nil }) {
		kept.Extras = s.extras
	}
	if kept.Content == "" && kept.Details == nil && kept.Extras == nil {
		return nil
	}
	return encode(kept)
}
