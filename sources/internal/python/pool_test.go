//go:build unix

package python

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

const pooledModule = `
import ctypes, os, time

VERSION = 1
if os.path.exists("broken"):
    raise RuntimeError("the port is taken")
while os.path.exists("slow"):
    time.sleep(0.01)

def version() -> int:
    return VERSION

def hold(tag: int) -> int:
    print(f"holding {tag}.")
    while not os.path.exists(f"go{tag}"):
        time.sleep(0.01)
    return os.getpid()

def spin(tag: int) -> None:
    # A call through PyDLL keeps the interpreter's lock.
    ctypes.PyDLL(None).system(b"echo holding %d.; while [ -e pooled.py ]; do sleep 0.1; done" % tag)

async def block(tag: int) -> int:
    return hold(tag)

async def version_async() -> int:
    return VERSION

def die() -> None:
    with open("deaths", "a") as log:
        log.write("x")
    os._exit(1)

registry = [version, hold, spin, block, version_async, die]
`

func openPool(t *testing.T, workers int) (f fixture, dir string) {
	dir = t.TempDir()
	save(t, dir, "pooled.py", pooledModule)
	return open(t, dir, "pooled", object{"workers": workers}), dir
}

// hold makes a call in the background, and returns once its function runs.
func (f fixture) hold(ctx context.Context, name string, tag int) <-chan capability.Result {
	f.t.Helper()
	result := make(chan capability.Result, 1)
	go func() {
		result <- f.Call(ctx, capability.Call{Capability: name, Input: fmt.Appendf(nil, `{"tag":%d}`, tag)})
	}()
	f.logs(fmt.Sprintf("holding %d.", tag))
	return result
}

// callBriefly is for a call that is expected to time out.
func (f fixture) callBriefly(name string) capability.Result {
	ctx, cancel := context.WithTimeout(f.t.Context(), 200*time.Millisecond)
	defer cancel()
	return f.Call(ctx, capability.Call{Capability: name})
}

func TestACallGoesToTheLeastBusyWorker(t *testing.T) {
	f, dir := openPool(t, 3)
	f.list()
	if len(f.permits) != 1 || f.Prepared("") {
		t.Errorf("after a listing there are %d processes, and Prepared is %v", len(f.permits), f.Prepared(""))
	}
	save(t, dir, "pooled.py", "raise SystemExit('the other workers must get the code of the first')")
	if failure := f.Prepare(t.Context(), ""); failure != nil || !f.Prepared("") {
		t.Fatalf("it is not prepared: %v", failure)
	}
	var held []<-chan capability.Result
	for tag := range 3 {
		held = append(held, f.hold(t.Context(), "hold", tag))
	}
	save(t, dir, "go1", "")
	freed := string((<-held[1]).Output)
	for range 3 {
		f.gives("hold", `{"tag":1}`, freed)
	}
	save(t, dir, "go0", "")
	save(t, dir, "go2", "")
	pids := map[string]bool{freed: true, string((<-held[0]).Output): true, string((<-held[2]).Output): true}
	if len(pids) != 3 {
		t.Errorf("three calls ran in %v", pids)
	}
}

func TestTheOtherWorkersServeWhileOneIsReplaced(t *testing.T) {
	f, dir := openPool(t, 2)
	f.gives("version", `{}`, `{"result":1}`)
	save(t, dir, "slow", "")
	failed(t, f.call("die", `{}`), capability.Unanswered, capability.ConnectionLost)
	f.gives("version", `{}`, `{"result":1}`)
	if !f.Prepared("") {
		t.Error("a source with a live worker is not prepared")
	}
	must(t, os.Remove(filepath.Join(dir, "slow")))
	must(t, f.startIf(t.Context(), startToFill, f.needsFill, f.fill))
	if live := f.snapshot().liveWorkers(); live != 2 {
		t.Errorf("there are %d workers", live)
	}
}

func TestAWorkerThatCannotStartLeavesTheCallsToTheOthers(t *testing.T) {
	f, dir := openPool(t, 2)
	f.list()
	save(t, dir, "broken", "")
	f.gives("version", `{}`, `{"result":1}`)
	f.logs("the port is taken")
	if f.needsFill() {
		t.Error("every call would start another process")
	}
}

func TestRefreshReplacesEveryWorker(t *testing.T) {
	f, dir := openPool(t, 2)
	f.gives("version", `{}`, `{"result":1}`)
	old := f.snapshot().workers
	save(t, dir, "pooled.py", pooledModule+"VERSION = 2\n")
	must(t, f.Refresh(t.Context()))
	f.hold(t.Context(), "hold", 0)
	must(t, f.startIf(t.Context(), startToFill, f.needsFill, f.fill))
	f.gives("version", `{}`, `{"result":2}`)
	for _, w := range old {
		ends(t, w)
	}
}

func TestACallBehindAStuckOneHasNotBegun(t *testing.T) {
	for stuck, behind := range map[string]string{"spin": "version", "block": "version_async"} {
		t.Run(stuck, func(t *testing.T) {
			f, _ := openPool(t, 1)
			f.hold(t.Context(), stuck, 0)
			patient := make(chan capability.Result, 1)
			go func() { patient <- f.call(behind, `{}`) }()
			failed(t, f.callBriefly(behind), capability.Unsent, capability.CallFailed, "had not begun")
			sameJSON(t, (<-patient).Output, `{"result":1}`)
		})
	}
}

func TestACallMovesFromAStalledWorkerToAnother(t *testing.T) {
	f, dir := openPool(t, 2)
	blocked := f.hold(t.Context(), "block", 0)
	f.hold(t.Context(), "hold", 1)
	stalled := f.snapshot().workers[0]
	f.gives("version_async", `{}`, `{"result":1}`)

	// The stalled worker keeps its state, and takes calls again once it is free.
	save(t, dir, "go0", "")
	pid := string((<-blocked).Output)
	f.gives("hold", `{"tag":0}`, pid)
	f.gives("version_async", `{}`, `{"result":1}`)
	if stalled.isRetired() {
		t.Error("the worker was retired")
	}
}

func TestNoCallRunsTwiceAsWorkersDie(t *testing.T) {
	const calls = 6
	f, dir := openPool(t, 1)
	results := make(chan capability.Result, calls)
	for range calls {
		go func() { results <- f.call("die", `{}`) }()
	}
	for range calls {
		failed(t, <-results, capability.Unanswered, capability.ConnectionLost, "ended during the call")
	}
	deaths, err := os.ReadFile(filepath.Join(dir, "deaths"))
	must(t, err)
	if len(deaths) > calls {
		t.Errorf("%d calls ran %d times", calls, len(deaths))
	}
}

func TestStuckWorkersAreBounded(t *testing.T) {
	f, dir := openPool(t, 1)
	var beside []<-chan capability.Result
	for tag := range 1 + maxExtraProcesses {
		// One call hangs, which retires the worker, and the other keeps its process.
		beside = append(beside, f.hold(t.Context(), "hold", tag))
		ctx, cancel := context.WithCancel(t.Context())
		hung := f.hold(ctx, "hold", 100+tag)
		cancel()
		<-hung
		<-f.snapshot().workers[0].retired
	}
	if f.Prepared("") {
		t.Error("it is prepared without a worker")
	}
	failed(t, f.callBriefly("version"), capability.Unsent, diag.SourceUnavailable, "9 processes")
	save(t, dir, "go0", "")
	if result := <-beside[0]; result.Error != nil {
		t.Error(result.Error.Message)
	}
	f.gives("version", `{}`, `{"result":1}`)
}

func TestABadNumberOfWorkersIsRefused(t *testing.T) {
	for _, workers := range []any{0, -1, 257, 1.5, "2"} {
		access, own := auth.New(nil, marshal(t, object{"module": "ops", "workers": workers}))
		_, problems := New(family.Setup{Settings: own, Auth: access})
		if len(problems) != 1 || problems[0].Path != "/workers" {
			t.Errorf("%v gave %v", workers, problems)
		}
	}
}
