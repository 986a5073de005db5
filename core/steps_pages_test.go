package core_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
)

const (
	listInputSchema = `{"type": "object", "required": ["count"], "additionalProperties": false,
		"properties": {"count": {"type": "integer"}, "from": {"type": "integer"}, "size": {"type": "integer"}}}`
	listOutputSchema = `{"type": "object", "required": ["rows"], "properties": {"next": {"type": "integer"},
		"rows": {"type": "array", "items": {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}}}}`
)

// listTool gives count rows, in pages of two unless the input has a size. Each page but the last has the next one's "from".
var listTool = tool{name: "list", idempotent: true, input: listInputSchema, output: listOutputSchema, do: listPage}

func listPage(_ context.Context, call capability.Call) capability.Result {
	var input struct{ Count, From, Size int }
	if err := json.Unmarshal(call.Input, &input); err != nil {
		panic(err)
	}
	end := min(input.From+cmp.Or(input.Size, 2), input.Count)
	rows := []object{}
	for id := input.From; id < end; id++ {
		rows = append(rows, object{"id": id, "name": fmt.Sprint("row ", id)})
	}
	page := object{"rows": rows}
	if end < input.Count {
		page["next"] = end
	}
	return capability.Result{Output: encode(page)}
}

// listPages are the keys of "pages" that gather the ids of listTool's rows.
const listPages = `"items": "${page.rows.map(r, r.id)}", "while": "${page.?next.hasValue()}", "next": {"from": "${page.next}"}`

func TestPages(t *testing.T) {
	list := func(pages string) string {
		return `"steps": [{"id": "all", "use": "t.list", "input": "${input}", "pages": {` + pages + `}}]`
	}
	// act makes three pages, whose outputs are the values 0, 1 and 2. More goes into "next".
	act := func(keys, more string) string {
		return `{"id": "all", "input": {"value": 0, "s": 2}, ` + keys + `,
			"pages": {"items": ["${page.value}"], "while": "${page_index < 2}", "next": {"value": "${page_index + 1}"` + more + `}}}`
	}
	timed := func(timeout, step string) string {
		return `"steps": [{"id": "b", "timeout": "` + timeout + `", "steps": [` + step + `], "next": {"timeout": "$end"}}], "output": "${steps.?all}"`
	}
	stepsCases(t, []stepsCase{
		{name: "the items are one list", flow: list(listPages), input: `{"count": 5}`,
			output: `[0, 1, 2, 3, 4]`, trace: "all.page[0] all.page[1] all.page[2] all"},
		{name: "one empty page", flow: list(listPages), input: `{"count": 0}`, output: `[]`, trace: "all.page[0] all"},
		{name: "exactly max pages", flow: list(listPages + `, "max": 2`), input: `{"count": 4}`, output: `[0, 1, 2, 3]`},
		{name: "one more fails", flow: list(listPages + `, "max": 2`), input: `{"count": 5}`,
			failure: `too_many_pages at all: "pages.while" still holds after "pages.max" (2) pages`, trace: "all.page[0] all.page[1] all=error"},
		{name: "an input that comes again fails", input: `{"count": 9}`,
			flow:    list(`"items": "${page.rows}", "while": true, "next": {"from": "${page_index % 2}"}`),
			failure: "page_repeated at all: page[3] would have the same input as page[1]", trace: "all.page[0] all.page[1] all.page[2] all=error"},
		{name: "an absent cursor repeats the input", input: `{"count": 1}`,
			flow: list(`"items": "${page.rows}", "while": true, "next": {"from": "${page.?next}"}`), failure: "page_repeated at all: page[1]"},
		{name: "the list exceeds the limit", flow: list(listPages), input: `{"count": 900, "size": 20}`, limits: core.Limits{MaxValueBytes: 2000},
			failure: "too_large at all: the output of all exceeds max_value_bytes (2000); keep fewer fields"},
		{name: "a page is a step of the run", flow: list(listPages), input: `{"count": 99}`, limits: core.Limits{MaxRunSteps: 3},
			failure: "too_large at all.page[2]: the run exceeds max_run_steps"},
		{name: "null is no items", input: `{"count": 3}`, output: `[2]`,
			flow: list(`"items": "${page_index == 0 ? null : [page.rows[0].id]}", "while": "${has(page.next)}", "next": {"from": "${page.next}"}`)},
		{name: "items is no list", flow: list(`"items": "${dyn(page)}", "while": false, "next": "${input}"`), input: `{"count": 0}`,
			failure: `expression_error at all: "pages.items" must give a list, not {"rows":[]}`},
		{name: "next is no object", flow: list(`"items": [], "while": true, "next": "${dyn(7)}"`), input: `{"count": 0}`,
			failure: `expression_error at all: "pages.next" must give an object, not 7`},
		{name: "each page's input is validated", flow: list(`"items": [], "while": true, "next": {"from": "${dyn('x')}"}`), input: `{"count": 0}`,
			failure: "invalid_input at all.page[1]: the input of t.list is not valid: from"},
		{name: "next is merged into the page before", output: `[{"a": 1, "b": {"c": 1, "d": 1}}, {"b": {"c": 1, "d": 2}, "p0": []}, {"b": {"c": 1, "d": 2}, "p0": [], "p1": []}]`,
			flow: `"steps": [{"id": "all", "use": "t.act", "input": {"value": {"a": 1, "b": {"c": 1, "d": 1}}}, "pages": {"items": ["${page.value}"],
				"while": "${page_index < 2}", "next": {"value": "${page_index == 0 ? {'a': null, 'b': {'d': 2}, 'p0': []} : {'p1': []}}"}}}]`},
		{name: "page hides an item of that name, and a loop starts afresh", output: `[[0], [0, 1, 2]]`,
			trace: "each[0].all.page[0] each[0].all each[1].all.page[0] each[1].all.page[1] each[1].all each",
			flow:  `"steps": [{"id": "each", "foreach": [1, 3], "as": "page", "steps": [{"id": "all", "use": "t.list", "input": {"count": "${page}"}, "pages": {` + listPages + `}}]}]`},
		{name: "each page has its own attempts", output: `[0, 1, 2]`,
			flow:  `"steps": [` + act(`"use": "t.act", "retry": {"attempts": 2, "max_backoff": "1s"}`, `, "s": 0, "fail": "busy", "times": 1`) + `]`,
			trace: "all.page[0]@0..2 all.page[1]=error@2..2 all.page[1]@3..3 all.page[2]=error@3..3 all.page[2]@4..4 all@0..4"},
		{name: "a page's failure is the step's", output: `["no", false]`, trace: "all.page[0]@0..2 all.page[1]=error@2..4 all=error@0..4",
			flow: `"steps": [` + act(`"use": "t.act", "next": {"error": "$end"}`, `, "fail": "no"`) + `], "output": ["${errors.?all.message}", "${has(steps.all)}"]`},
		{name: "a page in doubt follows the step's route", output: `"in_doubt"`, trace: "all.page[0]@0..2 all.page[1]=in_doubt@2..5 all=in_doubt@0..5",
			flow: `"steps": [` + act(`"use": "t.act", "timeout": "3s", "next": {"in_doubt": "$end"}`, `, "s": 9`) + `], "output": "${errors.?all.code}"`},
		{name: "the last page gives the outcome", output: `[0, 1, 2]`, trace: "all.page[0]=found@0..2 all.page[1]=missing@2..4 all.page[2]=missing@4..6 all=missing@0..6",
			flow: `"steps": [` + act(`"use": "t.find", "next": {"missing": "$end"}`, `, "outcome": "missing"`) + `, {"id": "no", "fail": "found"}]`},
		{name: "a timeout drops an idempotent page", flow: timed("3s", act(`"use": "t.peek"`, "")), output: `null`,
			trace: "b.all.page[0]@0..2 b.all.page[1]=error@2..3 b.all=error@0..3 b=timeout@0..3"},
		{name: "a timeout lets another finish, and begins no more", flow: timed("3s", act(`"use": "t.act"`, "")), output: `null`,
			trace: "b.all.page[0]@0..2 b.all.page[1]@2..4 b.all=error@0..4 b=timeout@0..4"},
		{name: "the last page still gives the list", flow: timed("5s", act(`"use": "t.act"`, "")), output: `[0, 1, 2]`},
	})
}

// heldPages is a step of three pages, each of which waits for the test.
const heldPages = `{"id": "all", "use": "s.hold", "input": {"n": 0},
	"pages": {"items": ["${page.n}"], "while": "${page_index < 2}", "next": {"n": "${page.n + 1}"}}}`

func TestAPageInDoubtIsAnsweredAndThePagesGoOn(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", heldPages))
	r.next().finish()
	r.next()
	r.do("run.trace", object{"id": id, "tally": true}).
		is("/steps/0/step", `"all"`).is("/steps/0/active", `{"running": 1}`).is("/steps/1/step", `"all.page"`).is("/steps/1/count", "1")
	r.crash()
	r.start()
	r.settled(id, "interrupted").is("/interrupts/0/step", `"all.page[1]"`).is("/interrupts/0/request/input", `{"n": 1}`)
	r.resume(id, "done", `{"n": 7}`)
	r.next().finish()
	r.settled(id, "completed").is("/output", `[0, 7, 8]`)
	r.wantCalls("all.page[0] all.page[1] all.page[2]")
}

func TestACancelEndsThePages(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", heldPages))
	r.next().finish()
	page := r.next()
	r.do("run.cancel", object{"id": id})
	<-page.ctx.Done()
	r.settled(id, "cancelled")
	r.do("run.trace", object{"id": id, "step": "all.page"}).is("/items/1/outcome", `"in_doubt"`).is("/items/2", "null")
}

func TestARerunCopiesTheFinishedPages(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", heldPages))
	r.next().finish()
	r.next().finish()
	r.next().fail()
	r.settled(id, "failed").is("/error/step", `"all.page[2]"`)

	rerun := r.do("run.rerun", object{"id": id, "wait_seconds": 0}).text("/id")
	r.next().finish()
	r.settled(rerun, "completed").is("/output", `[0, 1, 2]`)
	r.wantCalls("all.page[0] all.page[1] all.page[2] all.page[2]")
	r.do("run.trace", object{"id": rerun}).is("/items/1/copied", "true").is("/items/2/copied", "null")
	r.refused("run.rerun", object{"id": rerun, "from_step": "all"}, "confirmation_required", "all.page[0]")
}

func TestATestMocksOrReplaysEachPage(t *testing.T) {
	h := newHost(t, map[string]capability.Source{"t": newSource(listTool)})
	run := h.run(`{"name": "w", "steps": [{"id": "all", "use": "t.list", "input": {"count": 3}, "pages": {`+listPages+`}}]}`, `{}`)
	h.do("draft.create", `{"id": "d", "artifact": "w"}`)
	h.do("draft.test", `{"id": "d", "mocks": {"all": [{"output": {"rows": [{"id": 7}], "next": 1}}, {"output": {"rows": [{"id": 8}]}}]}}`).
		is("/output", `[7, 8]`)
	h.do("draft.test", object{"id": "d", "replay": run.text("/id"), "mocks": object{"all.page[1]": object{"output": object{"rows": []any{}}}}}).
		is("/output", `[0, 1]`)
}
