//go:build unix

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

const callerSpan = "00f067aa0ba902b7"

// callersTrace returns the id of a trace, and the traceparent of a caller in it.
func callersTrace(n int) (id, traceparent string) {
	id = fmt.Sprintf("4bf92f3577b34da6a3ce929d0e0e%04d", n)
	return id, "00-" + id + "-" + callerSpan + "-01"
}

func exportingTo(endpoint string, more ...string) []string {
	return append([]string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint, "OTEL_BSP_SCHEDULE_DELAY=10"}, more...)
}

// spansByPlace has each span under its step's address, or else its name. A further attempt has its number after that.
type spansByPlace map[string]harness.Value

// awaitSpans returns a trace once it has as many spans as want has lines.
// Each line is "place < its parent's place", or ends in "< caller" or "< none".
func awaitSpans(t *testing.T, collector *harness.Collector, trace string, want ...string) spansByPlace {
	t.Helper()
	harness.Eventually(t, "the spans of "+trace, func() bool { return len(collector.Spans(trace)) >= len(want) })
	spans := spansByPlace{}
	places := map[string]string{callerSpan: "caller", "null": "none"}
	received := collector.Spans(trace)
	for _, span := range received {
		place := span.At("name").String()
		if address := span.At("wf.step.address"); address.Data != nil {
			place = address.String()
		}
		if attempt := span.At("wf.step.attempt"); attempt.Data != nil {
			place += " " + attempt.String()
		}
		spans[place] = span
		places[span.At("spanId").String()] = place
	}
	var got []string
	for _, span := range received {
		got = append(got, places[span.At("spanId").String()]+" < "+places[span.At("parentSpanId").String()])
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("the trace has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return spans
}

// traceparent returns what a source is told when the span at a place calls it.
func (s spansByPlace) traceparent(place string) string {
	return fmt.Sprintf("00-%s-%s-01", s[place].At("traceId"), s[place].At("spanId"))
}

func TestARunIsOneTraceThoughAnotherNodeResumesIt(t *testing.T) {
	t.Parallel()
	collector := harness.StartCollector(t)
	database, ledger := newDatabase(t), newLedger(t)
	serve := func(name string, env []string) node {
		p := ledger.project(t, `{"kind": "postgres", "url_env": "WF_DATABASE_URL"}`)
		p.Env = append(env, "WF_DATABASE_URL="+database, "WF_STORE_KEY="+strings.Repeat("k", 32), "OTEL_RESOURCE_ATTRIBUTES=node="+name)
		return node{p.Serve(), p}
	}
	first := serve("first", exportingTo(collector.HTTP, "OTEL_EXPORTER_OTLP_COMPRESSION=gzip"))
	first.publish(t, "order", `{"id": "block", "steps": [`+effectStep("before")+`,
		{"id": "ask", "interrupt": {"message": "Go on?"}}, `+effectStep("after")+`]}`, "")
	id := first.start("order", "a")
	first.await(id).Want(t, "status", "interrupted")
	trace := first.Call("run.inspect", harness.Params{"id": id}).At("trace_id").String()
	awaitSpans(t, collector, trace, "block.before < ") // Its parent has not ended.
	first.Kill()

	second := serve("second", exportingTo(collector.GRPC, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip"))
	second.Call("run.resume", harness.Params{"id": id}).Want(t, "status", "completed")
	spans := awaitSpans(t, collector, trace,
		"run order.default < none", "block < run order.default", "block.before < block", "block.ask < block", "block.after < block")
	spans["block.before"].Want(t, "node", "first", "kind", "3", "wf.source", "ledger", "wf.capability", "add", "wf.step.outcome", "ok")
	spans["block.after"].Want(t, "node", "second", "service.name", "wf", "wf.run.id", id)
	spans["run order.default"].Want(t, "wf.run.status", "completed", "wf.workflow", "order", "wf.workflow.version", "1",
		"startTimeUnixNano", spans["block"].At("startTimeUnixNano").String())
	if result := second.Terminate(); strings.Contains(result.Stderr, "dropped") || len(collector.Spans(trace)) != len(spans) {
		t.Errorf("spans were dropped or repeated:\n%s\n%s", result.Stderr, collector.Received())
	}
}

func TestSourcesAndChildrenJoinTheTraceAndNoValueIsExported(t *testing.T) {
	t.Parallel()
	const private = "Priv4te"
	collector := harness.StartCollector(t)
	headers := make(chan http.Header, 2)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		http.Error(w, "no customer "+private, http.StatusInternalServerError)
	}))
	defer api.Close()
	model := modeltest.Start(t, func(r *modeltest.Request) modeltest.Reply {
		if r.Turn() == 0 {
			return modeltest.Calling("look", `{}`)
		}
		return modeltest.Reply{Text: private}
	})
	p := projectWithSources(t, model.Source("ai", modeltest.Anthropic), statefulSource(t, "s", "", ""),
		fmt.Sprintf(`{"kind": "http", "id": "api", "base_url": %q}`, api.URL))
	publishSteps(t, p, 0, `{"id": "one", "value": 1}`, `{}`)
	p.Write("main.json", `{"name": "main", "title": "${input.who}", "input_schema": {"type": "object", "required": ["who"], "properties": {"who": {"type": "string"}}},
		"steps": [
		{"id": "get", "use": "api.get", "input": {"path": "/", "query": {"who": "${input.who}"}}, "retry": {"attempts": 2, "backoff": "1ms"}, "next": {"error": "help"}},
		{"id": "help", "agent": {"model": "ai", "prompt": "${input.who}", "tools": [{"use": "s.about", "name": "look"}]}},
		{"id": "child", "start": "w.default"},
		{"id": "end", "fail": "${input.who}"}]}`)
	p.WF("publish", "main.json").Reply(t, 0)

	// The command sends its spans as it ends, however long the delay.
	trace, traceparent := callersTrace(1)
	p.Env = exportingTo(collector.HTTP, "OTEL_BSP_SCHEDULE_DELAY=3600000", "TRACEPARENT="+traceparent, "TRACESTATE=shop=7")
	id := p.WF("run", "start", "main.default", "--input", `{"who": "`+private+`"}`).Reply(t, 1).At("id").String()
	child := p.WF("run", "list", "--parent", id).Reply(t, 0).At("items/0/id").String()
	p.WF("run", "inspect", child, "--wait-seconds", "60").Reply(t, 0)
	p.WF("run", "inspect", child).Reply(t, 0).Want(t, "trace_id", trace)

	const run = "run main.default"
	spans := awaitSpans(t, collector, trace, run+" < caller", "get < "+run, "get 2 < "+run, "help < "+run,
		"help.turn[0] < help", "help.turn[0].tool[0] < help", "help.turn[1] < help",
		"child < "+run, "run w.default < child", "one < run w.default", "end < "+run)
	spans[run].Want(t, "status", `{"code":2,"message":"failed"}`, "wf.run.status", "failed", "traceState", "shop=7")
	spans["run w.default"].Want(t, "wf.run.parent", id, "wf.run.id", child)
	spans["get 2"].Want(t, "error.type", "call_failed", "wf.step.outcome", "error")
	spans["help"].Want(t, "gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "help")
	spans["help.turn[0].tool[0]"].Want(t, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "look")
	spans["help.turn[1]"].Want(t, "name", "help.turn", "gen_ai.operation.name", "chat", "gen_ai.provider.name", "anthropic",
		"gen_ai.request.model", "scripted", "gen_ai.usage.input_tokens", "10", "gen_ai.usage.output_tokens", "5", "wf.usage.cost", "0.0001")

	for place, header := range map[string]http.Header{"get": <-headers, "get 2": <-headers, "help.turn[0]": model.Requests()[0].Header} {
		if header.Get("traceparent") != spans.traceparent(place) || header.Get("tracestate") != "shop=7" {
			t.Errorf("%s sent %v, want %s", place, header, spans.traceparent(place))
		}
	}
	if told := model.Requests()[1].Last().Content; !strings.Contains(told, spans.traceparent("help.turn[0].tool[0]")) {
		t.Errorf("the MCP server's _meta lacks its span: %s", told)
	}
	if strings.Contains(collector.Received(), private) {
		t.Errorf("a value was exported: %s", collector.Received())
	}
}

// withTraceParent is a transport that sends a traceparent header.
type withTraceParent string

func (traceparent withTraceParent) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("traceparent", string(traceparent))
	return http.DefaultTransport.RoundTrip(request)
}

func TestEachFrontTakesItsCallersTrace(t *testing.T) {
	t.Parallel()
	collector := harness.StartCollector(t)
	p := harness.New(t, `{"version": 1, "server": {"transports": [
		{"kind": "rpc_http", "port": 8765}, {"kind": "mcp_http", "port": 8765}, {"kind": "webhook_http", "port": 8765}]}}`)
	p.Env = exportingTo(collector.GRPC, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc")
	s := p.Serve()
	s.Call("publish", `{"workflow": {"name": "w", "steps": [{"id": "one", "value": 1}]}}`)
	wantRunIn := func(trace string) {
		t.Helper()
		awaitSpans(t, collector, trace, "run w.default < caller", "one < run w.default")
	}
	traceOfCommand := func(traceparent string) string {
		p.Env = []string{"TRACEPARENT=" + traceparent}
		id := p.WF("--url="+p.URL("/rpc"), "run", "start", "w.default").Reply(t, 0).At("id")
		return s.Call("run.inspect", harness.Params{"id": id}).At("trace_id").String()
	}

	trace, traceparent := callersTrace(1)
	if shown := traceOfCommand(traceparent); shown != trace {
		t.Errorf("run.inspect shows the trace %s", shown)
	}
	wantRunIn(trace)
	awaitSpans(t, collector, traceOfCommand("nonsense"), "run w.default < none", "one < run w.default")
	unsampled, traceparent := callersTrace(2)
	if shown := traceOfCommand(strings.TrimSuffix(traceparent, "1") + "0"); shown != "null" {
		t.Errorf("a run that is not sampled shows the trace %s", shown)
	}

	trace, traceparent = callersTrace(3)
	s.Token = p.AdminToken()
	s.Call("trigger.save", `{"id": "in", "deployment": "w.default", "webhook": true, "verify": "none"}`)
	client := &http.Client{Transport: withTraceParent(traceparent)}
	response, err := client.Post(p.URL("/hooks/in"), "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	wantRunIn(trace)

	inHeader, traceparent := callersTrace(4)
	transport := &mcp.StreamableClientTransport{Endpoint: p.URL("/mcp"), HTTPClient: &http.Client{Transport: withTraceParent(traceparent)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	inMeta, traceparent := callersTrace(5)
	for trace, meta := range map[string]mcp.Meta{inHeader: nil, inMeta: {"traceparent": traceparent}} {
		call := &mcp.CallToolParams{Meta: meta, Name: "run_start", Arguments: harness.Params{"deployment": "w.default"}}
		if _, err := session.CallTool(t.Context(), call); err != nil {
			t.Fatal(err)
		}
		wantRunIn(trace)
	}
	if spans := collector.Spans(unsampled); spans != nil {
		t.Errorf("a run that is not sampled has the spans %v", spans)
	}
}

func TestACancelledRunEndsTheSpansAroundItsSteps(t *testing.T) {
	t.Parallel()
	collector := harness.StartCollector(t)
	p := harness.New(t, `{"version": 1}`)
	p.Env = exportingTo(collector.HTTP)
	id := publishSteps(t, p, 0, `{"id": "each", "foreach": [1], "steps": [{"id": "ask", "interrupt": {"message": "Go on?"}}]}`, `{}`).At("run/id").String()
	p.WF("run", "cancel", id)
	trace := harness.Parse(t, p.WF("run", "inspect", id).Stdout).At("trace_id").String()
	spans := awaitSpans(t, collector, trace, "run w.default < none", "each < run w.default", "each[0].ask < each")
	spans["run w.default"].Want(t, "wf.run.status", "cancelled", "error.type", "cancelled")
}

func TestACollectorThatHangsDelaysNoRun(t *testing.T) {
	t.Parallel()
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(collector.Close)
	p := harness.New(t, `{"version": 1, "server": {`+withMetrics+`}}`)
	// No request ever times out, so whatever waited for one would wait for ever.
	p.Env = exportingTo(collector.URL, "OTEL_EXPORTER_OTLP_TIMEOUT=0")
	s := p.Serve()
	longID := strings.Repeat("x", 60)
	s.Call("publish", `{"workflow": {"name": "w", "steps": [
		{"id": "each", "foreach": [`+strings.Repeat("0,", 39_999)+`0], "steps": [{"id": "`+longID+`", "value": 1}], "output": 0}]}}`)
	s.Call("run.start", `{"deployment": "w.default", "wait_seconds": 100}`).Want(t, "status", "completed")

	response, err := http.Get(p.URL("/metrics"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	if !regexp.MustCompile(`(?s)\nwf_spans_dropped_total [1-9].*\nwf_spans_exported_total 0\n`).Match(metrics) {
		t.Errorf("no dropped span is counted:\n%s", metrics)
	}
	if result := s.Terminate(); result.Exit != 0 || strings.Count(result.Stderr, "spans were dropped") != 1 {
		t.Errorf("the server ended with %d:\n%s", result.Exit, result.Stderr)
	}
}

func TestWithoutValidVariablesNothingIsTraced(t *testing.T) {
	t.Parallel()
	p := projectWithSources(t, statefulSource(t, "s", "", ""))
	_, traceparent := callersTrace(1)
	p.Env = []string{"TRACEPARENT=" + traceparent, "OTEL_EXPORTER_OTLP_ENDPOINT=no url"}
	id := publishSteps(t, p, 0, `{"id": "look", "use": "s.about"}`, `{}`).At("run/id").String()
	result := p.WF("run", "inspect", id)
	result.Reply(t, 0).Want(t, "trace_id", "null", "output/meta/traceparent", "null")
	if meta := result.Reply(t, 0).At("output/meta").String(); !strings.Contains(meta, id) {
		t.Errorf("the source got the _meta %s", meta)
	}
	if !strings.Contains(result.Stderr, "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL") {
		t.Errorf("no warning names the variable: %s", result.Stderr)
	}
}
