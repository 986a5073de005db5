package mcpfront

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	waitParam = "wait_seconds"
	// defaultWaitSeconds is core's, for every operation but run.inspect.
	defaultWaitSeconds = 25
	// sliceSeconds is the time between two notifications.
	sliceSeconds = 1.0
)

// waitOf returns how long a call asks to wait for a run: 0 if there will be
// none, or if the operation will refuse the number.
func waitOf(operation string, params jsontext.Value) float64 {
	switch asked := member(params, waitParam); {
	case operation == "publish" && isAbsent(member(params, "input")):
		return 0
	case operation != "run.inspect" && isAbsent(asked):
		return defaultWaitSeconds
	default:
		return secondsOf(asked)
	}
}

func isAbsent(param jsontext.Value) bool { return param == nil || param.Kind() == jsontext.KindNull }

// follow does the operation once, with a short wait, and spends the rest of
// the wait on run.inspect, with a notification before each.
func (f *Front) follow(ctx context.Context, request *mcp.CallToolRequest, operation string, params jsontext.Value) (jsontext.Value, error) {
	began, wait := time.Now(), waitOf(operation, params)
	first, err := f.invoke(ctx, operation, setMember(params, waitParam, encode(sliceSeconds)))
	run := first
	if operation == "publish" {
		run = member(first, "run")
	}
	if err != nil || !underWay(run) {
		return first, err
	}
	inspect := setMember(jsontext.Value("{}"), "id", member(run, "id"))
	inspect = setMember(setMember(inspect, "full", member(params, "full")), "path", member(params, "path"))
	reply := first
	// Counting the slices too ends the loop on a server that is stopping, and answers at once.
	for slice := 1.0; underWay(run); slice++ {
		left := wait - max(slice*sliceSeconds, time.Since(began).Seconds())
		if left <= 0 {
			break
		}
		notify(ctx, request, slice, run)
		run, err = f.invoke(ctx, "run.inspect", setMember(inspect, waitParam, encode(min(left, sliceSeconds))))
		if err != nil && operation != "run.inspect" {
			return reply, nil // The run has started, so its caller needs its id more than this error.
		}
		if reply = run; operation == "publish" { // It gives the run's next actions as its own.
			const next = "next_actions"
			reply = setMember(setMember(first, "run", setMember(run, next, nil)), next, member(run, next))
		}
	}
	return reply, err
}

func underWay(run jsontext.Value) bool {
	return slices.Contains([]string{`"queued"`, `"running"`, `"waiting"`}, string(member(run, "status")))
}

// notify counts slices, since progress must rise each time and a run's steps need not.
func notify(ctx context.Context, request *mcp.CallToolRequest, slice float64, run jsontext.Value) {
	var state struct {
		ID, Status string
		Steps      int `json:"trace_count"`
	}
	_ = json.Unmarshal(run, &state)                                          // It is core's own reply.
	_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ // The answer doesn't depend on it.
		ProgressToken: request.Params.GetProgressToken(), Progress: slice,
		Message: fmt.Sprintf("%s is %s; steps done: %d", state.ID, state.Status, state.Steps),
	})
}
