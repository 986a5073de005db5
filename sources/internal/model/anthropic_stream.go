package model

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// anthropicEvent has the fields of every type of event.
type anthropicEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	ContentBlock anthropicPiece `json:"content_block"`
	Delta        anthropicPiece `json:"delta"`
	Usage        anthropicUsage `json:"usage"`
	Error        jsontext.Value `json:"error"`
}

// anthropicPiece is the start of a block, more of one, or the end of the message.
type anthropicPiece struct {
	Type        string         `json:"type"`
	Text        string         `json:"text"`
	Thinking    string         `json:"thinking"`
	Signature   string         `json:"signature"`
	Data        string         `json:"data"`
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Input       jsontext.Value `json:"input"`
	PartialJSON string         `json:"partial_json"`
	StopReason  string         `json:"stop_reason"`
	StopDetails struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// anthropicUsage counts from the start of the message. InputTokens leaves out those of the cache.
type anthropicUsage struct {
	InputTokens  int64 `json:"input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	CacheWrite   int64 `json:"cache_creation_input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
}

// anthropicStream reads the events of a message.
type anthropicStream struct {
	reply
	blocks  []*partialBlock
	byIndex map[int]*partialBlock
}

// partialBlock is a block that comes in pieces. The text of all blocks is in the reply.
type partialBlock struct {
	start     anthropicPiece
	thinking  strings.Builder
	signature strings.Builder
	call      partialCall
}

func (s *anthropicStream) read(data []byte) error {
	var event anthropicEvent
	if err := decodeReply(data, &event); err != nil {
		return err
	}
	if !isAbsent(event.Error) {
		return errorOf(event.Error)
	}
	// The API may add types of event, which a client must ignore.
	switch event.Type {
	case "":
		return errors.New("the event has no type")
	case "message_start":
		s.count(event.Message.Usage)
	case "content_block_start":
		s.startBlock(event.Index, event.ContentBlock)
	case "content_block_delta":
		block := s.byIndex[event.Index]
		if block == nil {
			return errors.New("the block has not started")
		}
		s.addPiece(block, event.Delta)
	case "message_delta":
		s.count(event.Usage)
		s.finish(event.Delta)
	case "message_stop":
		s.isOver = true
	}
	return nil
}

// count keeps the earlier figure where an event has none.
func (s *anthropicStream) count(u anthropicUsage) {
	t := &s.tokens
	uncached := cmp.Or(u.InputTokens, t.input-t.cacheRead-t.cacheWrite)
	t.cacheRead = cmp.Or(u.CacheRead, t.cacheRead)
	t.cacheWrite = cmp.Or(u.CacheWrite, t.cacheWrite)
	t.input = uncached + t.cacheRead + t.cacheWrite
	t.output = cmp.Or(u.OutputTokens, t.output)
}

func (s *anthropicStream) startBlock(index int, start anthropicPiece) {
	block := &partialBlock{start: start, call: partialCall{id: start.ID, name: start.Name}}
	if s.byIndex == nil {
		s.byIndex = map[int]*partialBlock{}
	}
	s.byIndex[index] = block
	s.blocks = append(s.blocks, block)
	if start.Type == toolUseBlock {
		s.calls = append(s.calls, &block.call)
	}
	s.size += partBytes + len(start.ID) + len(start.Name) + len(start.Data) + len(start.Input)
	s.addPiece(block, start)
}

func (s *anthropicStream) addPiece(block *partialBlock, piece anthropicPiece) {
	s.keep(&s.text, piece.Text)
	s.keep(&block.thinking, piece.Thinking)
	s.keep(&block.signature, piece.Signature)
	s.keep(&block.call.arguments, piece.PartialJSON)
}

func (s *anthropicStream) finish(end anthropicPiece) {
	switch end.StopReason {
	case "":
		return
	case "max_tokens", "pause_turn":
		s.ending = hitMaxTokens
	case "model_context_window_exceeded":
		s.ending = hitContextWindow
	case "refusal":
		s.ending = refused
		s.keep(&s.refusal, end.StopDetails.Explanation)
	case "schema_enforcement_failed":
		s.ending = withdrawn
	default:
		s.ending = finished
	}
	for _, block := range s.blocks {
		// A call whose arguments didn't come in pieces had them at its start.
		if block.call.arguments.Len() == 0 {
			block.call.arguments.Write(block.start.Input)
		}
	}
}

func (s *anthropicStream) reasoning() jsontext.Value {
	var kept anthropicReasoning
	hasThought := false
	for _, block := range s.blocks {
		sent := anthropicBlock{Type: block.start.Type}
		switch sent.Type {
		case thinkingBlock:
			sent.Thinking = new(block.thinking.String())
			sent.Signature = new(block.signature.String())
			hasThought = true
		case redactedBlock:
			sent.Data = block.start.Data
			hasThought = true
		case textBlock, toolUseBlock:
		default:
			continue
		}
		kept.Blocks = append(kept.Blocks, sent)
	}
	if !hasThought {
		return nil
	}
	return encode(kept)
}
