package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const crashTimeout = 2 * time.Minute

// crashRig is a host with the source s. Its tools send and read answer at once, hold and
// peek when the test says so, and lose never does. Read and peek are idempotent.
type crashRig struct {
	*host
	source *goSource
	held   chan crashCall
}

// crashCall is a call in flight.
type crashCall struct {
	capability.Call
	ctx    context.Context
	result chan capability.Result
}

func (c crashCall) finish() { c.result <- capability.Result{Output: c.Input} }

func (c crashCall) fail() {
	c.result <- capability.Failed(capability.Answered, capability.CallFailed, "no")
}

func crashSetUp(t *testing.T, tune ...func(*core.Options)) *crashRig {
	r := &crashRig{held: make(chan crashCall, 1000)}
	lose := func(context.Context, capability.Call) capability.Result {
		return capability.Failed(capability.Unanswered, capability.ConnectionLost, "the line broke")
	}
	hold := func(ctx context.Context, call capability.Call) capability.Result {
		c := crashCall{call, ctx, make(chan capability.Result, 1)}
		r.held <- c
		select {
		case result := <-c.result:
			return result
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return lose(ctx, call)
	}
	r.source = newSource(tool{name: "send"}, tool{name: "read", idempotent: true},
		tool{name: "hold", do: hold}, tool{name: "peek", do: hold, idempotent: true}, tool{name: "lose", do: lose})
	r.host = newHost(t, map[string]capability.Source{"s": r.source}, tune...)
	return r
}

func crashLocal(o *core.Options) { o.Background = false }

func crashSlots(n int) func(*core.Options) {
	return func(o *core.Options) { o.Limits.MaxActiveRuns = n }
}

// beside opens the store again, as another process would.
func (r *crashRig) beside(tune ...func(*core.Options)) *crashRig {
	other := &host{t: r.t, dir: r.dir, sources: r.sources, options: r.options}
	for _, f := range tune {
		f(&other.options)
	}
	other.start()
	return &crashRig{other, r.source, r.held}
}

// through starts the host again, with ports that the test has changed.
func (r *crashRig) through(change func(*record.Store)) {
	r.stop()
	r.start(change)
}

// crash takes the store from the host and then stops it, which leaves the store as a kill would.
func (r *crashRig) crash() {
	_ = r.db.Close()
	r.stopWithoutGrace()
}

func (r *crashRig) stopWithoutGrace() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = r.api.Close(ctx)
	r.stop()
}

// deploy publishes the steps as the workflow name, whose input is any object.
func (r *crashRig) deploy(name, steps string) string {
	r.t.Helper()
	return r.publish(fmt.Sprintf(`{"name": %q, "input_schema": {"type": "object", "additionalProperties": true}, "steps": [%s]}`, name, steps))
}

// begin starts a run and returns its id at once.
func (r *crashRig) begin(deployment string) string {
	r.t.Helper()
	return r.do("run.start", object{"deployment": deployment, "wait_seconds": 0}).text("/id")
}

func (r *crashRig) inspect(id string) reply {
	r.t.Helper()
	return r.do("run.inspect", object{"id": id})
}

// settled waits for a run to end or be interrupted, and expects the status.
func (r *crashRig) settled(id, status string) reply {
	r.t.Helper()
	return r.do("run.inspect", object{"id": id, "wait_seconds": crashTimeout.Seconds()}).is("/status", `"`+status+`"`)
}

// resume answers the run's one interrupt, and doesn't wait.
func (r *crashRig) resume(id, outcome, payload string) {
	r.t.Helper()
	r.do("run.resume", object{"id": id, "outcome": outcome, "payload": json.RawMessage(payload), "wait_seconds": 0})
}

// next returns the next call of hold or peek.
func (r *crashRig) next() crashCall {
	r.t.Helper()
	select {
	case call := <-r.held:
		return call
	case <-time.After(crashTimeout):
		r.t.Fatal("no call came")
		return crashCall{}
	}
}

// wantCalls takes the steps of all calls so far, in order.
func (r *crashRig) wantCalls(steps string) {
	r.t.Helper()
	if got := r.source.called(); !slices.Equal(got, strings.Fields(steps)) {
		r.t.Fatalf("the calls were %v, want %s", got, steps)
	}
}

// eventually polls for what a host brings about without telling anyone.
func (r *crashRig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(crashTimeout); !holds(); <-time.After(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// crashResult is how one of several racing operations ended. Its code is empty for a reply.
type crashResult struct {
	reply
	code string
}

func crashRace(operations ...func() (reply, *diag.Error)) []crashResult {
	results, gun := make([]crashResult, len(operations)), make(chan struct{})
	var racers sync.WaitGroup
	for i, operation := range operations {
		racers.Go(func() {
			<-gun
			r, err := operation()
			if results[i].reply = r; err != nil {
				results[i].code = err.Code
			}
		})
	}
	close(gun)
	racers.Wait()
	return results
}

func (r *crashRig) racer(operation string, params any) func() (reply, *diag.Error) {
	return func() (reply, *diag.Error) { return r.try(operation, params) }
}

// crashJournal lets a test see, or fail, each commit and read.
type crashJournal struct {
	record.Journal
	commit func(record.Commit) error
	read   func() error
}

func (j crashJournal) Commit(ctx context.Context, c record.Commit) error {
	if j.commit != nil {
		if err := j.commit(c); err != nil {
			return err
		}
	}
	return j.Journal.Commit(ctx, c)
}

func (j crashJournal) Read(ctx context.Context, run string, from int, yield func(record.Entry) bool) error {
	if j.read != nil {
		if err := j.read(); err != nil {
			return err
		}
	}
	return j.Journal.Read(ctx, run, from, yield)
}
