package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

const (
	shortConversation = 10
	longConversation  = 200
	// wordsPerTurn is how much the model says in each turn. Each word is an event of its stream.
	wordsPerTurn = 50
)

// agentWorkflow goes on for as long as the model calls its tool.
const agentWorkflow = `"steps": [{"id": "a", "agent": {"model": "ai", "prompt": "Count.", "tools": ["go.next"],
	"max_turns": 1000, "max_total_tokens": 1000000}}], "output": {"n": "${steps.a.turns}"}`

// postsWorkflow does what the agent does, with an HTTP call in place of each of its input.n turns.
const postsWorkflow = `"steps": [{"id": "each", "foreach": "${lists.range(input.n)}", "steps": [
	{"id": "turn", "use": "web.post", "input": {"path": "/chat/completions", "body": "${input.body}"}},
	{"id": "tool", "if": "${item + 1 < input.n}", "use": "go.next", "input": {"n": "${item}"}}],
	"output": "${steps.turn.status}"}], "output": {"n": "${size(steps.each)}"}`

const postsInputSchema = `{"type": "object", "required": ["n", "body"], "properties": {"n": {"type": "integer"}, "body": {"type": "string"}}}`

// agentTurns checks that a turn costs little more than its HTTP call, and that the journal holds each message once.
func agentTurns(b *bench) error {
	long := b.scaled(longConversation/2, shortConversation) * 2
	for _, turns := range []int{shortConversation, long} {
		if err := b.compareTurns(turns); err != nil {
			return err
		}
	}
	whole, err := b.agentJournalKB(long)
	if err != nil {
		return err
	}
	half, err := b.agentJournalKB(long / 2)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("an agent's journal after %d turns", long)
	b.report.ratio(name, " kB", sample{whole}, fmt.Sprint("after ", long/2), sample{half}, atMost(2.1))
	return nil
}

func (b *bench) compareTurns(turns int) error {
	model := newMockModel(turns)
	defer model.Close()
	agent, err := b.start(spec{Kind: kindWF, Name: fmt.Sprint("agent", turns), URL: model.URL, Items: turns})
	if err != nil {
		return err
	}
	// One conversation shows how large its requests are.
	if _, err := agent.apply(load{Operation: "agent", Callers: 1, Count: 1}); err != nil {
		return err
	}
	meanBytes := int(model.received.Load()) / turns
	posts, err := b.start(spec{Kind: kindWF, Name: fmt.Sprint("posts", turns), URL: model.URL, Items: turns, EntryBytes: meanBytes})
	if err != nil {
		return err
	}
	results, err := alternate(b.rounds, agent.round(b.oneCaller("agent")), posts.round(b.oneCaller("posts")))
	if err != nil {
		return err
	}
	perTurn := func(o outcome) float64 { return o.latency() / float64(turns) }
	name := fmt.Sprintf("an agent's turn and its tool call, in a conversation of %d", turns)
	against := fmt.Sprintf("a POST of %s bytes and that call", formatCount(meanBytes))
	b.report.ratio(name, " ms", sampleOf(results[0], perTurn), against, sampleOf(results[1], perTurn), atMost(2))
	return nil
}

// agentJournalKB returns the size of the journal of one conversation.
func (b *bench) agentJournalKB(turns int) (float64, error) {
	model := newMockModel(turns)
	defer model.Close()
	w, err := b.start(spec{Kind: kindWF, Name: fmt.Sprint("journal", turns), URL: model.URL, Items: turns})
	if err != nil {
		return 0, err
	}
	if err := w.applyAndStop(load{Operation: "agent", Callers: 1, Count: 1}); err != nil {
		return 0, err
	}
	return journalKB(w.spec.Dir)
}

// mockModel answers at once, as Chat Completions does. It calls the tool until the conversation has its number of turns.
type mockModel struct {
	*httptest.Server
	// received counts the bytes of all requests.
	received atomic.Int64
}

func newMockModel(turns int) *mockModel {
	const event = `data: {"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}` + "\n\n"
	const call = `{"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":"go_next","arguments":"{\"n\":1}"}}]}`
	const end = `data: {"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":50}}` + "\n\ndata: [DONE]\n\n"
	words := strings.Repeat(fmt.Sprintf(event, `{"content":" counting"}`, "null"), wordsPerTurn)

	model := &mockModel{}
	model.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A request that is cut short makes the run's output wrong.
		model.received.Add(int64(len(body)))
		// Only a tool call that has succeeded counts.
		turn := 1 + bytes.Count(body, []byte(`{\"n\":2}`))
		last := fmt.Sprintf(event, "{}", `"stop"`)
		if turn < turns {
			last = fmt.Sprintf(event, fmt.Sprintf(call, turn), `"tool_calls"`)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, words+last+end)
	}))
	return model
}

// converse runs the agent, which must take spec.Items turns.
func (c *caller) converse(ctx context.Context, _ int) error {
	_, err := c.start(ctx, "agent", 0, "", completedWith(c.spec.Items))
	return err
}

// post makes spec.Items requests of spec.EntryBytes each.
func (c *caller) post(ctx context.Context, _ int) error {
	if err := c.publishOnce["posts"](); err != nil {
		return err
	}
	const params = `{"deployment": "posts.default", "input": {"n": %d, "body": "%s"}}`
	_, err := c.invoke(ctx, completedWith(c.spec.Items), "run.start", params, c.spec.Items, strings.Repeat("x", c.spec.EntryBytes))
	return err
}
