package model_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

func (f fixture) generate() harness.Value {
	f.t.Helper()
	return f.call("generate", `{"prompt": "Go"}`)
}

func busy(status int) reply { return reply{Status: status, Error: "Try later.", RetryAfter: "0.001"} }

func TestACutAnswerOrARefusalIsNoResult(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		cutCall := modeltest.Calling("find", `{"id": 1}`)
		cutCall.HitsMaxTokens = true
		f := open(t, api, "", reply{Text: "Once upon", HitsMaxTokens: true}, cutCall, reply{Refusal: "I won't."})
		f.generate().Want(t, "error/code", "too_large", "error/data", `{"text":"Once upon","usage":{"input_tokens":10,"output_tokens":5}}`)
		f.withTools("", "find").Want(t, "error/code", "too_large")
		wantParts(t, f.extract(triageSchema).Want(t, "error/code", "refused").At("error/message"), "I won't.")
		f.wantRequests(3)
	})
}

func TestPassingTroubleIsRetried(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		whole := reply{Text: "half"}.Stream(&modeltest.Request{API: api})
		for name, trouble := range map[string]reply{
			"429": busy(429), "500": busy(500), "503": busy(503), "529": busy(529),
			"a dropped connection":     {Text: "half", BreaksOff: true},
			"a stream that ends early": {Events: whole[:3]},
			"an error in the stream":   {Text: "half", Error: "Sorry."},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				f := open(t, api, "", trouble, reply{Text: "whole"})
				f.generate().Want(t, "output/text", "whole")
				f.wantRequests(2)
			})
		}
	})
}

func TestAnAnswerThatAnthropicWithdrawsIsAskedAgain(t *testing.T) {
	events := modeltest.Calling("find", "{}").Stream(&modeltest.Request{API: modeltest.Anthropic})
	end := len(events) - 2
	events[end] = strings.Replace(events[end], `"tool_use"`, `"schema_enforcement_failed"`, 1)
	f := open(t, modeltest.Anthropic, "", reply{Events: events}, reply{Text: "ok"})
	f.withTools("", "find").Want(t, "output/message/tool_calls", "null", "output/usage/output_tokens", "10")
}

func TestRetriesAreBounded(t *testing.T) {
	f := open(t, modeltest.OpenAI, "", busy(500))
	wantParts(t, f.generate().Want(t, "error/code", "call_failed", "error/data/status", "500"), "Try later.", "tried 4 times")
	f.wantRequests(4)

	f = open(t, modeltest.OpenAI, "", reply{Status: 429, RetryAfter: "3600"})
	f.generate().Want(t, "error/data/status", "429")
	f.wantRequests(1)
}

func TestARunThatNobodyWaitsForOutlastsAnOverload(t *testing.T) {
	started := make(chan struct{})
	replies := modeltest.InOrder(append(slices.Repeat([]reply{busy(529)}, 5), reply{Text: "at last"})...)
	f := openScripted(t, modeltest.Anthropic, "", func(r *modeltest.Request) reply {
		<-started
		return replies(r)
	})
	run := f.do("publish", `{"input": {}, "wait_seconds": 0, "workflow": {"name": "w",
		"steps": [{"id": "write", "use": "ai.generate", "input": {"prompt": "Go"}}]}}`).At("run/id")
	close(started)
	f.awaitStatus(run, "completed")
	f.wantRequests(6)
}

func (f fixture) awaitStatus(run harness.Value, status string) {
	f.t.Helper()
	harness.Eventually(f.t, "the run to be "+status, func() bool {
		return f.do("run.inspect", `{"id": %q}`, run).Want(f.t, "error", "null").At("status").String() == status
	})
}

// addSource stores the source "other", on a server of the test's own.
func (f fixture) addSource(handler http.HandlerFunc) *httptest.Server {
	upstream := httptest.NewServer(handler)
	f.t.Cleanup(upstream.Close)
	f.do("source.delete", `{"id": "other", "confirm": true}`)
	f.do("source.add", `{"source": {"kind": "model", "id": "other", "api": %q, "model": "m", "base_url": %q}}`, f.api, upstream.URL+"/v1").
		Want(f.t, "rejected", "null")
	return upstream
}

func (f fixture) generateWithOther() harness.Value {
	return f.do("cap.call", `{"name": "other.generate", "input": {"prompt": "Go"}}`)
}

func TestAnErrorThatWillNotPassIsExplained(t *testing.T) {
	const events = "text/event-stream"
	f := open(t, modeltest.OpenAI, "")
	for _, c := range []struct {
		status                        int
		contentType, body, code, says string
	}{
		{429, "", `{"error": {"code": "insufficient_quota", "message": "Pay."}}`, "call_failed", "HTTP 429: Pay."},
		{429, "", `{"error": {"message": "Pay.", "details": {"error_code": "enforced_spend_limit_reached"}}}`, "call_failed", "Pay."},
		{400, "", `{"error": {"code": "context_length_exceeded", "message": "Long."}}`, "too_large", "Long."},
		{400, "", `{"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 > 8"}}`, "too_large", "9 > 8"},
		{400, "", `{"error": {"code": "content_filter", "message": "No."}}`, "refused", "No."},
		{401, "", `{"error": "Who?"}`, "auth_missing", "Who?"},
		{404, "", `Not here`, "call_failed", "base_url"},
		{307, "", ``, "call_failed", "base_url"},
		{200, "text/html", `<p>Welcome`, "invalid_output", "Welcome"},
		{200, events, "data: {oops\n\n", "invalid_output", "{oops"},
		{200, events, ": hello\r\n\r\ndata: {\"error\":\r\ndata: {\"code\": 400, \"message\": \"Bad.\"}}\r\n\r\n", "call_failed", "Bad."},
		{200, events, "data: " + chunk("{}", "content_filter") + "\n\n", "refused", "refused"},
	} {
		f.addSource(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set("Location", f.URL+"/chat/completions")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		message := f.generateWithOther().Want(t, "error/code", c.code).At("error/message").String()
		if !strings.Contains(message, c.says) || strings.Contains(message, "tried") {
			t.Errorf("%d %s: %s", c.status, c.body, message)
		}
		f.wantRequests(0)
	}
}

func TestARunWaitsForAServerThatDiesDuringAReply(t *testing.T) {
	f := open(t, modeltest.OpenAI, "")
	started := make(chan struct{})
	var upstream *httptest.Server
	upstream = f.addSource(modeltest.Script(func(*modeltest.Request) reply {
		<-started
		_ = upstream.Listener.Close()
		return reply{Text: "half", BreaksOff: true}
	}).ServeHTTP)
	run := f.do("publish", `{"input": {}, "wait_seconds": 0, "workflow": {"name": "w",
		"steps": [{"id": "write", "use": "other.generate", "input": {"prompt": "Go"}}]}}`).At("run/id")
	close(started)
	f.awaitStatus(run, "waiting")
}

func TestAServerThatIsDownIsUnavailable(t *testing.T) {
	f := open(t, modeltest.OpenAI, "")
	f.addSource(http.NotFound).Close()
	f.generateWithOther().Want(t, "error/code", "source_unavailable")
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	f := open(t, modeltest.OpenAI, "")
	for _, piece := range []string{
		"data: " + chunk(fmt.Sprintf(`{"content": %q}`, strings.Repeat("more ", 200)), "") + "\n\n",
		"data: " + chunk(`{"tool_calls": [{"function": {"name": "a", "arguments": "{}"}}]}`, "") + "\n\n",
		"data: an event without an end\n",
		"a line without an end",
	} {
		f.addSource(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for {
				if _, err := io.WriteString(w, piece); err != nil {
					return
				}
			}
		})
		wantParts(t, f.generateWithOther().Want(t, "error/code", "too_large"), "max_value_bytes")
	}
}

func TestAStepsTimeoutEndsASilentModel(t *testing.T) {
	f := openScripted(t, modeltest.OpenAI, "", func(r *modeltest.Request) reply {
		<-r.Context.Done()
		return reply{}
	})
	run := f.do("publish", `{"input": {}, "wait_seconds": 60, "workflow": {"name": "w",
		"steps": [{"id": "write", "use": "ai.generate", "input": {"prompt": "Go"}, "timeout": "300ms"}]}}`).Want(t, "run/error/code", "timeout")
	if message := run.At("run/error/message").String(); strings.Contains(message, "connection was lost") {
		t.Errorf("the message blames the connection: %s", message)
	}
}
