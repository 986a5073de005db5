package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/internal/modeltest"
)

// The way of a new user, who types no JSON. With -shots, "editor-manual" is the picture in docs/images/editor.png.
func TestAWorkflowIsBuiltTestedPublishedAndRun(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"reviews": [{"text": "It came late."}, {"text": "My %s leaks."}]}`, r.URL.Query().Get("product"))
	}))
	t.Cleanup(shop.Close)
	model := modeltest.Start(t, func(*modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "We are sorry, and will make up for it."}
	})
	s := serve(t, fmt.Sprintf(`"sources": [{"kind": "http", "id": "shop", "base_url": %q}, %s],`, shop.URL, model.Source("ai", modeltest.OpenAI)))
	p := s.browse()
	add := func(where, query, id string) {
		t.Helper()
		p.click(spot(where))
		p.pick(query, id)
	}

	p.open("/deployments")
	p.click("button|New workflow")
	p.enter("label|Name", "answer reviews\r")
	p.click(named("Add field: Inputs"))
	p.press("product")
	p.click(".schema-row .tick input")

	add("at the start", "shop.get", "get")
	p.enter("label|Path", "/reviews")
	p.enter(named("Add field: Query"), "\rproduct\t\t${input.product}")
	add("after get", "loop", "each")
	p.enter("label|For each of", "steps.get.body.reviews")
	add("in each", "ai.generate", "each.generate")
	p.enter("label|Prompt", "Answer this review: ${item.text}")
	add("after each", "approval", "ask")
	p.enter("label|Message", "Post ${size(steps.each)} answers?")
	p.enter("label|Details", "${steps.each.map(answer, answer.text)}")
	p.see(saved, ".checked|No problems")

	p.click(".toolbar button|Test")
	p.enter(".drawer label|Product", "kettle")
	p.click("button|Run the test")
	for _, step := range []string{"get", "generate"} {
		p.see(".outcome|The test needs a result for " + step)
		p.click(".outcome button|Call it for real")
		p.click("dialog button|Call it for real")
	}
	p.see(".outcome|Post 2 answers?")
	p.inspect("editor-way-test")
	p.click(".outcome button|Approve")
	p.see(".outcome|The test ran to the end")
	if fetched, asked := fetches.Load(), len(model.Requests()); fetched != 1 || asked != 1 {
		t.Errorf("the two real calls gave %d requests to the shop and %d to the model", fetched, asked)
	}
	p.click(".drawer button|Close")
	p.click(node("each.generate"))
	p.see(".sample|We are sorry")
	if *shots != "" {
		p.photograph("editor-manual")
	}

	p.click(".toolbar button|Publish")
	p.click("dialog button|Publish to answer_reviews.default")
	p.see(".receipt|Version 1 is published")
	p.enter("label|Product", "teapot")
	p.click("button|Start run")
	p.see("main|Post 2 answers?", "main|We are sorry")
	p.click("button|Approve")
	p.see(".heading .badge|Completed", step("each.generate", "ok"))
	if asked := model.Requests(); len(asked) != 3 || asked[2].Last().Content != "Answer this review: My teapot leaks." {
		t.Errorf("the model got %d requests, and last %+v", len(asked), asked[len(asked)-1].Last())
	}
}
