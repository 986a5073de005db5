package mcpfront_test

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/mcpfront"
)

func TestTheGuideNamesOnlyToolsThatAreOffered(t *testing.T) {
	api := realAPI(t, t.TempDir())
	for _, opts := range []mcpfront.Options{{}, {CoreTools: true}} {
		f := connect(t, "", api, opts)
		var page, all struct {
			Text   string
			Topics []string
		}
		if err := json.Unmarshal([]byte(f.want("guide", `{}`)), &page); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(page.Text, "ask the user to run") {
			t.Errorf("the page itself needs a tool that is not offered: %s", page.Text)
		}
		if err := json.Unmarshal([]byte(f.want("guide", `{"topic": "`+strings.Join(page.Topics, ",")+`"}`, "wf.event.send", "run.started_at")), &all); err != nil {
			t.Fatal(err)
		}
		tools := f.tools()
		texts := page.Text + all.Text + f.session.InitializeResult().Instructions
		for _, tool := range tools {
			schema, _ := json.Marshal(tool.InputSchema)
			texts += " " + tool.Description + string(schema)
		}
		words := map[string]bool{}
		for _, word := range regexp.MustCompile(`\w+(\.\w+)*`).FindAllString(texts, -1) {
			words[word] = true
		}
		for _, op := range core.Operations() {
			tool := strings.ReplaceAll(op.Name, ".", "_")
			if tool != op.Name && (words[op.Name] || words[tool] && tools[tool] == nil) {
				t.Errorf("with %+v, an agent reads of %s as it can't call it", opts, op.Name)
			}
		}
		if opts.CoreTools {
			f.want("guide", `{"topic": "webhook"}`, "`wf trigger save`", "ask the user to run it")
		}
	}
}

func TestTheCoreToolsetAdvisesOnlyItsOwnTools(t *testing.T) {
	f := connect(t, "", realAPI(t, t.TempDir()), mcpfront.Options{CoreTools: true})
	for name := range f.tools() {
		f.wantAdvice(f.want(name, `{"no_such_parameter": 1}`, diag.InvalidParams))
	}
	const fails = `{"name": "fails", "steps": [{"id": "a", "fail": "no"}]}`
	for _, c := range [][3]string{
		{"publish", `{"workflow": {"name": "bad", "steps": [{"id": "a", "use": "wf.std.constnat"}]}}`, `"params":{"workflow":"<the workflow, fixed>"}`},
		{"draft_test", `{"workflow": ` + fails + `}`, `"status":"failed"`},
		{"publish", `{"workflow": ` + fails + `, "input": {}, "tool": true}`, `"operation":"run_trace"`},
		{"flow_fails_default", `{}`, `"status":"failed"`},
		{"run_inspect", `{"id": "run_x"}`, "wf run list"},
	} {
		f.wantAdvice(f.want(c[0], c[1], c[2]))
	}
	if _, err := f.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_list"}); err == nil || !strings.Contains(err.Error(), "toolset core") {
		t.Errorf("a tool of the default list gave %v", err)
	}
}

func TestATraceHasTheHeadersOfHTTPRepliesOnlyIfFull(t *testing.T) {
	const trace = `{"items":[{"use":"a.get","output":{"status":200,HEADERS"body":{"status":1,"headers":{"n":9007199254740993}}}},` +
		`{"use":"a.get","error":{"data":{"status":500,HEADERS"body":""}}},{"output":[{"ok":true,"output":{HEADERS"status":200}}]},` +
		`{"use":"mail.read","output":{"status":"read","headers":{"to":"a"}}}],"trace_count":4}`
	whole := strings.ReplaceAll(trace, "HEADERS", `"headers":{"date":"today"},`)
	f := connect(t, "", invoker(func(context.Context, string, json.RawMessage) (json.RawMessage, error) { return []byte(whole), nil }), mcpfront.Options{})
	for arguments, want := range map[string]string{`{}`: strings.ReplaceAll(trace, "HEADERS", ""), `{"full": true}`: whole, `{"full": "true"}`: whole} {
		if _, got := f.call("run_trace", arguments); got != want {
			t.Errorf("%s gave %s", arguments, got)
		}
	}
}
