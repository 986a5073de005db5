package model

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// stream builds a reply from the events of one API. It is used once.
type stream interface {
	// read takes the data of the next event. Its error is a *serverError, or says that the data is no such event.
	read(data []byte) error
	// state returns the reply as far as it has come.
	state() *reply
	// reasoning returns what must be sent back with the finished reply, or nil.
	reasoning() jsontext.Value
}

// ending says why a model stopped writing.
type ending int

const (
	unfinished ending = iota
	finished
	hitMaxTokens
	hitContextWindow
	refused
	// withdrawn is an answer that the vendor says to discard, with its tool calls.
	withdrawn
)

// reply is a model's next message, in no vendor's form.
type reply struct {
	text   strings.Builder
	calls  []*partialCall
	ending ending
	// refusal has the reason that came with one, if any.
	refusal strings.Builder
	tokens  tokens
	// isOver says that the stream's last event has come.
	isOver bool
	// size counts the bytes that are kept.
	size int
}

// partBytes is what each tool call or block adds to a reply's size, so that empty ones are bounded too.
const partBytes = 64

// partialCall is a tool call whose arguments come in pieces.
type partialCall struct {
	id        string
	name      string
	arguments strings.Builder
}

func (r *reply) state() *reply { return r }

// keep adds a piece to one of the reply's texts.
func (r *reply) keep(to *strings.Builder, piece string) {
	to.WriteString(piece)
	r.size += len(piece)
}

// ask returns the model's next message.
func (c *call) ask(ctx context.Context, r *request) (message, *failure) {
	var events stream
	failed := c.post(ctx, c.api.chatURL(c.target.baseURL), c.api.body(r, c.options), func(resp *http.Response) *failure {
		events = c.api.newStream()
		failed := c.readStream(resp, events)
		c.spent.add(events.state().tokens)
		return failed
	})
	if failed != nil {
		return message{}, failed
	}
	got := events.state()
	if got.ending != finished {
		return message{}, c.unusable(got)
	}
	answer := message{Role: roleAssistant, Content: got.text.String(), Reasoning: events.reasoning()}
	for _, call := range got.calls {
		answer.ToolCalls = append(answer.ToolCalls, r.toolbox.received(call.id, call.name, call.arguments.String()))
	}
	giveIDs(answer.ToolCalls, r.Messages)
	return answer, nil
}

// unusable is the failure of a reply that the model didn't finish.
func (c *call) unusable(got *reply) *failure {
	var failed *failure
	switch got.ending {
	case refused:
		failed = answered(capability.Refused, "the model refused to answer%s", c.quote(got.refusal.String()))
	case hitContextWindow:
		failed = answered(diag.TooLarge, "the answer was cut off, because the model's context window is full")
	default:
		failed = answered(diag.TooLarge, `the answer was cut off after %d tokens; raise "max_tokens", or ask for less`, got.tokens.output)
	}
	failed.data = object{"text": got.text.String()}
	return failed
}

// readStream passes server-sent events to a stream, up to its last one.
func (c *call) readStream(resp *http.Response, events stream) *failure {
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return c.unreadable("a stream of events", readStart(resp.Body))
	}
	got := events.state()
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, c.setup.MaxValueBytes)
	var data []byte
	for !got.isOver && lines.Scan() {
		if more, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			data = append(append(data, more...), '\n')
		}
		if len(lines.Bytes()) == 0 {
			if failed := c.readEvent(events, bytes.TrimSpace(data)); failed != nil {
				return failed
			}
			data = data[:0]
		}
		if got.size+len(data) > c.setup.MaxValueBytes {
			return c.tooLarge()
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return c.tooLarge()
	case err != nil && !got.isOver:
		return cutShort(err)
	case got.ending == unfinished:
		return cutShort(io.ErrUnexpectedEOF)
	case got.ending == withdrawn:
		failed := answered(capability.InvalidOutput, "the model's server couldn't hold the answer to the schema")
		failed.mayPass = true
		return failed
	}
	return nil
}

// maxEventCommas bounds the items of an event's lists, each of which takes far more memory than its text.
const maxEventCommas = 1_000_000

func (c *call) readEvent(events stream, data []byte) *failure {
	if len(data) == 0 {
		return nil
	}
	if bytes.Count(data, []byte(",")) > maxEventCommas {
		return answered(diag.TooLarge, "an event of the model's reply has more than %d commas, and so too many values", maxEventCommas)
	}
	err := events.read(data)
	if reported, ok := errors.AsType[*serverError](err); ok {
		return c.errorInStream(reported)
	}
	if err != nil {
		return c.unreadable("an event of the "+c.config.API+" API", data)
	}
	return nil
}
