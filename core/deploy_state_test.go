package core_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// seenFlow adds an id to those seen. With input.passes it then loops, and asks.
const seenFlow = `{"name": "seen", "state_schema": {"properties": {
		"seen": {"type": "array", "items": {"type": "string"}, "reducer": "union", "persist": true, "max_items": 100000},
		"runs": {"type": "integer", "reducer": "add", "persist": true, "default": 100, "maximum": 1000},
		"here": {"type": "integer"}}},
	"steps": [
		{"id": "loop", "foreach": "${lists.range(input.?passes.orValue(0))}", "steps": [{"id": "pass", "value": "${size(state.seen)}"}]},
		{"id": "ask", "if": "${has(input.passes)}", "interrupt": {"message": "?"}},
		{"id": "note", "value": "${input.id in state.seen}", "set": {"seen": "${input.id}", "runs": 1}}],
	"output": ["${size(state.seen)}", "${steps.note}"]}`

func manyIDs(prefix string, count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprintf("%s-%020d", prefix, i)
	}
	return ids
}

// newSeenHost deploys seenFlow, which has seen that many ids.
func newSeenHost(t testing.TB, count int) *host {
	h := newHost(t, map[string]capability.Source{})
	h.do("deploy.state", object{"id": h.publish(seenFlow), "set": object{"seen": manyIDs("old", count)}})
	return h
}

func (h *host) startSeen(input object) reply {
	return h.do("run.start", object{"deployment": "seen.default", "input": input})
}

func TestDeployStateShowsSetsAndClears(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	id := h.publish(seenFlow)
	h.do("deploy.state", object{"id": id}).is("/state", `{}`)
	h.do("deploy.state", object{"id": id, "set": object{"seen": []string{"a"}, "runs": 7}}).is("/state", `{"seen": ["a"], "runs": 7}`)
	h.startSeen(object{"id": "a"}).is("/output", `[1, true]`)
	h.do("deploy.state", object{"id": id, "clear": []string{"runs"}}).is("/state", `{"seen": ["a"]}`)
	h.startSeen(object{"id": "b"})

	for params, message := range map[string]string{
		`"set": {"runs": 1001}`:                   "runs: must be at most 1000",
		`"set": {"runs": 1, "seen": [1]}`:         "seen: ",
		`"set": {"sen": []}`:                      `did you mean "seen"`,
		`"set": {"here": 1}`:                      `persists no "here"`,
		`"set": {"runs": 1}, "clear": ["nosuch"]`: `persists no "nosuch"`,
		`"set": {"runs": 1}, "clear": ["runs"]`:   "in both",
		`"set": [1]`:                              "object",
	} {
		h.refused("deploy.state", `{"id": "seen.default", `+params+`}`, diag.InvalidParams, message)
	}
	h.refused("deploy.state", object{"id": id, "set": object{"seen": manyIDs("x", 100_001)}}, diag.InvalidParams, "max_items")
	h.refused("deploy.state", object{"id": "nosuch"}, diag.NotFound)
	h.do("deploy.state", object{"id": id}).is("/state", `{"seen": ["a", "b"], "runs": 101}`)
}

func TestDeployStateRepairsADeploymentWhoseStateNoLongerFits(t *testing.T) {
	t.Parallel()
	h := newSeenHost(t, 1)
	h.startSeen(object{"id": "a"})
	h.do("draft.create", `{"id": "d", "workflow": {"name": "seen", "steps": [{"id": "a", "value": 1}],
		"state_schema": {"properties": {"runs": {"type": "string", "persist": true}}}}}`)
	h.do("draft.save", `{"id": "d"}`)
	h.do("deploy.save", `{"id": "seen.default", "artifact": "seen"}`).says("/diagnostics/0/message", "deploy.state")
	h.do("deploy.state", `{"id": "seen.default", "set": {"runs": "many"}, "clear": ["seen"]}`).is("/state", `{"runs": "many"}`)
	h.startSeen(object{}).is("/status", `"completed"`)
}

// hookedJournal shows each commit to a hook before it makes it.
type hookedJournal struct {
	record.Journal
	before func(c record.Commit)
}

func (j hookedJournal) Commit(ctx context.Context, c record.Commit) error {
	j.before(c)
	return j.Journal.Commit(ctx, c)
}

func (h *host) restartWithHook(before func(c record.Commit)) {
	h.stop()
	h.start(func(s *record.Store) { s.Journal = hookedJournal{Journal: s.Journal, before: before} })
}

func TestARunKeepsTheVersionOfALargeStateThatItStartedFrom(t *testing.T) {
	t.Parallel()
	h := newSeenHost(t, 10_000)
	var snapshotBytes, journalBytes atomic.Int64
	h.restartWithHook(func(c record.Commit) {
		snapshotBytes.Add(int64(len(c.Snapshot)))
		for _, entry := range c.Entries {
			journalBytes.Add(int64(len(entry.Data)))
		}
	})
	h.startSeen(object{"id": "first"}).is("/output", `[10001, false]`)
	replayed := h.startSeen(object{"id": "later", "passes": 0}).text("/id")
	fromSnapshot := h.startSeen(object{"id": "first", "passes": 100}).text("/id")
	if s, j := snapshotBytes.Load(), journalBytes.Load(); s == 0 || s+j > 50_000 {
		t.Errorf("beside a state of 270,000 bytes, the snapshots have %d bytes and the journals %d", s, j)
	}
	h.startSeen(object{"id": "later"}).is("/output", `[10002, false]`)
	h.do("deploy.state", object{"id": "seen.default", "set": object{"seen": manyIDs("other", 20_000)}})
	h.do("deploy.delete", `{"id": "seen.default", "confirm": true}`)

	h.restart()
	h.do("run.resume", object{"id": replayed}).is("/output", `[10002, false]`)
	h.do("run.resume", object{"id": fromSnapshot}).is("/output", `[10001, true]`)
	h.do("run.trace", object{"id": fromSnapshot, "full": true, "limit": 1}).is("/items/0/output", `10001`)
	h.do("draft.create", object{"id": "d", "workflow": seenFlow})
	h.do("draft.test", object{"id": "d", "replay": replayed}).is("/output", `[10002, false]`)
	// A rerun starts from the state as it is now, and the deployment has none.
	h.do("run.rerun", object{"id": replayed, "confirm": true}).is("/output", `[1, false]`)
}

func TestARunStartsThoughTheVersionThatItReadIsGone(t *testing.T) {
	t.Parallel()
	h := newSeenHost(t, 1000)
	var replaced atomic.Bool
	h.restartWithHook(func(record.Commit) {
		if !replaced.Swap(true) {
			h.do("deploy.state", object{"id": "seen.default", "set": object{"seen": manyIDs("other", 2000)}})
		}
	})
	h.startSeen(object{"id": "a"}).is("/output", `[2001, false]`)
}

func TestAWriteThatComesBetweenTheReadOfALargeStateAndItsCommitIsKept(t *testing.T) {
	t.Parallel()
	h := newSeenHost(t, 1000)
	// The second host stands for another node.
	other := &host{t: t, dir: h.dir, sources: h.sources, options: h.options}
	other.start()
	var interfered atomic.Bool
	h.restartWithHook(func(c record.Commit) {
		if c.StateRow != nil && !interfered.Swap(true) {
			other.startSeen(object{"id": "theirs"})
		}
	})
	h.startSeen(object{"id": "ours"}).is("/output", `[1001, false]`)
	h.do("deploy.state", `{"id": "seen.default", "full": true}`).
		is("/state/seen/1000", `"theirs"`).is("/state/seen/1001", `"ours"`).is("/state/runs", `102`)
}

func TestConcurrentRunsLoseNoWriteWhileTheStateGrowsLarge(t *testing.T) {
	t.Parallel()
	h := newSeenHost(t, 60)
	var starts errgroup.Group
	starts.SetLimit(8)
	for _, id := range manyIDs("new", 60) {
		starts.Go(func() error {
			if _, err := h.try("run.start", object{"deployment": "seen.default", "input": object{"id": id}}); err != nil {
				return err
			}
			return nil
		})
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}
	h.startSeen(object{"id": "last"}).is("/output", `[121, false]`)
	h.do("deploy.inspect", `{"id": "seen.default"}`).is("/state/runs", `161`)
}

// The released wf stored every state whole, as a store without the port States still does.
func TestALargeStateThatWasStoredWholeGoesOn(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	h.stop()
	h.start(func(s *record.Store) { s.States = nil })
	h.run(`{"name": "seen", "steps": [{"id": "a", "set": {"seen": "${lists.range(2000).map(i, string(i))}"}}],
		"state_schema": {"properties": {"seen": {"reducer": "union", "persist": true}}}}`, `{}`)
	waiting := h.run(seenFlow, `{"id": "waiting", "passes": 100}`).text("/id")
	h.refused("deploy.state", `{"id": "seen.default", "clear": ["seen"]}`, diag.Unavailable)

	h.restart()
	h.startSeen(object{"id": "7"}).is("/output", `[2000, true]`)
	h.do("run.resume", object{"id": waiting}).is("/output", `[2001, false]`)
	h.startSeen(object{"id": "waiting"}).is("/output", `[2001, true]`)
}

func TestAChangeOfStateLeavesWhatARunWroteMeanwhile(t *testing.T) {
	t.Parallel()
	for _, count := range []int{1, 5000} { // The second is a large state.
		h := newSeenHost(t, count)
		change := func(members string) string { return `{"id": "seen.default", ` + members + `}` }
		h.startSeen(object{"id": "a"})
		h.refused("deploy.state", change(`"set": {"runs": 1}, "if_state": {}`), diag.Conflict)
		h.refused("deploy.state", change(`"clear": ["runs"], "if_state": {"runs": 100}`), diag.Conflict)
		h.refused("deploy.state", change(`"set": {"runs": 1, "seen": []}, "if_state": {"runs": 101, "seen": []}`), diag.Conflict)
		h.do("deploy.state", change(`"clear": ["runs"], "if_state": {"runs": 101.0, "seen": []}`))
		h.do("deploy.state", change(`"set": {"runs": 1}, "if_state": {}, "full": true`)).
			is("/state/runs", `1`).is(fmt.Sprint("/state/seen/", count), `"a"`)
	}
}
