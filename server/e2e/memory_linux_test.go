package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// buildText is a step whose value is a new text of that many megabytes.
func buildText(id string, megabytes int) string {
	return fmt.Sprintf(`{"id": %q, "value": "${'%s'.replace('x', '%s')}"}`,
		id, strings.Repeat("x", 1000), strings.Repeat("y", 1000*megabytes))
}

// heldRead is an idempotent call that the ledger answers once it is released.
const heldRead = `{"id": "read", "use": "ledger.add", "input": {"body": {"name": "hold"}}, "idempotent": true}`

func (rig waitRig) serveWithCap(ledger *ledger, limits string) node {
	p := rig.project(`"sources": [` + ledger.source("ledger") + `], "limits": {` + limits + `}`)
	p.MemoryCapKiB = memoryCapKiB
	n := serveNode(p)
	n.Token = p.AdminToken()
	return n
}

func TestARunThatEatsMemoryFailsAlone(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		ledger := newLedger(t)
		n := rig.serveWithCap(ledger, "")
		n.publish(t, "beside", heldRead, "")
		n.publish(t, "eater", `{"id": "each", "foreach": "${lists.range(200)}", "concurrency": 200,
			"steps": [`+buildText("text", 30)+`, `+heldRead+`]}`, "")
		n.startMany(t, "beside", "", 10)
		n.awaitRunCount(t, "running", 10)

		eater := n.await(n.start("eater", "")).Want(t, "status", "failed", "error/code", "too_large")
		if message := eater.At("error/message").String(); !strings.Contains(message, "max_memory (536870912)") {
			t.Errorf("a quarter of the cap is not named in: %s", message)
		}
		ledger.release()
		harness.Eventually(t, "the others", func() bool { return n.Call("status", nil).At("runs/completed").String() == "10" })
		wantPeakBelow(t, n.Process, 1600)
	})
}

func TestLargeRunsThatComeDueTogetherTakeTurns(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		const runs = 60
		ledger := newLedger(t)
		n := rig.serveWithCap(ledger, `"max_memory": 30000000, "max_value_bytes": 7000000`)
		n.publish(t, "w", buildText("text", 6)+`, {"id": "nap", "sleep": "2s"}, `+heldRead+`,
			{"id": "size", "value": "${size(steps.text)}"}`, "")
		n.publish(t, "small", `{"id": "a", "value": 1}`, "")
		var ids []string
		for range runs {
			ids = append(ids, n.start("w", ""))
		}
		n.Kill()
		n.Restart()

		// A run may find room before an older one does, so it isn't known which of them wait.
		waiting := 0
		harness.Eventually(t, "a run to wait for memory", func() bool {
			waiting = (waiting + 1) % runs
			return strings.Contains(n.Call("run.inspect", harness.Params{"id": ids[waiting]}).At("waiting_for").String(), "memory")
		})
		n.await(n.start("small", "")).Want(t, "status", "completed")
		n.Call("run.cancel", harness.Params{"id": ids[waiting]}).Want(t, "status", "cancelled")
		ledger.release()
		for _, id := range slices.Delete(ids, waiting, waiting+1) {
			n.await(id).Want(t, "status", "completed", "output", "6000000")
		}
		wantPeakBelow(t, n.Process, 250) // Together they hold 360 MB.
	})
}

func TestTheCacheOfParkedRunsStaysWithinTheBudget(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n := rig.serveWithCap(newLedger(t), `"max_memory": 60000000`)
		n.publish(t, "w", buildText("a", 6)+", "+buildText("b", 6)+", "+buildText("c", 6)+`,
			{"id": "long", "foreach": "${lists.range(70)}", "steps": [{"id": "nap", "sleep": "1ms"}]},
			{"id": "ask", "interrupt": {}}, {"id": "size", "value": "${size(steps.a + steps.b)}"}`, "")
		var ids []string
		for range 20 {
			ids = append(ids, n.await(n.start("w", "")).Want(t, "status", "interrupted").At("id").String())
		}
		for _, id := range []string{ids[0], ids[19]} {
			n.Call("run.resume", harness.Params{"id": id}).Want(t, "status", "completed", "output", "12000000")
		}
		wantPeakBelow(t, n.Process, 250) // Together they hold 360 MB.
	})
}

func TestARunThatKillsItsServerIsSetAside(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		ledger := newLedger(t)
		// With these limits nothing but the cap stops an expression that doubles a text.
		p := rig.project(`"sources": [` + ledger.source("ledger") + `], "limits": {"max_expression_cost": 100000000000}`)
		p.MemoryCapKiB = 512 << 10
		n := serveNode(p)
		n.Token = p.AdminToken()
		n.publish(t, "beside", heldRead, "")
		n.publish(t, "killer", `{"id": "nap", "sleep": "100ms"},
			{"id": "a", "value": "${size(['x']`+strings.Repeat(".map(s, s + s + s + s)", 20)+`)}"}`, "")
		n.startMany(t, "beside", "", 10)
		n.awaitRunCount(t, "running", 10)
		killer := n.start("killer", "")

		// deathsUntilSetAside starts the server again whenever it has died.
		deathsUntilSetAside := func() (deaths int) {
			harness.Eventually(t, "the run to be set aside", func() bool {
				if n.HasEnded() {
					deaths++
					n.Launch()
				}
				run, err := n.Try("run.inspect", harness.Params{"id": killer})
				return err == nil && run.At("status").String() == "interrupted"
			})
			return deaths
		}
		if deaths := deathsUntilSetAside(); deaths != 4 {
			t.Errorf("the run was set aside after %d deaths", deaths)
		}
		n.Call("status", nil).Want(t, "attention/0/id", killer, "attention/0/kind", "interrupted")
		n.Call("run.inspect", harness.Params{"id": killer}).Want(t, "interrupts/0/kind", "set_aside")
		n.Call("run.trace", harness.Params{"id": killer, "tally": true})

		_, _ = n.Try("run.resume", harness.Params{"id": killer, "wait_seconds": 60}) // The server dies before it answers.
		if deaths := deathsUntilSetAside(); deaths != 1 {
			t.Errorf("a retry cost %d deaths", deaths)
		}
		n.Call("run.cancel", harness.Params{"id": killer}).Want(t, "status", "cancelled")
		if _, err := n.Try("run.rerun", harness.Params{"id": killer}); err == nil || !strings.Contains(err.Error(), "set aside") {
			t.Errorf("a rerun gave %v", err)
		}
		ledger.release()
		n.awaitRunCount(t, "completed", 10)
	})
}

func TestRunsThatOnlyComputeHoldUpNoCallAndNoCancel(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		ledger := newLedger(t)
		n := rig.serveWithCap(ledger, "")
		// Each of these would compute for an hour.
		n.publish(t, "busy", `{"id": "nap", "sleep": "1ms"}, {"id": "each", "foreach": "${lists.range(100000)}",
			"steps": [{"id": "sum", "value": "${lists.range(10000).map(x, x * index).sum()}"}]}`, "")
		n.publish(t, "w", `{"id": "held", "use": "ledger.add", "input": {"body": {"name": "hold"}}}, `+effectStep("a"), "")
		healthy := n.start("w", "")
		ledger.await(t, "hold")
		var busy []string
		for range 100 {
			busy = append(busy, n.start("busy", ""))
		}
		n.awaitRunCount(t, "running", 101)

		ledger.release()
		n.await(healthy).Want(t, "status", "completed")
		for _, id := range busy {
			n.Call("run.cancel", harness.Params{"id": id}).Want(t, "status", "cancelled")
		}
	})
}
