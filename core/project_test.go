package core_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const greeting = `{"name": "greet", "steps": [{"id": "say", "use": "t.echo", "input": {"text": "hello"}}]}`

// shopProject returns the parameters that apply greeting with a schedule and a webhook.
func shopProject(changes object) object {
	params := object{
		"name":        "shop",
		"confirm":     true,
		"workflows":   json.RawMessage(`[{"workflow": ` + greeting + `}]`),
		"deployments": json.RawMessage(`[{"id": "greet.default", "artifact": "greet"}]`),
		"triggers": json.RawMessage(`[{"id": "daily", "deployment": "greet.default", "cron": "@daily"},
			{"id": "hook", "deployment": "greet.default", "webhook": true}]`),
	}
	maps.Copy(params, changes)
	return params
}

// rivalledProjects calls rival between each plan and its write.
type rivalledProjects struct {
	record.Projects
	rival func()
}

func (p rivalledProjects) Apply(ctx context.Context, release record.Release) error {
	p.rival()
	return p.Projects.Apply(ctx, release)
}

// beforeNextWrite calls rival once, when the next apply has made its plan.
func (h *host) beforeNextWrite(rival func()) {
	h.stop()
	h.start(func(store *record.Store) {
		hasRun := false
		store.Projects = rivalledProjects{store.Projects, func() {
			if !hasRun {
				hasRun = true
				rival()
			}
		}}
	})
}

func TestAProjectWithTooManyDeploymentsIsRefused(t *testing.T) {
	h, _ := echoHost(t)
	deployments := slices.Repeat([]object{{"id": "greet.default", "artifact": "greet"}}, 5001)
	h.refused("project.apply", shopProject(object{"deployments": deployments}), diag.TooLarge, "more than 5000")
}

func TestASecondApplyWritesNothing(t *testing.T) {
	h, _ := echoHost(t)
	secret := h.do("project.apply", shopProject(nil)).is("/applied", "true").text("/changes/3/secret")
	h.do("trigger.pause", `{"id": "daily"}`)
	shown := func() string {
		return string(h.do("trigger.list", `{}`).raw) + string(h.do("deploy.history", `{"id": "greet.default"}`).raw) +
			string(h.do("artifact.inspect", `{"id": "greet"}`).raw)
	}
	before := shown()
	h.do("project.apply", shopProject(nil)).is("/changes", "[]").is("/applied", "false").is("/revision", "1")
	if after := shown(); after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}

	// A change to the triggers keeps the pause and the secret too.
	h.do("project.apply", shopProject(object{"triggers": json.RawMessage(`[
		{"id": "daily", "deployment": "greet.default", "cron": "@hourly"},
		{"id": "hook", "deployment": "greet.default", "webhook": true, "wait_seconds": 1}]`)})).is("/changes/1/secret", "null")
	h.do("trigger.inspect", `{"id": "daily"}`).is("/status", `"paused"`).is("/cron", `"@hourly"`)
	_, err := h.api.Deliver(t.Context(), core.WebhookRequest{Trigger: "hook", Proves: func(s string) bool { return s == secret }})
	if err != nil {
		t.Error(err)
	}
}

func TestTheSlowerOfTwoAppliesIsRefused(t *testing.T) {
	h, _ := echoHost(t)
	h.beforeNextWrite(func() { h.do("project.apply", shopProject(object{"triggers": []any{}})) })
	h.refused("project.apply", shopProject(nil), diag.Conflict, "another apply", "changed nothing")
	h.do("trigger.list", `{}`).is("/items", "[]")
}

func TestAnApplyPlansAgainAfterAPublish(t *testing.T) {
	h, _ := echoHost(t)
	h.beforeNextWrite(func() { h.publish(strings.Replace(greeting, "hello", "bye", 1)) })
	h.do("project.apply", shopProject(nil)).is("/applied", "true").is("/changes/0/details/0", `"version: 1 -> 2"`)
	h.do("run.start", `{"deployment": "greet.default"}`).is("/output", `{"text": "hello"}`)
}

func TestAnApplyFindsAnOwnerThatCameAfterItsPlan(t *testing.T) {
	h, _ := echoHost(t)
	h.beforeNextWrite(func() { h.do("project.apply", shopProject(object{"name": "rival"})) })
	h.do("project.apply", shopProject(nil)).is("/valid", "false").is("/diagnostics/0/code", `"conflict"`)
}

func TestAWriteThatFailsAtItsEndLeavesNothing(t *testing.T) {
	h, _ := echoHost(t)
	h.do("project.apply", shopProject(nil))
	ports := h.db.Ports()
	base, err := ports.Projects.Base(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	err = ports.Projects.Apply(t.Context(), record.Release{
		Project:            "shop",
		Stamp:              base.Stamp,
		DeletedTriggers:    []string{"daily"},
		DeletedDeployments: []string{"greet.default"}, // The webhook still needs it.
	})
	if err == nil {
		t.Fatal("a deployment with a trigger was deleted")
	}
	h.do("project.apply", shopProject(nil)).is("/changes", "[]").is("/revision", "1")
}

func TestPruneLeavesWhatWasMadeAgainByHand(t *testing.T) {
	h, _ := echoHost(t)
	h.do("project.apply", shopProject(nil))
	h.do("trigger.delete", `{"id": "daily", "confirm": true}`)
	h.do("trigger.save", `{"id": "daily", "deployment": "greet.default", "cron": "@daily"}`)
	h.do("project.apply", shopProject(object{"triggers": []any{}, "prune": true})).
		is("/changes", `[{"action": "delete", "kind": "trigger", "id": "hook", "details": []}]`)
	h.do("project.apply", `{"name": "shop", "prune": true, "confirm": true}`).is("/diagnostics/0/code", `"in_use"`)
	h.do("trigger.inspect", `{"id": "daily"}`)
}

func TestAnAuthorKeepsASecretEnvAndNamesNone(t *testing.T) {
	h, _ := echoHost(t)
	withEnv := func(name string) object {
		return shopProject(object{"triggers": []object{{"id": "hook", "deployment": "greet.default", "webhook": true, "secret_env": name}}})
	}
	h.do("project.apply", withEnv("HOOK_SECRET"))
	author := core.WithPrincipal(t.Context(), core.Principal{Name: "ci", Role: core.Author})
	for name, want := range map[string]string{"HOOK_SECRET": `"valid":true`, "OTHER": `"code":"forbidden"`} {
		if got, err := h.api.Invoke(author, "project.apply", encode(withEnv(name))); !strings.Contains(string(got), want) {
			t.Errorf("%s: %s %v", name, got, err)
		}
	}
}

// dailyIn returns the parameters that apply only the schedule, with more keys, in an environment.
func dailyIn(environment string, more object) object {
	daily := object{"id": "daily", "deployment": "greet.default", "cron": "@daily"}
	maps.Copy(daily, more)
	return shopProject(object{"environment": environment, "triggers": []object{daily}})
}

func TestChangingWhatAnotherEnvironmentAppliedNeedsTakeOver(t *testing.T) {
	h, _ := echoHost(t)
	h.do("project.apply", dailyIn("", nil))
	h.do("project.apply", dailyIn("production", nil)).is("/changes/0/action", `"adopt"`)
	h.do("project.apply", dailyIn("staging", nil)).is("/valid", "true").is("/changes", "[]")
	for _, environment := range []string{"staging", ""} {
		h.do("project.apply", dailyIn(environment, object{"cron": "@hourly"})).is("/valid", "false").is("/diagnostics/0/code", `"conflict"`)
	}
	h.do("trigger.inspect", `{"id": "daily"}`).is("/cron", `"@daily"`)

	forced := dailyIn("staging", object{"cron": "@hourly"})
	forced["take_over"] = true
	h.do("project.apply", forced).is("/applied", "true")
	h.do("project.apply", dailyIn("production", nil)).is("/valid", "false")
}

func TestAnApplyEndsItsOwnPauseAndKeepsAPersons(t *testing.T) {
	h, _ := echoHost(t)
	const daily = `{"id": "daily"}`
	const stillPaused = `[{"kind": "trigger", "id": "daily"}]`
	h.do("project.apply", dailyIn("", object{"paused": true}))
	h.do("project.apply", dailyIn("", object{"paused": true, "cron": "@hourly"}))
	h.do("project.apply", dailyIn("", object{"cron": "@hourly"})).is("/changes/0/details", `["paused: true -> none"]`)
	h.do("trigger.inspect", daily).is("/status", `"active"`)

	// A person's pause stays, whether it comes before the file's or after it.
	h.do("trigger.pause", daily)
	h.do("project.apply", dailyIn("", object{"paused": true}))
	h.do("project.apply", dailyIn("", nil)).is("/changes", "[]").is("/still_paused", stillPaused)
	h.do("project.apply", dailyIn("", object{"paused": false})).is("/applied", "true")
	h.do("project.apply", dailyIn("", object{"paused": true})).is("/applied", "true")
	h.do("trigger.pause", daily)
	h.do("project.apply", dailyIn("", nil)).is("/changes", "[]").is("/still_paused", stillPaused)
}
