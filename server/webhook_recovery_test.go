package server_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
)

// These tests are about mistakes in a webhook's settings: how they show, and how a person recovers from them.

func (r hookRig) wantError(operation, params, says string) {
	r.t.Helper()
	if _, err := r.try(operation, params); err == nil || !strings.Contains(err.Error(), says) {
		r.t.Errorf("%s %s: got %v, want %s", operation, params, err, says)
	}
}

func TestAReplayAndARetryHaveOneEffectUnlessConfirmed(t *testing.T) {
	for list, settings := range map[string]string{
		"run.list":   `"map": {"text": "${request.body.%s}"}`,
		"event.list": `"event": {"name": "paid", "key": "${request.body.%s}"}`,
	} {
		t.Run(list, func(t *testing.T) {
			r := newHookRig(t)
			wantEffects := func(count int) {
				t.Helper()
				if got := len(r.call(list, `{}`).At("items").List()); got != count {
					t.Errorf("%s has %d items, not %d", list, got, count)
				}
			}
			replay := func(firing int) string { return fmt.Sprintf(`{"id": "in", "firing": %d}`, firing) }
			const body = `{"ref": "a"}`
			r.save(`"verify": "none", ` + fmt.Sprintf(settings, "reff"))
			r.post(400, "reff", body, "Idempotency-Key: 1")
			r.post(400, "reff", body, "Idempotency-Key: 2")
			r.post(400, "reff", body)
			r.save(`"verify": "none", ` + fmt.Sprintf(settings, "ref"))

			replayed := r.call("trigger.replay", replay(1))
			r.post(202, replayed.At(strings.TrimSuffix(list, ".list")).String(), body, "Idempotency-Key: 1")
			wantEffects(1)
			r.post(202, "", body, "Idempotency-Key: 2")
			r.call("trigger.replay", replay(3))
			r.post(202, "", body)
			for firing := 1; firing <= 7; firing++ {
				r.wantError("trigger.replay", replay(firing), "confirm it")
			}
			wantEffects(4)
			r.call("trigger.replay", `{"id": "in", "firing": 2, "confirm": true}`)
			wantEffects(5)
		})
	}
}

func TestADeliveryWithAMissingPartOfAKeyIsRefused(t *testing.T) {
	r := newHookRig(t)
	for _, settings := range []string{`"key": %q`, `"event": {"name": "paid", "key": %q}`} {
		for _, key := range []string{"o-${request.body.none}", "o-${request.body.?absent}", "${request.body.none}", "${request.body.?absent}"} {
			r.save(`"verify": "none", ` + fmt.Sprintf(settings, key))
			r.post(400, "no part of a key may be null or absent", `{"text": "", "none": null}`)
		}
		r.save(`"verify": "none", ` + fmt.Sprintf(settings, "${request.body.text}"))
		r.post(400, "the key is empty", `{"text": ""}`)
	}
	r.wantRuns(0)
	r.call("event.list", `{}`).Want(t, "items", "[]")
}

func TestASaveNamesTheSettingsThatItRemoves(t *testing.T) {
	r := newHookRig(t)
	r.save(`"verify": "github", "if": "${request.body.ok}", "input": {"n": 1}, "wait_seconds": 1`).Want(t, "diagnostics", "[]")
	message := r.save(`"rotate": true, "wait_seconds": 2`).Want(t, "diagnostics/0/code", "setting_removed").At("diagnostics/0/message").String()
	if !strings.Contains(message, `removed if (was "${request.body.ok}"), input (was {"n":1}), verify (was "github");`) {
		t.Errorf("the warning is %s", message)
	}
	r.save(`"wait_seconds": 3`).Want(t, "diagnostics", "[]")

	r.save(`"input": {"n": 1}`).Want(t, "diagnostics/0/code", "setting_removed")
	r.save(`"rotate": true`).Want(t, "diagnostics", "[]")
}

func TestAWebhooksEventIsHeldAgainstTheWaitsOfItsDeployment(t *testing.T) {
	r := newHookRig(t)
	r.call("publish", `{"workflow": {"name": "echo", "steps": [
		{"id": "paid", "wait": {"event": "payment", "key": "${run.id}", "schema": {"type": "object", "required": ["amount"],
			"properties": {"amount": {"type": "number"}, "currency": {"type": "string", "default": "EUR"}}}}},
		{"id": "open", "wait": {"event": "opened"}},
		{"id": "fixed", "wait": {"event": "stock", "key": "eu"}}]}}`)
	const payment = `"event": {"name": "payment", "key": "${request.body.ref}"}`
	for settings, says := range map[string]string{
		`"event": {"name": "payment", "key": "request.body.ref"}`:   `write "${request.body.ref}"`,
		`"event": {"name": "payment", "key": ""}`:                   "the key is empty",
		`"event": {"name": "payment", "key": null}`:                 "null",
		`"event": {"name": "payment"}`:                              `give "key"`,
		`"event": {"name": "opened", "key": "${request.body.ref}"}`: "without a key",
		payment + `, "map": {"amont": 1}`:                           "amount",
		payment + `, "map": {"amount": "${request.method}"}`:        "for the step paid",
	} {
		r.wantError("trigger.save", hookParams(settings), says)
	}
	for settings, says := range map[string]string{
		`"event": {"name": "paymnet"}`:              `did you mean "payment"`,
		`"event": {"name": "payment", "key": "eu"}`: `every event has the key "eu"`,
	} {
		if got := r.save(settings).At("diagnostics/0/message").String(); !strings.Contains(got, says) {
			t.Errorf("%s: got %s, want %s", settings, got, says)
		}
	}
	for _, settings := range []string{
		`"event": {"name": "opened"}`, `"event": {"name": "stock", "key": "eu"}`, `"event": {"name": "${request.body.type}"}`,
		payment + `, "map": {"amount": "${request.body.cents}"}`,
	} {
		r.save(settings).Want(t, "diagnostics", "[]")
	}
}

func TestTheLastRejectionIsShown(t *testing.T) {
	r := newHookRig(t)
	r.save(`"verify": "gitlab"`)
	r.post(401, "doesn't match", `{}`, "X-Gitlab-Token: wrong")
	shown := r.call("trigger.inspect", `{"id": "in"}`).Want(t,
		"firings", "[]", "last_rejection/reason", "the token or the signature doesn't match the webhook's secret")
	if _, err := time.Parse(time.RFC3339, shown.At("last_rejection/at").String()); err != nil {
		t.Error(err)
	}
}

func TestARefusedDeliveryCanBeReplayedAfterManyOthers(t *testing.T) {
	r := newHookRig(t)
	const settings = `"verify": "none", "if": "${has(request.body.ref)}"`
	r.save(settings)
	r.post(400, "text", `{"ref": "a"}`)
	r.post(400, "text", `{"ref": "b"}`)
	for range 25 {
		r.post(200, "ignored", `{}`)
	}
	r.save(settings + `, "map": {"text": "${request.body.ref}"}`)
	r.call("trigger.inspect", `{"id": "in"}`).Want(t, "firings/19/firing", "8", "firings/20/firing", "2", "firings/21/firing", "1")
	r.call("trigger.replay", `{"id": "in", "firing": 1}`).Want(t, "outcome", "started")
}

func TestASlackButtonStartsOneRunForEachPress(t *testing.T) {
	r := newHookRig(t)
	r.save(`"verify": "slack", "secret": "issued", "map": {"text": "${request.body.actions[0].value}"}`)
	for _, press := range []string{"1", "1", "2"} {
		body := "payload=" + url.QueryEscape(`{"type": "block_actions", "trigger_id": "`+press+`", "actions": [{"value": "yes"}]}`)
		r.post(202, "run_", body, append(fromSlack(body), urlEncoded)...)
	}
	r.wantRuns(2)
}
