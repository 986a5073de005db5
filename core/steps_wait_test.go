package core_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const (
	waitInput = `"input_schema": {"type": "object", "additionalProperties": true}`
	waitPaid  = `{"id": "paid", "wait": {"event": "payment", "key": "${input.order}", "timeout": "10s",
		"schema": {"type": "object", "required": ["amount"], "properties": {"amount": {"type": "number"}, "currency": {"default": "EUR"}}}}}`
)

func waitFlow(steps string) string {
	return `{"name": "w", ` + waitInput + `, "steps": [` + steps + `]}`
}

// waitStart starts a run of the deployment, and returns it once it has ended, or after a second.
func waitStart(h *host, deployment, input string) reply {
	h.t.Helper()
	return h.do("run.start", fmt.Sprintf(`{"deployment": %q, "input": %s, "wait_seconds": 1}`, deployment, input))
}

func waitFor(h *host, run reply, length time.Duration) reply {
	h.t.Helper()
	return h.do("run.inspect", object{"id": run.text("/id"), "wait_seconds": length.Seconds()})
}

func sendPayment(h *host, key any, amount any) reply {
	h.t.Helper()
	return h.do("event.send", object{"name": "payment", "key": key, "payload": object{"amount": amount}})
}

func TestAnEventReachesEveryRunThatWaitsForItsKey(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		deployment := h.publish(waitFlow(waitPaid))
		first := waitStart(h, deployment, `{"order": 42}`).is("/status", `"waiting"`).
			is("/waiting_for/0/kind", `"event"`).is("/waiting_for/0/event", `"payment"`).is("/waiting_for/0/key", `"42"`).is("/waiting_for/0/step", `"paid"`).
			is("/next_actions/0/params", `{"name": "payment", "key": "42", "payload": "<object>"}`)
		second := waitStart(h, deployment, `{"order": "42"}`)
		other := waitStart(h, deployment, `{"order": 43}`)

		sendPayment(h, nil, 1).is("/woke", "0")
		misfit := sendPayment(h, "42", "much").is("/woke", "2")
		passedOver := waitFor(h, first, time.Second).is("/status", `"waiting"`).text("/waiting_for/0/passed_over")
		if !strings.HasPrefix(passedOver, misfit.text("/id")+": the payload doesn't fit") || !strings.Contains(passedOver, "amount") {
			t.Errorf("passed_over is %q", passedOver)
		}
		sent := sendPayment(h, 42, 9.5).is("/woke", "2")
		for _, run := range []reply{first, second} {
			waitFor(h, run, time.Second).is("/output", `{"amount": 9.5, "currency": "EUR"}`)
		}
		h.do("run.trace", object{"id": first.text("/id")}).
			is("/items/0/outcome", `"passed_over"`).is("/items/0/error/code", `"invalid_output"`).is("/items/0/event", strconv.Quote(misfit.text("/id"))).
			is("/items/1/input", `{"event": "payment", "key": "42"}`).is("/items/1/event", strconv.Quote(sent.text("/id"))).is("/trace_count", "2")

		stepsFailed(waitFor(h, other, time.Hour), `timeout at paid: no event "payment" came`)
		sendPayment(h, 43, 1).is("/woke", "0")
		stepsFailed(waitStart(h, deployment, `{"order": null}`), "expression_error at paid: in ${input.order}: no part of a key may be null")
	})
}

func TestAKeyWithAMissingPartFailsItsStep(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		h.publish(`{"name": "child", "steps": []}`)
		inTurns := h.publish(`{"name": "turns", ` + waitInput + `, "concurrency": {"key": "o-${input.none}"}, "steps": []}`)
		h.refused("run.start", object{"deployment": inTurns, "input": object{"none": nil}}, diag.InvalidParams, "no part of a key")
		for _, step := range []string{
			`{"id": "a", "wait": {"event": "e", "key": %q}}`,
			`{"id": "a", "start": "child.default", "key": %q}`,
			`{"id": "a", "use": "wf.event.send", "input": {"name": "e", "key": %q}}`,
		} {
			for key, says := range map[string]string{
				"o-${input.none}":    "in ${input.none}: no part of a key may be null or absent",
				"o-${input.?absent}": "in ${input.?absent}: no part of a key may be null or absent",
				"${input.empty}":     "in ${input.empty}: the key is empty",
			} {
				deployment := h.publish(waitFlow(fmt.Sprintf(step, key)))
				stepsFailed(waitStart(h, deployment, `{"none": null, "empty": ""}`), "expression_error at a: "+says)
			}
		}
	})
}

func TestAWaitTakesEarlyEventsInOrderAndOnlySinceItsStart(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		collect := func(since string) string {
			return h.publish(waitFlow(`{"id": "nap", "sleep": "3s"}, {"id": "each", "foreach": [1, 2, 3], "output": "${steps.one.amount}", "steps": [
				{"id": "one", "wait": {"event": "payment", "since": "` + since + `"}}]}`))
		}
		sendPayment(h, nil, 1)
		<-time.After(5 * time.Second)
		sendPayment(h, nil, 2)
		plain := waitStart(h, collect("0s"), "{}")
		lookingBack := waitStart(h, collect("4s"), "{}")
		for amount := 3; amount <= 6; amount++ {
			sendPayment(h, nil, amount).is("/woke", "0")
		}
		waitFor(h, plain, time.Minute).is("/output", "[3, 4, 5]")
		waitFor(h, lookingBack, time.Minute).is("/output", "[2, 3, 4]")
	})
}

func TestAnEventThatOneStepPassesOverIsLeftForAnother(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		run := waitStart(h, h.publish(waitFlow(`{"id": "nap", "sleep": "3s"}, {"id": "all", "steps": [
			{"id": "large", "wait": {"event": "payment", "schema": {"type": "object", "required": ["amount"], "properties": {"amount": {"minimum": 100}}}}},
			{"id": "rest", "foreach": [1, 2], "concurrency": 2, "steps": [{"id": "any", "wait": {"event": "payment"}}]}],
			"output": ["${steps.large}", "${steps.rest}"]}`)), "{}")
		for _, amount := range []int{1, 100, 2} {
			sendPayment(h, nil, amount)
		}
		waitFor(h, run, time.Minute).is("/output", `[{"amount": 100}, [{"amount": 1}, {"amount": 2}]]`)
	})
}

func TestAnEventReachesARunThatIsInACall(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		run := waitStart(h, h.publish(waitFlow(`{"id": "both", "parallel": {
			"a": {"steps": [{"id": "slow", "use": "t.act", "input": {"s": 5}}]}, "b": {"steps": [`+waitPaid+`]}}}`)), `{"order": 1}`)
		sendPayment(h, 1, 5).is("/woke", "1")
		stepsTrace(h, waitFor(h, run, time.Hour), "both.b.paid@0..1 both.a.slow@0..5 both@0..5")
	})
}

func TestOfAnEventAndATimeoutDuringDowntimeTheEarlierWins(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T) {
		h := newHost(t, nil, crashLocal)
		deployment := h.publish(waitFlow(`{"id": "block", "timeout": "${input.limit}", "steps": [` + waitPaid + `]}`))
		inTime := waitStart(h, deployment, `{"order": "a", "limit": "9h"}`)
		late := waitStart(h, deployment, `{"order": "b", "limit": "9h"}`)
		lateForBlock := waitStart(h, deployment, `{"order": "a", "limit": "3s"}`)
		<-time.After(4 * time.Second)
		sendPayment(h, "a", 1)
		<-time.After(10 * time.Second)
		sendPayment(h, "b", 2)

		waitFor(h, inTime, time.Second).is("/output/amount", "1")
		stepsFailed(waitFor(h, late, time.Second), "timeout at block.paid")
		waitFor(h, lateForBlock, time.Second).is("/error/code", `"timeout"`)
	})
}

func TestARerunCopiesWhatWasSentAndTakenAndMissesNoEvent(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		run := waitStart(h, h.publish(waitFlow(`
			{"id": "tell", "use": "wf.event.send", "input": {"name": "payment", "key": "${input.order}", "payload": {"amount": 1}}},
			`+waitPaid+`,
			{"id": "flaky", "use": "t.peek", "input": {"fail": "not now", "times": 1}},
			{"id": "more", "wait": {"event": "payment", "key": 7}}, {"id": "sum", "value": ["${steps.paid.amount}", "${steps.more.amount}"]}`)), `{"order": 7}`)
		stepsFailed(run, "call_failed at flaky")
		sendPayment(h, 7, 2)

		rerun := h.do("run.rerun", object{"id": run.text("/id")}).is("/output", "[1, 2]")
		h.do("run.trace", object{"id": rerun.text("/id")}).is("/items/0/copied", "true").is("/items/1/copied", "true")
		h.do("event.list", "{}").is("/items/1/sent_by", `"run:`+run.text("/id")+`"`).is("/items/2", "null")
		h.refused("run.rerun", object{"id": rerun.text("/id"), "from_step": "tell"}, diag.ConfirmationRequired, "tell")
	})
}

func TestEventsAreSentOnceListedAndExpire(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		h.options.EventRetention = 2 * time.Second
		h.restart()
		run := waitStart(h, h.publish(waitFlow(`{"id": "nap", "sleep": "6s"}, `+waitPaid)), `{"order": 1}`)
		const once = `{"name": "shipped", "key": 1, "idempotency_key": "k"}`
		first := h.do("event.send", once)
		h.do("event.send", once).is("/id", strconv.Quote(first.text("/id")))
		h.refused("event.send", `{"name": "shipped", "key": 2, "idempotency_key": "k"}`, diag.Conflict, first.text("/id"))
		h.refused("event.send", `{"name": ""}`, diag.InvalidParams, "name can't be empty")
		h.refused("event.send", `{"name": "a", "key": {}}`, diag.InvalidParams, "key")
		h.refused("event.list", `{"key": 1}`, diag.InvalidParams, "only with name")
		sendPayment(h, 1, 3)

		page := h.do("event.list", `{"limit": 1}`).is("/items/0/payload", `{"amount": 3}`)
		h.do("event.list", object{"cursor": page.text("/next_cursor")}).is("/items/0/name", `"shipped"`).is("/next_cursor", "null")
		h.do("event.list", `{"name": "shipped", "key": 1}`).is("/items/0/payload", "{}").is("/items/1", "null")

		<-time.After(3 * time.Second)
		h.do("event.list", "{}").is("/items/0/name", `"payment"`).is("/items/1", "null")
		waitFor(h, run, time.Hour).is("/output/amount", "3")
		<-time.After(time.Second)
		h.do("event.list", "{}").is("/items", "[]")
	})
}

func TestADraftTestMocksAWaitAndSendsNothing(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		flow := waitFlow(waitPaid + `, {"id": "tell", "if": "${steps.paid.amount > 5}", "use": "wf.event.send", "input": {"name": "large"}}`)
		h.do("draft.create", `{"id": "d", "workflow": `+flow+`}`)
		params := func(rest string) string { return `{"id": "d", "input": {"order": 1}, ` + rest + `}` }
		h.do("draft.test", params(`"mocks": {"paid": {"output": {"amount": 1}}}`)).is("/status", `"completed"`)
		h.do("draft.test", params(`"mocks": {"paid": {"outcome": "timeout"}}`)).is("/error/code", `"timeout"`)
		h.do("draft.test", params(`"mocks": {}`)).is("/error/code", `"mock_missing"`).is("/error/step", `"paid"`)
		h.do("draft.test", params(`"mocks": {"paid": {"output": {"amount": 9}}}`)).is("/error/code", `"mock_missing"`).is("/error/step", `"tell"`)
		h.refused("draft.test", params(`"mocks": {"paid": {"output": {}}}`), diag.InvalidParams, "amount")
		h.do("event.list", "{}").is("/items", "[]")

		run := waitStart(h, h.publish(flow), `{"order": 1}`)
		sendPayment(h, 1, "much")
		sendPayment(h, 1, 2)
		waitFor(h, run, time.Second).is("/status", `"completed"`)
		h.do("draft.test", params(`"replay": "`+run.text("/id")+`"`)).is("/status", `"completed"`)
	})
}
