package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

const (
	textSchema = `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}`
	echoFlow   = `{"name": "echo", "input_schema": ` + textSchema + `,
		"steps": [{"id": "say", "use": "t.echo", "input": {"text": "${input.text}"}}]}`
)

func echoHost(t testing.TB, tune ...func(*core.Options)) (*host, *goSource) {
	source := newSource(tool{name: "echo", input: textSchema, output: textSchema})
	other := newSource(tool{name: "echo", input: textSchema, output: textSchema, do: answer(`{"text": "other"}`)})
	return newHost(t, map[string]capability.Source{"t": source, "other": other}, tune...), source
}

func TestEveryOperationRefusesARoleBelowItsOwn(t *testing.T) {
	h, _ := echoHost(t)
	for _, o := range core.Operations() {
		ctx := core.WithPrincipal(context.Background(), core.Principal{Role: o.Role - 1})
		if _, err := h.api.Invoke(ctx, o.Name, nil); err == nil || diag.AsError(err).Code != diag.Forbidden {
			t.Errorf("%s: %v", o.Name, err)
		}
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	h, _ := echoHost(t)
	for _, c := range []struct{ operation, params, says string }{
		{"run.start", `{"deploymnt": "x"}`, `did you mean "deployment"`},
		{"run.start", `{}`, `"deployment" is required`},
		{"run.start", `{"deployment": 3}`, "expected string, found integer"},
		{"run.start", `{"deployment": "a", "deployment": "b"}`, "duplicate"},
		{"run.start", `{"deployment": "a", "wait_seconds": -1}`, "at least 0"},
		{"run.list", `{"status": "faild"}`, `"failed"`},
		{"run.list", `{"limit": 1e30}`, "out of range"},
		{"run.list", `[]`, "must be an object"},
		{"run.list", `{"limit": `, "not valid JSON"},
		{"cap.list", `{"cursor": "x"}`, "cursor"},
		{"deploy.save", `{"id": "d", "artifact": "a", "bindings": [{"logical": "t"}]}`, "logical_source"},
		{"draft.create", `{"id": "a b", "workflow": {}}`, "can't be a draft's id"},
		{"draft.create", `{"id": "a"}`, "exactly one"},
		{"publish", `{"workflow": "no json"}`, "expected object"},
	} {
		h.refused(c.operation, c.params, diag.InvalidParams, c.says)
	}
	h.refused("run.strat", `{}`, diag.NotFound, `"run.start"`)
	for _, depth := range []int{201, 50_000} {
		h.refused("cap.call", `{"name": "t.echo", "input": `+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`, diag.TooLarge, "max_depth")
	}
}

func TestAValueSentAsAStringIsDecodedWhereItCannotBeOne(t *testing.T) {
	h, _ := echoHost(t)
	h.do("publish", object{
		"workflow": echoFlow, "input": `{"text": "{\"a\": 1}"}`, "wait_seconds": "60", "full": "true",
		"bindings": `[{"logical_source": "t", "concrete_source": "t"}]`, "deployment": "7",
	}).is("/run/output/text", `"{\"a\": 1}"`).is("/deployment", `"7"`)
	h.run(`{"name": "text", "input_schema": {"type": "string"}, "steps": [], "output": "${input}"}`, `"[1, 2]"`).is("/output", `"[1, 2]"`)
}

func TestAnInvalidPublishBecomesADraftThatItsNextActionsFinish(t *testing.T) {
	h, source := echoHost(t)
	h.do("draft.create", `{"id": "echo", "capability": "t.echo"}`)
	typos := strings.NewReplacer(`"t.echo"`, `"t.ecko"`, `"input": {`, `"inputs": {`, "input.text", "input.txt").Replace(echoFlow)
	r := h.do("publish", object{"workflow": json.RawMessage(typos), "input": object{"text": "hi"}}).is("/valid", "false").is("/draft", `"echo.publish"`)
	h.do("artifact.list", `{}`).is("/items", `[]`)
	h.do("draft.inspect", `{"id": "echo"}`).is("/revision", "1").is("/workflow/steps/0/input", `"${input}"`)
	if calls := source.called(); len(calls) > 0 {
		t.Fatalf("the check made calls: %v", calls)
	}
	h.do(r.text("/next_actions/0/operation"), r.at("/next_actions/0/params")).is("/valid", "true")
	h.do(r.text("/next_actions/1/operation"), r.at("/next_actions/1/params")).is("/run/output", `{"text": "hi"}`)
}

func TestPatchesAddressStepsAndGuardRevisions(t *testing.T) {
	h, _ := echoHost(t)
	h.do("draft.create", `{"id": "d", "workflow": {"steps": [{"id": "each", "foreach": [1], "steps": [{"id": "v", "value": 9007199254740993}]}]}}`).is("/valid", "true")
	patch := func(revision int, ops string) string {
		return fmt.Sprintf(`{"id": "d", "revision": %d, "patch": %s}`, revision, ops)
	}
	h.do("draft.patch", patch(1, `[{"op": "add", "path": "/steps/@v/description", "value": "<a>"}, {"op": "add", "path": "/output", "value": null}]`)).is("/revision", "2")
	h.refused("draft.patch", patch(1, `[]`), diag.Conflict, "revision 2")
	h.refused("draft.patch", patch(2, `[{"op": "remove", "path": "/output"}, {"op": "remove", "path": "/steps/@eech"}]`), diag.InvalidParams, "operation 1", `"each"`)
	h.refused("draft.patch", patch(2, `[{"op": "replace", "path": "/step", "value": 1}]`), diag.InvalidParams, `"steps"`)
	want := `"workflow":{"name":"d","steps":[{"id":"each","foreach":[1],"steps":[{"id":"v","value":9007199254740993,"description":"<a>"}]}],"output":null}`
	if got := string(h.do("draft.inspect", `{"id": "d"}`).raw); !strings.Contains(got, want) {
		t.Errorf("the document lost its order or its digits: %s", got)
	}
	h.refused("draft.delete", `{"id": "d"}`, diag.ConfirmationRequired, "draft d")
	h.do("draft.delete", `{"id": "d", "confirm": true}`)
	h.do("draft.create", `{"id": "d", "capability": "t.echo"}`).is("/revision", "3")
}

func TestVersionsRiseOnlyWithContentAndAreNeverReused(t *testing.T) {
	h, _ := echoHost(t)
	publish := func(workflow string) reply { return h.do("publish", object{"workflow": json.RawMessage(workflow)}) }
	publish(echoFlow).is("/version", "1")
	h.do("artifact.inspect", `{"id": "echo"}`).is("/workflow/steps/0/use", `{"source": "t", "capability": "echo"}`).is("/required_sources", `["t"]`)
	h.do("draft.create", `{"id": "again", "artifact": "echo"}`)
	h.do("draft.save", `{"id": "again"}`).is("/artifact", `"echo"`).is("/version", "1")
	publish(strings.Replace(echoFlow, `"say"`, `"tell"`, 1)).is("/version", "2")

	h.refused("artifact.delete", `{"id": "echo", "confirm": true}`, diag.InUse, "deployment echo.default")
	h.do("deploy.delete", `{"id": "echo.default", "confirm": true}`)
	h.refused("artifact.delete", `{"id": "echo"}`, diag.ConfirmationRequired, "every version")
	h.do("artifact.delete", `{"id": "echo", "confirm": true}`)
	h.refused("deploy.save", `{"id": "d", "artifact": "echo", "version": 1}`, diag.NotFound)
	publish(echoFlow).is("/version", "3")
}

func TestBindings(t *testing.T) {
	h, source := echoHost(t)
	bind := func(logical, concrete string) []object {
		return []object{{"logical_source": logical, "concrete_source": concrete}}
	}
	flow, input := json.RawMessage(echoFlow), object{"text": "hi"}
	h.do("publish", object{"workflow": flow, "bindings": bind("t", "other"), "input": input}).is("/run/output/text", `"other"`)
	h.do("publish", object{"workflow": flow, "input": input}).is("/run/output/text", `"other"`)
	h.refused("publish", object{"workflow": flow, "deployment": "new", "bindings": bind("tt", "other"), "input": input}, diag.InvalidParams, `no source "tt"`)
	h.refused("deploy.save", object{"id": "d", "artifact": "echo", "bindings": bind("wf.std", "t")}, diag.InvalidParams, "platform")

	h.do("deploy.save", object{"id": "d", "artifact": "echo", "bindings": bind("wf.std", "wf.std")}).is("/status", `"unrunnable"`)
	r := h.do("run.start", object{"deployment": "d", "input": input}).is("/id", "null").is("/diagnostics/0/code", `"binding_missing"`)
	if calls := source.called(); len(calls) > 0 {
		t.Fatalf("the unbound source was called: %v", calls)
	}
	h.do(r.text("/next_actions/0/operation"), r.at("/next_actions/0/params")).is("/status", `"runnable"`)
}

func TestLargeValuesAreLeftOutAndCanBeFetched(t *testing.T) {
	h, _ := echoHost(t)
	text := strings.Repeat("é", 9000)
	whole := `{"text": "` + text + `"}`
	r := h.do("run.start", object{"deployment": h.publish(echoFlow), "input": json.RawMessage(whole)}).
		is("/output", "null").is("/truncated/0/path", `"/output"`).is("/truncated/0/bytes", "18011")
	id := r.text("/id")
	h.do("run.inspect", object{"id": id, "full": true}).is("/output", whole).is("/truncated", "null")
	h.do("run.inspect", object{"id": id, "path": "/text"}).is("/output", `"`+text+`"`)
	h.refused("run.inspect", object{"id": id, "path": "/txt"}, diag.InvalidParams, `"text"`)
	h.do("run.trace", object{"id": id}).is("/items/0/input", "null").is("/truncated/0/path", `"/items/0/input"`).is("/truncated/1/path", `"/items/0/output"`)
	h.do("run.trace", object{"id": id, "full": true}).is("/items/0/input", whole).is("/items/0/output", whole)
}

func TestPagesCoverAListOnceAndEndAt48KiB(t *testing.T) {
	h, _ := echoHost(t)
	deployment := h.publish(echoFlow)
	var started []string
	for range 5 {
		started = append([]string{h.do("run.start", object{"deployment": deployment, "input": object{"text": "x"}}).text("/id")}, started...)
	}
	var listed []string
	for params := (object{"limit": 2}); ; {
		r := h.do("run.list", params)
		for _, item := range r.at("/items").([]any) {
			listed = append(listed, item.(object)["id"].(string))
		}
		if params["cursor"] = r.at("/next_cursor"); params["cursor"] == nil {
			break
		}
	}
	if fmt.Sprint(listed) != fmt.Sprint(started) {
		t.Errorf("listed %v, started %v", listed, started)
	}

	id := h.run(`{"name": "wide", "steps": [{"id": "each", "foreach": "${lists.range(10)}", "steps": [{"id": "v", "value": "${input.s}"}], "output": 0}]}`,
		`{"s": "`+strings.Repeat("x", 10_000)+`"}`).text("/id")
	r := h.do("run.trace", object{"id": id, "from": 2}).is("/trace_count", "11").is("/items/0/step", `"each[2].v"`).is("/next_actions/0/params/from", "6")
	if len(r.raw) > 49<<10 {
		t.Errorf("the page has %d bytes", len(r.raw))
	}
}

func TestAPanickingSourceLeavesItsCallInDoubt(t *testing.T) {
	boom := tool{name: "boom", do: func(context.Context, capability.Call) capability.Result { panic("boom") }}
	h := newHost(t, map[string]capability.Source{"t": newSource(boom)})
	h.do("cap.call", `{"name": "t.boom"}`).is("/outcome", `"in_doubt"`).is("/error/code", `"internal"`)
	h.run(`{"name": "w", "steps": [{"id": "a", "use": "t.boom"}]}`, `{}`).is("/interrupts/0/kind", `"in_doubt"`)
}

func TestAFailedCallPointsAtItsCause(t *testing.T) {
	for code, next := range map[string]string{diag.AuthMissing: "source.inspect", diag.SourceUnavailable: "source.inspect", capability.CallFailed: "cap.inspect"} {
		h := newHost(t, map[string]capability.Source{"t": newSource(tool{name: "get", do: func(context.Context, capability.Call) capability.Result {
			return capability.Failed(capability.Unsent, code, "no")
		}})})
		call := h.do("cap.call", `{"name": "t.get"}`)
		for _, r := range []reply{call, h.do("cap.result", object{"call": call.text("/call")})} {
			h.do(next, r.is("/next_actions/0/operation", `"`+next+`"`).at("/next_actions/0/params"))
		}
		if code == diag.AuthMissing && !strings.Contains(h.do("guide", call.at("/next_actions/1/params")).text("/text"), "wf auth set") {
			t.Error("the second action doesn't lead to wf auth set")
		}
	}
	h, _ := echoHost(t)
	h.refused("cap.call", `{"name": "warehouse.stock"}`, diag.NotFound, "the config file", "source add")
}

func TestAnInputKeyOneSlipFromAnAbsentFieldIsRefused(t *testing.T) {
	h, _ := echoHost(t)
	deployment := h.publish(`{"name": "w", "steps": [], "output": "${input}", "input_schema": {"type": "object", "properties":
		{"dry_run": {"type": "boolean", "default": false}, "label": {"type": "string"}, "id": {"type": "string"}}}}`)
	for _, input := range []string{`{"dryrun": true}`, `{"dryRun": true}`, `{"labl": "x"}`, `{"lable": "x"}`} {
		h.refused("run.start", object{"deployment": deployment, "input": input}, diag.InvalidParams, "did you mean")
	}
	const more = `{"dry_run": true, "dryrun": 1, "ids": 2, "label_color": 3}`
	h.do("run.start", object{"deployment": deployment, "input": more}).is("/output", more)
}

func TestAPayloadKeyOneSlipFromAnAbsentFieldIsRefused(t *testing.T) {
	h, _ := echoHost(t)
	id := h.run(`{"name": "w", "steps": [{"id": "ask", "interrupt": {"message": "Whose?", "resume_schema": {"type": "object", "properties":
		{"cost_centre": {"type": "string"}, "dry_run": {"type": "boolean", "default": false}}}}}]}`, `{}`).text("/id")
	h.refused("run.resume", object{"id": id, "payload": `{"cost_center": "shop"}`}, diag.InvalidParams, `did you mean "cost_centre"`)
	h.refused("run.resume", object{"id": id, "payload": `{"dryrun": true}`}, diag.InvalidParams, `did you mean "dry_run"`)
	h.do("run.resume", object{"id": id, "payload": `{"cost_centre": "shop", "note": 1}`}).is("/output", `{"cost_centre": "shop", "dry_run": false, "note": 1}`)
}

const countingFlow = `{"name": "count", "state_schema": {"properties": {"n": {"type": "integer", "reducer": "add", "persist": true}}},
	"steps": [{"id": "say", "use": "t.echo", "input": {"text": "x"}, "set": {"n": 10}}]}`

func TestARerunDoesNotPersistTwiceUnasked(t *testing.T) {
	h, _ := echoHost(t)
	id := h.run(countingFlow, `{}`).text("/id")
	h.refused("run.rerun", object{"id": id}, diag.ConfirmationRequired, "persisted state")
	h.do("deploy.inspect", `{"id": "count.default"}`).is("/state/n", "10")
	h.do("run.rerun", object{"id": id, "confirm": true})
	h.do("deploy.inspect", `{"id": "count.default"}`).is("/state/n", "20")
}

func TestPublishChangesNothingInADryRunOrOverStateThatItCannotRead(t *testing.T) {
	h, source := echoHost(t)
	h.do("publish", object{"workflow": countingFlow, "input": object{}, "dry_run": true}).is("/valid", "true").is("/run", "null")
	h.do("publish", object{"workflow": `{"name": "w"}`, "dry_run": true}).is("/valid", "false")
	h.do("artifact.list", `{}`).is("/items", "[]")
	h.do("draft.list", `{}`).is("/items", "[]")
	if calls := source.called(); len(calls) > 0 {
		t.Fatalf("a dry run made calls: %v", calls)
	}
	h.run(countingFlow, `{}`)
	asList := strings.NewReplacer(`"integer"`, `"array"`, `"add"`, `"append"`).Replace(countingFlow)
	h.refused("publish", object{"workflow": asList}, diag.Conflict, "no longer fits")
	h.do("deploy.inspect", `{"id": "count.default"}`).is("/version", "1").is("/status", `"runnable"`)
}

func TestPublishRefusesARunsParametersBeforeItChangesAnything(t *testing.T) {
	h := newHost(t, nil)
	publish := func(version int, rest string) string {
		return fmt.Sprintf(`{"workflow": {"name": "w", "steps": [{"id": "a", "sleep": "%dms"}]}, %s}`, version, rest)
	}
	run := h.do("publish", publish(1, `"input": {}, "idempotency_key": "k"`)).is("/run/status", `"completed"`).text("/run/id")
	h.refused("publish", publish(2, `"idempotency_key": "k"`), diag.InvalidParams, "give input")
	h.refused("publish", publish(2, `"wait_seconds": 0`), diag.InvalidParams, "give input")
	h.refused("publish", publish(2, `"input": {}, "idempotency_key": "`+strings.Repeat("k", 5000)+`"`), diag.TooLarge, "idempotency_key")
	h.refused("publish", publish(2, `"input": {"other": 1}, "idempotency_key": "k"`), diag.Conflict, run)
	h.do("artifact.inspect", `{"id": "w"}`).is("/version", "1")
	h.do("publish", publish(1, `"input": {}, "idempotency_key": "k"`)).is("/run/id", `"`+run+`"`)
}

func TestAStartSeesWhatAnyProcessHasDeployed(t *testing.T) {
	h, _ := echoHost(t)
	other := *h
	other.start()
	for _, deployer := range []*host{h, &other} {
		start := object{"deployment": h.publish(echoFlow), "input": object{"text": "hi"}}
		h.do("run.start", start).is("/output/text", `"hi"`)
		h.do("run.start", start).is("/output/text", `"hi"`)
		deployer.do("deploy.save", `{"id": "echo.default", "artifact": "echo", "bindings": [{"logical_source": "t", "concrete_source": "other"}]}`)
		h.do("run.start", start).is("/output/text", `"other"`)
		deployer.do("deploy.delete", `{"id": "echo.default", "confirm": true}`)
		h.refused("run.start", start, diag.NotFound)
	}
	if runs := h.do("run.list", `{}`).at("/items").([]any); len(runs) != 6 {
		t.Errorf("%d runs were made, not 6", len(runs))
	}
}
