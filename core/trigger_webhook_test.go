package core_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const hookFlow = `{"name": "hook", "steps": [], "output": "${input}", "input_schema": {"type": "object", "required": ["ref", "channel"],
	"properties": {"ref": {"type": "string"}, "channel": {"type": "string"}, "commit": {"type": "string"}}}}`

// deliver returns the run's id, or the error's code.
func (r *crashRig) deliver(trigger, secret, key, body string) string {
	run, err := r.api.Deliver(r.t.Context(), core.WebhookRequest{Trigger: trigger, Key: key, Body: []byte(body), Proves: func(s string) bool { return s == secret }})
	if err != nil {
		return diag.AsError(err).Code
	}
	return run
}

func TestADeliveryAddsToTheSavedInput(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		saved := r.schedule("push", r.publish(hookFlow), `"webhook": true, "input": {"channel": "ops"}`).is("/path", `"/in/push"`).is("/diagnostics", "[]")
		for body, want := range map[string]string{
			"\uFEFF{\"ref\": \"a\"}\r\n":                  `{"ref": "a", "channel": "ops"}`,
			`{"ref": "a", "channel": "dev"}`:              `{"ref": "a", "channel": "dev"}`,
			`{"ref": "a", "commits": [9007199254740993]}`: `{"ref": "a", "channel": "ops", "commits": [9007199254740993]}`,
		} {
			r.settled(r.deliver("push", saved.text("/secret"), "", body), "completed").is("/output", want).is("/started_by", `"trigger:push"`)
		}
	}, func(o *core.Options) { o.WebhookPath = "/in" })
}

func TestADeliveryWhoseFieldLooksMisspelledCanBeRerunAndReplayed(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		const body = `{"ref": "a", "channel": "ops", "comit": "b"}`
		deployment := r.publish(hookFlow)
		r.refused("run.start", object{"deployment": deployment, "input": body}, diag.InvalidParams, "did you mean")
		run := r.deliver("push", r.schedule("push", deployment, `"webhook": true`).text("/secret"), "", body)
		r.settled(run, "completed")
		r.do("run.rerun", object{"id": run}).is("/output", body)
		r.do("draft.create", `{"id": "hook", "artifact": "hook"}`)
		r.do("draft.test", object{"id": "hook", "replay": run}).is("/output", body)
	})
}

func TestAWebhookThatNoTransportServesIsSavedWithAWarning(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"webhook": true`).is("/diagnostics/0/code", `"invalid_config"`).is("/diagnostics/0/severity", `"warning"`)
		r.schedule("t", "tick.default", `"cron": "@daily"`).is("/diagnostics", "[]")
	})
}

func TestAWebhooksSecretLastsUntilItIsRotated(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		want := func(secret, prefix string) {
			t.Helper()
			if got := r.deliver("t", secret, "", ""); !strings.HasPrefix(got, prefix) {
				t.Fatalf("got %s, want %s", got, prefix)
			}
		}
		first := r.schedule("t", "tick.default", `"webhook": true`).text("/secret")
		r.schedule("t", "tick.default", `"webhook": true, "input": {"count": 2}`).is("/secret", "null")
		want(first, "run_")
		second := r.schedule("t", "tick.default", `"webhook": true, "rotate": true`).text("/secret")
		want(first, diag.Forbidden)
		want(second, "run_")
		r.do("trigger.pause", `{"id": "t"}`)
		want(second, diag.Conflict)
		r.do("trigger.resume", `{"id": "t"}`)
		r.do("deploy.save", `{"id": "tick.default", "artifact": "tick", "bindings": []}`)
		want(second, diag.Unavailable)
		wantEach(t, r.trigger("t").items("/firings"), "/outcome", "unrunnable skipped started started")
		r.schedule("t", "tick.default", `"cron": "@daily"`)
		want(second, diag.NotFound)
		want("", diag.NotFound)
	})
}

func TestADeliverysKeyBelongsToItsWebhook(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		a, b := r.schedule("a", "tick.default", `"webhook": true`).text("/secret"), r.schedule("b", "tick.default", `"webhook": true`).text("/secret")
		r.do("run.start", `{"deployment": "tick.default", "idempotency_key": "1"}`)
		first := r.deliver("a", a, "1", `{"count": 1}`)
		r.deliver("b", b, "1", `{"count": 1}`)
		r.do("trigger.pause", `{"id": "a"}`)
		if again, other := r.deliver("a", a, "1", `{ "count":1 }`), r.deliver("a", a, "1", `{"count": 2}`); again != first || other != diag.Conflict {
			t.Fatalf("after %s, a repeat gave %s and another body %s", first, again, other)
		}
		wantEach(t, r.runsOf("tick.default"), "/started_by", "tester trigger:a trigger:b")
	})
}

func TestADeliveryIsReadInItsCharset(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("push", r.publish(hookFlow), `"webhook": true, "input": {"channel": "ops"}`)
		deliver := func(body, charset string) (string, error) {
			return r.api.Deliver(t.Context(), core.WebhookRequest{
				Trigger:     "push",
				Body:        []byte(body),
				ContentType: "application/json; charset=" + charset,
				Proves:      func(string) bool { return true },
			})
		}
		const latin1 = "{\"ref\": \"K\xf6ln\"}"
		for _, body := range []string{latin1, `{"ref": "Köln"}`} {
			run, err := deliver(body, "ISO-8859-1")
			if err != nil {
				t.Fatal(err)
			}
			r.settled(run, "completed").is("/output/ref", `"Köln"`)
		}
		_, err := deliver(latin1, "unheard-of")
		if err == nil || diag.AsError(err).Code != diag.InvalidParams || !strings.Contains(err.Error(), "not UTF-8") {
			t.Errorf("a body in an unknown charset gave %v", err)
		}
	})
}

func TestARotatedSecretEndsAtOnceAmongManyDeliveries(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"webhook": true`)
		var others sync.WaitGroup
		defer others.Wait()
		for range 8 {
			others.Go(func() {
				for range 100 {
					r.deliver("t", "wrong", "", "")
				}
			})
		}
		old := "none"
		for range 10 {
			secret := r.schedule("t", "tick.default", `"webhook": true, "rotate": true`).text("/secret")
			if refused, run := r.deliver("t", old, "", ""), r.deliver("t", secret, "", ""); refused != diag.Forbidden || !strings.HasPrefix(run, "run_") {
				t.Errorf("the old secret gave %s, and the new one %s", refused, run)
			}
			old = secret
		}
	})
}

func TestRejectionsAreStoredAtMostOnceASecond(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"webhook": true`)
		rejectAfter := func(pause time.Duration) string {
			<-time.After(pause)
			r.deliver("t", "wrong", "", "")
			return r.trigger("t").text("/last_rejection/at")
		}
		first := rejectAfter(0)
		if soon, later := rejectAfter(900*time.Millisecond), rejectAfter(time.Second); soon != first || later == first {
			t.Errorf("after %s, the last rejection was at %s and then %s", first, soon, later)
		}
	})
}
