package sources_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

func TestEverythingSharesOneSession(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		events, env := watch(t)
		c := open(t, source("s", connect(env)))
		equal(t, c.info("s").Status, core.SourceIdle)
		var runs sync.WaitGroup
		for i := range 100 {
			runs.Go(func() {
				run, input := fmt.Sprint("run", i), fmt.Sprintf(`{"value":%d}`, i)
				equal(t, c.listError("s", core.Live), nil)
				result := c.callAs(run, "s", "echo", input)
				equal(t, string(result.Output), input)
				equal(t, result.SessionReopened, false)
				c.EndRun(run)
			})
		}
		runs.Wait()
		output(t, c.callAs("a", "s", "put", `{"value":"x"}`))
		listing := c.list("s", core.Refreshed)
		equal(t, output(t, c.callAs("b", "s", "get", "")), `{"value":"x"}`)
		equal(t, must(c.ReadResource(t.Context(), "s", "fixture://value", 0)), core.ResourceText{Text: `"x"`, MIMEType: "application/json"})
		equal(t, listing.Prompts[0].Arguments[0], capability.PromptArgument{Name: "who", Required: true})
		info := c.info("s")
		equal(t, fmt.Sprint(info.Status, " ", info.Capabilities, info.Resources, info.Prompts), "ready 16 2 1")
		events.await(t, "initialize", 1)
	})
}

func TestValuesKeepTheirDigits(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		c := open(t, source("s", connect()))
		const input = `{"value":[9007199254740993,-9223372036854775808,18446744073709551615,1.10,"a\u0000é"]}`
		equal(t, output(t, c.call("s", "echo", input)), input)
		equal(t, output(t, c.call("s", "say", `{"text":"9007199254740993"}`)), `{"text":"9007199254740993","json":9007199254740993,"content":[]}`)
	})
}

func TestOutputForms(t *testing.T) {
	t.Parallel()
	c := open(t, source("typed", stdio()), source("plain", stdio("FIXTURE_SCHEMA=none")))
	typed, plain := find(c.list("typed", core.Live), "stock"), find(c.list("plain", core.Live), "stock")
	equal(t, typed.Form+" "+plain.Form, "structured text")
	equal(t, string(typed.OutputSchema), `{"type":"object","required":["qty"],"properties":{"qty":{"type":"integer"}}}`)
	equal(t, string(typed.OtherForms["text"]), string(plain.OutputSchema))
	equal(t, string(plain.OtherForms["structured"]), "{}")
	equal(t, typed.Idempotent, true)
	equal(t, find(c.list("typed", core.Live), "effect").Idempotent, false)
	for _, tc := range [][3]string{
		{"typed", "", `{"qty":3}`},
		{"typed", "text", `{"text":"{\"qty\":3}","json":{"qty":3},"content":[]}`},
		{"plain", "", `{"text":"{\"qty\": 3}","json":{"qty":3},"content":[]}`},
		{"plain", "structured", `{"qty": 3}`},
	} {
		equal(t, output(t, c.within(deadline, tc[0], capability.Call{Capability: "stock", Form: tc[1]})), tc[2])
	}
	equal(t, output(t, c.call("plain", "say", `{"text":"a < b"}`)), `{"text":"a < b","content":[]}`)
	failed(t, c.within(deadline, "plain", capability.Call{Capability: "say", Form: "structured", Input: []byte(`{"text":"hi"}`)}),
		capability.Answered, "invalid_output", "without structured content")
}

func TestAnErrorIsAnAnswer(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		c := open(t, source("s", connect()))
		result := c.call("s", "fail", `{"text":"{\"left\": 2}"}`)
		failed(t, result, capability.Answered, capability.CallFailed, `{"left": 2}`)
		contains(t, string(result.Error.Data), `"json":{"left":2}`)
		result = c.call("s", "absent", "{}")
		failed(t, result, capability.Answered, capability.CallFailed, "absent")
		equal(t, string(result.Error.Data), `{"code":-32602}`)
		equal(t, c.info("s").Status, core.SourceReady)
	})
}

func TestCancellationReachesTheServer(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		events, env := watch(t)
		c := open(t, source("s", connect(env)))
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan capability.Result, 1)
		go func() {
			results <- c.Call(ctx, "s", capability.Call{Capability: "slow", Input: []byte(`{"ms":600000}`)})
		}()
		events.await(t, "slow", 1)
		equal(t, output(t, c.call("s", "echo", `{"value":1}`)), `{"value":1}`)
		cancel()
		failed(t, <-results, capability.Unanswered, "cancelled")
		events.await(t, "cancelled", 1)
		failed(t, c.Call(ctx, "s", capability.Call{Capability: "echo"}), capability.Unsent, "cancelled")
		output(t, c.call("s", "echo", "{}"))
		events.await(t, "initialize", 1)
	})
}

func TestListChanged(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		c := open(t, source("s", connect()))
		first := c.list("s", core.Live)
		for _, freshness := range []core.Freshness{core.Cached, core.Live, core.Refreshed} {
			equal(t, c.list("s", freshness), first)
		}
		output(t, c.call("s", "grow", `{"text":"new"}`))
		eventually(t, "the tool is listed", func() bool { return find(c.list("s", core.Cached), "new").Name != "" })
		equal(t, c.info("s").Capabilities, len(first.Capabilities)+1)
	})
}

func TestAChildGetsItsSettingsAndLittleElse(t *testing.T) {
	t.Setenv("TEST_DIR", "a b")
	t.Setenv("TEST_TOKEN", "token-1")
	t.Setenv("TEST_PRIVATE", "private")
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	must(0, os.Mkdir(filepath.Join(dir, "a b"), 0o700))
	transport := stdio("OWN=${TEST_DIR}/x")
	transport["args"], transport["cwd"] = []string{"${TEST_DIR}", "$HOME $${TEST_DIR}"}, "${TEST_DIR}"
	c := openWith(t, withStore(t, dir, source("s", transport, "auth", object{"kind": "env", "name": "TEST_TOKEN", "as": "KEY"})))
	var about struct {
		Env, Args []string
		Cwd       string
		Meta      map[string]string
	}
	must(0, json.Unmarshal([]byte(output(t, c.within(deadline, "s", capability.Call{Capability: "about", Run: "r1", Step: "each[3].fetch"}))), &about))
	env := strings.Join(about.Env, "\n")
	contains(t, env, "OWN=a b/x", "KEY=token-1", "PATH=")
	equal(t, strings.Contains(env, "TEST_"), false)
	equal(t, strings.Join(about.Args, "|"), "a b|$HOME ${TEST_DIR}")
	equal(t, about.Cwd, filepath.Join(dir, "a b"))
	equal(t, fmt.Sprint(about.Meta), "map[wf/run:r1 wf/step:each[3].fetch]")
}

func TestAServerWithoutSessions(t *testing.T) {
	t.Parallel()
	stateless, _ := served(t, "stateless", "FIXTURE_MODERN=1")
	for _, transport := range []object{stdio("FIXTURE_MODERN=1"), stateless} {
		c := open(t, source("s", transport))
		equal(t, output(t, c.call("s", "echo", `{"value":9007199254740993}`)), `{"value":9007199254740993}`)
		contains(t, output(t, c.call("s", "about", "")), "2026-07-28")
		contains(t, output(t, c.call("s", "routed", `{"text":"north"}`)), "north")
		output(t, c.call("s", "grow", `{"text":"new"}`))
		eventually(t, "the tool is listed", func() bool { return find(c.list("s", core.Live), "new").Name != "" })
	}
}

// The fixture refuses a call whose headers don't repeat its marked arguments.
func TestMarkedArgumentsGoOutAsHeaders(t *testing.T) {
	t.Parallel()
	stateless, _ := served(t, "stateless", "FIXTURE_MODERN=1")
	for _, session := range []string{"shared", "run"} {
		c := open(t, source("s", stateless, "session", session))
		// The first call comes before any listing, as after a restart.
		for _, text := range []string{"north", "", " padded ", "Zürich\r\nX-Other: 1", "=?base64?eA==?="} {
			input := must(json.Marshal(object{"text": text}))
			contains(t, output(t, c.callAs("run_1", "s", "routed", string(input))), strings.Trim(string(must(json.Marshal(text))), `"`))
		}
	}
}

func TestOnlyMarkedValuesBecomeHeaders(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "headers"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"any":true,"maybe":{"type":["string","null"]},
		"n":{"type":"integer","x-mcp-header":"N"},"absent":{"type":"string","x-mcp-header":"Absent"},
		"null":{"type":"string","x-mcp-header":"Null"},"odd":{"type":"string","x-mcp-header":"a b"},
		"deep":{"type":"object","properties":{"on":{"type":"boolean","x-mcp-header":"On"}}}}}`)
	showHeaders := func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		header := r.Extra.Header.Clone()
		maps.DeleteFunc(header, func(name string, _ []string) bool { return !strings.HasPrefix(name, "Mcp-Param-") })
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(header)}}}, nil
	}
	server.AddTool(&sdk.Tool{Name: "show", InputSchema: schema}, showHeaders)
	upstream := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(upstream.Close)
	c := open(t, source("s", object{"kind": "http", "url": upstream.URL}))
	c.list("s", core.Live)
	const input = `{"any":1,"maybe":"a","n":2.0,"null":null,"odd":"a","deep":{"on": false}}`
	contains(t, output(t, c.call("s", "show", input)), `"map[Mcp-Param-N:[2] Mcp-Param-On:[false]]"`)
}

func scripted(script map[string]string) object {
	return stdio("FIXTURE_SCRIPT=" + string(must(json.Marshal(script))))
}

func TestOddToolsHideNoOthers(t *testing.T) {
	t.Parallel()
	const schema = `{"z": 1, "type":"object","properties":{"n":{"const":9007199254740993}}}`
	c := open(t, source("s", scripted(map[string]string{
		"tools/list": `{"nextCursor":"b","tools":[null,7,{"name":"yes","inputSchema":true,"outputSchema":null},{"name":"bare"},` +
			`{"name":"odd","description":5,"inputSchema":"object","annotations":{"readOnlyHint":true}}]}`,
		"tools/list b":     `{"nextCursor":"c","tools":[{"name":"bare","description":"again"},{"name":"exact","inputSchema":` + schema + `}]}`,
		"tools/list c":     `{"nextCursor":"b","tools":[{"name":"last"}]}`,
		"resources/list":   `{"resources":"none"}`,
		"prompts/list":     `{"prompts":[{"name":"p"}],"nextCursor":null}`,
		"tools/call yes":   `{"content":[{"type":"text","text":"a"},{"type":"future","n":9007199254740993},{"type":"text","text":"b"}]}`,
		"tools/call bare":  `{"structuredContent":{"n":NaN}}`,
		"tools/call last":  `{"structuredContent":{"a":1,"a":"\ud800"}}`,
		"tools/call odd":   `[]`,
		"tools/call exact": `{"resultType":"input_required","inputRequests":{}}`,
	})))
	listing := c.list("s", core.Live)
	var names []string
	for _, tool := range listing.Capabilities {
		names = append(names, tool.Name)
	}
	equal(t, strings.Join(names, " "), "yes bare odd exact last")
	equal(t, string(find(listing, "exact").InputSchema), schema)
	equal(t, find(listing, "odd").Idempotent, true)
	equal(t, len(listing.Prompts), 1)
	equal(t, diag.HasErrors(listing.Diagnostics), false)
	contains(t, fmt.Sprint(c.info("s").Diagnostics), "without a name", `"bare" more than once`, `tool "odd" is not an object`,
		"list of tools doesn't end", "resources could not be listed")
	failed(t, c.call("s", "bare", ""), capability.Answered, "invalid_output", "NaN")
	contains(t, output(t, c.call("s", "last", "")), `"json":{"a":1,"a":"\ud800"}`)
	failed(t, c.call("s", "odd", ""), capability.Answered, "invalid_output")
	failed(t, c.call("s", "exact", ""), capability.Answered, capability.CallFailed, "more input")
	equal(t, output(t, c.call("s", "yes", "")), `{"text":"a\nb","content":[{"type":"future","n":9007199254740993}]}`)
}

func TestReadResource(t *testing.T) {
	t.Parallel()
	c := open(t, source("a", stdio()), source("a.b", stdio(), "session", "run"))
	output(t, c.call("a", "put", `{"value":"éèêë"}`))
	output(t, c.callAs("r", "a.b", "put", `{"value":"own"}`))
	read := func(run, logical, more string) capability.Result {
		return c.within(deadline, "wf.source", capability.Call{
			Capability: "read_resource", Run: run, Bindings: map[string]string{"docs": "a", "notes": "a.b"},
			Input: fmt.Appendf(nil, `{"ref":{"kind":"source_resource_ref","logical_source":%q,"uri":"fixture://value"}%s}`, logical, more),
		})
	}
	equal(t, output(t, read("r", "docs", `,"max_chars":3.0`)), `{"text":"\"éè","mime_type":"application/json","truncated":true}`)
	contains(t, output(t, read("r", "docs", `,"max_chars":6`)), `"truncated":false`)
	contains(t, output(t, read("r", "notes", "")), "own")
	contains(t, output(t, read("", "a", "")), "éèêë")
	failed(t, read("r", "a", ""), capability.Unsent, diag.BindingMissing, `"a"`)
	failed(t, read("", "nowhere", ""), capability.Unsent, diag.SourceUnavailable, `"nowhere"`)
	equal(t, c.info("wf.source").Status, core.SourceReady)
	for _, tc := range [][4]string{
		{"a", "fixture://absent", diag.NotFound, "not found"},
		{"a", "fixture://image", diag.InvalidParams, "4 bytes of image/png"},
		{"wf.std", "x", diag.NotFound, "has no resources"},
		{"a.c", "x", diag.NotFound, `"a.b"`},
	} {
		_, err := c.ReadResource(t.Context(), tc[0], tc[1], 10)
		refused(t, err, tc[2], tc[3])
	}
}
