package python

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

func TestTheWorkerPersistsAndKeepsValuesExact(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	f.gives("count", `{}`, `{"result":1}`)
	f.gives("count", `{}`, `{"result":2}`)
	input := "{\n\"value\": [9007199254740993, -9223372036854775808, 0.1, \"a\\u0000é\\n\u2028😀\", null]}"
	f.gives("echo", input, input)
	first := f.list()
	if f.list() != first {
		t.Error("an unchanged listing has a new pointer")
	}
}

func TestASlowFunctionBlocksNoOther(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	slow := f.begin(t.Context(), "wait")
	var calls sync.WaitGroup
	for i := range 200 {
		calls.Go(func() {
			input := fmt.Sprintf(`{"value":%d}`, i)
			if result := f.call("echo", input); string(result.Output) != input {
				t.Errorf("echo(%s) gave %s, %v", input, result.Output, result.Error)
			}
		})
	}
	calls.Wait()
	f.output("release", `{}`)
	sameJSON(t, (<-slow).Output, `{"result":"released"}`)
}

func TestOutputGoesToTheLog(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	f.gives("noisy", `{}`, `{"result":""}`)
	for _, text := range []string{"printed é", "forged", "from a child", "source=test"} {
		f.logs(text)
	}
}

func TestFailuresAreAnswers(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	pid := f.output("pid", `{}`)
	result := f.call("fail", `{}`)
	failed(t, result, capability.Answered, capability.CallFailed, "KeyError: 'no such row'")
	var data struct{ Type, Traceback string }
	must(t, json.Unmarshal(result.Error.Data, &data))
	contains(t, data.Traceback, `unruly.py", line `, "raise KeyError(")
	if data.Type != "KeyError" || strings.Contains(data.Traceback, "<wf>") {
		t.Errorf("the data is %+v", data)
	}
	failed(t, f.call("leave", `{}`), capability.Answered, capability.CallFailed, "SystemExit: 2")
	failed(t, f.call("leave_async", `{}`), capability.Answered, capability.CallFailed, "SystemExit: 2")
	failed(t, f.call("absent", `{}`), capability.Answered, diag.CapabilityMissing, "absent")
	for kind, want := range map[string]string{
		"nan": "/a/0: JSON has no number NaN", "object": "/a: a value of type object", "bytes": "type bytes",
		"loop": "contains itself", "huge": "64 bits", "surrogate": "surrogate", "keys": "two keys",
	} {
		failed(t, f.call("bad", `{"kind":"`+kind+`"}`), capability.Answered, "invalid_output", want)
	}
	fitting := testLimit - len(`{"result":""}`)
	f.output("text", fmt.Sprintf(`{"size":%d}`, fitting))
	failed(t, f.call("text", fmt.Sprintf(`{"size":%d}`, fitting+1)), capability.Answered, diag.TooLarge, "max_value_bytes")
	f.gives("pid", `{}`, pid)
}

func TestADeadWorkerIsReplaced(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	listing := f.list()
	other := f.begin(t.Context(), "wait")
	failed(t, f.call("die", `{}`), capability.Unanswered, capability.ConnectionLost, "exit status 3", "last words")
	failed(t, <-other, capability.Unanswered, capability.ConnectionLost)
	f.gives("count", `{}`, `{"result":1}`)
	if f.list() != listing {
		t.Error("the listing changed with the worker")
	}
}

func TestACallThatNoWorkerTookGoesToTheNext(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	f.gives("count", `{}`, `{"result":1}`)
	must(t, f.snapshot().workers[0].process.Stdin.Close())
	f.gives("count", `{}`, `{"result":1}`)
}

func TestAHungFunctionDoesNotTakeTheSource(t *testing.T) {
	for _, name := range []string{"wait", "spin"} {
		t.Run(name, func(t *testing.T) {
			f := open(t, "testdata", "unruly", nil)
			ctx, cancel := context.WithCancel(t.Context())
			hung := f.begin(ctx, name)
			old := f.snapshot().workers[0]
			cancel()
			failed(t, <-hung, capability.Unanswered, capability.CallFailed)
			f.gives("count", `{}`, `{"result":1}`)
			ends(t, old)
		})
	}
}

func TestAnAsyncFunctionIsCancelled(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	ctx, cancel := context.WithCancel(t.Context())
	hung := f.begin(ctx, "wait_async")
	cancel()
	failed(t, <-hung, capability.Unanswered, capability.CallFailed)
	f.logs("cancelled")
	failed(t, f.Call(ctx, capability.Call{Capability: "count"}), capability.Unsent, capability.CallFailed)
	f.gives("count", `{}`, `{"result":1}`)
}

func TestCloseEndsEverything(t *testing.T) {
	f := open(t, "testdata", "unruly", nil)
	inFlight := f.begin(t.Context(), "wait")
	must(t, f.Close())
	failed(t, <-inFlight, capability.Unanswered, capability.ConnectionLost)
	failed(t, f.call("count", `{}`), capability.Unsent, diag.SourceUnavailable, "closed")
}

func TestTheEnvironmentIsMinimalAndSecretsAreHidden(t *testing.T) {
	t.Setenv("WF_TEST_SECRET", "swordfish-42")
	f := open(t, "testdata", "unruly", object{"env": object{"TOKEN": "${WF_TEST_SECRET}"}})
	f.gives("env", `{"name":"TOKEN"}`, `{"result":"swordfish-42"}`)
	f.gives("env", `{"name":"WF_TEST_SECRET"}`, `{"result":null}`)
	result := f.call("fail", `{"name":"TOKEN"}`)
	failed(t, result, capability.Answered, capability.CallFailed, "${WF_TEST_SECRET}")
	if text := string(marshal(t, result.Error)); strings.Contains(text, "swordfish") {
		t.Errorf("the secret shows in %s", text)
	}
}

func ends(t *testing.T, w *worker) {
	t.Helper()
	select {
	case <-w.ended:
	case <-time.After(testTimeout):
		t.Fatal("the worker is still running")
	}
}
