package core_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// teleport is a feature that no wf has.
var teleport = []string{"step.teleport"}

// newerWf writes to a rig's store what only a newer wf would.
type newerWf struct {
	t     testing.TB
	store record.Store
}

// newerWf starts the rig again, with the changes, to get at its store.
func (r *crashRig) newerWf(changes ...func(*record.Store)) newerWf {
	newer := newerWf{t: r.t}
	r.through(func(s *record.Store) {
		newer.store = *s
		for _, change := range changes {
			change(s)
		}
	})
	return newer
}

func (n newerWf) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// deploy makes name.default, as a tool, run an artifact that needs teleport.
func (n newerWf) deploy(name string) record.ArtifactRef {
	n.t.Helper()
	artifact := record.Artifact{
		ArtifactRef: record.ArtifactRef{ID: name},
		Hash:        "newer",
		Workflow:    json.RawMessage(`{"name": "` + name + `", "steps": [{"id": "go", "teleport": "there"}]}`),
		Contracts:   []byte(`{"v":1,"needs":["step.teleport"],"contracts":[]}`),
		CreatedAt:   time.Now(),
	}
	version, err := n.store.Artifacts.Save(n.t.Context(), artifact)
	n.must(err)
	ref := record.ArtifactRef{ID: name, Version: version}
	n.must(n.store.Deployments.Put(n.t.Context(), record.Deployment{ID: name + ".default", Artifact: ref, Tool: true, UpdatedAt: time.Now()}))
	return ref
}

func (n newerWf) setNeeds(id string, needs []string) {
	n.t.Helper()
	trigger, err := n.store.Triggers.Get(n.t.Context(), id)
	n.must(err)
	trigger.Needs = needs
	n.must(n.store.Triggers.Put(n.t.Context(), trigger))
}

// snapshot returns all that is stored about the triggers, and the number of alerts.
func (n newerWf) snapshot(ids ...string) string {
	n.t.Helper()
	alerts, _, err := n.store.Alerts.Backlog(n.t.Context())
	n.must(err)
	all := []any{alerts}
	for _, id := range ids {
		trigger, err := n.store.Triggers.Get(n.t.Context(), id)
		n.must(err)
		firings, err := n.store.Triggers.Firings(n.t.Context(), id, 20)
		n.must(err)
		all = append(all, trigger, firings)
	}
	return string(encode(all))
}

func (n newerWf) wantUnchanged(before string, ids ...string) {
	n.t.Helper()
	if after := n.snapshot(ids...); after != before {
		n.t.Fatalf("the store has changed from\n%s\nto\n%s", before, after)
	}
}

// countedLog counts the warnings and errors.
type countedLog struct {
	slog.Handler
	lines atomic.Int64
}

func (l *countedLog) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (l *countedLog) Handle(context.Context, slog.Record) error {
	l.lines.Add(1)
	return nil
}

// countedTriggers counts the reads of a ticker.
type countedTriggers struct {
	record.Triggers
	reads atomic.Int64
}

func (c *countedTriggers) Due(ctx context.Context, by time.Time) ([]record.Due, error) {
	c.reads.Add(1)
	return c.Triggers.Due(ctx, by)
}

func (c *countedTriggers) Get(ctx context.Context, id string) (record.Trigger, error) {
	c.reads.Add(1)
	return c.Triggers.Get(ctx, id)
}

func TestAScheduleThatNeedsANewerWfIsLeftAsItIs(t *testing.T) {
	log := &countedLog{Handler: slog.DiscardHandler}
	triggerTest(t, func(t *testing.T, r *crashRig) {
		counted := &countedTriggers{}
		newer := r.newerWf(func(s *record.Store) {
			counted.Triggers = s.Triggers
			s.Triggers = counted
		})
		r.publish(alertFlow)
		r.schedule("own", "tick.default", `"cron": "@every 1s"`)
		newer.setNeeds("own", teleport)
		// Without the guard these would be recorded as unrunnable, as missed, and as overlapping.
		slow := r.deploy("slow", `{"id": "z", "sleep": "1h"}`)
		r.schedule("plain", slow, `"cron": "@every 2s", "overlap": "allow"`)
		r.schedule("missed", slow, `"cron": "2 * * * *", "missed": "skip"`)
		r.schedule("overlap", slow, `"cron": "@every 1s"`)
		elapse(time.Second)
		newer.deploy("slow")

		ids := []string{"own", "plain", "missed", "overlap"}
		before := newer.snapshot(ids...)
		counted.reads.Store(0)
		elapse(4 * time.Minute)
		newer.wantUnchanged(before, ids...)
		r.wantCalls("")
		if lines := log.lines.Load(); lines < 1 || lines > 5 {
			t.Errorf("four minutes gave %d lines of log", lines)
		}
		if reads := counted.reads.Load(); reads > 3*240 {
			t.Errorf("four minutes gave %d reads", reads)
		}

		items := r.attention()
		wantEach(t, items, "/kind", "unrunnable trigger")
		wantEach(t, items, "/id", "slow.default own")
		items[0].says("/message", "step.teleport")
		items[1].says("/message", "step.teleport")

		// What was owed is caught up once this wf can run it.
		newer.setNeeds("own", nil)
		r.do("deploy.save", `{"id": "slow.default", "artifact": "slow", "version": 1}`)
		elapse(6 * time.Second)
		r.trigger("own").is("/firings/0/outcome", `"started"`)
		r.trigger("plain").is("/firings/0/outcome", `"started"`)
		r.trigger("missed").is("/firings/0/outcome", `"skipped"`)
	}, alerting, func(o *core.Options) { o.Logger = slog.New(log) })
}

func TestAWebhookThatNeedsANewerWfRecordsNothing(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		newer := r.newerWf()
		other := r.deploy("other", "")
		secrets := map[string]string{}
		for id, deployment := range map[string]string{"own": "tick.default", "plain": other, "paused": other} {
			secrets[id] = r.schedule(id, deployment, `"webhook": true`).text("/secret")
		}
		r.do("trigger.pause", `{"id": "paused"}`)
		newer.setNeeds("own", teleport)
		newer.deploy("other")

		before := newer.snapshot("own", "plain", "paused")
		for id, secret := range secrets {
			if got := r.deliver(id, "wrong", "", ""); got != diag.Forbidden {
				t.Errorf("%s without its secret gave %s", id, got)
			}
			if got := r.deliver(id, secret, "1", ""); got != diag.NeedsNewerWf {
				t.Errorf("%s gave %s", id, got)
			}
		}
		newer.wantUnchanged(before, "own", "plain", "paused")
		r.do("run.list", `{}`).is("/items", "[]")
	})
}

func TestATriggerThatNeedsANewerWfIsShownButNotChanged(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		newer := r.newerWf()
		r.schedule("t", "tick.default", `"webhook": true`)
		newer.setNeeds("t", teleport)
		before := newer.snapshot("t")
		for operation, params := range map[string]string{
			"trigger.save":   `{"id": "t", "deployment": "tick.default", "webhook": true, "rotate": true}`,
			"trigger.pause":  `{"id": "t"}`,
			"trigger.resume": `{"id": "t"}`,
			"trigger.delete": `{"id": "t", "confirm": true}`,
		} {
			r.refused(operation, params, diag.NeedsNewerWf, "the trigger t", "step.teleport")
		}
		newer.wantUnchanged(before, "t")
		r.trigger("t").is("/diagnostics/0/code", `"needs_newer_wf"`).is("/diagnostics/0/severity", `"warning"`)
		r.do("trigger.list", `{}`).is("/items/0/id", `"t"`)
	})
}

func TestAnAlertWaitsWhileItsDeploymentNeedsANewerWf(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(strings.Replace(alertFlow, `{"id": "tell", "use": "s.send"}`, "", 1))
		r.newerWf().deploy("alert")
		failed := r.finish(r.deploy("bad", failStep))
		elapse(time.Minute)
		items := r.attention()
		wantEach(t, items, "/kind", "failed unrunnable alerts")
		items[2].says("/message", "with 1 waiting")
		items[2].says("/message", "step.teleport")

		r.do("deploy.save", `{"id": "alert.default", "artifact": "alert", "version": 1}`)
		elapse(3 * time.Second)
		wantEach(t, r.runsOf("alert.default"), "/output/id", failed)
	}, alerting)
}

func TestADeploymentThatNeedsANewerWfIsShownButNotRun(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		newer := r.newerWf()
		r.schedule("t", r.deploy("w", ""), `"cron": "@daily"`)
		old := r.finish("w.default") // This also caches the deployment.
		r.do("publish", object{"workflow": tickFlow, "tool": true})
		newer.deploy("w")

		r.refused("run.start", `{"deployment": "w.default"}`, diag.NeedsNewerWf, "step.teleport")
		r.refused("run.start", `{"deployment": "w.default", "idempotency_key": "k"}`, diag.NeedsNewerWf)
		r.refused("run.rerun", object{"id": old, "latest": true}, diag.NeedsNewerWf)
		r.refused("publish", `{"workflow": {"name": "w", "steps": []}, "input": {}}`, diag.NeedsNewerWf)
		wantEach(t, r.runsOf("w.default"), "/id", old)
		r.do("artifact.list", `{}`).is("/items/1/version", "2")

		wantEach(t, r.do("deploy.list", `{}`).items("/items"), "/status", "runnable unrunnable")
		wantEach(t, r.do("deploy.list", `{"tools": true}`).items("/items"), "/id", "tick.default")
		for _, operation := range []string{"deploy.inspect", "deploy.validate"} {
			r.do(operation, `{"id": "w.default"}`).is("/version", "2").is("/status", `"unrunnable"`).
				is("/diagnostics/0/code", `"needs_newer_wf"`).is("/diagnostics/1", "null")
		}
		r.trigger("t").is("/diagnostics/0/code", `"needs_newer_wf"`)
		wantEach(t, r.attention(), "/id", "w.default")

		r.refused("deploy.delete", `{"id": "w.default", "confirm": true}`, diag.NeedsNewerWf)
		r.do("deploy.save", `{"id": "w.default", "artifact": "w", "version": 1}`)
		r.deploy("w", `{"id": "third", "value": 1}`)
		r.refused("artifact.delete", `{"id": "w", "confirm": true}`, diag.NeedsNewerWf, "version 2")
	})
}

func TestARunThatNeedsANewerWfIsNeitherDeletedNorRerun(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		newer := r.newerWf()
		run := record.Run{
			ID:         "run_newer",
			Deployment: "tick.default",
			Artifact:   record.ArtifactRef{ID: "tick", Version: 1},
			StartedAt:  time.Now(),
			RunState:   record.RunState{Status: record.Completed, UpdatedAt: time.Now(), Needs: teleport},
		}
		newer.must(newer.store.Journal.Commit(t.Context(), record.Commit{Create: &run, Run: run.ID}))
		for _, operation := range []string{"run.delete", "run.rerun"} {
			r.refused(operation, object{"id": run.ID, "confirm": true}, diag.NeedsNewerWf, "step.teleport")
		}
		wantEach(t, r.do("run.list", `{}`).items("/items"), "/id", run.ID)
	})
}

// follow starts the rig again as a node that doesn't lead.
func (r *crashRig) follow() {
	r.through(func(s *record.Store) { s.Cluster = &appointedNode{} })
}

func TestANodeThatDoesNotLeadFiresWhatTheLeaderLeavesOverdue(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.follow()
		r.schedule("t", "tick.default", `"cron": "* * * * *", "missed": "skip"`)
		elapse(64 * time.Second)
		r.wantCalls("")
		elapse(time.Second)
		runs := r.runsOf("tick.default")
		wantEach(t, runs, "/started_at", "00:01:05.000Z")
		wantEach(t, runs, "/output/due", "00:01:00Z")
		r.trigger("t").is("/firings/0/reason", "null")

		// A leader that can fire it comes first.
		r.beside()
		elapse(time.Minute)
		wantEach(t, r.runsOf("tick.default"), "/started_at", "00:01:05.000Z 00:02:00.000Z")
	})
}

func TestANodeThatDoesNotLeadCallsNoTimeMissedBecauseOfItsOwnStart(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"cron": "@hourly", "missed": "skip"`)
		r.stop()
		elapse(time.Hour + 10*time.Second)
		r.follow()
		elapse(50 * time.Second)
		r.trigger("t").is("/firings", "[]")
		elapse(time.Second)
		wantEach(t, r.trigger("t").items("/firings"), "/outcome", "skipped")
		r.wantCalls("")
	})
}
