package console_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// awkward has what a JavaScript object loses: the order of keys that are numbers, and the last digits of long integers.
const awkward = `{"name": "awkward", "x-unknown": {"10": 1, "9": 2, "#1": 3, "__proto__": 4, "a\",\"7\":": 5}, "steps": [
	{"id": "a", "value": {"404": 9007199254740993, "200": -9223372036854775808, "big": 18446744073709551615, "<": 0.1}, "x": null},
	{"id": "pick", "switch": [{"when": "${true}", "next": "c"}, {"steps": [{"id": "b", "value": "${steps.a}"}]}]},
	{"id": "c", "if": "${false}", "interrupt": {"outcomes": ["yes", "no"]}, "next": {"no": "$end"}},
	{"id": "both", "parallel": {"z": {"steps": [{"id": "d", "sleep": "1s"}]}, "y": {"steps": []}}}]}`

// tokensOf returns all that a JSON text means, in its order. An integer keeps its digits.
func tokensOf(text []byte) []string {
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	var tokens []string
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok && strings.ContainsAny(string(number), ".eE") {
			token = json.Number(fmt.Sprint(must(number.Float64())))
		}
		tokens = append(tokens, fmt.Sprintf("%T %[1]v", token))
	}
	return tokens
}

func exampleWorkflows() map[string]string {
	workflows := map[string]string{}
	for _, path := range must(filepath.Glob("../../../examples/*/*.json")) {
		text := must(os.ReadFile(path))
		var workflow struct{ Steps []any }
		if json.Unmarshal(text, &workflow) == nil && workflow.Steps != nil {
			workflows[filepath.Base(filepath.Dir(path))+"."+filepath.Base(path)] = string(text)
		}
	}
	return workflows
}

func (s *site) wantDraft(id, workflow string) {
	s.t.Helper()
	if got := s.storedDraft(id).Workflow; !slices.Equal(tokensOf(got), tokensOf([]byte(workflow))) {
		s.t.Errorf("the draft %s has become %s", id, got)
	}
}

func TestTheEditorKeepsWhatAWorkflowMeans(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.browse()
	p.open("/drafts")
	workflows := exampleWorkflows()
	if len(workflows) < 15 {
		t.Fatalf("only %d examples were found", len(workflows))
	}
	workflows["awkward"] = awkward
	for id, workflow := range workflows {
		s.do("draft.create", `{"id": %q, "workflow": %s}`, id, workflow)
		eval[bool](p, `(history.pushState(null, "", "/ui/drafts/%s/edit"), dispatchEvent(new PopStateEvent("popstate")))`, id)
		p.see(".toolbar h1|"+id, saved)
		// The panel of each step is opened too.
		eval[bool](p, `(all(".viewport .step").forEach((step) => step.dispatchEvent(new MouseEvent("click", {bubbles: true}))), true)`)
		p.see(saved)
		if revision := s.storedDraft(id).Revision; revision != 1 {
			t.Errorf("opening %s has saved revision %d", id, revision)
		}
		// After an undo of its removal, all of the workflow has been written by the page.
		eval[bool](p, `import("/ui/static/editor/draft.js").then(async ({openDraft}) => {
			const left = new AbortController();
			const draft = await openDraft(%q, undefined, left.signal);
			draft.edit([{op: "replace", path: "", value: {}}], "Remove all");
			await draft.saved();
			await draft.travel("undo");
			await draft.saved();
			left.abort();
			return true;
		})`, id)
		s.wantDraft(id, workflow)
	}
}

func TestRandomEditsAreUndone(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.browse()
	p.open("/drafts")
	editAndUndo := strings.TrimSuffix(string(must(os.ReadFile("testdata/editor.js"))), ";\n")
	for seed, workflow := range []string{awkward, awkward, sample("close_stale"), sample("weekly_report")} {
		id := fmt.Sprint("seed", seed)
		s.do("draft.create", `{"id": %q, "workflow": %s}`, id, workflow)
		if problems := eval[[]string](p, "(%s)(%q, %d, 25)", editAndUndo, id, seed); len(problems) > 0 {
			t.Errorf("%s has %d problems, such as: %s", id, len(problems), problems[0])
		}
		s.wantDraft(id, workflow)
	}
}
