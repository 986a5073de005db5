//go:build unix

package e2e_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestAQuestionAlertsOnceWhileAnotherBranchWorksOrSleeps(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		ledger := newLedger(t)
		n := serveNode(rig.project(`"on_attention": "alert.default", "sources": [` + ledger.source("ledger") + `]`))
		n.Call("publish", `{"workflow": {"name": "alert", "steps": [], "output": "${input.status}: ${input.message}",
			"input_schema": {"type": "object", "required": ["status", "message"],
				"properties": {"status": {"type": "string"}, "message": {"type": "string"}}}}}`)
		n.publish(t, "w", `{"id": "p", "parallel": {
			"busy": {"steps": [
				{"id": "work", "use": "ledger.add", "input": {"body": {"name": "hold"}}, "idempotent": true},
				{"id": "second", "interrupt": {"message": "Second?"}}]},
			"early": {"steps": [{"id": "first", "interrupt": {"message": "First?"}}]},
			"asleep": {"steps": [{"id": "nap", "sleep": "1h"}]}}}`, "")
		n.publish(t, "bad", `{"id": "f", "fail": "no"}`, "")

		// Each alert is deleted once it has been read, so that one which is raised again would start a second run.
		takeAlert := func(status, ending string) {
			t.Helper()
			var alerts []string
			harness.Eventually(t, "an alert", func() bool {
				alerts = outputsOf(n.Server, "alert.default")
				return len(alerts) > 0
			})
			if len(alerts) != 1 || !strings.HasPrefix(alerts[0], status+":") || !strings.HasSuffix(alerts[0], ending) {
				t.Fatalf("the alerts are %q, want one of a %s run that ends in %q", alerts, status, ending)
			}
			id := n.Call("run.list", `{"deployment": "alert.default"}`).At("items/0/id")
			n.Call("run.delete", harness.Params{"id": id, "confirm": true})
		}

		id := n.start("w", "")
		ledger.await(t, "hold")
		takeAlert("running", "first: First?")

		n.Kill()
		ledger.release()
		n.Restart()
		takeAlert("waiting", "second and 1 more: Second?")

		// Alerts are passed on in order, so any that the answer raised would come before the failure's.
		n.Call("run.resume", harness.Params{"id": id, "interrupt": "i2", "wait_seconds": 0}).Want(t, "interrupts/0/id", "i1")
		n.start("bad", "")
		takeAlert("failed", "failed at f: no")
	})
}

func TestAnyOfTenThousandInterruptsIsFoundAndAnsweredAfterAKill(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n := serveNode(rig.project(`"sources": []`))
		n.publish(t, "w", `{"id": "each", "foreach": "${lists.range(10000)}", "concurrency": 10000,
			"steps": [{"id": "ask", "interrupt": {"message": "Order ${item}?"}}]}`, "")
		id := n.start("w", "")
		n.await(id).Want(t, "status", "interrupted", "more_interrupts", "9980")
		n.project.WF("run", "resume", id, "--interrupt", "i5000").Reply(t, 0).Want(t, "more_interrupts", "9979")

		n.Kill()
		n.Restart()
		n.project.WF("run", "inspect", id, "--full").Reply(t, 0).
			Want(t, "interrupts/4999/id", "i5001", "interrupts/9998/message", "Order 9999?")
		n.Call("run.resume", harness.Params{"id": id, "interrupt": "i10000"}).Want(t, "more_interrupts", "9978")
		n.Call("run.trace", harness.Params{"id": id}).Want(t, "items/0/step", "each[4999].ask", "items/1/step", "each[9999].ask")
	})
}
