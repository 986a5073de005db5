//go:build unix

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestOneCommandRerunsManyRunsWithinTheirSourcesLimits(t *testing.T) {
	const runs = 230 // The command needs three requests for these.
	onBothStores(t, func(t *testing.T, rig waitRig) {
		api, server := newCrowdedAPI(t, 3)
		n := serveNode(rig.project(ledgerAt(server.URL, `"max_concurrent": 3`)))
		awaitCount := func(status string) {
			harness.Eventually(t, "all runs to be "+status, func() bool {
				return n.Call("status", nil).At("runs/"+status).String() == fmt.Sprint(runs)
			})
		}
		n.publish(t, "w", `{"id": "stop", "fail": "down"}`, "")
		n.startMany(t, "w", "", runs)
		awaitCount("failed")
		n.publish(t, "w", effectStep("a"), "")

		command := []string{"run", "rerun-many", "--latest", "--yes", "--url", n.project.URL("/rpc")}
		result := n.project.WF(command...)
		result.Reply(t, 0).Want(t, "done", fmt.Sprint(runs), "skipped", "[]")
		if !strings.Contains(result.Stderr, "100 of 230 runs") {
			t.Errorf("it showed no progress: %q", result.Stderr)
		}
		api.open()
		awaitCount("completed")
		n.project.WF(command...).Reply(t, 0).Want(t, "done", "0", "skipped", "[]")
		if effects, refusals := api.effects.Load(), api.refusals.Load(); effects != runs || refusals != 0 {
			t.Errorf("%d runs had %d effects, and %d refusals", runs, effects, refusals)
		}
	})
}
