package core_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// frozenKey is the key of the frozen stores' auth records.
const frozenKey = "the key of the frozen test stores, which guards nothing"

// freezeUnattended adds what works without a caller: a schedule and a webhook that
// have fired, an alert that waits, and auth records. It leaves a rig that doesn't serve.
func freezeUnattended(r *crashRig) {
	r.do("auth.set", `{"id": "keys", "record": {"kind": "headers", "headers": {"X-Key": "frozen-secret", "X-Team": "blue"}, "plain": ["X-Team"]}}`)
	r.do("auth.set", `{"id": "login", "record": {"kind": "oauth_refresh_token", "token_url": "https://example.invalid/token", "client_id": "c", "refresh_token": "r"}}`)
	r.schedule("nightly", r.publish(tickFlow), `"cron": "30 3 * * *", "timezone": "Europe/Berlin", "overlap": "allow", "input": {"count": 9007199254740993}`)
	r.downFor(24 * time.Hour)
	r.downFor(24 * time.Hour)

	secret := r.schedule("push", r.publish(hookFlow), `"webhook": true, "input": {"channel": "ops"}`).text("/secret")
	r.settled(r.deliver("push", secret, "first", frozenDelivery(secret)), "completed")
	r.do("trigger.pause", `{"id": "push"}`)
	r.deliver("push", secret, "", `{}`)

	r.publish(alertFlow)
	r.options.Background, r.options.OnAttention = false, "alert.default"
	r.restart()
	r.finish(r.deploy("bad", failStep))
	r.options.OnAttention = ""
	r.restart()
}

// frozenDelivery is a body that tells whoever reads its run the webhook's secret.
func frozenDelivery(secret string) string { return fmt.Sprintf(`{"ref": %q}`, secret) }

func thawUnattended(r *crashRig) {
	thawAuth(r)
	thawWebhook(r)
	nightly := r.trigger("nightly").is("/cron", `"30 3 * * *"`).is("/timezone", `"Europe/Berlin"`).is("/missed", `"catch_up"`).is("/overlap", `"allow"`).
		is("/status", `"active"`).is("/input", `{"count": 9007199254740993}`).is("/updated_by", `"tester"`)
	wantEach(r.t, nightly.items("/firings"), "/scheduled_at", "2000-01-02T02:30:00.000Z 02:30:00.000Z")
	r.inspect(nightly.text("/firings/1/run")).is("/output", `{"due": "2000-01-01T02:30:00Z", "count": 9007199254740993}`)

	r.options.Background, r.options.OnAttention = true, "alert.default"
	r.restart()
	r.eventually("the owed firing and the alert", func() bool { return len(r.runsOf("tick.default")) > 2 && len(r.runsOf("alert.default")) == 1 })
	caughtUp := r.runsOf("tick.default")[2].text("/id")
	r.eventually("the webhook's secret to be encrypted", func() bool { return r.isSealed("push") })
	secret := r.runsOf("hook.default")[0].text("/output/ref")
	r.settled(r.deliver("push", secret, "third", `{"ref": "c"}`), "completed")
	r.settled(caughtUp, "completed").is("/started_by", `"trigger:nightly"`).is("/output/count", "9007199254740993")
	r.settled(r.runsOf("alert.default")[0].text("/id"), "completed").
		is("/output/id", `"`+r.runsOf("bad.default")[0].text("/id")+`"`).is("/output/status", `"failed"`).says("/output/message", "no stock")
}

func thawWebhook(r *crashRig) {
	push := r.trigger("push").is("/kind", `"webhook"`).is("/status", `"paused"`).is("/input", `{"channel": "ops"}`)
	push.says("/firings/0/reason", "paused")
	wantEach(r.t, push.items("/firings"), "/outcome", "skipped started")
	first := push.text("/firings/1/run")
	secret := r.inspect(first).text("/output/ref")
	if repeat, stranger := r.deliver("push", secret, "first", frozenDelivery(secret)), r.deliver("push", "other", "", `{}`); repeat != first || stranger != diag.Forbidden {
		r.t.Fatalf("after %s, a repeat gave %s, and another secret %s", first, repeat, stranger)
	}
	r.do("trigger.resume", `{"id": "push"}`)
	r.settled(r.deliver("push", secret, "second", `{"ref": "b"}`), "completed").is("/output", `{"ref": "b", "channel": "ops"}`)
	if savedBeforeForms := r.storedTrigger("push").Settings == nil; savedBeforeForms {
		form := core.WebhookRequest{Trigger: "push", Body: []byte("ref=c"), ContentType: "application/x-www-form-urlencoded"}
		form.Proves = func(string) bool { return true }
		if _, err := r.api.Deliver(r.t.Context(), form); err == nil || !strings.Contains(err.Error(), "must be JSON") {
			r.t.Fatalf("a form gave %v", err)
		}
	}
}

func thawAuth(r *crashRig) {
	records := r.do("auth.list", `{}`).is("/items/0/names", `["X-Key", "X-Team"]`).is("/items/0/unreadable", "null").is("/items/1/unreadable", "null")
	wantEach(r.t, records.items("/items"), "/kind", "headers oauth_refresh_token")
	var sent atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		sent.Store(request.Header.Get("X-Key") + " " + request.Header.Get("X-Team"))
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	r.do("source.add", fmt.Sprintf(`{"source": {"kind": "mcp", "id": "keyed", "auth": {"kind": "record", "id": "keys"}, "transport": {"kind": "http", "url": %q}}}`, server.URL))
	if got := sent.Load(); got != "frozen-secret blue" {
		r.t.Fatalf("the source was sent %v", got)
	}
}

// freezeSenders adds a form, and a webhook that verifies its sender and has taken one request and rejected one.
func freezeSenders(r *crashRig) {
	deployment := r.deploy("sent", `{"id": "echo", "value": "${input}"}`)
	secret := r.schedule("signed", deployment, `"webhook": true, "verify": "gitlab", "map": {"got": "${request.body.n}"}`).text("/secret")
	r.keepNote("secret", secret)
	r.settled(r.deliver("signed", secret, "", `{"n": 1}`), "completed")
	r.deliver("signed", "other", "", `{}`)

	form := r.schedule("form", deployment, `"form": true, "input": {"channel": "ops"}`)
	r.keepNote("address", addressOf(form))
}

func thawSenders(r *crashRig) {
	r.trigger("signed").is("/verify", `"gitlab"`).says("/last_rejection/reason", "the proof")
	r.do("trigger.replay", `{"id": "signed", "firing": 1, "confirm": true}`)
	r.settled(r.runsOf("sent.default")[1].text("/id"), "completed").is("/output", `{"got": 1}`)
	r.wantSealed("signed", true)
	r.settled(r.deliver("signed", r.note("secret"), "", `{"n": 2}`), "completed").is("/output", `{"got": 2}`)

	run, err := r.api.SubmitForm(r.t.Context(), r.note("address"), "visit", json.RawMessage(`{}`))
	if err != nil {
		r.t.Fatal(err)
	}
	r.settled(run, "completed").is("/output", `{"channel": "ops"}`)
}
