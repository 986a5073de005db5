//go:build unix

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func publishFlow(t *testing.T, n node, workflow string) {
	t.Helper()
	n.Call("publish", `{"workflow": `+workflow+`}`).Want(t, "valid", "true")
}

func TestTwoOverlappingRunsLeaveTheirDeploymentRunnable(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n := serveNode(rig.project(`"sources": []`))
		publishFlow(t, n, `{"name": "once",
			"state_schema": {"properties": {"n": {"type": "integer", "reducer": "add", "maximum": 1, "persist": true}}},
			"steps": [{"id": "count", "set": {"n": 1}}, {"id": "ask", "interrupt": {"message": "?"}}]}`)
		start := func() harness.Params {
			return harness.Params{"id": n.Call("run.start", `{"deployment": "once.default"}`).At("id").String()}
		}
		first := start()
		second := start()
		n.Call("run.resume", first).Want(t, "status", "completed")
		n.Call("run.resume", second).Want(t, "status", "failed", "error/code", "invalid_state")
		n.Call("deploy.inspect", `{"id": "once.default"}`).Want(t, "status", "runnable", "state/n", "1")

		n.Call("deploy.state", `{"id": "once.default", "clear": ["n"]}`)
		n.Call("run.resume", start()).Want(t, "status", "completed")
	})
}

// storedBytes measures a store by its backup, which is SQLite files for either kind.
func storedBytes(t *testing.T, n node) (total int64) {
	dir := filepath.Join(t.TempDir(), "backup")
	n.Call("store.backup", harness.Params{"path": dir})
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			t.Fatal(err)
		}
		total += info.Size()
	}
	return total
}

func TestAListOfIDsSeenStaysBoundedAndARunWritesLittleOfIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		// The 100,000 ids take 3,000,001 bytes, so one more would fail a run if none were dropped.
		p := rig.project(`"limits": {"max_value_bytes": 3000020}`)
		n := serveNode(p)
		n.Token = p.AdminToken()
		publishFlow(t, n, `{"name": "unseen", "state_schema": {"properties": {
				"seen": {"type": "array", "items": {"type": "string"}, "reducer": "union", "persist": true, "max_items": 100000}}},
			"steps": [{"id": "new", "value": "${input.ids.filter(id, !(id in state.seen))}", "set": {"seen": "${steps.new}"}}],
			"output": ["${size(steps.new)}", "${size(state.seen)}"]}`)
		ids := make([]string, 100_010)
		for i := range ids {
			ids[i] = fmt.Sprintf("message-%019d", i)
		}
		offer := func(ids ...string) harness.Value {
			return n.Call("run.start", harness.Params{"deployment": "unseen.default", "input": harness.Params{"ids": ids}})
		}
		n.Call("deploy.state", harness.Params{"id": "unseen.default", "set": harness.Params{"seen": ids[:100_000]}})

		before := storedBytes(t, n)
		for _, id := range ids[100_000:] {
			offer(id, ids[50_000]).Want(t, "output", "[1,100000]")
		}
		if grown := storedBytes(t, n) - before; grown > 100_000 {
			t.Errorf("ten runs that each add an id have stored %d bytes", grown)
		}

		n.Kill()
		n.Restart()
		offer(ids[9], ids[10], ids[100_009]).Want(t, "output", "[1,100000]") // Only the first has been dropped.
	})
}

// A copy of the list for each item would take 6 GB. BenchmarkConcurrentItemsOnOneList in core measures the time.
func TestConcurrentItemsThatAppendAndReadShareTheList(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		p := rig.project(`"sources": []`)
		p.Write("w.json", `{"name": "w", "state_schema": {"properties": {"list": {"type": "array", "reducer": "append"}}}, "steps": [
			{"id": "fill", "set": {"list": "${lists.range(20000)}"}},
			{"id": "each", "foreach": "${lists.range(20000)}", "concurrency": 20000, "steps": [
				{"id": "add", "set": {"list": "${item}"}}, {"id": "read", "value": "${size(state.list)}"}]}],
			"output": ["${steps.each[19999]}", "${size(state.list)}"]}`)
		underOneGB := p.Command("sh", "-c", `ulimit -d 1048576 && exec wf publish w.json --input '{}' --local`)
		harness.Start(t, underOneGB).Wait().Reply(t, 0).Want(t, "run/output", "[20001,40000]")
	})
}
