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

// A short wait brings the run's id, or its progress, soon.
const shortWait, longWait = "1", "25"

// do invokes the operation, and follows the run that it sets going until that
// ends or is interrupted. A run's last known state is returned with an error too.
func (t *target) do(stopped context.Context, op core.Operation, params object.Object) (json.RawMessage, error) {
	input := params.Get("input")
	onlyDeploys := op.Name == "publish" && (input == nil || string(input) == "null")
	if !waitsOnRun(op) || onlyDeploys || params.Get(waitParam) != nil {
		return t.Invoke(t.ctx, op.Name, params.JSON())
	}
	started := time.Now()
	// A signal doesn't cut this call short: the user would not learn the run's id.
	first, err := t.Invoke(context.WithoutCancel(t.ctx), op.Name, params.With(waitParam, json.RawMessage(shortWait)).JSON())
	reply := object.Parse(first)
	run := runOf(op, reply)
	if err != nil || !underway(run) {
		return first, err
	}
	run, err = t.follow(stopped, run, params.Get("full"), started)
	if op.Name == "publish" {
		// It gives the run's next actions as its own.
		const next = "next_actions"
		return reply.With("run", run.With(next, nil).JSON()).With(next, run.Get(next)).JSON(), err
	}
	return run.JSON(), err
}

func (t *target) follow(stopped context.Context, run object.Object, full json.RawMessage, started time.Time) (object.Object, error) {
	live, wait := obeysEscapes(os.Stderr), longWait
	line := progress{target: t, started: started}
	if live {
		wait = shortWait
		defer fmt.Fprint(os.Stderr, eraseLine())
	}
	params := object.Object{}.With("id", run.Get("id")).With(waitParam, json.RawMessage(wait)).With("full", full).JSON()
	for underway(run) && stopped.Err() == nil {
		if live {
			line.show(run)
		}
		reply, err := t.Invoke(t.ctx, "run.inspect", params)
		switch {
		case err == nil:
			run = object.Parse(reply)
		case stopped.Err() == nil:
			return run, err
		}
	}
	return run, nil
}
