package core_test

import (
	"time"

	"github.com/wf/wf/core"
)

// withFrozenTools adds the source t, and links. Calls to t are counted apart from those to s.
func withFrozenTools(r *crashRig) *crashRig {
	source := newSource(chatTool, tool{name: "act"})
	r.sources["t"] = source
	withLinks(&r.options)
	r.restart()
	return &crashRig{r.host, source, r.held}
}

// keepNote stores a text that no operation would show again, for note to read.
func (r *crashRig) keepNote(id, text string) {
	r.do("draft.create", object{"id": id, "workflow": object{"name": id, "description": text, "steps": []any{}}})
}

func (r *crashRig) note(id string) string {
	return r.do("draft.inspect", object{"id": id}).text("/workflow/description")
}

func (r *crashRig) firstRun(workflow string) string {
	return r.runsOf(workflow + ".default")[0].text("/id")
}

// freezeSteps adds a run that has stopped in, or just after, each step that has entries or tables of its own.
func freezeSteps(r *crashRig) {
	r = withFrozenTools(r)
	stopsAs := func(status, name, steps string) {
		waitStart(r.host, r.deploy(name, steps), `{"order": 42}`).is("/status", `"`+status+`"`)
	}
	stopsAs("interrupted", "agent", agentStep(`"tools": [{"use": "t.act", "approve": "${call.input.n > 1}"}]`,
		`call t.act {"n": 1}`, `call t.act {"n": 2}`, "results"))

	stopsAs("interrupted", "linked", notifyingStep("", `{"id": "tell", "use": "t.act", "input": {"text": "${interrupt.url}"}}`))
	r.keepNote("token", r.tokens()[0])

	stopsAs("waiting", "events", `{"id": "paid", "wait": {"event": "payment", "key": "${input.order}"}},
		{"id": "packed", "wait": {"event": "packed"}}, {"id": "both", "value": ["${steps.paid}", "${steps.packed}"]}`)
	r.do("event.send", `{"name": "packed", "payload": {"boxes": 2}}`).is("/woke", "0")

	stopsAs("waiting", "undoing", undoable("a")+`,
		{"id": "b", "value": 1, "undo": {"steps": [{"id": "nap", "sleep": "1h"}]}}, `+undoable("c")+`, `+undoFail)

	r.deploy("started", `{"id": "echo", "value": "${input.order}"}`)
	stopsAs("completed", "starter", `{"id": "one", "start": "started.default", "input": "${input}", "key": "${input.order}"}`)

	r.publish(`{"name": "turns", "title": "Parcel for ${input.who}", ` + keyedInput + `,
		"concurrency": {"key": "${input.who}"}, "steps": [{"id": "ask", "interrupt": {}}]}`)
	ahead := r.beginFor("Zoë")
	r.settled(ahead, "interrupted")
	elapse(time.Second)
	r.wantBehind(r.beginFor("Zoë"), "Zoë", ahead)

	r.do("run.start", object{"deployment": r.deploy("coded", `{"id": "draw", "code": "return Math.random()"},
		{"id": "ask", "interrupt": {"request": {"drawn": "${steps.draw}"}}}, {"id": "again", "value": "${steps.draw}"}`)}).is("/status", `"interrupted"`)
	r.restart() // The pipe to the code's process would keep the test's clock from moving.
}

func thawSteps(r *crashRig) {
	r = withFrozenTools(r)
	agent := r.firstRun("agent")
	r.inspect(agent).is("/interrupts/0/step", `"a.turn[1].tool[0].approve"`).is("/interrupts/0/request/input", `{"n": 2}`)
	r.resume(agent, "approved", `{}`)
	r.settled(agent, "completed").is("/output/text", `"{\"n\":1} | {\"n\":2}"`).is("/usage/input_tokens", "30")

	r.answerByLink(r.note("token"), "yes")
	r.settled(r.firstRun("linked"), "completed").is("/resumed_by", `"link"`)
	r.wantLink(r.note("token"), core.LinkUsed)

	sendPayment(r.host, 42, 5).is("/woke", "1")
	r.settled(r.firstRun("events"), "completed").is("/output", `[{"amount": 5}, {"boxes": 2}]`)

	r.inspect(r.firstRun("undoing")).is("/undoing", "true")
	r.settled(r.firstRun("undoing"), "failed").is("/error/step", `"f"`).is("/undone", `["c", "b", "a"]`)
	r.wantCalls("a.turn[1].tool[0] a.turn[2] a.undo")

	child := r.firstRun("started")
	wantEach(r.t, r.runsWith(object{"parent": r.firstRun("starter")}), "/id", child)
	r.settled(child, "completed").is("/output", "42")
	r.do("run.start", `{"deployment": "starter.default", "input": {"order": 42}}`).is("/output/created", "false").is("/output/id", `"`+child+`"`)

	found := r.do("run.list", `{"query": "for zoë", "in": "title"}`).is("/items/0/title", `"Parcel for Zoë"`)
	behind, ahead := found.text("/items/0/id"), found.text("/items/1/id")
	r.wantBehind(behind, "Zoë", ahead)
	for _, run := range []string{ahead, behind} {
		r.settled(run, "interrupted")
		r.resume(run, "submitted", `{}`)
		r.settled(run, "completed")
	}

	coded := r.firstRun("coded")
	drawn := r.inspect(coded).at("/interrupts/0/request/drawn").(float64)
	r.resume(coded, "submitted", `{}`)
	r.settled(coded, "completed").is("/output", string(encode(drawn)))
}
