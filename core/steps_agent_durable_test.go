package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// agentRig is a crashRig that also has the model t.
func agentRig(t *testing.T) (r *crashRig, model *goSource) {
	r = crashSetUp(t)
	model = newSource(chatTool)
	r.sources["t"] = model
	r.restart()
	return r, model
}

func wantCalled(t *testing.T, source *goSource, steps string) {
	t.Helper()
	if got := strings.Join(source.called(), " "); got != steps {
		t.Fatalf("the calls were %q, want %q", got, steps)
	}
}

func TestAToolCallInDoubtIsAnsweredAndNoTurnIsAskedAgain(t *testing.T) {
	r, model := agentRig(t)
	id := r.begin(r.deploy("w", agentStep(`"tools": ["s.hold"]`, `call s.hold {"n": 1}`, `call s.hold {"n": 2}`, "results")))
	r.next().finish()
	r.next()
	r.do("run.trace", object{"id": id, "tally": true}).is("/steps/0/active", `{"running": 1}`).is("/steps/2/step", `"a.turn.tool"`)
	r.crash()
	r.start()
	r.settled(id, "interrupted").is("/interrupts/0/step", `"a.turn[1].tool[0]"`).is("/interrupts/0/request/input", `{"n": 2}`)
	r.resume(id, "done", `{"n": 7}`)
	r.settled(id, "completed").is("/output/text", `"{\"n\":1} | {\"n\":7}"`).is("/usage/input_tokens", "30")
	r.wantCalls("a.turn[0].tool[0] a.turn[1].tool[0]")
	wantCalled(t, model, "a.turn[0] a.turn[1] a.turn[2]")
}

func TestAnAgentsRouteForDoubtEndsItWithoutTellingTheModel(t *testing.T) {
	r, model := agentRig(t)
	step := withKeys(agentStep(`"tools": ["s.hold", "s.lose"]`, `call s.hold {} & s.lose {}`), `"next": {"in_doubt": "why"}`)
	id := r.begin(r.deploy("w", step+`, {"id": "why", "value": "${errors.?a.code}"}`))
	r.next().finish()
	r.settled(id, "completed").is("/output", `"in_doubt"`)
	wantCalled(t, model, "a.turn[0]")
}

func TestACallInDoubtThatIsDeclaredFailedEndsTheAgent(t *testing.T) {
	for name, tool := range map[string]string{"s.lose": `"s.lose"`, "child": `{"workflow": "child"}`} {
		r, model := agentRig(t)
		r.deploy("child", `{"id": "pay", "use": "s.lose"}`)
		step := withKeys(agentStep(`"tools": [`+tool+`]`, "call "+name+" {}"), `"next": {"error": "why"}`)
		id := r.begin(r.deploy("w", step+`, {"id": "why", "value": "${errors.?a.code}"}`))
		r.settled(id, "interrupted")
		r.do("run.resume", object{"id": id, "outcome": "error"}).is("/status", `"completed"`).is("/output", `"in_doubt"`)
		wantCalled(t, model, "a.turn[0]")
	}
}

func TestARerunAsksAnewForTheTurnThatFailedTheAgent(t *testing.T) {
	for _, c := range []struct{ keys, lastLine, code string }{
		{answerSchema, "no JSON", "invalid_output"},
		{`"max_turns": 4`, `call s.send {}`, "too_large"},
		{`"max_total_tokens": 44`, `call s.send {}`, "too_large"},
	} {
		r, model := agentRig(t)
		id := r.begin(r.deploy("w", agentStep(`"tools": ["s.send"], `+c.keys, `call s.send {}`, c.lastLine)))
		r.settled(id, "failed").is("/error/code", `"`+c.code+`"`)
		effects := len(r.source.called())
		again := r.do("run.rerun", object{"id": id}).text("/id")
		r.do("run.rerun", object{"id": again}).is("/error/code", `"`+c.code+`"`)
		wantCalled(t, model, "a.turn[0] a.turn[1] a.turn[2] a.turn[3] a.turn[3] a.turn[3]")
		if called := r.source.called(); len(called) != effects {
			t.Errorf("a rerun has repeated an effect: %v", called)
		}
	}
}

func TestACancelEndsAnAgentsCallsAndApprovals(t *testing.T) {
	r, _ := agentRig(t)
	id := r.begin(r.deploy("w", agentStep(`"tools": ["s.hold", {"use": "s.send", "approve": true}]`, `call s.hold {} & s.send {}`)))
	call := r.next()
	r.do("run.cancel", object{"id": id})
	<-call.ctx.Done()
	r.settled(id, "cancelled").is("/interrupts", "[]")
	r.do("run.trace", object{"id": id}).is("/items/1/outcome", `"in_doubt"`).is("/items/2/step", `"a.turn[0].tool[1].approve"`)
}

func TestAPersonApprovesTheInputThatIsSent(t *testing.T) {
	r, _ := agentRig(t)
	tools := `"tools": [{"use": "s.send", "input": {"who": "me"}, "approve": "${call.input.sum > 10}", "role": "author"}]`
	id := r.begin(r.deploy("w", agentStep(tools,
		`call s.send {"sum": 1}`, `call s.send {"sum": 11, "who": "you"}`, `call s.send {"sum": 99}`, `call s.send {}`, "results")))
	r.settled(id, "interrupted").is("/interrupts/0/step", `"a.turn[1].tool[0].approve"`).is("/interrupts/0/role", `"author"`).
		is("/interrupts/0/request", `{"use": "s.send", "input": {"sum": 11, "who": "me"}}`).is("/interrupts/0/outcomes", `["approved", "rejected"]`)
	r.wantCalls("a.turn[0].tool[0]")
	r.restart()
	r.refused("run.resume", object{"id": id, "outcome": "approved", "payload": object{"sum": 5}}, diag.InvalidParams, "sum")
	r.do("run.resume", object{"id": id, "outcome": "approved"}).is("/interrupts/0/request/input/sum", "99")
	// A condition that fails must not let the call through.
	r.do("run.resume", object{"id": id, "outcome": "rejected", "payload": object{"reason": "too much"}}).
		is("/interrupts/0/step", `"a.turn[3].tool[0].approve"`)
	text := r.do("run.resume", object{"id": id, "outcome": "rejected"}).is("/status", `"completed"`).text("/output/text")
	if !strings.Contains(text, `"rejected","message":"a person has rejected the call, so it was not made: too much"`) {
		t.Errorf("the model was told %s", text)
	}
	sentTo(t, r.source, "send").is("", `[{"sum": 1, "who": "me"}, {"sum": 11, "who": "me"}]`)
	r.do("run.rerun", object{"id": id}).is("/status", `"completed"`).is("/usage", "null")
	r.wantCalls("a.turn[0].tool[0] a.turn[1].tool[0]")
}

func TestARerunCopiesTurnsAndAsksBeforeTheModelMayRepeatAnEffect(t *testing.T) {
	r, model := agentRig(t)
	deploy := func(lines ...string) string {
		return r.deploy("w", agentStep(`"tools": ["s.send", "s.read"]`, lines...))
	}
	id := r.begin(deploy(`call s.send {}`, "fail"))
	r.settled(id, "failed").is("/error/step", `"a.turn[1]"`)
	again := r.do("run.rerun", object{"id": id}).is("/error/step", `"a.turn[1]"`).text("/id")
	wantCalled(t, model, "a.turn[0] a.turn[1] a.turn[1]")
	r.wantCalls("a.turn[0].tool[0]")

	// With other instructions, the model asks for the same effect at another address.
	deploy(`call s.read {}`, `call s.send {}`, "done")
	r.refused("run.rerun", object{"id": again, "latest": true}, diag.ConfirmationRequired, "a.turn[0].tool[0]")
	r.do("run.rerun", object{"id": again, "latest": true, "confirm": true}).is("/output/text", `"done"`)
}

func TestAnAgentsJournalGrowsLinearly(t *testing.T) {
	r, _ := agentRig(t)
	bytesOf := func(turns int) (bytes int) {
		call := `call s.read {"text": "` + strings.Repeat("x", 100) + `"}`
		id := r.begin(r.deploy("w", agentStep(fmt.Sprintf(`"tools": ["s.read"], "max_turns": %d`, turns), call)))
		r.settled(id, "failed").is("/usage/output_tokens", fmt.Sprint(turns))
		err := r.db.Ports().Journal.Read(context.Background(), id, 0, func(entry record.Entry) bool {
			bytes += len(entry.Data)
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	if short, long := bytesOf(20), bytesOf(200); long > 11*short {
		t.Errorf("20 turns take %d bytes, and 200 take %d", short, long)
	}
}

func TestAnAgentsModelAndToolsAreBoundAndJudgedForDrift(t *testing.T) {
	shop, other := newSource(), newSource(chatTool)
	stepsShop(shop)
	h := newHost(t, map[string]capability.Source{"t": newSource(chatTool), "other": other, "shop": shop})
	h.publish(`{"name": "child", "steps": [], "output": 1}`)
	tools := `"tools": ["shop.stock", {"use": "shop.order", "input": {"n": 1}}, {"workflow": "child"}]`
	deployment := h.publish(`{"name": "w", "steps": [` + agentStep(tools, `call child {}`, "results") + `]}`)
	h.publish(`{"name": "child", "steps": [], "output": 2}`)
	h.do("deploy.save", `{"id": "second", "artifact": "w",
		"bindings": [{"logical_source": "t", "concrete_source": "other"}, {"logical_source": "shop", "concrete_source": "shop"}]}`)
	h.do("run.start", object{"deployment": "second"}).is("/output/text", `"1"`)
	wantCalled(t, other, "a.turn[0] a.turn[1]")

	stepsShop(shop, "stock", "stocks")
	stepsSays(h.do("deploy.validate", object{"id": deployment}), diag.CapabilityMissing, "a", "/steps/0/agent/tools/0/use")
	stepsShop(shop, `"n": {"type": "integer"}`, `"n": {"type": "string"}`)
	stepsSays(h.do("deploy.validate", object{"id": deployment}), diag.SourceDrift, "a", "/steps/0/agent/tools/1/input/n")
}

func TestATestMocksAWholeAgentOrItsParts(t *testing.T) {
	h := newHost(t, map[string]capability.Source{"t": stepsSource()})
	step := agentStep(`"tools": [{"use": "t.act", "approve": true}], `+answerSchema, `call t.act {"value": 1}`, `{"n": 3}`)
	run := h.run(`{"name": "w", "steps": [`+step+`], "output": ["${steps.a.value.n}", "${steps.a.turns}"]}`, `{}`).text("/id")
	h.do("run.resume", object{"id": run, "outcome": "approved"})
	h.do("draft.create", `{"id": "d", "artifact": "w"}`)
	test := func(mocks ...string) string { return `{"id": "d", "mocks": {` + strings.Join(mocks, ", ") + `}}` }

	h.do("draft.test", test(`"a": {"output": {"value": {"n": 5}}}`)).is("/output", "[5, 1]").is("/path", `["a"]`)
	h.refused("draft.test", test(`"a": {"output": {"value": {"n": 0}}}`), diag.InvalidParams, "a.output.value.n")
	h.do("draft.test", test(`"a": {"error": "down"}`)).is("/error/message", `"down"`)
	h.do("draft.test", object{"id": "d", "replay": run}).is("/output", "[3, 2]")

	const turns = `"a.turn": [
		{"output": {"message": {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "name": "t.act", "input": {}}]}}},
		{"output": {"message": {"role": "assistant", "content": "{\"n\": 4}"}}}]`
	const approval = `"a.turn[0].tool[0].approve": {"outcome": "approved"}`
	h.do("draft.test", test()).is("/error/code", `"mock_missing"`).is("/error/step", `"a.turn[0]"`)
	h.do("draft.test", test(turns)).is("/interrupts/0/step", `"a.turn[0].tool[0].approve"`)
	h.do("draft.test", test(turns, approval)).is("/error/step", `"a.turn[0].tool[0]"`)
	h.do("draft.test", test(turns, approval, `"a.turn[0].tool[0]": {"output": {"value": 1}}`)).is("/output", "[4, 2]")
	h.do("draft.test", test(turns, approval, `"a.turn[0].tool[0]": {"error": "no"}`)).is("/output", "[4, 2]")
	rejected := h.do("draft.test", test(turns, `"a.turn[0].tool[0].approve": {"outcome": "rejected"}`, `"a.turn[0].tool[0]": {}`))
	rejected.is("/calls/1/step", `"a.turn[1]"`).is("/calls/2", "null")
	rejected.is("/diagnostics/0/code", `"mock_unused"`).is("/diagnostics/0/path", `"/mocks/a.turn[0].tool[0]"`).is("/diagnostics/1", "null")
	h.refused("draft.test", test(`"a.turns": {}`), diag.InvalidParams, `did you mean "a.turn"?`)
	h.refused("draft.test", test(`"a.turn[0].tools[1].aprove": {}`), diag.InvalidParams, `did you mean "a.turn[0].tool[1].approve"?`)
	h.refused("draft.test", test(`"a.turn[0]": {"output": {"text": "hi"}}`), diag.InvalidParams, "message")
}
