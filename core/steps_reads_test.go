package core_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// lenientSource offers the tools of a goSource as an HTTP API's source would.
type lenientSource struct{ *goSource }

func (s lenientSource) List(ctx context.Context) (*capability.Listing, error) {
	listing, err := s.goSource.List(ctx)
	lenient := &capability.Listing{}
	for _, c := range listing.Capabilities {
		c.Lenient = true
		lenient.Capabilities = append(lenient.Capabilities, c)
	}
	return lenient, err
}

const orderSchema = `{"type": "object", "required": ["name", "note", "code", "count", "state", "owner", "lines", "tags", "prices", "pet"],
	"properties": {
		"name": {"type": "string"}, "note": {"type": "string"}, "code": {"type": "string"}, "count": {"type": "integer"},
		"state": {"enum": ["open", "closed"]},
		"owner": {"type": "object", "required": ["login"], "properties": {"login": {"type": "string"}}},
		"lines": {"type": "array", "items": {"type": "object", "required": ["sku", "gift"],
			"properties": {"sku": {"type": "string"}, "gift": {"type": "string"}}}},
		"tags": {"type": "array", "items": {"type": "string"}},
		"prices": {"type": "object", "additionalProperties": {"type": "number"}},
		"pet": {"anyOf": [
			{"type": "object", "required": ["kind", "age"], "properties": {"kind": {"const": "cat"}, "age": {"type": "integer"}}},
			{"type": "object", "required": ["kind", "age"], "properties": {"kind": {"const": "dog"}, "age": {"type": "string"}}}]}}}`

// brokenOrder fits orderSchema in its name, its lines' skus, its first line's gift and its pet's kind. It lacks a code.
const brokenOrder = `{"name": "mug", "note": null, "count": "3", "state": "lost", "owner": null,
	"lines": [{"sku": "a", "gift": "bow"}, {"sku": "b", "gift": null}, {"sku": "c", "gift": null}],
	"tags": ["x", 7], "prices": {"eur": "1"}, "pet": {"kind": "cat", "age": "old"}}`

func hostOfBrokenOrders(t *testing.T) (*host, *goSource) {
	source := newSource(
		tool{name: "order", output: orderSchema, do: answer(brokenOrder)},
		tool{name: "take", input: `{"type": "object", "properties": {"note": {"type": "string"}}}`},
	)
	return newHost(t, map[string]capability.Source{"t": lenientSource{source}}), source
}

// orderFlow calls t.order as the step "a". More is further steps, each with a comma before it.
func orderFlow(more, output string) string {
	const list = `{"type": "array", "items": {"type": "object"}, "default": [], "reducer": "append"}`
	return fmt.Sprintf(`{"name": "w", "state_schema": {"type": "object", "properties": {"kept": {"default": {}}, "all": %s}},
		"steps": [{"id": "a", "use": "t.order", "retry": {"attempts": 3, "backoff": "1ms", "if": "${true}"}}%s], "output": %q}`, list, more, output)
}

func TestAnOutputIsHeldToWhatTheWorkflowReads(t *testing.T) {
	t.Parallel()
	const (
		asValue  = `, {"id": "v", "value": {"order": "${steps.a}"}}`
		inState  = `, {"id": "s", "set": {"kept": "${steps.a}"}}`
		appended = `, {"id": "s", "set": {"all": "${steps.a.lines}"}}`
		mapped   = `, {"id": "e", "foreach": "${steps.a.lines}", "as": "line", "steps": [{"id": "v", "value": "${line}"}]}`
		grouped  = `, {"id": "g", "steps": [{"id": "v", "value": "${steps.a}"}]}`
		branched = `, {"id": "p", "parallel": {"x": {"steps": [{"id": "v", "value": "${steps.a}"}]},
			"y": {"steps": [{"id": "u", "value": {"note": "n"}}]}}}`
		switched = `, {"id": "c", "switch": [{"when": "${steps.a.name == 'mug'}", "steps": [{"id": "v", "value": "${steps.a}"}]}]}`
		gift     = "lines[1].gift: expected string, found null"
		note     = "note: expected string, found null"
	)
	h, source := hostOfBrokenOrders(t)
	// Each case has either the run's output, or the break that fails the call.
	for _, c := range []struct{ more, read, output, broken string }{
		{read: "${steps.a.name}", output: `"mug"`},
		{read: "${steps.a}", output: brokenOrder},
		{read: "${steps.a.note}", broken: note + `; to allow for null or no value, read the field with ".?"`},
		{read: "Note: ${steps.a['note']}", broken: note},
		{read: "${steps.a.code}", broken: `the required field "code" (string) is missing`},
		{read: "${steps.a.count + 1}", broken: "count: expected integer, found string"},
		{read: "${steps.a.state}", broken: `state: "lost" is not one of`},
		{read: "${steps.a.owner.login}", broken: "owner: expected {login: string}, found null"},
		{read: "${steps.a.pet.kind}", output: `"cat"`},
		{read: "${steps.a.pet.age}", broken: "pet.age: expected integer, found string"},

		{read: "${steps.a.?note.orValue('none')}", output: `"none"`},
		{read: "${steps.a.?code.orValue('none')}", output: `"none"`},
		{read: "${steps.a.owner.?login.orValue('none')}", output: `"none"`},
		{read: "${steps.a.?owner.login.orValue('none')}", output: `"none"`},
		{read: "${has(steps.a.owner.login)}", output: "false"},
		{read: "${has(steps.a.code) ? steps.a.code : 'none'}", output: `"none"`},
		{read: "${steps.a.note != null && steps.a.note.size() > 0}", output: "false"},
		{read: "${steps.a.?count.orValue(0)}", broken: "count: expected integer, found string"},
		{more: `, {"id": "v", "if": "${has(steps.a.code)}", "value": "${steps.a.code}"}`, read: "done", output: `"done"`},

		{read: "${size(steps.a.lines)}", output: "3"},
		{read: "${steps.a.lines[0].gift}", output: `"bow"`},
		{read: "${steps.a.lines[1].gift}", broken: gift},
		{read: "${steps.a.lines.map(l, l.sku)}", output: `["a", "b", "c"]`},
		{read: "${steps.a.lines.map(l, l.gift)}", broken: gift},
		{read: "${steps.a.lines.map(l, l.?gift.orValue(''))}", output: `["bow", "", ""]`},
		{read: "${steps.a.lines.filter(l, l.sku != 'a').map(l, l.gift)}", broken: gift},
		{read: "${steps.a.lines.filter(l, l.?gift.hasValue()).map(l, l.gift)}", output: `["bow"]`},
		{read: "${steps.a.lines.filter(l, l.sku == 'a').map(l, l.sku)}", output: `["a"]`},
		{read: "${steps.a.lines.exists(l, l.gift == 'bow')}", broken: gift},
		{read: "${steps.a.lines.map(l, {'line': l}).map(x, x.line.gift)}", broken: gift},
		{read: "${steps.a.lines.sortBy(l, l.sku).reverse()[0].gift}", broken: gift},
		{read: "${steps.a.lines.sortByDesc(l, l.sku).take(2).chunk(1).map(c, c[0].gift)}", broken: gift},
		{read: "${steps.a.omit(['name']).merge({'n': 1}).count}", broken: "count: expected integer, found string"},
		{read: "${steps.a.pick(['name']).values()[0]}", output: `"mug"`},
		{read: "${sum(steps.a.prices.values())}", broken: "prices.eur: expected number, found string"},
		{read: "${steps.a.lines.groupBy(l, l.sku)['b'][0].gift}", broken: gift},
		{read: "${steps.a.lines.transformList(i, l, l.gift)}", broken: gift},
		{read: "${cel.bind(o, steps.a, o.name)}", output: `"mug"`},
		{read: "${cel.bind(o, steps.a, o.note)}", broken: note},
		{read: "${steps.a.tags}", output: `["x", 7]`},
		{read: "${steps.a.tags.join(',')}", broken: "tags[1]: expected string, found integer"},
		{read: "${steps.a.prices.map(currency, currency)}", output: `["eur"]`},
		{read: "${steps.a.prices.map(currency, steps.a.prices[currency])}", broken: "prices.eur: expected number, found string"},

		{more: asValue, read: "${steps.v.order.name}", output: `"mug"`},
		{more: asValue, read: "${steps.v.order.note}", broken: note},
		{more: inState, read: "${state.kept.name}", output: `"mug"`},
		{more: inState, read: "${state.kept.note}", broken: note},
		{more: appended, read: "${state.all.map(l, l.sku)}", output: `["a", "b", "c"]`},
		{more: appended, read: "${state.all.map(l, l.gift)}", broken: gift},
		{more: mapped, read: "${steps.e.map(l, l.sku)}", output: `["a", "b", "c"]`},
		{more: mapped, read: "${steps.e.map(l, l.gift)}", broken: gift},
		{more: grouped, read: "${steps.g.note}", broken: note},
		{more: branched, read: "${steps.p.y.note}", output: `"n"`},
		{more: branched, read: "${steps.p.x.note}", broken: note},
		{more: switched, read: "${steps.c.?count}", broken: "count: expected integer, found string"},
	} {
		t.Run(c.read, func(t *testing.T) {
			h.t = t
			earlier := len(source.called())
			run := h.run(orderFlow(c.more, c.read), "{}")
			if c.broken == "" {
				run.is("/error", "null").is("/output", c.output)
				return
			}
			stepsFailed(run, "invalid_output at a: the output breaks its schema where the workflow reads it: "+c.broken)
			run.is("/error/data", brokenOrder)
			if calls := source.called()[earlier:]; len(calls) != 1 {
				t.Errorf("the calls were %v, want one", calls)
			}
		})
	}
	h.t = t
}

func TestAStepsOutputSchemaCorrectsWhatIsRead(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	h.run(`{"name": "w", "output": "${steps.a.count + '!'}", "steps": [
		{"id": "a", "use": "t.order", "output_schema": {"type": "object", "properties": {"count": {"type": "string"}}}}]}`, "{}").is("/output", `"3!"`)
}

func TestPagesAreHeldToWhatTheWorkflowReads(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	const gift = "lines[1].gift: expected string, found null"
	for _, c := range []struct{ items, while, next, read, output, broken string }{
		{read: "steps.a.map(l, l.sku)", output: `["a", "b", "c", "a", "b", "c"]`},
		{read: "steps.a.map(l, l.gift)", broken: gift},
		{read: "steps.a[4].gift", broken: gift},
		{items: "page.lines.map(l, l.gift)", broken: gift},
		{items: "page.lines.map(l, {'line': l})", read: "steps.a.map(x, x.line.gift)", broken: gift},
		{while: "page.count > 3", broken: "count: expected integer, found string"},
		{next: "page.note", broken: "note: expected string, found null"},
		{while: "page.?note.hasValue()", next: "page.note", output: "3"},
	} {
		run := h.run(fmt.Sprintf(`{"name": "w", "output": "${%s}", "steps": [{"id": "a", "use": "t.order",
			"pages": {"items": "${%s}", "while": "${%s}", "next": {"after": "${%s}"}}}]}`,
			cmp.Or(c.read, "size(steps.a)"), cmp.Or(c.items, "page.lines"), cmp.Or(c.while, "page_index == 0"), cmp.Or(c.next, "page_index")), "{}")
		if c.broken != "" {
			stepsFailed(run, "invalid_output at a.page[0]: the output breaks its schema where the workflow reads it: "+c.broken)
			run.is("/error/data", brokenOrder)
			continue
		}
		run.is("/output", c.output)
		h.do("run.trace", object{"id": run.text("/id")}).is("/items/0/step", `"a.page[0]"`).is("/items/0/warnings/1/path", `"/count"`)
	}
}

func TestABreakThatNobodyReadsIsAWarning(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	run := h.run(orderFlow("", "${steps.a.name}"), "{}")
	called := h.do("cap.call", object{"name": "t.order"}).is("/outcome", `"ok"`).is("/output", brokenOrder)

	var paths []string
	for _, warning := range called.at("/warnings").([]any) {
		paths = append(paths, cmp.Or(reply{v: warning}.text("/path"), "/"))
	}
	// The second line stands for the third, which has the same break.
	const want = "/ /count /lines/1/gift /note /owner /pet/age /prices/eur /state /tags/1"
	if got := strings.Join(paths, " "); got != want {
		t.Errorf("the warnings are at %s, want %s", got, want)
	}

	h.restart()
	warnings := string(encode(called.at("/warnings")))
	h.do("cap.result", object{"call": called.text("/call")}).is("/warnings", warnings)
	for _, full := range []bool{false, true} {
		h.do("run.trace", object{"id": run.text("/id"), "full": full}).is("/items/0/outcome", `"ok"`).is("/items/0/warnings", warnings)
	}
}

func TestTheReceiverJudgesWhatIsPassedWhole(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	run := h.run(orderFlow(`, {"id": "b", "use": "t.take", "input": "${steps.a}"}`, "done"), "{}")
	stepsFailed(run, "invalid_input at b: ")

	const declared = `{"name": "w", "steps": [{"id": "a", "use": "t.order"}],
		"output_schema": {"type": "object", "properties": {"note": {"type": "string"}}}}`
	h.run(declared, "{}").is("/error/message", `"the output of w breaks its output_schema: note: expected string, found null"`)

	// An output_schema that is only inferred judges nothing, in a subworkflow either.
	h.publish(`{"name": "child", "steps": [{"id": "a", "use": "t.order"}]}`)
	h.run(`{"name": "w", "steps": [{"id": "c", "workflow": "child"}]}`, "{}").is("/output", brokenOrder)
}

func TestARouteGetsTheWholeOutputThatWasRefused(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	h.run(`{"name": "w", "steps": [
		{"id": "a", "use": "t.order", "next": {"error": "rescue"}},
		{"id": "usual", "value": "${steps.a.note}", "next": "$end"},
		{"id": "rescue", "value": "${errors.a.?data.name}"}]}`, "{}").is("/output", `"mug"`)
}

func TestARerunDoesNotRepeatACallWhoseOutputWasRefused(t *testing.T) {
	t.Parallel()
	flow := func(read string) string {
		return fmt.Sprintf(`{"name": "w", "steps": [{"id": "p", "parallel": {"x": {"steps": [{"id": "e", "foreach": [1], "steps": [
			{"id": "a", "use": "t.order"}, {"id": "v", "value": %q}]}]}}}]}`, read)
	}
	h, source := hostOfBrokenOrders(t)
	failed := h.run(flow("${steps.a.note}"), "{}").is("/error/code", `"invalid_output"`)
	h.refused("run.rerun", object{"id": failed.text("/id")}, diag.ConfirmationRequired, "p.x.e[0].a")

	// A corrected workflow takes the output that the first run got, in a test and in a rerun.
	corrected := flow("${steps.a.?note.orValue('none')}")
	h.do("draft.create", object{"id": "corrected", "workflow": json.RawMessage(corrected)})
	h.do("draft.test", object{"id": "corrected", "replay": failed.text("/id")}).is("/output", `{"x": ["none"]}`)
	h.publish(corrected)
	rerun := h.do("run.rerun", object{"id": failed.text("/id"), "latest": true, "wait_seconds": 60}).is("/output", `{"x": ["none"]}`)

	// An output that was good enough for one version is not copied into a version that reads its break.
	h.publish(flow("${steps.a.count}"))
	h.refused("run.rerun", object{"id": rerun.text("/id"), "latest": true}, diag.ConfirmationRequired, "p.x.e[0].a")
	if calls := source.called(); len(calls) != 1 {
		t.Fatalf("the calls were %v, want one", calls)
	}

	h.do("run.rerun", object{"id": rerun.text("/id"), "latest": true, "confirm": true, "wait_seconds": 60}).is("/error/code", `"invalid_output"`)
	if calls := source.called(); len(calls) != 2 {
		t.Errorf("the calls were %v, want two", calls)
	}
}

func TestAMockIsHeldToWhatTheDraftReads(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(orderFlow("", "${steps.a.name}"))})
	h.do("draft.test", `{"id": "d", "mocks": {"a": {"output": {"name": "cup"}}}}`).is("/output", `"cup"`)
	h.refused("draft.test", `{"id": "d", "mocks": {"a": {"output": {"name": 1}}}}`, diag.InvalidParams, "name: expected string")
}

func TestTheSearchForReadsEndsInALoop(t *testing.T) {
	t.Parallel()
	h, _ := hostOfBrokenOrders(t)
	const walk = `, {"id": "s", "set": {"kept": "${steps.a}"}},
		{"id": "walk", "if": "${has(state.kept.left)}", "set": {"kept": "${true ? state.kept.left : state.kept.right}"}}`
	h.run(orderFlow(walk, "${state.kept.name}"), "{}").is("/output", `"mug"`)
	stepsFailed(h.run(orderFlow(walk, "${state.kept.note}"), "{}"), "invalid_output at a: ")
}
