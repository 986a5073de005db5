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
	// progressSeconds is the time between two notifications.
	progressSeconds = 1.0
)

// waitOf returns how long a call asks to wait for a run: 0 if there will be
// none, or if the operation will refuse the number.
func waitOf(operation string, params jsontext.Value) float64 {
	if operation == "publish" && isAbsent(member(params, "input")) {
		return 0
	}
	asked := member(params, waitParam)
	if operation != "run.inspect" && isAbsent(asked) {
		return defaultWaitSeconds
	}
	return secondsOf(asked)
}

func isAbsent(param jsontext.Value) bool { return param == nil || param.Kind() == jsontext.KindNull }

// invokeWithProgress does the operation once, with a short wait, and spends the
// rest of the wait on run.inspect, with a notification before each. Its reply is
// the one that the operation would have given after the whole wait.
func (f *Front) invokeWithProgress(
	ctx context.Context, request *mcp.CallToolRequest, operation string, params jsontext.Value,
) (jsontext.Value, error) {
	began := time.Now()
	wait := waitOf(operation, params)
	first, err := f.invoke(ctx, operation, setMember(params, waitParam, encode(progressSeconds)))
	if err != nil {
		return nil, err
	}
	run := first
	if operation == "publish" {
		run = member(first, "run")
	}
	if !isUnderWay(run) {
		return first, nil
	}
	inspect := inspectParams(run, params)
	reply := first
	for round := 1.0; isUnderWay(run); round++ {
		// A server that is stopping answers at once, so each round counts in full however short it was.
		spent := max(round*progressSeconds, time.Since(began).Seconds())
		if spent >= wait {
			break
		}
		notifyProgress(ctx, request, round, run)
		nextWait := min(wait-spent, progressSeconds)
		run, err = f.invoke(ctx, "run.inspect", setMember(inspect, waitParam, encode(nextWait)))
		if err != nil && operation == "run.inspect" {
			return nil, err
		}
		if err != nil {
			return reply, nil // The run has started, so its caller needs its id more than this error.
		}
		reply = run
		if operation == "publish" {
			reply = withRun(first, run)
		}
	}
	return reply, nil
}

// inspectParams returns the parameters of a run.inspect that shows a run as the call's own params asked.
func inspectParams(run, params jsontext.Value) jsontext.Value {
	inspect := setMember(jsontext.Value("{}"), "id", member(run, "id"))
	inspect = setMember(inspect, "full", member(params, "full"))
	return setMember(inspect, "path", member(params, "path"))
}

// withRun puts a later summary of its run into the reply of publish, which gives the run's next actions as its own.
func withRun(published, run jsontext.Value) jsontext.Value {
	const nextActions = "next_actions"
	published = setMember(published, "run", setMember(run, nextActions, nil))
	return setMember(published, nextActions, member(run, nextActions))
}

// isUnderWay reports whether a run goes on by itself: it has not ended, and waits for no answer.
func isUnderWay(run jsontext.Value) bool {
	return slices.Contains([]string{`"queued"`, `"running"`, `"waiting"`}, string(member(run, "status")))
}

// notifyProgress gives the round as the progress, since that must rise each time and a run's steps need not.
func notifyProgress(ctx context.Context, request *mcp.CallToolRequest, round float64, run jsontext.Value) {
	var state struct {
		ID, Status string
		Steps      int `json:"trace_count"`
	}
	_ = json.Unmarshal(run, &state) // It is core's own reply.
	progress := &mcp.ProgressNotificationParams{
		ProgressToken: request.Params.GetProgressToken(),
		Progress:      round,
		Message:       fmt.Sprintf("%s is %s; steps done: %d", state.ID, state.Status, state.Steps),
	}
	_ = request.Session.NotifyProgress(ctx, progress) // The call's answer doesn't depend on it.
}
