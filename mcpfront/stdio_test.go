package mcpfront_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/mcpfront"
)

const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test"}}}`

func TestStdioSurvivesBadLinesAndAnswersAllBeforeItEnds(t *testing.T) {
	api := invoker(func(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
		if operation == "status" {
			<-ctx.Done()
		}
		return params, ctx.Err()
	})
	in := strings.Join([]string{
		hello + "\r", "", "hello", `{"id":2}`, `{"jsonrpc":"2.0","id":3,"method":"ping","params":{"a":"` + strings.Repeat("x", 200_000) + `"}}`,
		`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"status"}}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":4}}`,
		`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"guide","arguments":{"n":9007199254740993}}}`,
	}, "\n")
	var out strings.Builder
	if err := mcpfront.New(api, mcpfront.Options{MaxRequestBytes: 1000}).ServeStdio(t.Context(), strings.NewReader(in), &out); err != nil {
		t.Fatal(err)
	}
	answers := map[string]string{}
	for line := range strings.Lines(out.String()) {
		var message struct{ ID json.RawMessage }
		if err := json.Unmarshal([]byte(line), &message); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		answers[string(message.ID)] = line
	}
	for id, want := range map[string]string{"0": "instructions", "null": "-32700", "2": "-32600", "3": "too_large", "5": `{"n":9007199254740993}`} {
		if !strings.Contains(answers[id], want) {
			t.Errorf("%s: no %s in %s", id, want, answers[id])
		}
	}
}
