package core_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
)

// megabyteStep has a new text of that size as its value.
func megabyteStep(id string) string {
	return fmt.Sprintf(`{"id": %q, "value": "${'%s'.replace('x', '%s')}"}`, id, strings.Repeat("x", 1000), strings.Repeat("y", 1000))
}

func TestARunThatExceedsMaxRunMemoryFailsOnceItsCallHasFinished(t *testing.T) {
	r := crashSetUp(t, func(o *core.Options) { o.Limits.MaxRunMemory = 5 << 20 })
	id := r.begin(r.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [{"id": "pay", "use": "s.hold"}]},
		"b": {"steps": [{"id": "read", "use": "s.read"}, {"id": "each", "foreach": "${lists.range(50)}", "concurrency": 50,
			"steps": [`+megabyteStep("text")+`, {"id": "nap", "sleep": "1h"}], "next": {"error": "after"}}, {"id": "after", "value": 1}]}}}`))
	pay := r.next()
	r.eventually("the failure of the foreach", func() bool {
		items := r.do("run.trace", object{"id": id, "limit": 100}).items("/items")
		return slices.ContainsFunc(items, func(item reply) bool { return item.text("/step") == "p.b.each" })
	})
	pay.finish()
	r.settled(id, "failed").is("/error/code", `"too_large"`).says("/error/message", "max_run_memory (5242880)")
}

// Each run grows between its calls, so runs are suspended and replayed at every point, in an order that the seed picks.
func TestRunsThatShareTooLittleMemoryAllCompleteAndRepeatNoCall(t *testing.T) {
	for seed := range uint64(3) {
		const runs = 8
		random := rand.New(rand.NewPCG(seed, 0))
		r := crashSetUp(t, func(o *core.Options) { o.Limits.MaxMemory = 4 << 20 })
		w := r.deploy("w", megabyteStep("a")+`, {"id": "one", "use": "s.hold"}, `+megabyteStep("b")+`, {"id": "two", "use": "s.hold"}, `+
			megabyteStep("c")+`, {"id": "three", "use": "s.hold"}, {"id": "size", "value": "${size(steps.a) + size(steps.c)}"}`)
		var ids []string
		for range runs {
			ids = append(ids, r.begin(w))
		}
		seen := map[string]bool{}
		var out []crashCall
		for range 3 * runs {
			for len(out) == 0 || len(r.held) > 0 {
				out = append(out, r.next())
			}
			if len(out) > 6 {
				t.Fatalf("%d runs of a megabyte or more have calls out", len(out))
			}
			i := random.IntN(len(out))
			call := out[i]
			out = slices.Delete(out, i, i+1)
			if seen[call.Run+call.Step] {
				t.Fatalf("%s was called twice", call.Step)
			}
			seen[call.Run+call.Step] = true
			call.finish()
		}
		for _, id := range ids {
			r.settled(id, "completed").is("/output", "2000000")
		}
	}
}

func TestARunThatWakesWithoutRoomSaysThatItWaitsForMemory(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		const runs = 8
		r := crashSetUp(t, func(o *core.Options) { o.Limits.MaxMemory = 4 << 20 })
		r.pollForDueRuns()
		w := r.deploy("w", megabyteStep("a")+`, {"id": "nap", "sleep": "1m"},
			{"id": "call", "use": "s.peek"}, {"id": "size", "value": "${size(steps.a)}"}`)
		ids := r.beginMany(w, runs)
		r.restart()
		elapse(61 * time.Second)
		waiting := r.do("run.list", `{"status": "waiting"}`).items("/items")
		if len(waiting) == 0 || len(waiting)+len(r.held) != runs {
			t.Fatalf("%d runs wait, and %d have calls out", len(waiting), len(r.held))
		}
		r.inspect(waiting[0].text("/id")).is("/waiting_for", `[{"kind": "memory"}]`)
		for range runs {
			r.next().finish()
		}
		for _, id := range ids {
			r.settled(id, "completed")
		}
	})
}
