package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// release is a workflow that calls crm.get, and gives its own number.
func release(number int) string {
	return fmt.Sprintf(`{"name": "app", "steps": [{"id": "get", "use": "crm.get"}], "output": %d}`, number)
}

// newReleaseHost has published that many releases as app.default, with crm bound to the source that it returns.
func newReleaseHost(t *testing.T, releases int) (*host, *goSource) {
	live := newSource(tool{name: "get"})
	h := newHost(t, map[string]capability.Source{"crm": newSource(tool{name: "get"}), "live": live})
	for number := 1; number <= releases; number++ {
		params := publishing(release(number), "")
		params["bindings"] = []object{{"logical_source": "crm", "concrete_source": "live"}}
		h.do("publish", params)
	}
	return h, live
}

const theApp = `{"id": "app.default"}`

func TestTheHistoryListsEachChangeOnce(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 3)
	h.publish(release(3))
	page := h.do("deploy.history", object{"id": "app.default", "limit": 2}).
		is("/items/0/entry", `3`).is("/items/0/by", `"tester"`).is("/items/1/version", `2`).
		is("/items/1/bindings/0/concrete_source", `"live"`)
	h.do("deploy.history", object{"id": "app.default", "cursor": page.text("/next_cursor")}).
		is("/items/0/entry", `1`).is("/items/1", `null`).is("/next_cursor", `null`)
	h.refused("deploy.history", object{"id": "app.default", "cursor": "x"}, diag.InvalidParams, "cursor")

	h.do("deploy.delete", object{"id": "app.default", "confirm": true})
	h.refused("deploy.history", theApp, diag.NotFound)
	h.publish(release(4))
	h.do("deploy.history", theApp).is("/items/0/entry", `1`)
}

func TestSavingADraftSuggestsTheBindingsThatAreDeployed(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 1)
	h.do("draft.create", object{"id": "app", "workflow": encode(release(2))})
	h.do("draft.save", `{"id": "app"}`).
		is("/next_actions/0/params/version", `2`).is("/next_actions/0/params/bindings/0/concrete_source", `"live"`)
}

func TestEachRollbackGoesFurtherBack(t *testing.T) {
	t.Parallel()
	h, live := newReleaseHost(t, 3)
	h.do("deploy.rollback", theApp).is("/version", `2`).is("/rollback_to", `2`)
	h.do("publish", object{"workflow": encode(release(4)), "bindings": []object{{"logical_source": "crm", "concrete_source": "crm"}}})
	h.do("deploy.rollback", theApp).is("/version", `2`).is("/rollback_to", `4`)
	h.do("deploy.rollback", theApp).is("/version", `1`)
	h.refused("deploy.rollback", theApp, diag.Conflict, "nothing earlier")
	h.do("run.start", object{"deployment": "app.default"}).is("/output", `1`)
	if len(live.called()) != 1 {
		t.Errorf("the restored binding has had the calls %v", live.called())
	}

	for range 2 {
		h.do("deploy.rollback", object{"id": "app.default", "to": 3}).is("/version", `3`)
	}
	h.do("deploy.history", theApp).is("/items/0/entry", `8`).is("/items/0/rollback_to", `3`)
	h.refused("deploy.rollback", object{"id": "app.default", "to": 9}, diag.NotFound, "its latest is 8")
}

func TestARollbackThatCantRunChangesNothing(t *testing.T) {
	t.Parallel()
	h, live := newReleaseHost(t, 2)
	h.publish(`{"name": "app", "steps": [{"id": "a", "value": 3}]}`)
	h.do("artifact.delete", object{"id": "app", "version": 1, "confirm": true})
	h.refused("deploy.rollback", object{"id": "app.default", "to": 1}, diag.NotFound, "app version 1, which has been deleted")
	live.offer(tool{name: "other"})
	h.do("source.refresh", object{"id": "live"})
	refusal := h.refused("deploy.rollback", theApp, diag.Conflict, "entry 2 (app version 2) can't run")
	h.do("deploy.history", theApp).is("/items/0/entry", `3`)

	anyway := refusal.NextActions[1]
	h.do(anyway.Operation, anyway.Params).is("/version", `2`).is("/status", `"unrunnable"`)
}

func TestDeploySaveKeepsTheBindingsUnlessGivenOthers(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 2)
	h.do("deploy.save", object{"id": "app.default", "artifact": "app", "version": 1}).
		is("/status", `"runnable"`).is("/bindings/0/concrete_source", `"live"`)
	h.do("deploy.save", object{"id": "app.default", "artifact": "app", "bindings": []object{}}).is("/status", `"unrunnable"`)
}

func TestRunStartRefusesAnotherVersion(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 1)
	first := object{"deployment": "app.default", "version": 1}
	keyed := object{"deployment": "app.default", "version": 1, "idempotency_key": "k"}
	h.do("run.start", first).is("/output", `1`)
	h.do("run.start", keyed)
	h.publish(release(2))
	h.refused("run.start", first, diag.Conflict, "version 2 deployed, not version 1")
	h.do("run.start", keyed).is("/output", `1`)
	h.do("run.start", object{"deployment": "app.default", "version": 2}).is("/output", `2`)
	h.do("deploy.rollback", theApp)
	h.do("run.start", first).is("/output", `1`)
}

func TestAPublishNamesTheParentsThatItLeavesBehind(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 1)
	const middle = `{"name": "middle", "steps": [{"id": "a", "workflow": "app"}]}`
	const top = `{"name": "top", "steps": [{"id": "a", "workflow": "middle"}]}`
	h.publish(middle)
	h.publish(top)
	published := h.do("publish", publishing(release(2), "")).is("/diagnostics/2", `null`)
	for i, parent := range []string{"middle", "top"} {
		want := parent + ".default still runs version 1 of app as a subworkflow; to use version 2, publish middle again"
		if got := published.text(fmt.Sprintf("/diagnostics/%d/message", i)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	h.do("publish", publishing(middle, "")).is("/diagnostics/0/code", `"newer_version"`)
	h.publish(top)
	h.do("publish", publishing(release(2), "")).is("/diagnostics", `[]`)
}

func TestAPublishRemovesOnlyTheDraftsThatAFailedOneLeft(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 0)
	broken := publishing(`{"name": "app", "steps": [{"id": "a", "use": "crm.nothing"}]}`, "")
	h.do("publish", broken).is("/draft", `"app"`)
	h.do("publish", broken).is("/draft", `"app.publish"`)
	h.do("publish", object{"workflow": encode(release(1)), "dry_run": true})
	h.do("draft.list", `{}`).is("/items/1/id", `"app.publish"`)
	h.publish(release(1))
	h.do("draft.list", `{}`).is("/items", `[]`)

	revision := h.do("publish", broken).at("/revision")
	h.do("draft.patch", object{"id": "app", "revision": revision, "patch": []object{{"op": "add", "path": "/description", "value": "mine"}}})
	h.do("publish", publishing(`{"name": "app.publish", "steps": 1}`, ""))
	h.publish(release(1))
	h.do("draft.list", `{}`).is("/items/0/id", `"app"`).is("/items/1/id", `"app.publish"`)
}

func TestTriggersThatNoLongerFitAreNamed(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{}, func(o *core.Options) { o.WebhookPath = "/hooks" })
	taking := func(field, kind string) object {
		return publishing(fmt.Sprintf(`{"name": "app", "steps": [{"id": "a", "value": 1}],
			"input_schema": {"type": "object", "required": [%q], "properties": {%[1]q: {"type": %q}}}}`, field, kind), "")
	}
	h.do("publish", taking("order", "integer"))
	h.do("publish", taking("customer", "string"))
	h.do("trigger.save", object{"id": "daily", "deployment": "app.default", "cron": "0 0 1 1 *", "input": object{"customer": "a"}})
	h.do("trigger.save", object{"id": "hook", "deployment": "app.default", "webhook": true, "map": object{"customer": "c${request.body.id}"}})

	expectMisfits := func(changed reply) {
		t.Helper()
		listed := h.do("trigger.list", `{}`)
		for i, id := range []string{"daily", "hook"} {
			if !strings.Contains(changed.text(fmt.Sprintf("/diagnostics/%d/message", i)), "trigger "+id) {
				t.Errorf("%s is not named in %s", id, changed.raw)
			}
			listed.is(fmt.Sprintf("/items/%d/diagnostics/0/severity", i), `"warning"`)
			h.do("trigger.inspect", object{"id": id}).is("/diagnostics/0/severity", `"warning"`)
		}
	}
	expectMisfits(h.do("publish", taking("customer", "integer")))
	h.do("deploy.rollback", theApp).is("/diagnostics", `[]`)
	h.do("trigger.list", `{}`).is("/items/0/diagnostics", `null`).is("/items/1/diagnostics", `null`)
	expectMisfits(h.do("deploy.rollback", theApp))
}

func TestAScheduleWithoutAServerIsReported(t *testing.T) {
	t.Parallel()
	local := newHost(t, map[string]capability.Source{}, func(o *core.Options) { o.Background = false })
	id := local.publish(`{"name": "app", "steps": [{"id": "a", "value": 1}]}`)
	expectWarning := func(code string) {
		t.Helper()
		local.do("trigger.list", `{}`).is("/diagnostics/0/code", code)
		local.do("status", `{}`).is("/attention/0/kind", code)
	}
	expectWarning(`null`)
	local.do("trigger.save", object{"id": "yearly", "deployment": id, "cron": "0 0 1 1 *"}).is("/diagnostics/0/code", `"no_server"`)
	expectWarning(`"no_server"`)

	server := &host{t: t, dir: local.dir, options: local.options}
	server.options.Background = true
	server.start()
	expectWarning(`null`)
	server.stop()
	expectWarning(`"no_server"`)
	local.do("trigger.pause", object{"id": "yearly"})
	expectWarning(`null`)
}

func TestARollbackActsOnlyOnTheHistoryThatWasSeen(t *testing.T) {
	t.Parallel()
	h, _ := newReleaseHost(t, 3)
	h.refused("deploy.rollback", `{"id": "app.default", "to": 1, "if_latest": 2}`, diag.Conflict)
	h.do("deploy.inspect", theApp).is("/version", `3`)
	h.do("deploy.rollback", `{"id": "app.default", "to": 1, "if_latest": 3}`).is("/version", `1`)
	h.refused("deploy.rollback", `{"id": "app.default", "to": 1, "if_latest": 3}`, diag.Conflict)
}
