package core_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
)

// stepsOrder is the input of the tools of stepsSource: what they should do.
type stepsOrder struct {
	// S is how many seconds the call takes.
	S       float64
	Value   json.RawMessage
	Outcome string
	// Fail makes the first Times attempts fail with this message, or all of them.
	Fail       string
	Times      int
	RetryAfter float64 `json:"retry_after"`
}

// stepsSource has act, the idempotent peek, and find, which has two outcomes. Each outputs {value}. It also has listTool and chatTool.
func stepsSource() *goSource {
	source := newSource()
	do := func(ctx context.Context, call capability.Call) capability.Result {
		order := stepsOrder{Value: json.RawMessage("null")}
		if err := json.Unmarshal(call.Input, &order); err != nil {
			panic(err)
		}
		attempt := 0
		for _, step := range source.called() {
			if step == call.Step {
				attempt++
			}
		}
		select {
		case <-time.After(stepsSeconds(order.S)):
		case <-ctx.Done():
			return capability.Failed(capability.Unanswered, capability.ConnectionLost, "dropped")
		}
		if order.Fail != "" && attempt <= cmp.Or(order.Times, attempt) {
			failure := &capability.Failure{Code: capability.CallFailed, Message: order.Fail, Data: order.Value}
			return capability.Result{Error: failure, RetryAfter: stepsSeconds(order.RetryAfter)}
		}
		return capability.Result{Outcome: order.Outcome, Output: encode(object{"value": order.Value})}
	}
	const input, output = `{"type": "object", "additionalProperties": true, "properties": {"s": {"type": "number"}}}`,
		`{"type": "object", "required": ["value"], "properties": {"value": {}}}`
	source.offer(
		tool{name: "act", input: input, output: output, do: do},
		tool{name: "peek", input: input, output: output, do: do, idempotent: true},
		tool{name: "find", input: input, output: output, do: do, outcomes: []string{"found", "missing"}},
		listTool,
		chatTool,
	)
	return source
}

func stepsSeconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// stepsTest gives a test a host with stepsSource as "t", on a clock that moves only when all else waits.
func stepsTest(t *testing.T, limits core.Limits, test func(t *testing.T, h *host, source *goSource)) {
	t.Helper()
	t.Parallel()
	onFakeClock(t, func(t *testing.T) {
		source := stepsSource()
		test(t, newHost(t, map[string]capability.Source{"t": source}, func(o *core.Options) { o.Limits = limits }), source)
	})
}

// stepsTrace expects a run's trace, written "step[=outcome][@start..end]" with times
// in seconds since the run began. The outcome ok and a time of 0..0 are left out.
func stepsTrace(h *host, run reply, want string) {
	h.t.Helper()
	began, _ := time.Parse(time.RFC3339, run.text("/started_at"))
	var got []string
	for _, each := range h.do("run.trace", object{"id": run.text("/id"), "limit": 1000}).at("/items").([]any) {
		item := reply{v: each}
		text := strings.TrimSuffix(item.text("/step")+"="+item.text("/outcome"), "=ok")
		started, _ := time.Parse(time.RFC3339, item.text("/started_at"))
		took, _ := time.ParseDuration(fmt.Sprint(item.at("/duration_ms"), "ms"))
		if from := started.Sub(began); from+took > 0 {
			text += fmt.Sprintf("@%g..%g", from.Seconds(), (from + took).Seconds())
		}
		got = append(got, text)
	}
	if got, want := strings.Join(got, " "), strings.Join(strings.Fields(want), " "); got != want {
		h.t.Errorf("the trace is\n%s\nwant\n%s", got, want)
	}
}

// stepsCase is a workflow, without its name and braces, and how its run ends.
type stepsCase struct {
	name, flow, input string
	// children are published first.
	children []string
	limits   core.Limits
	// Either output, or failure: the start of "code at step: message".
	output, failure string
	trace           string
}

func stepsCases(t *testing.T, cases []stepsCase) {
	t.Parallel()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			stepsTest(t, c.limits, func(t *testing.T, h *host, _ *goSource) {
				for _, child := range c.children {
					h.publish(child)
				}
				run := h.run(`{"name": "w", `+c.flow+`}`, cmp.Or(c.input, "{}"))
				if c.trace != "" {
					stepsTrace(h, run, c.trace)
				}
				if c.limits.MaxRunBytes == 0 { // A test has no journal.
					exportPasses(h, run.text("/id"))
				}
				if c.failure == "" {
					run.is("/status", `"completed"`).is("/output", c.output)
				} else {
					stepsFailed(run, c.failure)
				}
			})
		})
	}
}

func stepsFailed(run reply, want string) {
	run.t.Helper()
	run.is("/status", `"failed"`).is("/output", "null")
	if got := run.text("/error/code") + " at " + run.text("/error/step") + ": " + run.text("/error/message"); !strings.HasPrefix(got, want) {
		run.t.Errorf("the run failed with\n%s\nwant\n%s", got, want)
	}
}
