//go:build unix

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const withMetrics = `"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "metrics_http", "port": 8765}]`

// entriesRead returns how many journal entries the server's process has read.
func (n node) entriesRead(t *testing.T) int {
	t.Helper()
	response, err := http.Get(n.project.URL("/metrics"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	match := regexp.MustCompile(`(?m)^wf_journal_entries_read_total (\S+)$`).FindSubmatch(text)
	if err != nil || match == nil {
		t.Fatalf("the metrics are %s (%v)", text, err)
	}
	count, err := strconv.ParseFloat(string(match[1]), 64)
	if err != nil {
		t.Fatal(err)
	}
	return int(count)
}

// publishCounting deploys steps that may read input.tag, and add to state.n.
func (n node) publishCounting(t *testing.T, name, steps string) {
	t.Helper()
	n.Call("publish", fmt.Sprintf(`{"workflow": {"name": %q, "steps": [%s], "output": "${state.n}",
		"input_schema": {"type": "object", "properties": {"tag": {"type": "string", "default": ""}}},
		"state_schema": {"type": "object", "properties": {"n": {"type": "integer", "default": 0, "reducer": "add"}}}}}`, name, steps))
}

func TestFortyLongRunsThatPollWakeWithoutTheirWholeJournals(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		const runs, wakes, maxEntriesAWake = 40, 3, 40
		api := newLedger(t)
		n := serveNode(rig.project(withMetrics + ", " + ledgerAt(api.url, "")))
		// A run ages by 500 quick passes, of one entry each. It then polls twice, and is parked for each pause.
		n.publishCounting(t, "w", `{"id": "count", "set": {"n": 1}},
			{"id": "ask", "if": "${state.n == 500}", "interrupt": {"message": "Poll?"}},
			{"id": "poll", "if": "${state.n > 500}", "use": "ledger.add", "input": {"body": {"name": "${input.tag} ${state.n}"}}},
			{"id": "pause", "sleep": "${state.n > 500 ? '400ms' : '0s'}"},
			{"id": "again", "switch": [{"when": "${state.n < 502}", "next": "count"}]}`)
		var ids []string
		for i := range runs {
			ids = append(ids, n.start("w", fmt.Sprint(i)))
		}
		n.awaitRunCount(t, "interrupted", runs)
		n.Kill()
		n.Restart()

		for _, id := range ids {
			n.Call("run.resume", harness.Params{"id": id, "wait_seconds": 0})
		}
		n.awaitRunCount(t, "completed", runs)
		read := n.entriesRead(t)
		t.Logf("%d entries were read", read)
		if read < runs || read > runs*wakes*maxEntriesAWake {
			t.Errorf("%d runs read %d entries", runs, read)
		}
		for i, id := range ids {
			n.await(id).Want(t, "output", "502")
			if first, second := api.count(fmt.Sprint(i, " 501")), api.count(fmt.Sprint(i, " 502")); first != 1 || second != 1 {
				t.Errorf("run %d made its polls %d and %d times", i, first, second)
			}
		}
	})
}

func TestATallyOf100000PassesReadsFewEntries(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n := serveNode(rig.project(withMetrics))
		n.publishCounting(t, "w", `{"id": "count", "if": "${state.n < 100000}", "set": {"n": 1}, "next": "count"},
			{"id": "wait", "interrupt": {"message": "End?"}}`)
		id := n.start("w", "long")
		n.await(id).Want(t, "status", "interrupted")

		// The journal has more than a hundred entries.
		tallyAfterRestart := func() harness.Value {
			t.Helper()
			n.Kill()
			n.Restart()
			tally := n.Call("run.trace", harness.Params{"id": id, "tally": true})
			n.Call("run.trace", harness.Params{"id": id, "from": 99_999}).Want(t, "items/0/step", "count#100000")
			if read := n.entriesRead(t); read > 10 {
				t.Errorf("a tally and a page of the trace read %d entries", read)
			}
			return tally.Want(t, "input/tag", "long", "steps/0/outcomes/ok", "100000", "steps/0/last_seq", "99999")
		}
		tallyAfterRestart().Want(t, "trace_count", "100000", "steps/1/active/interrupted", "1")
		n.Call("run.resume", harness.Params{"id": id}).Want(t, "output", "100000")
		tallyAfterRestart().Want(t, "trace_count", "100001", "steps/1/count", "1", "steps/1/active", "null")
	})
}
