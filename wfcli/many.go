package wfcli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// runsPerRequest keeps each request for many runs short, so that progress shows and Ctrl-C acts soon.
const runsPerRequest = 100

// plainProgressInterval is the least time between two lines of progress where standard error is no terminal.
const plainProgressInterval = 5 * time.Second

func actsOnManyRuns(op core.Operation) bool {
	return op.Name == "run.rerun_many" || op.Name == "run.cancel_many"
}

// manyResult is the reply of an operation on many runs, or the sum of several.
type manyResult struct {
	Done      int               `json:"done"`
	Skipped   []json.RawMessage `json:"skipped"`
	Started   []string          `json:"started,omitempty"`
	Remaining []string          `json:"remaining,omitempty"`
}

// invokeInBatches does an operation on many runs through several requests. The first selects the runs,
// and the others name them. What has been done is returned with an error too.
func (t *target) invokeInBatches(stopped context.Context, op core.Operation, params object.Object) (json.RawMessage, error) {
	limit := math.MaxInt
	if given, err := strconv.Atoi(string(params.Get("limit"))); err == nil {
		limit = given
	}
	sum := manyResult{Skipped: []json.RawMessage{}}
	if err := t.invokeBatch(op, params.With("limit", object.Encode(min(limit, runsPerRequest))), &sum); err != nil {
		return nil, err
	}

	line := newCounter()
	defer line.erase()
	settings := object.Object{}.With("confirm", params.Get("confirm")).With("latest", params.Get("latest")).With("undo", params.Get("undo"))
	for sum.Done < limit && len(sum.Remaining) > 0 {
		if stopped.Err() != nil {
			return object.Encode(sum), diag.Errorf(diag.Unavailable, "stopped; repeat the command to take the remaining runs")
		}
		left := min(limit-sum.Done, len(sum.Remaining))
		line.show(fmt.Sprintf("%d of %d runs: %d done, %d skipped", sum.taken(), sum.taken()+left, sum.Done, len(sum.Skipped)))
		ids := sum.Remaining[:min(runsPerRequest, left)]
		rest := sum.Remaining[len(ids):]
		err := t.invokeBatch(op, settings.With("ids", object.Encode(ids)), &sum)
		if err != nil {
			return object.Encode(sum), err
		}
		sum.Remaining = rest
	}
	if t.local {
		return object.Encode(sum), t.advanceAll(stopped, sum.Started, line)
	}
	return object.Encode(sum), nil
}

func (r *manyResult) taken() int { return r.Done + len(r.Skipped) }

// invokeBatch makes one request, and adds its reply to sum.
func (t *target) invokeBatch(op core.Operation, params object.Object, sum *manyResult) error {
	reply, err := t.Invoke(t.ctx, op.Name, params.JSON())
	if err != nil {
		return err
	}
	var batch manyResult
	if err := json.Unmarshal(reply, &batch); err != nil {
		return err
	}
	sum.Done += batch.Done
	sum.Skipped = append(sum.Skipped, batch.Skipped...)
	sum.Started = append(sum.Started, batch.Started...)
	sum.Remaining = batch.Remaining
	return nil
}

// advanceAll waits until each run has ended or is interrupted. Without a server, nothing else would advance them.
func (t *target) advanceAll(stopped context.Context, ids []string, line *counter) error {
	for i := 0; i < len(ids); {
		line.show(fmt.Sprintf("%d of %d new runs have ended or are interrupted", i, len(ids)))
		reply, err := t.call("run.inspect", fields{"id": ids[i], waitParam: json.RawMessage(shortWait)})
		if stopped.Err() != nil {
			return diag.Errorf(diag.Unavailable, "stopped; the unfinished runs stand still until a server runs on this store")
		}
		if err != nil {
			return err
		}
		if !isUnderWay(object.Parse(reply)) {
			i++
		}
	}
	return nil
}

// hasRunsLeft reports whether a run was skipped that still needs what was asked for.
func hasRunsLeft(reply object.Object) bool {
	return slices.ContainsFunc(reply.List("skipped"), func(run json.RawMessage) bool {
		return object.Parse(run).Text("code") != diag.Conflict
	})
}

// counter shows progress on standard error: in one line on a terminal, and else in a new line now and then.
type counter struct {
	overwrites bool
	shownAt    time.Time
}

func newCounter() *counter {
	return &counter{overwrites: supportsEscapes(os.Stderr)}
}

func (c *counter) show(text string) {
	switch {
	case c.overwrites:
		fmt.Fprint(os.Stderr, eraseLine()+printerFor(os.Stderr).Progress("wf:", text))
	case time.Since(c.shownAt) >= plainProgressInterval:
		fmt.Fprintln(os.Stderr, "wf:", text)
		c.shownAt = time.Now()
	}
}

func (c *counter) erase() {
	if c.overwrites {
		fmt.Fprint(os.Stderr, eraseLine())
	}
}
