// Package modeltest is a model server whose replies a test or a benchmark decides. It speaks
// OpenAI's Chat Completions and Anthropic's Messages over real HTTP, in streams.
//
//	server := modeltest.Start(t, func(r *modeltest.Request) modeltest.Reply {
//		if r.Turn() == 0 {
//			return modeltest.Calling("shop_getOrder", `{"id": 7}`)
//		}
//		return modeltest.Reply{Text: "It has shipped."}
//	})
//	config := `{"version": 1, "server": {"sources": [` + server.Source("ai", modeltest.OpenAI) + `]}}`
//
// A test of sources/internal/model holds its streams to the types of the vendors' SDKs.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// The APIs, as a source's "api" names them.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Script decides the reply to a request. It is called concurrently, and may block.
type Script func(*Request) Reply

// Reply is what the model says, or how its server fails.
type Reply struct {
	Text      string
	ToolCalls []ToolCall
	// Thinking is reasoning that the client must send back.
	Thinking string
	// Refusal is the reason why the model won't answer.
	Refusal string
	// HitsMaxTokens ends the reply as one that was cut off at max_tokens.
	HitsMaxTokens bool
	// InputTokens defaults to 10, and includes CachedTokens. OutputTokens defaults to 5.
	InputTokens, CachedTokens, OutputTokens int

	// Status makes the reply an HTTP error, with the message Error.
	Status     int
	RetryAfter string
	// Error without a Status is reported inside the stream, in place of its end.
	Error string
	// BreaksOff drops the connection in place of the stream's end.
	BreaksOff bool
	// Events, if set, are the data of the stream's events, in place of those made from the other fields.
	Events []string
}

// ToolCall has a tool's name as the model knows it, such as shop_getOrder for shop.getOrder.
type ToolCall struct {
	// ID defaults to one that no other call of the conversation has.
	ID        string
	Name      string
	Arguments string
}

// Calling returns a reply that asks for one tool.
func Calling(name, arguments string) Reply {
	return Reply{ToolCalls: []ToolCall{{Name: name, Arguments: arguments}}}
}

// InOrder returns a script that gives each reply once, and then repeats the last.
func InOrder(replies ...Reply) Script {
	var asked atomic.Int64
	return func(*Request) Reply { return replies[min(int(asked.Add(1)), len(replies))-1] }
}

// Server runs a script, and records its requests.
type Server struct {
	// URL is a source's base_url, for either API.
	URL string

	mu       sync.Mutex
	requests []*Request
}

// Start returns a server that ends with the test.
func Start(t testing.TB, script Script) *Server {
	s := &Server{}
	listener := httptest.NewServer(Script(func(r *Request) Reply {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		return script(r)
	}))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL + "/v1"
	return s
}

// Source returns a config's entry for the server. A reply with the default tokens costs 0.0001.
func (s *Server) Source(id, api string) string {
	const entry = `{"kind": "model", "id": %q, "api": %q, "base_url": %q, "model": "scripted", "price": {"input": 5, "output": 10}}`
	return fmt.Sprintf(entry, id, api, s.URL)
}

// Requests returns those that have come so far.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP makes a script a server under /v1 that records nothing, for a benchmark.
// The embedding of a text is its length and its position.
func (script Script) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	api := apiAt[req.URL.Path]
	if err != nil || api == "" {
		http.NotFound(w, req)
		return
	}
	r := &Request{API: api, Header: req.Header, Body: body, Context: req.Context()}
	reply := script(r)
	switch {
	case reply.Status != 0:
		if reply.RetryAfter != "" {
			w.Header().Set("Retry-After", reply.RetryAfter)
		}
		writeJSON(w, reply.Status, errorBody(api, reply.Error))
	case req.URL.Path == "/v1/embeddings":
		writeJSON(w, http.StatusOK, embeddings(r, reply.withDefaults(r)))
	default:
		writeStream(w, api, reply.Stream(r))
		if reply.BreaksOff {
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	}
}

var apiAt = map[string]string{"/v1/chat/completions": OpenAI, "/v1/embeddings": OpenAI, "/v1/messages": Anthropic}

func (reply Reply) withDefaults(r *Request) Reply {
	reply.InputTokens = cmp.Or(reply.InputTokens, 10)
	reply.OutputTokens = cmp.Or(reply.OutputTokens, 5)
	reply.ToolCalls = slices.Clone(reply.ToolCalls)
	for i := range reply.ToolCalls {
		// A conversation grows with each turn, so its length tells the turns apart.
		reply.ToolCalls[i].ID = cmp.Or(reply.ToolCalls[i].ID, fmt.Sprintf("call_%d_%d", len(r.Body), i))
	}
	return reply
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have left.
}

func writeStream(w http.ResponseWriter, api string, events []string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range events {
		var event struct{ Type string }
		if api == Anthropic && json.Unmarshal([]byte(data), &event) == nil {
			_, _ = fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}
