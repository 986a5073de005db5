package core_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// titledFlow is the workflow "w", whose input is any object.
func titledFlow(title, steps string) string {
	return fmt.Sprintf(`{"name": "w", "title": %q, "input_schema": {"type": "object", "additionalProperties": true}, "steps": [%s]}`, title, steps)
}

const noWork = `{"id": "one", "value": 1}`

func (r *crashRig) startWith(input object) reply {
	r.t.Helper()
	return r.do("run.start", object{"deployment": "w.default", "input": input})
}

// wantListed reads every page of a list.
func (r *crashRig) wantListed(params object, want ...string) {
	r.t.Helper()
	var got []string
	for {
		page := r.do("run.list", params)
		for _, item := range page.items("/items") {
			got = append(got, item.text("/id"))
		}
		if page.at("/next_cursor") == nil {
			break
		}
		params["cursor"] = page.text("/next_cursor")
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("%v lists %v, want %v", params, got, want)
	}
}

func TestAQueryIsTextInATitleOrAnInput(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	r.publish(titledFlow("Order ${input.order} for ${input.customer}", noWork))
	ada := r.startWith(object{"order": "A-1042", "customer": "Ada"}).is("/title", `"Order A-1042 for Ada"`).text("/id")
	note := r.startWith(object{"order": "B-7", "customer": "Émile", "notes": []any{object{"see": "replaces a-1042"}, 3141}}).text("/id")
	longer := r.startWith(object{"order": "A-10425", "customer": "山田太郎"}).text("/id")
	odd := r.startWith(object{"order": `50% "off"`, "customer": "O'Neil_*"}).text("/id")

	for query, want := range map[string]struct{ inTitles, anywhere []string }{
		"A-1042":       {[]string{ada}, []string{longer, note, ada}},
		" a-1042 ":     {[]string{ada}, []string{longer, note, ada}},
		"1042":         {[]string{ada}, []string{longer, note, ada}},
		"1042 for ada": {[]string{ada}, []string{ada}},
		"order":        {[]string{odd, longer, note, ada}, []string{odd, longer, note, ada}},
		"ÉMILE":        {[]string{note}, []string{note}},
		"山田":           {[]string{longer}, []string{longer}},
		"mile":         {nil, []string{note}},
		"314":          {nil, []string{note}},
		"%":            {[]string{odd}, []string{odd}},
		`"off"`:        {[]string{odd}, []string{odd}},
		"o'neil_*":     {[]string{odd}, []string{odd}},
		"Ada 1042":     {}, "Ada OR Émile": {}, "A_1042": {}, "Ad*": {}, "customer": {}, `{"`: {}, "a\x00": {}, `\`: {},
	} {
		for _, limit := range []int{1, 50} {
			r.wantListed(object{"query": query, "in": "title", "limit": limit}, want.inTitles...)
			r.wantListed(object{"query": query, "limit": limit}, want.anywhere...)
		}
	}
	r.wantListed(object{"query": ada[len(ada)-6:]}, ada)
	mention := r.startWith(object{"order": "C-1", "customer": "Bo", "follows": note}).text("/id")
	r.wantListed(object{"query": note, "limit": 1}, mention, note)
	r.wantListed(object{"query": note, "status": "failed"})
	r.wantListed(object{"query": "run_0" + note[4:]})
	r.wantListed(object{"query": "Ada", "status": "failed"})
	r.wantListed(object{"query": "Ada", "deployment": "other"})
	r.do("run.delete", object{"id": ada, "confirm": true})
	r.wantListed(object{"query": "for Ada"}) // "Ada" alone can be a part of the id in mention's input.

	r.refused("run.list", `{"in": "title"}`, diag.InvalidParams, "needs a query")
	r.refused("run.list", `{"query": " "}`, diag.InvalidParams, "only spaces")
	r.refused("run.list", object{"query": strings.Repeat("a", 501)}, diag.InvalidParams, "exceeds 500 bytes")
	r.refused("run.list", object{"query": "a", "cursor": ada}, diag.InvalidParams, "cursor")
}

// paddedEntries makes each run's first entry seem large, so that a few runs exhaust a page's work.
type paddedEntries struct{ record.Search }

func (p paddedEntries) FirstEntry(ctx context.Context, run string) ([]byte, error) {
	data, err := p.Search.FirstEntry(ctx, run)
	return append(data, strings.Repeat(" ", 10<<20)...), err
}

func TestAPageReadsFewInputsAndStillHasAnOldTitle(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	r.through(func(s *record.Store) { s.Search = paddedEntries{s.Search} })
	r.publish(titledFlow("${input.name}", noWork))
	inTitle := r.startWith(object{"name": "needle"}).text("/id")
	inInput := r.startWith(object{"name": "hay", "note": "needle"}).text("/id")
	for range 3 {
		r.startWith(object{"name": "hay"})
	}
	r.do("run.list", `{"query": "needle"}`).is("/items/0/title", `"needle"`).is("/items/1", "null")
	r.wantListed(object{"query": "needle"}, inTitle, inInput)
	if page := r.do("run.list", `{"query": "absent"}`).is("/items", "[]"); page.text("/next_cursor") == "" {
		t.Error("one page has read every input")
	}
}

// withoutBriefs lists runs as they were stored before rows had a brief.
type withoutBriefs struct{ record.Runs }

func (w withoutBriefs) List(ctx context.Context, filter record.RunFilter, page record.Page) ([]record.Run, error) {
	runs, err := w.Runs.List(ctx, filter, page)
	for i := range runs {
		runs[i].Brief = nil
	}
	return runs, err
}

func TestRunsAreListedByTimeVersionAndErrorCode(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		var runs []reply
		for _, steps := range []string{failStep, `{"id": "bad", "value": "${input.absent}"}`, noWork} {
			r.deploy("w", steps)
			runs = append(runs, r.startWith(object{}))
			elapse(time.Second)
		}
		first := runs[0].text("/id")
		second := runs[1].text("/id")
		third := runs[2].text("/id")
		r.wantListed(object{"since": runs[1].text("/started_at"), "limit": 1}, third, second)
		r.wantListed(object{"until": runs[1].text("/started_at")}, first)
		r.wantListed(object{"since": "2500ms", "until": "1500ms"}, second)
		r.wantListed(object{"since": "1900-01-01", "until": "9999-01-01", "limit": 1}, third, second, first)
		r.wantListed(object{"version": 2, "deployment": "w.default"}, second)
		r.wantListed(object{"error_code": "expression_error"}, second)
		r.wantListed(object{"error_code": "failed", "status": "completed"})
		r.do("run.list", `{}`).is("/items/0/error_code", "null").is("/items/2/error_code", `"failed"`)
		r.refused("run.list", `{"since": "yesterday"}`, diag.InvalidParams, "since must be a time", `"yesterday"`)
		r.refused("run.list", `{"since": "1h", "until": "2h"}`, diag.InvalidParams, "later than until")

		r.through(func(s *record.Store) { s.Runs = withoutBriefs{s.Runs} })
		r.wantListed(object{"error_code": "failed"}, first)
	})
}

func TestATitleIsOneShortLineAndNeverCostsARun(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	r.publish(titledFlow("${input.name}", noWork))
	r.startWith(object{"name": " a\r\n\x00b\u202e\tc "}).is("/title", `"a b c"`)
	r.startWith(object{"name": 1042}).is("/title", `"1042"`)
	r.startWith(object{"name": nil}).is("/title", "null").is("/diagnostics", "[]")
	r.startWith(object{"name": "x" + strings.Repeat("é", 500)}).is("/title", `"x`+strings.Repeat("é", 99)+`…"`)
	r.startWith(object{}).is("/status", `"completed"`).is("/title", "null").says("/diagnostics/0/message", "has no title")
}

func TestATitleCanReadOnlyTheInput(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	for title, want := range map[string]string{
		`"${input.ordr}"`: `did you mean "order"`,
		`"${order}"`:      `did you mean "input.order"`,
		`"${steps.one}"`:  `can read only "input"`,
		`"${run.id}"`:     `no variable "run"`,
		`["a"]`:           "must be a string",
	} {
		r.do("publish", `{"workflow": {"name": "w", "title": `+title+`, "steps": [`+noWork+`],
			"input_schema": {"type": "object", "required": ["order"], "properties": {"order": {"type": "string"}}}}}`).
			is("/valid", "false").is("/diagnostics/0/path", `"/title"`).says("/diagnostics/0/message", want)
	}
}

func TestATitleNamesItsRunInStatusAlertsLinksAndChildren(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(alertFlow)
		r.publish(titledFlow("Order ${input.order}", notifyingStep("", tellStep("send"))))
		r.finish(r.deploy("parent", `{"id": "begin", "start": "w.default", "input": {"order": 7}}`))
		elapse(10 * time.Second)
		r.attention()[0].is("/title", `"Order 7"`)
		wantEach(t, r.runsOf("w.default"), "/title", "Order 7")
		r.runsOf("alert.default")[0].says("/output/message", `The run "Order 7" (run_`)
		if link := r.wantLink(r.tokens()[0], core.LinkOpen); link.Title != "Order 7" {
			t.Errorf("the link has the title %q", link.Title)
		}
	}, alerting, withLinks)
}

func TestARunShowsItsInputAnswersRerunsAndFailedItems(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	r.publish(titledFlow("Batch ${input.n}", `
		{"id": "each", "foreach": [0, 1, 0], "on_error": "continue", "steps": [{"id": "divide", "value": "${1 / item}"}]},
		{"id": "ask", "interrupt": {"message": "More?", "outcomes": ["again", "no"]}, "next": {"again": "ask", "no": "end"}},
		{"id": "end", "fail": "refused"}`))
	id := r.startWith(object{"n": 1}).is("/failed_items", "2").is("/input", "null").text("/id")
	for range 21 {
		r.do("run.resume", object{"id": id, "outcome": "again"})
	}
	r.restart()
	ended := r.do("run.resume", object{"id": id, "outcome": "no"}).is("/status", `"failed"`)
	r.do("run.list", `{}`).is("/items/0/last_answer", `"no"`).is("/items/0/failed_items", "2")

	first := r.do("run.rerun", object{"id": id}).is("/title", `"Batch 1"`).text("/id")
	second := r.do("run.rerun", object{"id": id}).text("/id")
	shown := r.inspect(id).is("/input", `{"n": 1}`).is("/answers/18/outcome", `"again"`).is("/answers/20", "null")
	shown.is("/answers/19/step", `"ask#22"`).is("/answers/19/outcome", `"no"`).is("/answers/19/by", `"tester"`)
	if at := shown.text("/answers/19/at"); at < ended.text("/started_at") || at > ended.text("/ended_at") {
		t.Errorf("the answer's time is %s", at)
	}
	shown.is("/reruns/0/id", `"`+first+`"`).is("/reruns/1/id", `"`+second+`"`).is("/reruns/1/status", `"failed"`)

	r.inspect(first).is("/answers/19/outcome", `"no"`).is("/answers/19/copied", "true").is("/answers/19/by", "null")

	large := r.startWith(object{"n": 2, "text": strings.Repeat("x", 100_000)}).text("/id")
	r.inspect(large).is("/input", "null").is("/truncated/0/path", `"/input"`)
	r.do("run.inspect", object{"id": large, "full": true}).is("/input/n", "2")
}

func TestAListCountsOpenQuestionsAndRejections(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t)
	r.publish(titledFlow("Refunds ${input.n}", `{"id": "each", "foreach": [1, 2, 3], "concurrency": 3, "steps": [
		{"id": "ask", "interrupt": {"outcomes": ["approved", "rejected"]}, "next": {"rejected": "$end"}}]}`))
	id := r.startWith(object{"n": 1}).text("/id")
	r.do("run.list", `{}`).is("/items/0/open_interrupts", "3").is("/items/0/rejections", "null")
	answer := func(interrupt, outcome string) object {
		return object{"id": id, "interrupt": interrupt, "outcome": outcome}
	}
	r.do("run.resume", answer("i2", "rejected"))
	r.do("run.list", `{}`).is("/items/0/open_interrupts", "2")
	const tooLate = `already answered "rejected" by tester, so this answer was not used`
	r.refused("run.resume", answer("i2", "approved"), diag.Conflict, tooLate)
	r.restart()
	r.do("run.resume", answer("i1", "approved"))
	r.do("run.resume", answer("i3", "approved")).is("/status", `"completed"`).is("/rejections", "1")
	r.refused("run.resume", answer("i2", "approved"), diag.Conflict, tooLate)
	r.do("run.list", `{}`).is("/items/0/open_interrupts", "null").is("/items/0/rejections", "1")
	r.inspect(id).is("/answers/0/interrupt", `"i2"`)

	cancelled := r.startWith(object{"n": 2}).text("/id")
	r.do("run.cancel", object{"id": cancelled})
	r.do("run.list", `{}`).is("/items/0/status", `"cancelled"`).is("/items/0/open_interrupts", "null")
	rerun := r.do("run.rerun", object{"id": cancelled}).text("/id")
	r.do("run.resume", object{"id": rerun, "interrupt": "i1", "outcome": "rejected"})
	r.inspect(cancelled).is("/reruns/0/rejections", "1")
	r.do("run.list", `{"status": "cancelled"}`).is("/items/0/latest_rerun/rejections", "1")
}
