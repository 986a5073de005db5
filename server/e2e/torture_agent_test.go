package e2e_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/wf/wf/internal/harness"
)

// tortureTools are those of the torture test's agent. Its model calls each once, with the run's tag and the tool's name as the effect.
var tortureTools = []string{"free", "approved"}

// tortureModel speaks OpenAI's API. Its first turn asks for the tools, and its second answers with their results.
// No two first replies are the same, so a later turn shows which of them wf has kept.
type tortureModel struct {
	fail func(error)

	mu sync.Mutex
	// firstReplies has, by tag, the first reply that has come back in a second turn.
	firstReplies map[string]string
}

func (m *tortureModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct{ Content string }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return // The server has been killed.
	}
	messages := request.Messages
	tag := messages[0].Content
	delta := harness.Params{"content": rand.Text(), "tool_calls": tortureCalls(tag)}
	if len(messages) > 1 {
		m.noteFirstReply(tag, messages[1].Content)
		delta = harness.Params{"content": messages[2].Content + messages[3].Content}
	}
	chunk, _ := json.Marshal(harness.Params{"choices": []any{harness.Params{"delta": delta, "finish_reason": "stop"}}})
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
}

func tortureCalls(tag string) []any {
	var calls []any
	for i, tool := range tortureTools {
		function := harness.Params{"name": tool, "arguments": fmt.Sprintf(`{"value": "%s %s"}`, tag, tool)}
		calls = append(calls, harness.Params{"index": i, "id": tool, "type": "function", "function": function})
	}
	return calls
}

func (m *tortureModel) noteFirstReply(tag, reply string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if earlier := m.firstReplies[tag]; earlier != "" && earlier != reply {
		m.fail(fmt.Errorf("the finished first turn of %s was asked again", tag))
	}
	m.firstReplies[tag] = reply
}

// judgeAgent counts the effects of a completed run's agent, and expects the model to have got the result of each.
// The one failure that it allows is that of a turn which too many kills in a row have cut.
func (x *torturer) judgeAgent(tag string, run harness.Value) error {
	answer := run.At("output/agent").String()
	for _, tool := range tortureTools {
		effect := tag + " " + tool
		happened := x.happened(effect)
		if happened {
			x.count("tool calls")
		}
		if answer != "crashed" && (!happened || !strings.Contains(answer, effect)) {
			return fmt.Errorf("the agent's effect %q was skipped, or its result lost: %s", effect, run)
		}
	}
	return nil
}
