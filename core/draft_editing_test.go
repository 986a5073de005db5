package core_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// editedWorkflow has mistakes in the step "wrong".
const editedWorkflow = `{"name": "w", "title": "t",
	"input_schema": {"type": "object", "required": ["rows"], "properties": {"note": {"type": "string"}, "rows": {"type": "array",
		"items": {"type": "object", "required": ["n", "a-b"], "properties": {"n": {"type": "integer"}, "a-b": {"type": "string"}}}}}},
	"state_schema": {"properties": {"total": {"type": "integer", "default": 0}}},
	"steps": [
		{"id": "first", "value": {"n": 1}},
		{"id": "wrong", "use": "no.such", "input": "${1 +}", "next": {"error": "last"}},
		{"id": "maybe", "if": "${has(input.note)}", "value": "x"},
		{"id": "each", "foreach": "${input.rows}", "as": "row", "steps": [{"id": "inner", "value": 1}]},
		{"id": "ask", "agent": {"model": "none", "prompt": "p"}},
		{"id": "last", "value": 1}]}`

func hostWithDraft(t *testing.T, document string) *host {
	h := newHost(t, nil)
	h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(document)})
	return h
}

// offered writes each item that is no function as "insert: type".
func offered(r reply) (values, functions []string) {
	items, _ := r.at("/items").([]any)
	for _, item := range items {
		fields := item.(object)
		if fields["kind"] == "function" {
			functions = append(functions, fmt.Sprint(fields["insert"]))
		} else {
			values = append(values, fmt.Sprint(fields["insert"], ": ", fields["type"]))
		}
	}
	return values, functions
}

func TestScopeListsWhatCanBeReadAtAPlace(t *testing.T) {
	h := hostWithDraft(t, editedWorkflow)
	for _, row := range []struct{ path, text, wanted, has, lacks string }{
		{"/steps/@inner/if", "${", "boolean", "row.n: integer|index: integer|state.total: integer|steps.first: {n: integer}|steps.?maybe: string|sum(",
			"steps.?last|steps.?each|steps.?inner|errors"},
		{"/steps/@last/value/new/-", "${", "any", "errors.?wrong:|steps.?each: integer[]", "row|steps.?inner|errors.?first"},
		{"/steps/@first/set/total", "${steps.", "integer", ".first: {n: integer}", ".?wrong"},
		{"/steps/@ask/agent/max_tokens", "${input.no", "integer", ".?note: string|.rows:|.keys(", ".split("},
		{"/steps/@maybe/value", "${input.", "any", ".note: string", ".?note"},
		{"/title", "Order ${has(input.note) ? input.", "any", ".note: string", ".?note"},
		{"/title", "${", "any", "input.rows", "state|steps|run"},
		{"/output", "${input.rows.filter(r, r.n > 0).map(é, 'é)' + é", "any", "", "input"},
		{"/output", "${input.rows.filter(r, r.n > 0).map(r, ')' + r.", "any", ".n: integer|['a-b']: string", ""},
		{"/output", "${has(steps.", "any", ".maybe: string", ".?maybe|.size("},
		{"/output", "${input.?note.", "any", ".orValue(", ".split("},
		{"/output", "${math.", "any", ".ceil(|.greatest(", ".size("},
		{"/output", "${input.rows} and input.", "any", "", ".rows"},
		{"/output", "${'input.", "any", "", ".rows"},
	} {
		found := h.do("draft.scope", object{"id": "d", "path": row.path, "text": row.text})
		values, functions := offered(found)
		all := slices.Concat(values, functions)
		isOffered := func(start string) bool {
			return slices.ContainsFunc(all, func(item string) bool { return strings.HasPrefix(item, start) })
		}
		isBar := func(r rune) bool { return r == '|' }
		for _, item := range strings.FieldsFunc(row.has, isBar) {
			if !isOffered(item) {
				t.Errorf("%s at %s: no %s in %q", row.text, row.path, item, all)
			}
		}
		if slices.ContainsFunc(strings.FieldsFunc(row.lacks, isBar), isOffered) || found.text("/wanted") != row.wanted {
			t.Errorf("%s at %s: wants %s, and offers %q", row.text, row.path, found.text("/wanted"), all)
		}
	}

	h.do("draft.scope", object{"id": "d", "path": "/output", "text": "é ${input.?no + 1}", "cursor": 13}).is("/replaces", `".?no"`).is("/word", `"no"`)
	if values, functions := offered(h.do("draft.scope", object{"id": "d", "path": "/output"})); values == nil || functions != nil {
		t.Errorf("without a text: %q and %q", values, functions)
	}
	h.refused("draft.scope", object{"id": "d", "path": "/steps/0/id"}, diag.InvalidParams, "no expression can stand")
	h.refused("draft.scope", object{"id": "d", "path": "/steps/@frist/if"}, diag.InvalidParams, `did you mean "first"`)
	h.refused("draft.scope", object{"id": "d", "path": "/steps/9/if"}, diag.InvalidParams, "no item")
	h.refused("draft.scope", object{"id": "d", "path": "if"}, diag.InvalidParams, "not a JSON Pointer")
	h.refused("draft.scope", object{"id": "d", "path": "/output", "cursor": 1}, diag.InvalidParams, "0 characters")
}

func TestScopeOffersTheFieldsThatARealCallHasShown(t *testing.T) {
	h := newHost(t, map[string]capability.Source{"t": newSource(tool{name: "get", do: answer(`{"total": 3}`)})})
	question := object{"workflow": json.RawMessage(`{"steps": [{"id": "a", "use": "t.get"}]}`), "path": "/output", "text": "${steps.a."}
	if values, _ := offered(h.do("draft.scope", question)); values != nil {
		t.Errorf("before a call: %q", values)
	}
	h.do("cap.call", object{"name": "t.get"})
	h.do("draft.scope", question).is("/items/0/insert", `".total"`)
}

// randomWorkflow returns a document in which each expression is a constant, and its catalog.
func randomWorkflow(g *checkGenerator) (string, checkCatalog) {
	output := g.object(2)
	text := `{'name':'w','input_schema':` + g.object(2) + `,'state_schema':{'properties':{'a':{'type':['string','null']},'b':{'type':'integer','reducer':'add'}}},` +
		strings.ReplaceAll(g.block(1), "OUT", output) + `}`
	hole := regexp.MustCompile(strings.Join(value.Keys(checkHoles), "|"))
	return hole.ReplaceAllStringFunc(text, func(name string) string { return checkHoles[name] }), checkCatalogOf(output)
}

// withTemplate returns a document with a text at a path.
func withTemplate(t *rapid.T, document, path, text string) any {
	changed, _, err := patch.Put(checkDecode(document), path, text)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

// tryOffers follows offers from a variable down to its fields at one random place, and checks each offer on the way.
func tryOffers(t *rapid.T) (mistakes []string) {
	g := &checkGenerator{t: t}
	document, catalog := randomWorkflow(g)
	program, _ := catalog.check(checkDecode(document))
	step := program.Steps[g.below(len(program.Steps))]
	path := g.pick(step.Path+"/if", step.Path+"/set/a", "/output", step.Block.Path+"/output")
	probed, _ := workflow.Parse(withTemplate(t, document, path, check.Placeholder), 1000)
	scope := check.ScopeAt(probed, catalog, path)

	code := ""
	for range 3 {
		completion := expr.Complete(scope, "${[true, type("+code)
		var longer []string
		for _, item := range completion.Items {
			if item.Kind == "function" {
				continue
			}
			read := strings.TrimSuffix(code, completion.Replaces) + item.Insert
			longer = append(longer, read+".")
			_, found := catalog.check(withTemplate(t, document, path, "${dyn([true, type("+read+")])}"))
			for _, d := range found {
				// A field of something that may be null is read with ".?", so no offer gets a warning either.
				if d.Path == path && d.Code != diag.StateConflict {
					mistakes = append(mistakes, fmt.Sprintf("%s at %s: %s\nin %s", read, path, d.Message, document))
				}
			}
		}
		if longer == nil {
			break
		}
		code = g.pick(longer...)
	}
	return mistakes
}

func TestWhateverScopeOffersPassesTheCheck(t *testing.T) {
	for seed := range 80 {
		for _, mistake := range rapid.Custom(tryOffers).Example(seed) {
			t.Errorf("seed %d: %s", seed, mistake)
		}
	}
}

func TestEachFunctionThatScopeOffersCanBeCalled(t *testing.T) {
	catalog := checkCatalogOf(`{}`)
	probed, _ := workflow.Parse(object{"name": "w", "steps": []any{}, "output": check.Placeholder}, 1)
	scope := check.ScopeAt(probed, catalog, "/output")
	parameter := regexp.MustCompile(`\{[^}]*\}|[^, ]+( \w+)?`)
	for _, start := range []string{"", "'a'.", "['a'].", "{'a': 1}.", "input.?a.", "input.a.", "timestamp(1).", "json."} {
		for _, item := range expr.Complete(scope, "${"+start).Items {
			if item.Kind != "function" {
				continue
			}
			_, params, _ := strings.Cut(item.Type, "(")
			params, _, _ = strings.Cut(params, ")")
			args := parameter.ReplaceAllStringFunc(params, func(name string) string {
				if slices.Contains([]string{"x", "k", "v"}, name) {
					return name
				}
				return "input.a"
			})
			code := strings.TrimSuffix(start, ".") + item.Insert + args + ")"
			if strings.HasPrefix(item.Label, "or") && item.Label != "orValue" {
				code = strings.Replace(code, "(input.a)", "(input.?a)", 1)
			}
			if _, found := catalog.check(object{"name": "w", "steps": []any{}, "output": "${" + code + "}"}); diag.HasErrors(found) {
				t.Errorf("%s: %s", code, found[0].Message)
			}
		}
	}
}

func TestRenamingRewritesOnlyReferences(t *testing.T) {
	h := newHost(t, nil)
	for _, row := range [][3]string{
		{"b", "steps.a ${'é steps.a' + steps.a.x} $${steps.a} ${ errors . ?a }", "steps.a ${'é steps.a' + steps.b.x} $${steps.a} ${ errors .?b }"},
		{"b", `${steps["a"] + steps[?'a'].x + steps[r'a'] + steps.ab + input.steps.a}`, `${steps["b"] + steps[?'b'].x + steps['b'] + steps.ab + input.steps.a}`},
		{"b", "${has(steps.a) && 'a' in errors && 'a' in input}", "${has(steps.b) && 'b' in errors && 'a' in input}"},
		{"b", "${steps.a.map(steps, steps.a) + steps.a.sortBy(x, steps.a)}", "${steps.b.map(steps, steps.a) + steps.b.sortBy(x, steps.b)}"},
		{"b", "${steps.?a.optMap(x, x + (steps).a)}", "${steps.?b.optMap(x, x + (steps).b)}"},
		{"b-c", "${!has(steps.a) || has(steps.a.x) ? steps.?a : steps.a}", "${!('b-c' in steps) || has(steps['b-c'].x) ? steps[?'b-c'] : steps['b-c']}"},
	} {
		document := object{"steps": []any{object{"id": "a", "value": 1}}, "output": row[1]}
		renamed := h.do("draft.rename_steps", object{"workflow": document, "steps": object{"a": row[0]}})
		if got := renamed.text("/patch/1/value"); got != row[2] {
			t.Errorf("got %s, want %s", got, row[2])
		}
	}
}

func TestRenamingAFieldOfAnOutputRewritesOnlyItsReaders(t *testing.T) {
	h := newHost(t, nil)
	rename := func(output, name string) object {
		document := object{"steps": []any{object{"id": "p", "value": object{"a": 1}}}, "output": output}
		return object{"workflow": document, "fields": object{"p": object{"a": name}}}
	}
	for _, row := range [][3]string{
		{"b", "${steps.p.a.a + steps.p.ab + steps.q.a + errors.p.a + input.p.a}", "${steps.p.b.a + steps.p.ab + steps.q.a + errors.p.a + input.p.a}"},
		{"b", `${steps['p'].a + steps.?p.?a + steps[?"p"]['a'] + (steps.p).a}`, `${steps['p'].b + steps.?p.?b + steps[?"p"]['b'] + (steps.p).b}`},
		{"b", "${has(steps.p) && has(steps.p.a) && 'a' in steps.p && x.all(steps, steps.p.a)}", "${has(steps.p) && has(steps.p.b) && 'b' in steps.p && x.all(steps, steps.p.a)}"},
		{"b-c", "${has(steps.p.a) ? steps.p.a : 0}", "${('b-c' in steps.p) ? steps.p['b-c'] : 0}"},
	} {
		h.do("draft.rename_steps", rename(row[1], row[0])).is("/patch/0/value", strconv.Quote(row[2]))
	}
	h.do("draft.rename_steps", rename("${[steps.p].map(x, x.a)}", "b")).is("/unsure", `["/output"]`)
	h.refused("draft.rename_steps", rename("", "it's"), diag.InvalidParams, "won't do")
	h.refused("draft.rename_steps", object{"workflow": object{}}, diag.InvalidParams, "give steps or fields")
}

func TestADiagnosticNamesTheMissingFields(t *testing.T) {
	send := tool{name: "send", input: `{"type": "object", "required": ["a/b", "to"], "properties": {"a/b": {}, "to": {}, "cc": {}}}`}
	h := newHost(t, map[string]capability.Source{"t": newSource(send)})
	h.do("draft.check", object{"workflow": json.RawMessage(`{"name": "w", "steps": [{"id": "s", "use": "t.send", "input": {"cc": 1}}]}`)}).
		is("/diagnostics/0/path", `"/steps/0/input"`).is("/diagnostics/0/missing", `["a/b", "to"]`)
}

func TestARenamedDraftKeepsItsRoutes(t *testing.T) {
	h := hostWithDraft(t, `{"name": "w", "steps": [
		{"id": "pick", "switch": [{"when": "${has(steps.a)}", "next": "$end"}, {"next": "a"}]},
		{"id": "a", "value": "a", "next": {"ok": "b", "error": "pick"}, "undo": {"value": "${steps.a}"}},
		{"id": "b", "foreach": ["${steps.a}"], "steps": [], "output": "${steps.a}", "next": "pick"}],
		"output": "${steps[input.name]}"}`)
	renamed := h.do("draft.rename_steps", object{"id": "d", "steps": object{"a": "b", "b": "a", "pick": "choose"}}).is("/unsure", `["/output"]`)
	h.do("draft.patch", object{"id": "d", "revision": renamed.at("/revision"), "patch": renamed.at("/patch"), "graph": true}).
		is("/valid", "true").is("/graph/nodes/1/id", `"choose"`).is("/graph/outcomes/~1steps~11", `["ok"]`)
	h.do("draft.inspect", object{"id": "d"}).is("/workflow/steps", `[
		{"id": "choose", "switch": [{"when": "${has(steps.b)}", "next": "$end"}, {"next": "b"}]},
		{"id": "b", "value": "a", "next": {"ok": "a", "error": "choose"}, "undo": {"value": "${steps.b}"}},
		{"id": "a", "foreach": ["${steps.b}"], "steps": [], "output": "${steps.b}", "next": "choose"}]`)
	h.do("draft.revision", object{"id": "d"}).is("/revision", "2").is("/updated_by", `"tester"`)

	h.refused("draft.rename_steps", object{"id": "d", "steps": object{"a": "b"}}, diag.InvalidParams, "another step has the id")
	h.refused("draft.rename_steps", object{"id": "d", "steps": object{"a": "x y"}}, diag.InvalidParams, "a step's id is")
	h.refused("draft.rename_steps", object{"id": "d", "steps": object{"chose": "x"}}, diag.InvalidParams, `did you mean "choose"`)
	h.refused("publish", object{"draft": "d", "revision": 1}, diag.Conflict, "at revision 2")
	h.do("publish", object{"draft": "d", "revision": 2}).is("/version", "1")
}

func TestTheLanguageDescribesEveryKind(t *testing.T) {
	language := newHost(t, nil).do("draft.language", object{})
	language.is("/kinds/0/name", `"set"`).is("/kinds/1/schema/required", `["use"]`).is("/kinds/1/failures", `["error", "in_doubt"]`)
	language.is("/schema/$defs/step/required", `["id"]`)
	if kinds := language.at("/kinds").([]any); len(kinds) != len(workflow.Kinds()) {
		t.Errorf("%d kinds", len(kinds))
	}
}

func TestATestGivesSamplesAndSaysWhichMockIsMissing(t *testing.T) {
	source := newSource(tool{name: "send"})
	h := newHost(t, map[string]capability.Source{"t": source})
	h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(`{"steps": [
		{"id": "each", "foreach": [1, 2], "steps": [{"id": "double", "value": "${item * 2}"}]},
		{"id": "send", "use": "t.send", "input": {"all": "${steps.each}"}, "undo": {"value": 1}}]}`)})
	stopped := h.do("draft.test", object{"id": "d", "samples": true})
	stopped.is("/samples/each.double", `{"step": "each[1].double", "count": 2, "outcome": "ok", "output": 4,
		"first": {"step": "each[0].double", "outcome": "ok", "output": 2}}`)
	stopped.is("/missing_mock/key", `"send"`).is("/missing_mock/use", `"t.send"`).is("/missing_mock/input", `{"all": [2, 4]}`)
	h.do("draft.test", object{"id": "d", "samples": true, "mocks": object{"send": object{"output": object{"id": 7}}}}).
		is("/samples/send/input", `{"all": [2, 4]}`).is("/samples/send/output", `{"id": 7}`)
	if calls := source.called(); len(calls) > 0 {
		t.Errorf("the test has called %v", calls)
	}
}

func TestTheMissingMockOfAModelHasTheSchemaOfItsAnswer(t *testing.T) {
	extract := tool{name: "extract", output: `{"type": "object", "required": ["value", "usage"],
		"properties": {"value": {"x-wf-typed-by": "schema"}, "usage": {"type": "object", "x-wf-usage": true}}}`}
	h := newHost(t, map[string]capability.Source{"ai": newSource(extract)})
	h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(`{"steps": [
		{"id": "triage", "use": "ai.extract", "input": {"schema": {"type": "boolean"}}}]}`)})
	h.do("draft.test", object{"id": "d", "samples": true}).
		is("/missing_mock/output_schema/required", `["value"]`).is("/missing_mock/output_schema/properties", `{"value": {"type": "boolean"}}`)
}

func TestALargeWorkflowIsNotConvertedFromOrToYAML(t *testing.T) {
	h := newHost(t, nil)
	large := `{"name": "w", "description": "` + strings.Repeat("x", 2<<20) + `"}`
	h.refused("draft.from_text", object{"text": large, "syntax": "yaml"}, diag.TooLarge, "2 MiB")
	h.refused("draft.to_yaml", `{"workflow": `+large+`}`, diag.TooLarge, "use JSON")
	h.refused("draft.to_yaml", object{"workflow": object{"output": make([]int, 300_000)}}, diag.TooLarge, "250000 values")
	h.do("draft.from_text", object{"text": large, "syntax": "json"}).is("/workflow/name", `"w"`)
}
