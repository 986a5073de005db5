package mcpfront_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/mcpfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// realAPI opens the store in dir, which another may have open too.
func realAPI(t *testing.T, dir string) core.Invoker {
	path := filepath.Join(dir, "wf.config.json")
	if err := os.WriteFile(path, []byte(`{"version": 1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := server.Open(t.Context(), cfg, server.Options{Background: true, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close(context.Background()) })
	return opened.API()
}

func connectReal(t *testing.T, version string) *fixture {
	return connect(t, version, realAPI(t, t.TempDir()), mcpfront.Options{})
}

// want calls a tool, and requires parts of its text.
func (f *fixture) want(tool, arguments string, parts ...string) string {
	f.Helper()
	_, text := f.call(tool, arguments)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("%s %s: no %s in %s", tool, arguments, part, text)
		}
	}
	return text
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

var runID = regexp.MustCompile(`"id":"(run_[^"]+)"`)

func TestToolListBudget(t *testing.T) {
	for budget, opts := range map[int]mcpfront.Options{19_000: {}, 6_000: {CoreTools: true}} {
		total := 0
		for name, tool := range connect(t, "", echo, opts).tools() {
			schema, _ := json.Marshal(tool.InputSchema)
			total += len(name) + len(tool.Description) + len(schema)
		}
		if t.Logf("%d bytes", total); total >= budget {
			t.Errorf("that exceeds the budget of %d", budget)
		}
	}
}

func TestGuideResourcesAndPrompt(t *testing.T) {
	f := connectReal(t, "")
	for uri, want := range map[string]string{"wf://guide": "wf://guide/{topic}: ", "wf://guide/steps": "## Steps", "wf://guide/unknown_step": "unknown_step ("} {
		if read, err := f.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err != nil || !strings.Contains(read.Contents[0].Text, want) {
			t.Errorf("%s: %v, %v", uri, read, err)
		}
	}
	if _, err := f.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "wf://guide/zzz"}); err == nil || !strings.Contains(err.Error(), "not found") {
		t.Errorf("an unknown topic gave %v", err)
	}
	prompt, err := f.session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "make_workflow", Arguments: map[string]string{"name": "digest"}})
	if err != nil {
		t.Fatal(err)
	}
	text, tools := prompt.Messages[0].Content.(*mcp.TextContent).Text, f.tools()
	named := regexp.MustCompile(`\b(cap|draft|run|deploy)_[a-z]+`).FindAllString(text+f.session.InitializeResult().Instructions, -1)
	for _, name := range named {
		if tools[name] == nil {
			t.Errorf("%s is no tool", name)
		}
	}
	if !strings.Contains(text, "named digest") || len(named) == 0 {
		t.Error(text)
	}
}

// Each operation runs on an empty store, with the value as it is and as a string.
func TestEveryParameterMayComeAsAString(t *testing.T) {
	samples := map[string]string{"object": `{"steps": []}`, "array": `[]`, "integer": `1`, "number": `0.5`, "boolean": `true`, "string": `"x"`}
	for _, op := range core.Operations() {
		for _, param := range op.Params {
			t.Run(op.Name+"/"+param.Name, func(t *testing.T) {
				if param.Type == "string" {
					stringStaysAString(t, op, param, samples)
					return
				}
				sample := samples[param.Type]
				if param.Name == "ids" { // An empty selection is refused.
					sample = `["x"]`
				}
				plain := callWith(t, op, param, sample, samples)
				quoted := callWith(t, op, param, fmt.Sprintf("%q", sample), samples)
				if plain != quoted || strings.Contains(plain, "invalid parameters") {
					t.Errorf("as it is: %s\nas a string: %s", plain, quoted)
				}
			})
		}
	}
}

func stringStaysAString(t *testing.T, op core.Operation, param core.Param, samples map[string]string) {
	if text := callWith(t, op, param, `"{}"`, samples); strings.Contains(text, diag.TypeMismatch) {
		t.Errorf("it was decoded: %s", text)
	}
}

func callWith(t *testing.T, op core.Operation, param core.Param, value string, samples map[string]string) string {
	arguments := map[string]json.RawMessage{}
	for _, p := range op.Params {
		if p.Required {
			arguments[p.Name] = json.RawMessage(samples[p.Type])
		}
	}
	arguments[param.Name] = json.RawMessage(value)
	encoded, _ := json.Marshal(arguments)
	dir := t.TempDir()
	t.Chdir(dir) // store.backup takes a path.
	f := connect(t, "2026-07-28", realAPI(t, dir), mcpfront.Options{Admin: true})
	f.admin.Store(true)
	result, text := f.call(strings.ReplaceAll(op.Name, ".", "_"), string(encoded))
	if result.IsError {
		f.wantAdvice(text)
	}
	// An event's id and an offered "until" depend on the moment of the call.
	return regexp.MustCompile(`evt_\w+|"until":"[^"]+"`).ReplaceAllString(text, "")
}

// wantAdvice requires next actions that name tools, and only parameters that those have.
func (f *fixture) wantAdvice(text string) {
	f.Helper()
	var reply diag.Error
	if err := json.Unmarshal([]byte(text), &reply); err != nil || len(reply.NextActions) == 0 {
		f.Errorf("no next actions in %s", text)
	}
	tools := f.tools()
	for _, action := range reply.NextActions {
		if tools[action.Operation] == nil || regexp.MustCompile(`\b(cap|draft|run|deploy|source|artifact)\.[a-z]`).MatchString(action.Why) {
			f.Errorf("%+v is not in the tools' spelling", action)
			continue
		}
		for name := range action.Params {
			if tools[action.Operation].InputSchema.(map[string]any)["properties"].(map[string]any)[name] == nil {
				f.Errorf("%s has no parameter %s", action.Operation, name)
			}
		}
	}
}

func TestErrorsAndNegativeVerdictsHaveNextActions(t *testing.T) {
	f := connectReal(t, "")
	for name := range f.tools() {
		f.wantAdvice(f.want(name, `{"no_such_parameter": 1}`, diag.InvalidParams))
	}
	for _, c := range [][3]string{
		{"publish", `{"workflow": {"name": "bad", "steps": [{"id": "a", "use": "wf.std.constnat"}]}}`, `"valid":false`},
		{"draft_validate", `{"id": "bad"}`, `"valid":false`},
		{"draft_save", `{"id": "bad"}`, `unknown_capability`},
		{"draft_test", `{"id": "bad"}`, `"valid":false`},
		{"draft_patch", `{"id": "bad", "revision": 9, "patch": []}`, diag.Conflict},
		{"draft_delete", `{"id": "bad"}`, diag.ConfirmationRequired},
		{"draft_create", `{"id": "fails", "workflow": {"name": "fails", "steps": [{"id": "a", "fail": "no"}]}}`, `"valid":true`},
		{"draft_test", `{"id": "fails"}`, `"status":"failed"`},
		{"publish", `{"draft": "fails", "input": {}, "tool": true}`, `"status":"failed"`},
		{"flow_fails_default", `{}`, `"status":"failed"`},
		{"artifact_delete", `{"id": "fails", "confirm": true}`, diag.InUse},
		{"cap_call", `{"name": "wf.std.constant", "input": {"valeu": 1}}`, diag.InvalidParams},
		{"publish", `{"input": {}, "workflow": {"name": "ask", "steps": [{"id": "a", "interrupt": {"message": "?"}}]}}`, `"status":"interrupted"`},
	} {
		f.wantAdvice(f.want(c[0], c[1], c[2]))
	}
	if _, err := f.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_stert"}); err == nil || !strings.Contains(err.Error(), "run_start") {
		t.Errorf("a misspelt tool gave %v", err)
	}
}

func TestProgressChangesNeitherTheReplyNorTheCountOfRuns(t *testing.T) {
	varying := regexp.MustCompile(`run_[0-9a-zA-Z-]{12,}|\d{4}-\d\d-\d\dT[^"]+`)
	inBothEras(t, func(t *testing.T, version string) {
		for _, c := range []struct{ name, last, nap, wait, status string }{
			{"completes", `"value": 9007199254740993`, "3s", "45", "completed"}, {"fails", `"fail": "no"`, "3s", "45", "failed"}, {"outlasts", `"value": 1`, "1h", "4", "waiting"},
		} {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				f := connectReal(t, version)
				arguments := json.RawMessage(fmt.Sprintf(`{"input": {}, "wait_seconds": %s, "workflow": {"name": "w", "steps": [{"id": "a", "sleep": %q}, {"id": "b", %s}]}}`, c.wait, c.nap, c.last))
				reply := func(meta mcp.Meta) string {
					result, err := f.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "publish", Arguments: arguments, Meta: meta})
					if err != nil {
						return err.Error()
					}
					return varying.ReplaceAllString(result.Content[0].(*mcp.TextContent).Text, "")
				}
				plain := make(chan string)
				go func() { plain <- reply(nil) }()
				if got, want := reply(mcp.Meta{"progressToken": "p"}), <-plain; got != want || !strings.Contains(got, `"status":"`+c.status) {
					t.Errorf("with progress: %s\nwithout: %s", got, want)
				}
				runs := f.want("run_list", `{}`)
				if len(runID.FindAllString(runs, -1)) != 2 {
					t.Errorf("two calls started %s", runs)
				}
				if first := receive(t, f.progress); first.ProgressToken != "p" || first.Progress != 1 || !strings.Contains(runs, strings.Fields(first.Message)[0]) {
					t.Errorf("the first notification is %+v", first)
				}
			})
		}
	})
}

func TestASearchIsBriefUnlessTheCallerSaysOtherwise(t *testing.T) {
	f := connectReal(t, "")
	f.want("cap_list", `{"query": "parse csv"}`, `"fields":{`, `"next_cursor":"5"`)
	if text := f.want("cap_list", `{"query": "parse csv", "brief": false}`, "parse_feed"); strings.Contains(text, `"fields":{`) {
		t.Errorf("the reply is brief: %s", text)
	}
}

func TestATestedWorkflowIsPublishedByItsKey(t *testing.T) {
	f := connectReal(t, "")
	reply := f.want("draft_test", `{"workflow": {"name": "big", "steps": [], "output": 9007199254740993}}`)
	key := regexp.MustCompile(`\{"tested":"\w+"\}`).FindString(reply)
	f.want("draft_test", `{"workflow": `+key+`, "cases": [{}]}`, key)
	f.want("publish", `{"workflow": `+key+`, "input": {}}`, `"output":9007199254740993`)
	f.want("publish", `{"workflow": `+strconv.Quote(key)+`}`, `"artifact":"big"`)
	f.want("publish", `{"workflow": `+strings.Replace(key, "}", `, "title": "lost"}`, 1)+`}`, `"valid":false`)
	connectReal(t, "").want("publish", `{"workflow": `+key+`}`, "not_found", "send the workflow itself")
}

func TestTheGuideHasNoLinksToPagesThatAnAgentCannotOpen(t *testing.T) {
	if text := connectReal(t, "").want("guide", `{"topic": "triggers, next"}`, "url` of a page made", "## Routing"); strings.Contains(text, ".md") {
		t.Error(text)
	}
}
