package core_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
)

func TestRetryIf(t *testing.T) {
	retry := func(condition string) string {
		return `"steps": [{"id": "a", "use": "t.act", "input": "${input}", "retry": {"max_backoff": "1s", "if": "${` + condition + `}"}}]`
	}
	byStatus := retry("error.?data.status in [429, 503]")
	stepsCases(t, []stepsCase{
		{name: "it holds", flow: byStatus, input: `{"fail": "busy", "times": 1, "value": {"status": 503}}`,
			output: `{"value": {"status": 503}}`, trace: "a=error a@1..1"},
		{name: "the attempts still count", flow: byStatus, input: `{"fail": "busy", "value": {"status": 429}}`,
			failure: "call_failed at a: busy", trace: "a=error a=error@1..1 a=error@2..2"},
		{name: "it doesn't hold", flow: byStatus, input: `{"fail": "wrong", "value": {"status": 422}}`,
			failure: `call_failed at a: wrong; it is not retried, because "retry.if" is false`, trace: "a=error"},
		{name: "the error has no data", input: `{"fail": "wrong"}`, output: `"wrong; it is not retried, because \"retry.if\" is false"`, trace: "a=error",
			flow: strings.Replace(byStatus, `"retry"`, `"next": {"error": "$end"}, "retry"`, 1) + `, "output": "${errors.?a.message}"`},
		{name: "it can't retry an invalid input", flow: retry("true"), input: `{"s": "x"}`, failure: "invalid_input at a", trace: "a=error"},
		{name: "its own failure keeps the call's", flow: retry("error.data.status == 429"), input: `{"fail": "wrong"}`,
			failure: `call_failed at a: wrong; it is not retried, because "retry.if" has failed: `, trace: "a=error"},
	})
}

func TestThePauseBeforeARetryDoublesWithJitterUpToMaxBackoff(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		deployment := h.publish(`{"name": "w", "steps": [{"id": "a", "use": "t.act", "input": {"fail": "busy"},
			"retry": {"attempts": 6, "backoff": "2s", "max_backoff": "10s"}}]}`)
		ranges := [][2]float64{{2, 2.5}, {4, 5}, {8, 10}, {8, 10}, {8, 10}}
		const runs = 8
		distinct := map[time.Duration]bool{}
		for range runs {
			run := h.do("run.start", object{"deployment": deployment, "wait_seconds": 60}).is("/status", `"failed"`)
			var starts []time.Time
			for _, item := range h.do("run.trace", object{"id": run.text("/id")}).at("/items").([]any) {
				started, _ := time.Parse(time.RFC3339, reply{v: item}.text("/started_at"))
				starts = append(starts, started)
			}
			for i, want := range ranges {
				pause := starts[i+1].Sub(starts[i])
				distinct[pause] = true
				if pause.Seconds() < want[0] || pause.Seconds() > want[1] {
					t.Errorf("the pause after failure %d is %v, want %v seconds", i+1, pause, want)
				}
			}
		}
		if len(distinct) < runs*len(ranges)/2 {
			t.Errorf("the pauses hardly vary: %v", distinct)
		}
	})
}

func TestAnOutageThatRetryIfTurnsDownIsStillWaitedOut(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: time.Hour}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(connectionRefused)
		id := r.beginMany(r.deploy("w", `{"id": "a", "use": "s.api", "retry": {"if": "${error.?data.status == 503}"}}`), 1)[0]
		elapse(time.Minute)
		r.inspect(id).is("/waiting_for", waitsForS)
		if calls, _ := api.seen(); len(calls) > 10 {
			t.Errorf("%d calls went out in a minute", len(calls))
		}
		api.refuseWith(nil)
		elapse(2 * time.Minute)
		r.inspect(id).is("/status", `"completed"`)
	})
}
