package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/docs"
)

func trackerHost(t *testing.T) (*host, *goSource) {
	source := newSource(
		tool{name: "list_issues", idempotent: true,
			input: `{"type": "object", "required": ["repo"], "properties": {"repo": {"type": "string"}, "open": {"type": "boolean"}}}`,
			output: `{"type": "object", "required": ["issues"], "properties": {"issues": {"type": "array", "items":
				{"type": "object", "required": ["id", "age"], "properties": {"id": {"type": "integer"}, "age": {"type": "integer"}}}}}}`,
			do: answer(`{"issues": [{"id": 1, "age": 3}, {"id": 9007199254740993, "age": 90, "url-path": "/x/y"}]}`)},
		tool{name: "close", output: `{"type": "object"}`,
			input: `{"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}, "repo": {"type": "string"}, "notify": {"type": "boolean"}, "tags": {"type": "array"}, "n": {"type": "integer"}}}`},
		tool{name: "stock", output: `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}, "json": {}}}`,
			do: func(_ context.Context, call capability.Call) capability.Result {
				return capability.Result{Output: json.RawMessage(`{"text": "secret text", "json": ` + string(call.Input) + `}`)}
			}},
	)
	return newHost(t, map[string]capability.Source{"gh": source}), source
}

func guideExample() string {
	page, _ := fs.ReadFile(docs.Pages(), "guide.md")
	return string(regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1])
}

func TestTheGuidesExampleRuns(t *testing.T) {
	h, _ := trackerHost(t)
	for outcome, closed := range map[string]string{"yes": "[9007199254740993]", "no": "[]"} {
		r := h.do("publish", object{"workflow": guideExample(), "input": object{"repo": "r"}}).is("/diagnostics", "[]").is("/run/interrupts/0/message", `"Close 1?"`)
		h.do("run.resume", object{"id": r.at("/run/id"), "outcome": outcome}).is("/output/closed", closed)
	}
}

func TestTheGuideHasItsTopicsAndExplainsCodes(t *testing.T) {
	h, _ := trackerHost(t)
	topics := h.do("guide", `{}`).at("/topics").([]any)
	for _, topic := range append(topics, "foreach", "persist", diag.StepNotReached, diag.SourceDrift, diag.TooLarge, diag.Forbidden, "mock_missing") {
		if text := h.do("guide", object{"topic": topic}).text("/text"); len(text) < 30 {
			t.Errorf("%s: %q", topic, text)
		}
	}
	h.refused("guide", `{"topic": "step_not_reachd"}`, diag.NotFound, `"step_not_reached"`)
}

func TestOneGuideCallGivesSeveralTopics(t *testing.T) {
	h, _ := trackerHost(t)
	const page, paging, money, undo = "# Writing a workflow", "# Read every page of a list", "# Calculate with dates and money", "## Undo"
	for params, want := range map[string][]string{
		`{"topics": ["paging", "Dates and money", "dates"]}`: {page, paging, money},
		`{"topic": "undo_reference, paging"}`:                {undo, paging},
		`{"topic": "paging", "topics": ["money"]}`:           {paging, money},
		`{"topics": ["pagng", "money"]}`:                     {page, money, `there is no topic "pagng"`},
	} {
		parts := regexp.MustCompile(`(?m)^(# .*|## Undo|## See also|there is no topic "\w+")`)
		if got := parts.FindAllString(h.do("guide", params).text("/text"), -1); !slices.Equal(got, want) {
			t.Errorf("%s gave %q", params, got)
		}
	}
	h.refused("guide", `{"topic": "pagng, zzz"}`, diag.NotFound, `"paging"`)

	recipes, _ := fs.Glob(docs.Pages(), "recipes/*.md")
	for _, name := range recipes {
		if topic := strings.TrimSuffix(path.Base(name), ".md"); !strings.Contains(core.Operations()[0].Description, " "+topic) {
			t.Errorf("the description of guide lacks the recipe %s", topic)
		}
	}
}

func TestAWorkflowIsTestedWithoutADraft(t *testing.T) {
	h, _ := trackerHost(t)
	const list = `"list": {"output": {"issues": [{"id": 7, "age": 99}]}}`
	test := func(mocks string) object {
		return object{"workflow": guideExample(), "input": object{"repo": "r"}, "mocks": mocks}
	}
	h.do("draft.test", test(`{`+list+`}`)).is("/status", `"interrupted"`).is("/next_actions/0/params/workflow", `"<the same workflow>"`)
	h.do("draft.test", test(`{`+list+`, "ask": {}, "close": {}}`)).is("/output/closed", "[7]").is("/next_actions/0/operation", `"publish"`)
	h.do("draft.test", test(`{"list": {"error": "down"}}`)).is("/status", `"failed"`).is("/next_actions/0/params/workflow", `"<the workflow, fixed>"`)
	h.do("draft.test", `{"workflow": {"steps": [{"id": "a", "use": "gh.clos"}]}}`).is("/valid", "false").is("/next_actions/0/operation", `"draft.test"`)
	h.refused("draft.test", `{}`, diag.InvalidParams, "exactly one of id and workflow")
	h.do("draft.list", `{}`).is("/items", "[]")
}

func TestOneTestRunsSeveralCasesOfAPublishedWorkflow(t *testing.T) {
	h, _ := trackerHost(t)
	h.publish(guideExample())
	test := func(cases string) object {
		const mocks = `{"list": {"output": {"issues": [{"id": 7, "age": 99}]}}, "ask": {}}`
		return object{"id": "close_stale", "input": object{"repo": "r"}, "mocks": mocks, "cases": cases}
	}
	h.do("draft.test", test(`[{"mocks": {"close": {}}}, {"mocks": {"list": {"error": "down"}}}, {"input": {"repo": "r", "days": 100}, "mocks": {"close": {}}}]`)).
		is("/cases/0/output/closed", "[7]").is("/cases/1/status", `"failed"`).is("/cases/1/diagnostics", "[]").
		is("/cases/2/output/closed", "[]").is("/cases/2/diagnostics/0/code", `"mock_unused"`)
	h.do("draft.test", test(`[{}]`)).is("/cases/0/error/code", `"mock_missing"`).is("/next_actions/0/params/cases", `"<as before>"`)
	h.refused("draft.test", test(`[{}, {"mock": {}}]`), diag.InvalidParams, "cases[1]")
	h.refused("draft.test", test(`[7]`), diag.InvalidParams, "must be an object")
	h.refused("draft.test", test(`[{}`+strings.Repeat(", {}", 20)+`]`), diag.InvalidParams, "at most 20")
	h.refused("draft.test", `{"id": "other"}`, diag.NotFound, "draft")
}

func TestCallsBecomeADraft(t *testing.T) {
	h, source := trackerHost(t)
	first := h.do("cap.call", `{"name": "gh.list_issues", "input": {"repo": "acme/${app}", "open": true}}`).text("/call")
	second := h.do("cap.call", `{"name": "gh.close", "input": {"id": 9007199254740993, "repo": "acme/${app}", "notify": true, "n": 1, "tags": ["/x/y", "stale"]}}`).text("/call")
	third := h.do("cap.call", `{"name": "gh.list_issues", "input": {"repo": "other"}}`).text("/call")
	h.restart()
	h.do("cap.result", object{"call": first, "path": "/issues/1/id"}).is("/output", "9007199254740993")
	h.refused("cap.result", `{"call": "call_x"}`, diag.NotFound, "for a day")

	h.do("draft.create", object{"id": "d", "from_calls": []string{first, second, third}}).is("/valid", "true")
	h.do("draft.inspect", `{"id": "d"}`).is("/workflow/steps", `[
		{"id": "list_issues", "use": "gh.list_issues", "input": {"repo": "${input.repo}", "open": "${input.open}"}},
		{"id": "close", "use": "gh.close", "input": {"id": "${steps.list_issues.issues[1].id}", "repo": "${input.repo}", "notify": "${input.notify}",
			"n": "${input.n}", "tags": ["${dyn(steps.list_issues.issues[1])[\"url-path\"]}", "${input.tags}"]}},
		{"id": "list_issues_2", "use": "gh.list_issues", "input": {"repo": "${input.list_issues_2_repo}"}}]`)
	h.do("publish", `{"draft": "d", "input": {}}`).is("/run/status", `"completed"`)
	for i, recorded := range source.calls[:3] {
		if repeated := source.calls[3+i]; string(repeated.Input) != string(recorded.Input) {
			t.Errorf("the run sent %s, and the call %s", repeated.Input, recorded.Input)
		}
	}
}

func TestShapesAreLearnedWithoutValuesAndOnlyWarn(t *testing.T) {
	h, _ := trackerHost(t)
	flow := `{"name": "w", "steps": [{"id": "s", "use": "gh.stock", "input": {"qty": 3, "by": {}}}], "output": "${steps.s.json.qyt}"}`
	h.do("draft.create", object{"id": "d", "workflow": flow}).is("/diagnostics", "[]")
	h.do("cap.call", `{"name": "gh.stock", "input": {"qty": 3, "note": "private", "by": {"ada@example.org": 1}}}`)
	h.do("run.start", object{"deployment": h.publish(flow)})
	h.restart()
	h.do("cap.list", `{"query": "stock"}`).
		is("/items/0/signature", `"any -> {json: {by: {*: integer}, qty: integer, note?: string}, text: string} (as seen so far)"`)
	h.do("draft.validate", `{"id": "d"}`).is("/valid", "true").is("/diagnostics/0/severity", `"warning"`).
		is("/diagnostics/0/fix/0/value", `"${steps.s.json.qty}"`)
}

func TestADraftIsTestedWithMocks(t *testing.T) {
	h, source := trackerHost(t)
	h.do("draft.create", object{"id": "d", "workflow": guideExample()})
	test := func(mocks string) string { return `{"id": "d", "input": {"repo": "r"}, "mocks": ` + mocks + `}` }
	const list = `"list": {"output": {"issues": [{"id": 7, "age": 99}, {"id": 8, "age": 99}]}}`

	h.do("draft.test", test(`{}`)).is("/status", `"failed"`).is("/error/code", `"mock_missing"`).is("/error/step", `"list"`)
	h.do("draft.test", test(`{`+list+`}`)).is("/status", `"interrupted"`).is("/interrupts/0/message", `"Close 2?"`)
	h.do("draft.test", test(`{`+list+`, "ask": {"outcome": "yes"}, "close": {}}`)).is("/output", `{"closed": [7, 8]}`).
		is("/path", `["list", "old", "ask", "each[0].close", "each[1].close", "each"]`).is("/calls/2/input", `{"id": 8}`)
	h.do("draft.test", test(`{`+list+`, "ask": {}, "close": {}, "each[1].close": {"error": "locked"}}`)).
		is("/error", `{"code": "call_failed", "message": "locked", "step": "each[1].close"}`)
	h.do("draft.test", test(`{`+list+`, "ask": {}, "close": {"outcome": "in_doubt"}}`)).is("/interrupts/0/kind", `"in_doubt"`)

	h.refused("draft.test", test(`{"list": {"output": {"issues": [{"id": "7", "age": 1}]}}}`), diag.InvalidParams, "list.output.issues[0].id: expected integer")
	h.refused("draft.test", test(`{"lsit": {}}`), diag.InvalidParams, `did you mean "list"`)
	h.refused("draft.test", test(`{"list": {"issues": []}}`), diag.InvalidParams, `no field "issues"`)
	h.refused("draft.test", test(`{"ask": {"outcome": "maybe"}}`), diag.InvalidParams, "yes, no")
	h.refused("draft.test", test(`{"old": {}}`), diag.InvalidParams, "takes a mock")
	if calls := source.called(); len(calls) > 0 {
		t.Errorf("a test reached the source: %v", calls)
	}
	h.do("run.list", `{}`).is("/items", "[]")
}

func TestATestSkipsSleepsAndStepsThroughAListOfMocks(t *testing.T) {
	h, _ := trackerHost(t)
	h.do("draft.create", object{"id": "d", "workflow": `{"steps": [
		{"id": "ok", "use": "wf.recipes.approve", "input": {"message": "Go?"}},
		{"id": "wait", "timeout": "3h30m", "next": {"timeout": "$end"}, "steps": [
			{"id": "poll", "use": "gh.stock"},
			{"id": "nap", "if": "${steps.poll.text != 'done'}", "sleep": "1h", "next": "poll"}]},
		{"id": "c", "use": "wf.std.constant", "input": {"value": "${steps.ok.approved}"}}]}`}).is("/valid", "true")
	h.do("draft.test", `{"id": "d", "mocks": {"ok": {"output": {"approved": true, "comment": ""}}, "poll": [{"output": {"text": "busy"}}, {"output": {"text": "done"}}]}}`).
		is("/path", `["ok", "wait.poll", "wait.nap", "wait.poll#2", "wait", "c"]`).is("/output", `{"value": true}`)
	h.do("draft.test", `{"id": "d", "mocks": {"ask": {"outcome": "rejected"}, "poll": {"output": {"text": "busy"}}}}`).
		is("/status", `"completed"`).is("/output", "null").is("/calls/4/step", `"wait.poll#4"`)
}

func TestATestReplaysARun(t *testing.T) {
	h, source := trackerHost(t)
	id := h.do("publish", object{"workflow": guideExample(), "input": object{"repo": "r"}}).at("/run/id")
	h.do("run.resume", object{"id": id, "outcome": "yes"})
	made := len(source.called())
	h.do("draft.create", `{"id": "d", "artifact": "close_stale"}`)
	h.do("draft.patch", `{"id": "d", "revision": 1, "patch": [{"op": "replace", "path": "/steps/@each/output", "value": "${item.age}"}]}`)
	h.do("draft.test", object{"id": "d", "replay": id}).is("/output", `{"closed": [90]}`)
	h.do("draft.test", object{"id": "d", "replay": id, "mocks": `{"ask": {"outcome": "no"}}`}).is("/output", `{"closed": []}`)
	h.do("draft.test", object{"id": "d", "replay": id, "input": object{"repo": "r", "days": 1}}).is("/error/code", `"mock_missing"`).is("/error/step", `"each[1].close"`)
	if len(source.called()) != made {
		t.Errorf("a test reached the source: %v", source.called())
	}
}

func TestSearchAmong2000Capabilities(t *testing.T) {
	verbs := strings.Fields("get list create update delete search archive export merge assign")
	nouns := strings.Fields("issue pull_request branch comment label user team project invoice customer payment order " +
		"ticket calendar_event contact file folder message channel page")
	custom := map[string]capability.Source{}
	for _, id := range strings.Fields("github gitlab jira linear slack stripe drive notion zendesk shop") {
		var tools []tool
		for _, verb := range verbs {
			for _, noun := range nouns {
				tools = append(tools, tool{name: verb + "_" + noun, description: fmt.Sprintf("Use this to %s a %s for the current user.", verb, noun)})
			}
		}
		if id == "stripe" {
			tools = append(tools, tool{name: "reverseCharge", description: "Refunds money to a card."})
		}
		custom[id] = newSource(tools...)
	}
	h := newHost(t, custom)
	for query, want := range map[string]string{
		"create an issue in jira":      "jira.create_issue",
		"listing gitlab pull requests": "gitlab.list_pull_request",
		"slack: delete messages":       "slack.delete_message",
		"get the github user":          "github.get_user",
		"refund":                       "stripe.reverseCharge",
		"reverse charge":               "stripe.reverseCharge",
		"export stripe invioce":        "stripe.export_invoice",
		"notion.archive_page":          "notion.archive_page",
		"markdown table":               "wf.recipes.markdown_table",
	} {
		if got := h.do("cap.list", object{"query": query, "limit": 3}).text("/items/0/name"); got != want {
			t.Errorf("%q found %s first, not %s", query, got, want)
		}
	}
	h.do("cap.list", `{"query": "notes", "source": "notion"}`).is("/items", "[]")
	h.do("cap.list", `{"query": "zzzz"}`).is("/items", "[]")
}

func TestToolNamesFitClientsAndDoNotCollide(t *testing.T) {
	h, _ := echoHost(t)
	h.do("publish", object{"workflow": echoFlow, "tool": true}).is("/tool_name", `"flow_echo_default"`)
	h.do("publish", object{"workflow": echoFlow}).is("/tool_name", `"flow_echo_default"`)
	h.refused("deploy.save", `{"id": "echo_default", "artifact": "echo", "tool": true}`, diag.Conflict, "echo.default")
	h.refused("deploy.save", object{"id": strings.Repeat("a", 60), "artifact": "echo", "tool": true}, diag.InvalidParams, "64")
	h.do("deploy.save", `{"id": "plain", "artifact": "echo"}`)
	h.do("deploy.list", `{"tools": true}`).is("/items/0/input_schema", textSchema).is("/items/1", "null")
}
