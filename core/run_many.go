package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// An operation on many runs first selects them all, and then takes one after the other. So it never meets
// a run that it has started itself. It stores nothing of its own: a repeat sees in each run whether that is done.

// manyRuns is the part of a request that selects the runs to act on.
type manyRuns struct {
	runFilters
	IDs   []string `json:"ids,omitzero" jsonschema:"These runs, in place of filters"`
	Limit int      `json:"limit,omitzero" wf:"min=1" jsonschema:"Take only this many, and give the ids of the others as remaining"`
	confirmed
}

// excludeLaterRuns sets until to the present, unless it is given. The request that a refusal
// offers then takes no run that has started since the count, however often it is repeated.
func (r *manyRuns) excludeLaterRuns() {
	if !r.Confirm && r.IDs == nil && r.Until == "" {
		r.Until = time.Now().UTC().Format(time.RFC3339Nano)
	}
}

type manyReply struct {
	Done    int          `json:"done"`
	Skipped []skippedRun `json:"skipped"`
	// Started has the ids of the new runs.
	Started []string `json:"started,omitzero"`
	// Remaining has the runs that the limit has left out, in the order in which they would be taken.
	Remaining []string `json:"remaining,omitzero"`
}

type skippedRun struct {
	ID string `json:"id"`
	// Code and Reason are those of the error that the run has met.
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

type rerunManyRequest struct {
	manyRuns
	Latest bool `json:"latest,omitzero" jsonschema:"Use each deployment as it is now"`
}

// rerunMany takes the oldest run first, so that runs which take turns keep their order.
func (a *WorkflowApi) rerunMany(ctx context.Context, r rerunManyRequest) (manyReply, error) {
	if r.IDs == nil {
		r.Status = cmp.Or(r.Status, string(record.Failed))
	}
	r.excludeLaterRuns()
	ids, err := a.selectRuns(ctx, r.manyRuns, func(record.Run) bool { return true })
	if err != nil {
		return manyReply{}, err
	}
	err = r.require("run.rerun_many", paramsOf(r),
		"rerun %s, and skip each that has been rerun or would need confirm by itself", describeRuns(len(ids), r.Status))
	if err != nil {
		return manyReply{}, err
	}

	batch := rerunBatch{api: a, latest: r.Latest, unrunnable: map[string]error{}}
	result, err := a.forEachRun(ctx, ids, r.Limit, batch.rerun)
	result.Started = batch.started
	return result, err
}

// rerunBatch starts the reruns of one request.
type rerunBatch struct {
	api     *WorkflowApi
	latest  bool
	started []string
	// unrunnable remembers the deployments that can't run, since a source that is down may be slow to say so.
	unrunnable map[string]error
}

// rerun never confirms: the caller has agreed to a number of runs, and not to the risks of any one.
func (b *rerunBatch) rerun(ctx context.Context, old record.Run) error {
	next, err := b.api.admitter.NextRerun(ctx, old)
	if err == nil {
		return diag.Errorf(diag.Conflict, "it has been rerun as %s", next.ID)
	}
	if !errors.Is(err, record.ErrNotFound) {
		return err
	}
	pinnedTo := fmt.Sprint(old.Deployment, old.Artifact, old.Bindings)
	if err := b.unrunnable[pinnedTo]; err != nil {
		return err
	}

	single := rerunRequest{byID: byID{ID: old.ID}, Latest: b.latest, waiting: waiting{WaitSeconds: new(0.0)}}
	request, err := b.api.planRerun(ctx, single, old)
	if err != nil {
		return err
	}
	if !request.Judged.CanRun() {
		b.unrunnable[pinnedTo] = request.Judged.Refusal()
		return b.unrunnable[pinnedTo]
	}
	if last := request.Rerun.Last; last.ID != old.ID { // Another caller has come in between.
		return diag.Errorf(diag.Conflict, "it has been rerun as %s", last.ID)
	}
	run, err := b.api.startRerun(ctx, request)
	if err != nil {
		return err
	}
	b.started = append(b.started, run.ID)
	return nil
}

type cancelManyRequest struct {
	manyRuns
	Undo bool `json:"undo,omitzero" jsonschema:"First undo their steps"`
}

// cancelMany takes the newest run first, so that a queued run doesn't get the turn of one that is cancelled.
func (a *WorkflowApi) cancelMany(ctx context.Context, r cancelManyRequest) (manyReply, error) {
	r.excludeLaterRuns()
	ids, err := a.selectRuns(ctx, r.manyRuns, func(run record.Run) bool { return !run.Status.Ended() })
	if err != nil {
		return manyReply{}, err
	}
	steps := "leave their steps as they are"
	if r.Undo {
		steps = "undo their steps"
	}
	which := r.Status
	if r.IDs == nil && (which == "" || record.Status(which).Ended()) {
		which = "unfinished"
	}
	if err := r.require("run.cancel_many", paramsOf(r), "cancel %s, and %s", describeRuns(len(ids), which), steps); err != nil {
		return manyReply{}, err
	}

	slices.Reverse(ids)
	return a.forEachRun(ctx, ids, r.Limit, func(ctx context.Context, run record.Run) error {
		if run.Status.Ended() {
			return diag.Errorf(diag.Conflict, "it has already ended: it is %s", run.Status)
		}
		return a.driver.Cancel(ctx, run, PrincipalOf(ctx).Name, r.Undo)
	})
}

// selectRuns returns, oldest first, the request's ids, or else those of the wanted runs that match its filters.
func (a *WorkflowApi) selectRuns(ctx context.Context, r manyRuns, isWanted func(record.Run) bool) ([]string, error) {
	if r.IDs != nil {
		if r.runFilters != (runFilters{}) {
			return nil, diag.Errorf(diag.InvalidParams, "give ids or filters, not both")
		}
		return slices.Compact(slices.Sorted(slices.Values(r.IDs))), nil
	}
	var ids []string
	for run, err := range a.matchingRuns(ctx, r.runFilters) {
		if err != nil {
			return nil, err
		}
		if isWanted(run) {
			ids = append(ids, run.ID)
		}
	}
	slices.Reverse(ids)
	return ids, nil
}

// forEachRun acts on the first limit runs, or on all if that is zero. An error of act skips only that run,
// so that one damaged run can't hold up the rest for ever. A store that can't be read ends the operation.
func (a *WorkflowApi) forEachRun(
	ctx context.Context, ids []string, limit int, act func(context.Context, record.Run) error,
) (manyReply, error) {
	var result manyReply
	if limit > 0 && limit < len(ids) {
		result.Remaining = ids[limit:]
		ids = ids[:limit]
	}
	for _, id := range ids {
		run, err := a.store.Runs.Get(ctx, id)
		switch {
		case errors.Is(err, record.ErrNotFound):
			err = diag.Errorf(diag.NotFound, "there is no such run")
		case err != nil:
			return manyReply{}, err
		default:
			err = act(ctx, run)
		}
		if ctx.Err() != nil {
			return manyReply{}, ctx.Err()
		}
		if err == nil {
			result.Done++
			continue
		}
		cause := reply.AsError(err)
		result.Skipped = append(result.Skipped, skippedRun{ID: id, Code: cause.Code, Reason: cause.Message})
	}
	return result, nil
}

// describeRuns gives such as "3 failed runs". The adjective may be empty.
func describeRuns(count int, adjective string) string {
	noun := "runs"
	if count == 1 {
		noun = "run"
	}
	return fmt.Sprint(count, " ", strings.TrimSpace(adjective+" "+noun))
}

// paramsOf returns the parameters that make the same request.
func paramsOf(request any) reply.Params {
	var params reply.Params
	encoded, _ := reply.Marshal(request) // It has just been decoded from JSON.
	_ = json.Unmarshal(encoded, &params)
	return params
}
