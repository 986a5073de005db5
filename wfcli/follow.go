package wfcli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/wfcli/internal/object"
)

const waitParam = "wait_seconds"

// How many seconds one request waits for a run. A short wait brings the run's id, or its progress, soon.
const (
	shortWait = "1"
	longWait  = "25"
)

// invokeAndFollow invokes the operation, and follows the run that it sets going until
// that ends or is interrupted. A run's last known state is returned with an error too.
func (t *target) invokeAndFollow(
	stopped context.Context, op core.Operation, params object.Object,
) (json.RawMessage, error) {
	if isConfirmed := string(params.Get("confirm")) == "true"; isConfirmed && actsOnManyRuns(op) {
		return t.invokeInBatches(stopped, op, params)
	}
	if !followsRun(op, params) {
		return t.Invoke(t.ctx, op.Name, params.JSON())
	}
	started := time.Now()
	firstParams := params.With(waitParam, json.RawMessage(shortWait))
	// A signal doesn't cut this call short: the user would not learn the run's id.
	first, err := t.Invoke(context.WithoutCancel(t.ctx), op.Name, firstParams.JSON())
	if err != nil {
		return nil, err
	}
	reply := object.Parse(first)
	run := runOf(op, reply)
	if !isUnderWay(run) {
		return first, nil
	}
	latest, err := t.follow(stopped, run, params.Get("full"), started)
	if skipped := run.Get("skipped"); skipped != nil { // Only the first reply says that no run was started.
		latest = latest.With("skipped", skipped)
	}
	return withRun(op, reply, latest).JSON(), err
}

// followsRun reports whether the command waits for a run without a time limit.
func followsRun(op core.Operation, params object.Object) bool {
	onlyDeploys := op.Name == "publish" && params.Get("input") == nil
	hasTimeLimit := params.Get(waitParam) != nil
	return waitsOnRun(op) && !onlyDeploys && !hasTimeLimit
}

// withRun returns the reply as it would have been with a later state of its run.
func withRun(op core.Operation, reply, run object.Object) object.Object {
	if op.Name != "publish" {
		return run
	}
	// publish gives the run's next actions as its own.
	const next = "next_actions"
	reply = reply.With("run", run.With(next, nil).JSON())
	return reply.With(next, run.Get(next))
}

// follow asks for the run until it is no longer under way, or stopped ends. It
// returns the last known state in any case. On a terminal it shows the progress.
func (t *target) follow(
	stopped context.Context, run object.Object, full json.RawMessage, started time.Time,
) (object.Object, error) {
	showsProgress := supportsEscapes(os.Stderr)
	wait := longWait
	if showsProgress {
		wait = shortWait
		defer fmt.Fprint(os.Stderr, eraseLine())
	}
	line := progress{target: t, started: started}
	params := object.Object{}.With("id", run.Get("id")).With(waitParam, json.RawMessage(wait)).With("full", full).JSON()
	for isUnderWay(run) && stopped.Err() == nil {
		if showsProgress {
			line.show(run)
		}
		reply, err := t.Invoke(t.ctx, "run.inspect", params)
		if err != nil {
			if stopped.Err() != nil {
				return run, nil // The signal has closed the target, which is no failure.
			}
			return run, err
		}
		run = object.Parse(reply)
	}
	return run, nil
}
