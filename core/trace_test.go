package core_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

func TestTraceIsTalliedAndFiltered(t *testing.T) {
	picky := tool{name: "put", do: func(_ context.Context, call capability.Call) capability.Result {
		if strings.Contains(string(call.Input), "bad") {
			return capability.Failed(capability.Answered, capability.CallFailed, "no")
		} else if strings.Contains(string(call.Input), "lost") {
			return capability.Failed(capability.Unanswered, capability.ConnectionLost, "gone")
		}
		return capability.Result{Output: call.Input}
	}}
	h := newHost(t, map[string]capability.Source{"s": newSource(picky)})
	id := h.run(`{"name": "w", "steps": [
		{"id": "pick", "switch": [{"when": "${true}", "next": "each"}]},
		{"id": "each", "foreach": "${input.all}", "on_error": "continue", "steps": [
			{"id": "put", "use": "s.put", "input": {"v": "${item}"}, "retry": {"attempts": 2, "backoff": "1ms"}}]},
		{"id": "ask", "interrupt": {"message": "?"}}]}`, `{"all": ["a", "bad", "lost"]}`).text("/id")
	tally := func() reply { return h.do("run.trace", object{"id": id, "tally": true}) }
	tally().is("/input", `{"all": ["a", "bad", "lost"]}`).is("/trace_count", "5").is("/steps", `[
		{"step": "each", "count": 0, "outcomes": {}, "last_seq": 0, "active": {"interrupted": 1}},
		{"step": "each.put", "count": 4, "outcomes": {"ok": 1, "error": 2, "in_doubt": 1}, "retries": 1, "last_seq": 4, "last_outcome": "in_doubt", "active": {"interrupted": 1}},
		{"step": "pick", "count": 1, "outcomes": {"ok": 1}, "jumps": {"each": 1}, "last_seq": 0, "last_outcome": "ok"}]`)
	h.do("run.resume", object{"id": id, "outcome": "done", "wait_seconds": 120})
	h.do("run.cancel", object{"id": id})
	tally().is("/steps/0/stopped", "1").is("/steps/0/active", "null").is("/steps/2/settled", "1").is("/steps/2/retries", "1")

	h.do("run.trace", object{"id": id, "limit": 1}).is("/items/0/next", `"each"`)
	first := h.do("run.trace", object{"id": id, "step": "each.put", "outcome": "error", "limit": 1}).is("/items/0/seq", "2")
	h.do("run.trace", first.at("/next_actions/0/params")).is("/items/0/seq", "3").is("/items/1", "null").is("/next_actions", "null")
	h.do("run.trace", object{"id": id, "step": "each[2].put", "full": true}).is("/items/0/seq", "4").is("/items/1/seq", "5").is("/items/2", "null")
	// Neither the first attempt, nor the doubt that was settled, nor the cancelled question has failed for good.
	h.do("run.trace", object{"id": id, "failed": true}).is("/items/0/seq", "3").is("/items/1", "null")
	h.refused("run.trace", object{"id": id, "tally": true, "from": 2}, diag.InvalidParams, "whole run")
}

func BenchmarkTallyOf100000Items(b *testing.B) {
	h := newHost(b, nil)
	id := h.run(`{"name": "w", "steps": [{"id": "each", "foreach": "${lists.range(100000)}", "steps": [{"id": "v", "value": "${item}"}]},
		{"id": "ask", "interrupt": {"message": "?"}}]}`, `{}`).text("/id")
	tally := func(b *testing.B) {
		for b.Loop() {
			h.do("run.trace", object{"id": id, "tally": true})
		}
	}
	b.Run("live", tally)
	h.do("run.cancel", object{"id": id})
	b.Run("ended", tally)
}
