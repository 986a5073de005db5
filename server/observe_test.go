package server_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/wf/wf/internal/modeltest"
	"github.com/wf/wf/server"
)

// logBook collects a JSON log.
type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBook) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// lines returns the records with a message, or all for "", without their times.
func (b *logBook) lines(message string) (found []map[string]any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for line := range bytes.Lines(b.text.Bytes()) {
		var record map[string]any
		if err := json.Unmarshal(line, &record); err != nil {
			panic(err)
		}
		delete(record, "time")
		delete(record, "ms")
		if message == "" || record["msg"] == message {
			found = append(found, record)
		}
	}
	return found
}

// publishOutcomes deploys "w.default", which completes, fails or asks as its input says.
func publishOutcomes(t *testing.T, r *running) {
	invoke(t, r.API(), "publish", `{"workflow": {"name": "w", "input_schema": {"type": "object", "properties": {"do": {"type": "string"}}, "required": ["do"]}, "steps": [
		{"id": "a", "use": "gate.echo"},
		{"id": "held", "if": "${input.do == 'hold'}", "use": "gate.hold"},
		{"id": "ask", "if": "${input.do == 'ask'}", "interrupt": {"message": "Go on?"}},
		{"id": "stop", "if": "${input.do == 'fail'}", "fail": "two\nlines"}]}}`)
}

const startOutcome = `{"deployment": "w.default", "input": {"do": %q, "private": "an input"}, "wait_seconds": %d}`

func TestTheDefaultLogHasWhatNeedsAPersonAndWhoChangedWhat(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), anyPort+","+team(t, "")))
	publishOutcomes(t, r)
	operator := r.rpc(tokenOf("operator"))
	invoke(t, operator, "run.start", startOutcome, "nothing", 60)
	failed, asking := invoke(t, operator, "run.start", startOutcome, "fail", 60), invoke(t, operator, "run.start", startOutcome, "ask", 60)
	invoke(t, operator, "run.resume", `{"id": %q, "payload": {"private": "an answer"}}`, asking.ID)
	invoke(t, operator, "run.list", `{}`)
	_, _ = operator.Invoke(t.Context(), "run.delete", fmt.Appendf(nil, `{"id": %q}`, failed.ID))
	want := []map[string]any{
		{"level": "WARN", "msg": "run failed", "run": failed.ID, "deployment": "w.default", "started_by": "operator-1", "step": "stop", "code": "failed", "error": "two\nlines"},
		{"level": "INFO", "msg": "run interrupted", "run": asking.ID, "deployment": "w.default", "started_by": "operator-1", "step": "ask", "kind": "interrupt", "open": 1.0},
		{"level": "INFO", "msg": "run.resume", "id": asking.ID, "by": "operator-1", "role": "operator", "result": "ok"},
		{"level": "INFO", "msg": "run.delete", "id": failed.ID, "by": "operator-1", "role": "operator", "result": "forbidden"},
	}
	if diff := cmp.Diff(want, r.log.lines("")); diff != "" {
		t.Error(diff)
	}
}

func TestEveryLineOfAJSONLogIsJSON(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	from, to := io.Pipe()
	go func() {
		to.CloseWithError(server.Run(ctx, configIn(t, t.TempDir(), anyPort+`, "log": {"format": "json", "level": "debug"}`), to))
	}()
	var messages []string
	for lines := bufio.NewScanner(from); lines.Scan(); {
		var record struct{ Msg string }
		if err := json.Unmarshal(lines.Bytes(), &record); err != nil {
			t.Errorf("%v in %s", err, lines.Text())
		}
		if urls, ready := strings.CutPrefix(record.Msg, "wf is serving "); ready {
			client := (&running{t: t, urls: strings.Fields(urls)}).rpc("")
			go func() {
				defer stop()
				invoke(t, client, "publish", `{"input": {}, "workflow": {"name": "w", "steps": [{"id": "a", "value": 1}]}}`)
			}()
		}
		messages = append(messages, record.Msg)
	}
	if all := strings.Join(messages, "\n"); !strings.Contains(all, "run completed\npublish") {
		t.Errorf("the log was:\n%s", all)
	}
}

// scrape returns each sample by its name and labels, once Prometheus's parser and linter have taken the page.
func scrape(t *testing.T, r *running) map[string]float64 {
	t.Helper()
	_, page := send(t, http.MethodGet, r.base()+"/metrics", "")
	if problems := must(promlint.New(strings.NewReader(page)).Lint()); len(problems) > 0 {
		t.Error(problems)
	}
	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(strings.NewReader(page), expfmt.NewFormat(expfmt.TypeTextPlain)), Opts: &expfmt.DecodeOptions{}}
	samples := map[string]float64{}
	for {
		var family model.Vector
		if err := decoder.Decode(&family); errors.Is(err, io.EOF) {
			return samples
		} else if err != nil {
			t.Fatal(err)
		}
		for _, sample := range family {
			samples[sample.Metric.String()] = float64(sample.Value)
		}
	}
}

func wantSamples(t *testing.T, r *running, want map[string]float64) {
	t.Helper()
	samples := scrape(t, r)
	for name, value := range want {
		if got, found := samples[name]; !found || got != value {
			t.Errorf("%s is %v (found: %v), want %v", name, got, found, value)
		}
	}
}

func TestMetricsCountTokensAndCost(t *testing.T) {
	ai := modeltest.Start(t, modeltest.InOrder(modeltest.Reply{Text: "Hello."}, modeltest.Reply{Text: "Hel", HitsMaxTokens: true}))
	r := start(t, configIn(t, t.TempDir(), everyKind+`, "sources": [`+ai.Source("ai", modeltest.OpenAI)+`]`))
	for range 2 {
		invoke(t, r.API(), "cap.call", `{"name": "ai.generate", "input": {"prompt": "Greet."}}`)
	}
	wantSamples(t, r, map[string]float64{
		`wf_model_tokens_total{direction="input", source="ai"}`:  20,
		`wf_model_tokens_total{direction="output", source="ai"}`: 10,
		`wf_model_cost_total{source="ai"}`:                       0.0002,
	})
}

func TestMetrics(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind+`, "limits": {"max_active_runs": 1},
		"sources": [{"kind": "mcp", "id": "down", "transport": {"kind": "stdio", "command": "./no-such-program"}}]`))
	wantSamples(t, r, map[string]float64{`wf_runs_total{status="failed"}`: 0, `wf_queue_depth`: 0, `wf_store_up`: 1, `wf_commit_duration_seconds_count`: 0})
	publishOutcomes(t, r)
	for _, do := range []string{"nothing", "nothing", "fail", "ask"} {
		invoke(t, r.API(), "run.start", startOutcome, do, 60)
	}
	invoke(t, r.API(), "run.cancel", `{"id": %q}`, invoke(t, r.API(), "run.start", startOutcome, "ask", 60).ID)
	invoke(t, r.API(), "run.start", startOutcome, "hold", 0)
	defer close(r.gate.release)
	<-r.gate.called
	for range 2 {
		invoke(t, r.API(), "run.start", `{"deployment": "w.default", "input": {"do": ""}, "wait_seconds": 0, "idempotency_key": "k"}`)
	}
	_, _ = r.API().Invoke(t.Context(), "source.refresh", []byte(`{"id": "down"}`))
	invoke(t, r.API(), "cap.call", `{"name": "wf.std.parse_json", "input": {"text": "{"}}`)
	wantSamples(t, r, map[string]float64{
		`wf_runs_started_total`:             7,
		`wf_runs_total{status="completed"}`: 2, `wf_runs_total{status="failed"}`: 1, `wf_runs_total{status="interrupted"}`: 2, `wf_runs_total{status="cancelled"}`: 1,
		`wf_queue_depth`: 1, `wf_stored_runs{status="running"}`: 1, `wf_stored_runs{status="interrupted"}`: 1, `wf_stored_runs{status="waiting"}`: 0,
		`wf_step_duration_seconds_count{source="gate"}`: 6, `wf_step_errors_total{source="gate"}`: 0, `wf_step_errors_total{source="wf.std"}`: 1,
		`wf_source_up{kind="go", source="gate"}`: 1, `wf_source_up{kind="mcp", source="down"}`: 0, `wf_commit_errors_total`: 0,
	})
	if samples := scrape(t, r); samples["wf_commit_duration_seconds_count"] < 14 || samples["wf_commit_duration_seconds_sum"] <= 0 || samples["go_goroutines"] == 0 {
		t.Errorf("commits or the runtime are not measured: %v", samples)
	}
}
