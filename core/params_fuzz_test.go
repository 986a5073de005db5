package core_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Cursors, queries, times, paths and mocks are answered or refused, and are never an internal error.
func FuzzParameter(f *testing.F) {
	for _, seed := range []string{
		"run_0", `"a b" c*`, "-1", "7d", "2027-03-28T14:30:00Z", "/steps/0/steps/0/input", "each[0].a",
		`{"each[0].a": [{"error": {"code": "x"}}, {"output": 1}], "paid": {"outcome": "timeout"}, "ask": {}}`,
	} {
		f.Add(seed)
	}
	const workflow = `{"name": "w", "title": "A b", "steps": [{"id": "each", "foreach": [1], "steps": [{"id": "a", "use": "s.send"}]},
		{"id": "ask", "interrupt": {}}, {"id": "paid", "wait": {"event": "paid"}}]}`
	h := newHost(f, map[string]capability.Source{"s": newSource(tool{name: "send"})})
	run := h.run(workflow, `{}`).text("/id")
	// Each has the text in the place of its %s.
	requests := [][2]string{
		{"run.list", `{"cursor": %s}`},
		{"run.list", `{"query": %s}`},
		{"run.list", `{"since": %s}`},
		{"run.trace", `{"id": "` + run + `", "step": %s}`},
		{"run.trace", `{"id": "` + run + `", "within": %s}`},
		{"event.list", `{"cursor": %s}`},
		{"cap.list", `{"query": %s}`},
		{"cap.list", `{"cursor": %s}`},
		{"artifact.list", `{"cursor": %s}`},
		{"deploy.history", `{"id": "w.default", "cursor": %s}`},
		{"deploy.stats", `{"id": "w.default", "every": %s}`},
		{"draft.from_text", `{"syntax": "yaml", "text": %s}`},
		{"draft.scope", `{"workflow": ` + workflow + `, "path": %s}`},
		{"draft.test", `{"workflow": ` + workflow + `, "mocks": %s}`},
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text)
		values := []string{string(quoted)}
		if json.Valid([]byte(text)) {
			values = append(values, text)
		}
		for _, request := range requests {
			for _, value := range values {
				params := fmt.Sprintf(request[1], value)
				if _, err := h.try(request[0], params); err != nil && (err.Code == diag.Internal || err.Code == diag.Unavailable) {
					t.Errorf("%s %s: %s: %s", request[0], params, err.Code, err.Message)
				}
			}
		}
	})
}
