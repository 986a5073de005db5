package core_test

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// submit returns the run's id, or the error's code.
func (r *crashRig) submit(form reply, visit, input string) string {
	run, err := r.api.SubmitForm(r.t.Context(), addressOf(form), visit, json.RawMessage(input))
	if err != nil {
		return diag.AsError(err).Code
	}
	return run
}

func addressOf(form reply) string { return strings.TrimPrefix(form.text("/path"), "/hooks/form/") }

func TestAFormStartsOneRunForEachSubmission(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		form := r.schedule("ask", r.publish(hookFlow), `"form": true, "input": {"channel": "ops"}`).is("/kind", `"form"`).is("/secret", "null")
		page, err := r.api.OpenForm(t.Context(), addressOf(form))
		if err != nil || !slices.Equal(page.Fixed, []string{"channel"}) || strings.Index(string(page.Schema), `"ref":`) > strings.Index(string(page.Schema), `"commit":`) {
			t.Fatalf("the page has %s and %v, %v", page.Schema, page.Fixed, err)
		}

		const input = `{"ref": "a", "channel": "mine"}`
		presses := make([]string, 8)
		var pressing sync.WaitGroup
		for i := range presses {
			pressing.Go(func() { presses[i] = r.submit(form, "visit", input) })
		}
		pressing.Wait()
		r.settled(presses[0], "completed").is("/output", `{"ref": "a", "channel": "ops"}`).is("/started_by", `"trigger:ask"`)
		runs := append(presses, r.submit(form, "visit", `{"ref": "b"}`), r.submit(form, "another visit", input))
		if distinct := slices.Compact(runs); len(distinct) != 3 {
			t.Errorf("the runs are %v", distinct)
		}
		if got := r.submit(form, "visit", `{"ref": 1}`); got != diag.InvalidParams {
			t.Errorf("wrong input gives %s", got)
		}
		r.do("trigger.inspect", `{"id": "ask"}`).is("/firings/2/outcome", `"started"`).is("/firings/3", "null")
	})
}

func TestAFormClosesWhenALaterVersionRenamesItsFixedField(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		deployment := r.publish(hookFlow)
		form := r.schedule("ask", deployment, `"form": true, "input": {"channel": "ops"}`)
		r.publish(strings.ReplaceAll(hookFlow, "channel", "room"))
		_, err := r.api.OpenForm(t.Context(), addressOf(form))
		if err == nil || diag.AsError(err).Code != diag.Unavailable {
			t.Errorf("opening gives %v", err)
		}
		const input = `{"ref": "a", "room": "mine"}`
		if got := r.submit(form, "visit", input); got != diag.Unavailable {
			t.Errorf("a submission gives %s", got)
		}

		r.schedule("ask", deployment, `"form": true, "input": {"room": "ops"}`)
		r.settled(r.submit(form, "visit", input), "completed").is("/output/room", `"ops"`)
	})
}

func TestAFormsAddressIsASecretThatLastsUntilItIsRotated(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		want := func(got, prefix string) {
			t.Helper()
			if !strings.HasPrefix(got, prefix) {
				t.Fatalf("got %s, want %s", got, prefix)
			}
		}
		secret := r.schedule("t", "tick.default", `"webhook": true`).text("/secret")
		first := r.schedule("t", "tick.default", `"form": true`)
		token := strings.TrimPrefix(addressOf(first), "t/")
		if len(token) < 26 || strings.EqualFold(token, secret) {
			t.Fatalf("the token is %q", token)
		}
		want(r.deliver("t", token, "", ""), diag.NotFound)
		for _, address := range []string{"", "t", "t/", "t/" + token[1:], "other/" + token} {
			_, err := r.api.OpenForm(t.Context(), address)
			want(diag.AsError(err).Code, diag.NotFound)
		}
		viewer := core.WithPrincipal(t.Context(), core.Principal{Role: core.Viewer})
		for operation, params := range map[string]string{"trigger.list": `{}`, "trigger.inspect": `{"id": "t"}`} {
			if shown, err := r.api.Invoke(viewer, operation, json.RawMessage(params)); err != nil || strings.Contains(string(shown), token) {
				t.Errorf("a viewer gets %s, %v", shown, err)
			}
		}

		r.schedule("t", "tick.default", `"form": true, "input": {"count": 2}`).is("/path", `"`+first.text("/path")+`"`)
		want(r.submit(first, "a", `{}`), "run_")
		r.do("trigger.pause", `{"id": "t"}`)
		second := r.schedule("t", "tick.default", `"form": true, "rotate": true`)
		want(r.submit(first, "b", `{}`), diag.NotFound)
		want(r.submit(second, "b", `{}`), diag.Conflict)
		r.do("trigger.resume", `{"id": "t"}`)
		want(r.submit(second, "b", `{}`), "run_")

		secret = r.schedule("t", "tick.default", `"webhook": true`).is("/kind", `"webhook"`).text("/secret")
		want(r.submit(second, "c", `{}`), diag.NotFound)
		want(r.deliver("t", strings.TrimPrefix(addressOf(second), "t/"), "", ""), diag.Forbidden)
		want(r.deliver("t", secret, "", ""), "run_")

		for _, more := range []string{`"cron": "@daily"`, `"webhook": true`, `"overlap": "allow"`, `"verify": "none"`} {
			r.refused("trigger.save", `{"id": "u", "deployment": "tick.default", "form": true, `+more+`}`, diag.InvalidParams)
		}
	})
}

func TestAFormsInputNamesOnlyFieldsOfItsWorkflow(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		says := func(found reply, want string) {
			t.Helper()
			if got := string(encode(found.at("/diagnostics"))); !strings.Contains(got, want) {
				t.Errorf("the diagnostics are %s, want %s", got, want)
			}
		}
		flow := `{"name": "ask", "steps": [], "input_schema": {"properties": {"team": {"type": "string"}}}}`
		r.publish(flow)
		for key, want := range map[string]string{"taem": `did you mean "team"?`, "group": "known: team"} {
			params := `{"id": "f", "deployment": "ask.default", "form": true, "input": {"` + key + `": "ops"}}`
			if _, err := r.api.Invoke(t.Context(), "trigger.save", json.RawMessage(params)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v, want %s", key, err, want)
			}
		}
		r.schedule("f", "ask.default", `"form": true, "input": {"team": "ops"}`)
		says(r.do("publish", `{"workflow": `+strings.Replace(flow, "team", "group", 1)+`}`), "save the trigger f again")
		says(r.schedule("g", r.publish(`{"name": "bare", "steps": []}`), `"form": true`), "only a button")
	})
}
