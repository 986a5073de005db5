package core_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/store"
)

// TestEveryFrozenStoreStillWorks opens the stores that earlier versions wrote. They
// are never changed. When the format does, add one: see docs/architecture.md.
func TestEveryFrozenStoreStillWorks(t *testing.T) {
	t.Setenv("WF_STORE_KEY", frozenKey)
	frozen, _ := filepath.Glob("testdata/stores/*")
	if len(frozen) == 0 {
		t.Fatal("there is no frozen store")
	}
	for _, dir := range frozen {
		t.Run(filepath.Base(dir), func(t *testing.T) { crashThaw(t, dir, false) })
		t.Run(filepath.Base(dir)+" on PostgreSQL", func(t *testing.T) { crashThaw(t, dir, true) })
	}
}

// TestFreezeAStore writes a store of today's format, and keeps it if WF_FREEZE_STORE names a new directory.
func TestFreezeAStore(t *testing.T) {
	if onPostgres {
		t.Skip("a frozen store is made of files")
	}
	t.Setenv("WF_STORE_KEY", frozenKey)
	dir := cmp.Or(os.Getenv("WF_FREEZE_STORE"), filepath.Join(t.TempDir(), "frozen"))
	synctest.Test(t, func(t *testing.T) { crashFreeze(t, dir) })
	crashThaw(t, dir, false)
}

// The step long takes several entries, so that a change in how many steps ride in one shows.
const crashFrozenParent = `{"name": "parent",
	"input_schema": {"type": "object", "properties": {"mode": {"type": "string"}}, "required": ["mode"]},
	"state_schema": {"type": "object", "properties": {"seen": {"type": "array", "default": [], "reducer": "append", "persist": true}}},
	"steps": [
		{"id": "long", "foreach": "${lists.range(1200)}", "output": 0, "steps": [{"id": "skipped", "if": "${item < 0}", "value": 0}]},
		{"id": "first", "use": "s.send", "input": {"big": 9007199254740993, "text": "a\u0000é"}, "set": {"seen": ["${input.mode}"]}},
		{"id": "each", "foreach": [1, 2], "concurrency": 2, "steps": [{"id": "sub", "workflow": "child", "input": {"n": "${item}"}}]},
		{"id": "nap", "if": "${input.mode == 'waiting'}", "sleep": "1h"},
		{"id": "ask", "if": "${input.mode in ['interrupted', 'cancelled']}", "interrupt": {"message": "Go on?"}},
		{"id": "lose", "if": "${input.mode == 'in doubt'}", "use": "s.lose"},
		{"id": "hold", "if": "${input.mode in ['running', 'failed']}", "use": "s.hold"},
		{"id": "last", "use": "s.send"}],
	"output": {"first": "${steps.first}", "each": "${steps.each}"}}`

// crashFrozenRun starts the run whose key is the mode, or finds it.
func crashFrozenRun(r *crashRig, mode string, wait int) reply {
	r.t.Helper()
	return r.do("run.start", object{"deployment": "parent.default", "input": object{"mode": mode}, "idempotency_key": mode, "wait_seconds": wait})
}

func crashFreeze(t *testing.T, dir string) {
	r := crashSetUp(t, crashSlots(1))
	freezeUnattended(r)
	freezeLarge(r)
	freezePages(r)
	freezeFiles(r)
	freezeSteps(r)
	freezeSenders(r)
	freezeProjects(r)
	freezeWaits(r)
	r.do("source.add", `{"source": {"kind": "mcp", "id": "stored", "enabled": false, "transport": {"kind": "stdio", "command": "some-mcp-server"}}}`)
	r.do("draft.create", `{"id": "half", "workflow": {"name": "half", "steps": [{"id": "a", "use": "nothing.yet"}]}}`)
	r.deploy("child", `{"id": "read", "use": "s.read", "input": {"n": "${input.n}"}}`)
	r.publish(crashFrozenParent)
	for _, mode := range []string{"completed", "waiting", "interrupted", "in doubt"} {
		crashFrozenRun(r, mode, 1)
	}
	r.do("run.cancel", object{"id": crashFrozenRun(r, "cancelled", 1).text("/id")})
	failed := crashFrozenRun(r, "failed", 0).text("/id")
	r.next().fail()
	r.settled(failed, "failed")
	synctest.Wait() // A run's status can be read a moment before its place is free.
	rerun := r.rerun(object{"id": failed})
	r.next().fail()
	r.settled(rerun, "failed")
	synctest.Wait()
	crashFrozenRun(r, "running", 0)
	r.next()
	crashFrozenRun(r, "queued", 0)
	r.do("store.backup", object{"path": dir})
	r.crash()
}

// openFrozen returns a rig, which doesn't serve, on a copy of the store.
func openFrozen(t *testing.T, dir string, toPostgres bool) *crashRig {
	r := crashSetUp(t, crashLocal)
	r.stop()
	r.dir = filepath.Join(t.TempDir(), "store")
	if err := os.CopyFS(r.dir, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	if toPostgres {
		url := pgtest.URL(t)
		if _, err := store.Copy(t.Context(), storeFor(t, r.dir), url); err != nil {
			t.Fatal(err)
		}
		r.dir = t.TempDir()
		schemas.Store(r.dir, url)
	}
	r.start()
	return r
}

// crashThaw reads all of a copy of the store, and then drives each run to its end.
func crashThaw(t *testing.T, dir string, toPostgres bool) {
	r := openFrozen(t, dir, toPostgres)
	r.do("status", `{}`).is("/store/kind", map[bool]string{false: `"filesystem"`, true: `"postgres"`}[toPostgres])
	switch filepath.Base(dir) {
	case "v1":
		thawRuns(r, `"cancelled": 1, "completed": 1, "failed": 2`)
	case "v2", "v3", "v4":
		thawRuns(r, `"cancelled": 1, "completed": 4, "failed": 3`)
		thawUnattended(r)
	case "v5", "v6":
		if filepath.Base(dir) == "v6" {
			thawFiles(r)
		}
		thawLarge(r)
		thawPages(r)
		thawRuns(r, `"cancelled": 1, "completed": 8, "failed": 3`)
		thawUnattended(r)
	default:
		ended := `"cancelled": 1, "completed": 21, "failed": 4`
		if filepath.Base(dir) != "v7" {
			thawProjects(r)
			ended = `"cancelled": 1, "completed": 22, "failed": 4`
		}
		if !slices.Contains([]string{"v7", "v8", "v9"}, filepath.Base(dir)) {
			thawWaits(r)
			ended = `"cancelled": 2, "completed": 29, "failed": 4`
		}
		thawSteps(r)
		thawSenders(r)
		thawFiles(r)
		thawLarge(r)
		thawPages(r)
		thawRuns(r, ended)
		thawUnattended(r)
	}
}

// traceLength reads a whole trace, page by page.
func (r *crashRig) traceLength(id string) (count int) {
	for {
		page := r.do("run.trace", object{"id": id, "from": count, "limit": 100, "full": true})
		items, _ := page.at("/items").([]any)
		count += len(items)
		if len(items) == 0 || int64(count) == page.at("/trace_count") {
			return count
		}
	}
}

func thawRuns(r *crashRig, ended string) {
	t := r.t
	r.do("status", `{}`).is("/runs", `{"queued": 1, "running": 1, "waiting": 1, "interrupted": 2, `+ended+`}`)
	r.do("source.inspect", `{"id": "stored"}`).is("/origin", `"store"`).is("/status", `"disabled"`)
	r.do("draft.inspect", `{"id": "half"}`).is("/revision", `1`).is("/workflow/steps/0/use", `"nothing.yet"`)
	r.do("artifact.inspect", `{"id": "parent"}`).is("/workflow/steps/2/steps/0/version", `1`).is("/required_sources", `["s"]`)
	r.refused("artifact.delete", `{"id": "child", "confirm": true}`, diag.InUse, "parent")
	r.do("deploy.inspect", `{"id": "parent.default"}`).is("/status", `"runnable"`)
	for _, item := range r.do("run.list", `{}`).at("/items").([]any) {
		run := item.(object)
		if count := r.traceLength(run["id"].(string)); int64(count) != run["trace_count"] {
			t.Errorf("the trace of %v has %d items", run, count)
		}
	}
	ids := map[string]string{}
	for _, mode := range []string{"completed", "waiting", "interrupted", "in doubt", "cancelled", "failed", "running", "queued"} {
		ids[mode] = crashFrozenRun(r, mode, 0).text("/id")
	}
	asking := r.do("run.list", `{"asking": true}`)
	if got := []string{asking.text("/items/0/id"), asking.text("/items/1/id")}; asking.at("/items/2") != nil ||
		!slices.Contains(got, ids["interrupted"]) || !slices.Contains(got, ids["in doubt"]) {
		t.Errorf("the runs that ask are %s", asking.raw)
	}
	r.inspect(ids["interrupted"]).is("/waiting_for", `[{"kind": "answer"}]`)
	r.inspect(ids["failed"]).is("/error/code", `"call_failed"`).is("/error/step", `"hold"`)
	r.wantCalls("")

	complete := func(id string) {
		t.Helper()
		r.settled(id, "completed").is("/output", `{"first": {"big": 9007199254740993, "text": "a\u0000é"}, "each": [{"n": 1}, {"n": 2}]}`)
	}
	complete(ids["completed"])
	complete(ids["waiting"])
	r.resume(ids["interrupted"], "submitted", `{}`)
	complete(ids["interrupted"])
	for _, mode := range []string{"in doubt", "running"} {
		r.settled(ids[mode], "interrupted").is("/interrupts/0/kind", `"in_doubt"`)
		r.resume(ids[mode], "done", `{}`)
		complete(ids[mode])
	}
	rerun := r.rerun(object{"id": ids["failed"]})
	r.next().finish()
	complete(rerun)
	r.wantCalls("last last last last hold last")
	complete(ids["queued"])

	r.publish(`{"name": "parent", "steps": [{"id": "a", "value": "${state.seen}"}],
		"state_schema": {"type": "object", "properties": {"seen": {"type": "array", "default": [], "reducer": "append", "persist": true}}}}`)
	r.do("run.start", `{"deployment": "parent.default"}`).is("/output", `["completed", "waiting", "interrupted", "in doubt", "running", "failed", "queued"]`)
}
