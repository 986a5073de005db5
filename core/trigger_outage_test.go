package core_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

func TestUnattendedRunsAreStoredWhateverStateTheirSourceIsIn(t *testing.T) {
	for name, breakSource := range map[string]func(*crashRig, *stallingSource){
		"known to be down": func(r *crashRig, far *stallingSource) {
			far.down.Store(true)
			r.do("deploy.validate", `{"id": "far.default"}`).is("/status", `"unrunnable"`)
		},
		"never started, and slow": func(r *crashRig, far *stallingSource) {
			far.stalled.Store(true)
			r.restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			triggerTest(t, func(t *testing.T, r *crashRig) {
				far := r.addStalling()
				defer far.stalled.Store(false)
				r.deploy("alert", `{"id": "tell", "use": "far.send"}`)
				secret := r.schedule("push", "far.default", `"webhook": true`).text("/secret")
				bad := r.deploy("bad", failStep)
				breakSource(r, far)

				r.inspect(r.deliver("push", secret, "", "")).is("/started_at", `"2000-01-01T00:00:00.000Z"`)
				r.schedule("t", "far.default", `"cron": "@every 1s"`)
				r.finish(bad)
				elapse(time.Second)
				wantEach(t, r.runsOf("far.default"), "/started_by", "trigger:push trigger:t")
				if len(r.runsOf("alert.default")) == 0 {
					t.Fatal("the alert has no run")
				}
			}, alerting)
		})
	}
}

func TestADeliveryIsStoredAfterItsSenderHasHungUp(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("push", "tick.default", `"webhook": true`)
		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		run, err := r.api.Deliver(gone, core.WebhookRequest{Trigger: "push", Proves: func(string) bool { return true }})
		if err != nil {
			t.Fatal(err)
		}
		r.settled(run, "completed")
	})
}

func TestDriftRefusesDeliveriesFromWhenItIsKnownUntilItIsFixed(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		far := r.addStalling()
		secret := r.schedule("push", "far.default", `"webhook": true`).text("/secret")
		far.offer(tool{name: "send", input: `{"type": "object", "required": ["to"], "properties": {"to": {}}}`})
		r.settled(r.deliver("push", secret, "", ""), "failed").is("/error/code", `"invalid_input"`)
		if calls := far.called(); len(calls) > 0 {
			t.Fatalf("an input that doesn't fit was sent: %v", calls)
		}
		r.wantDelivery("push", secret, diag.Unavailable)
		r.trigger("push").is("/firings/0/outcome", `"unrunnable"`).says("/firings/0/reason", "is now {to: any}")

		far.offer(tool{name: "send"})
		r.settled(r.deliver("push", secret, "", ""), "completed")
	})
}

func TestABindingToASourceThatIsGoneRefusesADelivery(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.addStalling()
		secret := r.schedule("push", "far.default", `"webhook": true`).text("/secret")
		delete(r.sources, "far")
		r.restart()
		r.wantDelivery("push", secret, diag.Unavailable)
		r.trigger("push").says("/firings/0/reason", `there is no source "far"`)
	})
}

func TestADeliveryIsStoredWhileAStopWaitsForASlowOperation(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		far := r.addStalling()
		secret := r.schedule("push", "tick.default", `"webhook": true`).text("/secret")
		var underWay sync.WaitGroup
		defer underWay.Wait()
		far.stalled.Store(true)
		defer far.stalled.Store(false)
		underWay.Go(func() { r.do("deploy.validate", `{"id": "far.default"}`) })
		elapse(0)
		underWay.Go(func() { _ = r.api.Close(t.Context()) })
		elapse(0)

		began := time.Now()
		r.wantDelivery("push", secret, "run_")
		if waited := time.Since(began); waited > 0 {
			t.Fatalf("the delivery waited for %v", waited)
		}
	})
}
