package model

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
)

// A stream gives the same reply however it is cut into packets, and what is kept of it stays within the limit.
func FuzzModelStream(f *testing.F) {
	events := func(data ...string) string { return "data: " + strings.Join(data, "\r\n\r\ndata: ") + "\n\n" }
	f.Add(events(
		`{"choices":[{"delta":{"content":"é","reasoning_details":[{"type":"reasoning.text","text":"a","index":0}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"f","arguments":"{"},"extra_content":{}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":3}}`,
		`[DONE]`))
	f.Add(events(
		`{"type":"message_start","message":{"usage":{"input_tokens":3}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"thinking":"a","signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c","name":"f","input":{}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`))
	f.Add(": ping\n\n" + events(`{"type":"error","error":{"type":"overloaded_error","message":"later","code":529}}`))
	const limit = 1000
	read := func(t *testing.T, vendor *api, body io.Reader) string {
		c := &call{source: &source{api: vendor}}
		c.setup.MaxValueBytes = limit
		c.setup.Auth, _ = auth.New(nil, []byte("{}"))
		events := vendor.newStream()
		response := &http.Response{Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(body)}
		if failed := c.readStream(response, events); failed != nil {
			if failed.code == "" || failed.message == "" {
				t.Errorf("the failure is %+v", failed)
			}
			return failed.code
		}
		got := events.state()
		kept := got.text.String()
		for _, call := range got.calls {
			kept += call.id + call.name + call.arguments.String()
		}
		if len(kept) > limit {
			t.Errorf("%d bytes are kept", len(kept))
		}
		if reasoning := events.reasoning(); reasoning != nil && !json.Valid(reasoning) {
			t.Errorf("the reasoning %q can't be sent back", reasoning)
		}
		return kept + string(events.reasoning())
	}
	f.Fuzz(func(t *testing.T, body string) {
		for name, vendor := range apis {
			whole := read(t, vendor, strings.NewReader(body))
			if inBytes := read(t, vendor, iotest.OneByteReader(strings.NewReader(body))); inBytes != whole {
				t.Errorf("%s: byte by byte it gives %q; at once, %q", name, inBytes, whole)
			}
		}
	})
}

func TestAnEventOfTooManyValuesIsNotDecoded(t *testing.T) {
	data := `{"choices": [{}` + strings.Repeat(",{}", maxEventCommas+1) + `]}`
	if failed := new(call).readEvent(&openAIStream{}, []byte(data)); failed == nil || failed.code != diag.TooLarge {
		t.Errorf("got %+v", failed)
	}
}
