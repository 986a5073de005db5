package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func textOfSize(bytes int) string { return `{"t":"` + strings.Repeat("x", bytes-8) + `"}` }

func nestedLists(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func joinNumbered(format string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func TestEachLimitTakesItsValueAndRefusesOneMore(t *testing.T) {
	t.Parallel()
	const oneStep = `{"id": "a", "value": 1}`
	for _, limit := range []struct {
		name, key string
		value     int
		of        func(n int) (steps, input string)
	}{
		{"an input", "max_value_bytes", 5000, func(n int) (string, string) { return oneStep, textOfSize(n) }},
		{"an output", "max_value_bytes", 5000, func(n int) (string, string) {
			return `{"id": "a", "value": "` + strings.Repeat("x", n-2-2000) + `${input.t}"}`, textOfSize(2000 + 8)
		}},
		{"a deep input", "max_depth", 20, func(n int) (string, string) { return oneStep, `{"a":` + nestedLists(n-1) + `}` }},
		{"a deep output", "max_depth", 20, func(n int) (string, string) {
			return `{"id": "a", "value": [["${input.a}"]]}`, `{"a":` + nestedLists(n-2) + `}`
		}},
		{"a workflow", "max_workflow_steps", 50, func(n int) (string, string) { return joinNumbered(`{"id": "s#", "value": 1}`, n), "{}" }},
		{"a run", "max_run_steps", 100, func(n int) (string, string) {
			return fmt.Sprintf(`{"id": "each", "foreach": "${lists.range(%d)}", "steps": [%s]}`, n-1, oneStep), "{}"
		}},
		{"an expression", "max_expression_cost", 1000, func(n int) (string, string) {
			return fmt.Sprintf(`{"id": "a", "value": "${lists.range(%d)}"}`, n-1), "{}"
		}},
	} {
		t.Run(limit.name, func(t *testing.T) {
			c := serveCapped(t, fmt.Sprintf("%q: %d", limit.key, limit.value), "", nil)
			steps, input := limit.of(limit.value)
			c.publishEverywhere("at the limit", steps, input, "completed")
			steps, input = limit.of(limit.value + 1)
			c.publishEverywhere("past it", steps, input, "too_large", fmt.Sprintf("%s (%d)", limit.key, limit.value))
		})
	}
}

func TestTheLimitOnARequest(t *testing.T) {
	t.Parallel()
	const limit = 10_000
	c := serveCapped(t, `"max_request_bytes": 10000`, "", nil)
	padded := func(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }
	for size, want := range map[int]string{limit: "completed", limit + 1: "max_request_bytes (10000)"} {
		const workflow = `{"name": "w", "steps": []}`
		const params = `{"workflow": ` + workflow + `, "input": {}}`
		c.want("/rpc", c.post("/rpc", padded(rpcRequest("publish", params), size)), want)
		c.want("/mcp", c.post("/mcp", padded(mcpRequest("publish", params), size)), want)
		c.Write("w.json", padded(workflow, size))
		c.want("wf", c.wf("publish", "w.json", "--input", "{}"), want)
	}
	c.want("an endless file", c.wf("publish", "/dev/zero"), "too_large", "max_request_bytes (10000)")
}

func TestTheLimitOnAJournal(t *testing.T) {
	t.Parallel()
	c := serveCapped(t, `"max_run_bytes": 100000`, "", nil)
	const steps = `{"id": "each", "foreach": "${lists.range(%d)}", "steps": [
		{"id": "a", "use": "wf.std.constant", "input": {"value": "${input.t}"}}, {"id": "b", "sleep": "1ms"}]}`
	c.publishEverywhere("within it", fmt.Sprintf(steps, 2), textOfSize(10_000), "completed")
	c.publishEverywhere("past it", fmt.Sprintf(steps, 1000), textOfSize(10_000), "too_large", "max_run_bytes (100000)")
}

const oneOperation = `{"openapi": "3.0.0", "paths": {"/": {"get": {"operationId": "get", "responses": {"200": {}}}}}}`

func httpSource(t *testing.T, handler http.HandlerFunc) string {
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	return fmt.Sprintf(`{"kind": "openapi", "id": "api", "spec_path": "spec.json", "base_url": %q}`, upstream.URL)
}

func TestRunsPastTheActiveOnesAreQueued(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	c := serveCapped(t, `"max_active_runs": 3`, httpSource(t, func(http.ResponseWriter, *http.Request) { <-gate }), map[string]string{"spec.json": oneOperation})
	c.rpc("publish", `{"workflow": {"name": "w", "steps": [{"id": "a", "use": "api.get"}]}}`)
	const start = `{"deployment": "w.default", "wait_seconds": 0}`
	for _, want := range []string{"running", "queued"} {
		c.want("/rpc", c.rpc("run.start", start), want)
		c.want("/mcp", c.post("/mcp", mcpRequest("run_start", start)), want)
		c.want("wf", c.wf("run", "start", "w.default", "--wait-seconds", "0", "--url", c.URL("/rpc")), want)
	}
	open()
	harness.Eventually(t, "all six to complete", func() bool {
		return len(harness.Parse(t, c.rpc("run.list", `{"status": "completed"}`)).At("result/items").List()) == 6
	})
}

func TestAnUpstreamThatAnswersFarTooMuch(t *testing.T) {
	t.Parallel()
	endless := httpSource(t, func(w http.ResponseWriter, _ *http.Request) {
		for block, err := make([]byte, 1<<16), error(nil); err == nil; {
			_, err = w.Write(block)
		}
	})
	c := serveCapped(t, `"max_value_bytes": 100000`, endless+`, {"kind": "python", "id": "py", "path": ".", "module": "ops"},`+statefulSource(t, "mcp", "", ""),
		map[string]string{"spec.json": oneOperation, "ops.py": `from wf_authoring import node

@node
def big(bytes: int) -> str:
    return "x" * bytes

registry = [big]
`})
	run := func(call string) string {
		return c.rpc("publish", `{"workflow": {"name": "w", "output": 1, "steps": [{"id": "a", `+call+`}]}, "input": {}, "wait_seconds": 100}`)
	}
	c.want("HTTP", run(`"use": "api.get"`), "too_large", "max_value_bytes (100000)")
	for _, source := range []string{"py", "mcp"} {
		const call = `"use": "%s.big", "input": {"bytes": %d}`
		c.want(source, run(fmt.Sprintf(call, source, 100_001)), "too_large", "max_value_bytes (100000)")
		c.want(source, run(fmt.Sprintf(call, source, 20<<20)), "too_large", "max_value_bytes (100000)")
		c.want(source+" afterwards", run(fmt.Sprintf(call, source, 99_900)), "completed")
	}
}

func TestShapesThatWouldExplode(t *testing.T) {
	t.Parallel()
	c := serveCapped(t, `"max_request_bytes": 4000000`, "", nil)
	const oneStep = `{"id": "a", "value": 1}`
	blocks := func(depth int) string {
		return strings.ReplaceAll(joinNumbered(`{"id": "b#", "steps": [`, depth), "[,", "[") + oneStep + strings.Repeat("]}", depth)
	}
	c.publishEverywhere("32 blocks", blocks(32), "{}", "completed")
	c.publishEverywhere("33 blocks", blocks(33), "{}", "too_large", "max_depth")
	c.publishEverywhere("deep nesting", oneStep, `{"a":`+nestedLists(100_000)+`}`, "nest")
	c.publishEverywhere("data in place of steps", strings.Repeat("0,", 10_000)+"0", "{}", "max_workflow_steps")
	c.publishEverywhere("a long expression", `{"id": "a", "value": "${`+strings.Repeat("1+", 100_000)+`1}"}`, "{}", "expression_syntax", "100000")
	c.publishEverywhere("a huge list", `{"id": "a", "value": "${lists.range(2000000000)}"}`, "{}", "max_expression_cost")
	c.publishEverywhere("YAML aliases in a value", `{"id": "a", "value": "${yaml.parse(input.t)}"}`,
		`{"t": "a: &a `+strings.Repeat("x", 500_000)+`\nb: [`+strings.Repeat("*a,", 10_000)+`]"}`, "yaml.parse, or its value, exceeds")

	aliases := "a0: &a0 [x, x]\n"
	for i := range 60 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	c.Write("aliases.yaml", aliases)
	c.want("YAML aliases in a file", c.wf("publish", "aliases.yaml"), "aliases.yaml:", "aliases ")

	c.rpc("draft.create", `{"id": "d", "workflow": {"name": "w", "steps": [], "output": ["x"]}}`)
	doubling := `{"id": "d", "revision": 1, "patch": [` + joinNumbered(`{"op": "copy", "from": "/output", "path": "/output/-"}`, 60) + `]}`
	c.want("a patch on /rpc", c.rpc("draft.patch", doubling), "too_large", "max_request_bytes")
	c.want("a patch on /mcp", c.post("/mcp", mcpRequest("draft_patch", doubling)), "too_large", "max_request_bytes")
	var deepening []string
	for i := range 16 {
		deepening = append(deepening, `{"op": "copy", "from": "/output", "path": "/output`+strings.Repeat("/0", 1<<i)+`"}`)
	}
	c.want("a patch that deepens", c.rpc("draft.patch", `{"id": "d", "revision": 1, "patch": [`+strings.Join(deepening, ",")+`]}`), "too_large", "max_depth")

	batch := func(count int) string {
		return c.post("/rpc", "["+joinNumbered(rpcRequest("draft.list", "{}"), count)+"]")
	}
	if answered := strings.Count(batch(1000), `"result"`); answered != 1000 {
		t.Errorf("%d requests of a full batch were answered", answered)
	}
	c.want("a batch", batch(1001), "too_large", "at most 1000 requests")
}
