package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// An operation on many runs first selects them all, and then takes one after the other. So it never meets
// a run that it has started itself. It stores nothing of its own: a repeat sees in each run whether that is done.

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

// rerunMany takes the runs in the order of their first attempts, so that runs which take turns keep their order.
func (a *WorkflowApi) rerunMany(ctx context.Context, r rerunManyRequest) (manyReply, error) {
	if r.IDs == nil {
		r.Status = cmp.Or(r.Status, string(record.Failed))
	}
	r.excludeLaterRuns()
	firstAttempts := map[string]string{}
	versions := map[deployedVersion]bool{}
	selected, err := a.selectRuns(ctx, r.manyRuns, func(run record.Run) (bool, error) {
		isDue, err := a.awaitsRerun(ctx, run)
		if err != nil || !isDue {
			return false, err
		}
		versions[deployedVersion{deployment: run.Deployment, artifact: run.Artifact}] = true
		firstAttempts[run.ID], err = a.firstAttempt(ctx, run)
		return true, err
	})
	if err != nil {
		return manyReply{}, err
	}
	if !r.Confirm {
		refusal := diag.AsError(r.askToConfirm(selected, a.warnOfReplacing(ctx, versions, r.Latest)))
		skips, err := a.previewSkips(ctx, r)
		if err != nil {
			return manyReply{}, err
		}
		refusal.Diagnostics = append(refusal.Diagnostics, skips...)
		return manyReply{}, refusal
	}

	slices.SortStableFunc(selected.ids, func(x, y string) int {
		return cmp.Compare(cmp.Or(firstAttempts[x], x), cmp.Or(firstAttempts[y], y))
	})
	batch := rerunBatch{api: a, latest: r.Latest, unrunnable: map[string]error{}}
	result, err := a.forEachRun(ctx, selected.ids, r.Limit, batch.rerun)
	result.Started = batch.started
	return result, err
}

// askToConfirm returns the refusal that counts the runs. A warning is also a diagnostic, for a client with its own words.
func (r rerunManyRequest) askToConfirm(selected selection, warning string) error {
	what := fmt.Sprintf("rerun %s, and skip each that would need confirm by itself", selected.describe(r.Status, r.Limit))
	if warning == "" {
		return r.require("run.rerun_many", paramsOf(r), "%s", what)
	}
	refusal := diag.AsError(r.require("run.rerun_many", paramsOf(r), "%s; %s", what, warning))
	refusal.Diagnostics = []diag.Diagnostic{diag.Warning(diag.ConfirmationRequired, "", "%s", warning)}
	return refusal
}

// maxPreviewedRuns keeps a preview quick, since each of its runs is replayed.
const maxPreviewedRuns = 100

// previewSkips returns a warning, at its place in ids, for each named run that would be skipped. It starts nothing.
func (a *WorkflowApi) previewSkips(ctx context.Context, r rerunManyRequest) ([]diag.Diagnostic, error) {
	ids := r.IDs[:min(len(r.IDs), maxPreviewedRuns)]
	batch := rerunBatch{api: a, latest: r.Latest, isPreview: true, unrunnable: map[string]error{}}
	result, err := a.forEachRun(ctx, ids, r.Limit, batch.rerun)
	const room = reply.MaxDiagnostics - 2 // The rest is for the warnings of the request as a whole.
	if len(result.Skipped) > room {
		ids = ids[:slices.Index(ids, result.Skipped[room].ID)]
		result.Skipped = result.Skipped[:room]
	}
	var warnings []diag.Diagnostic
	if len(ids) < len(r.IDs) {
		warnings = append(warnings, diag.Warning(diag.ConfirmationRequired, "",
			"only the first %d runs have been checked, so some of the others may be skipped", len(ids)))
	}
	for _, run := range result.Skipped {
		path := fmt.Sprintf("/ids/%d", slices.Index(r.IDs, run.ID))
		warnings = append(warnings, diag.Warning(run.Code, path, "%s", run.Reason))
	}
	return warnings, err
}

// awaitsRerun reports whether a run has ended, and has not been rerun.
func (a *WorkflowApi) awaitsRerun(ctx context.Context, run record.Run) (bool, error) {
	_, err := a.admitter.NextRerun(ctx, run)
	if errors.Is(err, record.ErrNotFound) {
		return run.Status.Ended(), nil
	}
	return false, err
}

// firstAttempt returns the id of the earliest known run that a run repeats, or else its own.
func (a *WorkflowApi) firstAttempt(ctx context.Context, run record.Run) (string, error) {
	for run.RerunOf != "" {
		earlier, err := a.store.Runs.Get(ctx, run.RerunOf)
		if errors.Is(err, record.ErrNotFound) {
			return run.RerunOf, nil
		}
		if err != nil {
			return "", err
		}
		run = earlier
	}
	return run.ID, nil
}

// deployedVersion is a deployment, and the version of its workflow that a run has used.
type deployedVersion struct {
	deployment string
	artifact   record.ArtifactRef
}

// warnOfReplacing returns a clause that names the deployments in which a rerun cancels another run, or "".
// It passes over a version that can't be read, since that starts no rerun.
func (a *WorkflowApi) warnOfReplacing(ctx context.Context, versions map[deployedVersion]bool, latest bool) string {
	replacing := map[string]bool{}
	for version := range versions {
		if latest {
			current, err := a.store.Deployments.Get(ctx, version.deployment)
			if err != nil {
				continue
			}
			version.artifact = current.Artifact
		}
		artifact, err := a.library.Artifact(ctx, version.artifact)
		if err != nil {
			continue
		}
		if concurrency := artifact.Program.Concurrency; concurrency != nil && concurrency.Replaces {
			replacing[version.deployment] = true
		}
	}
	if len(replacing) == 0 {
		return ""
	}
	return fmt.Sprintf(`in %s, "concurrency" says to replace, so a rerun cancels and undoes a run of its key that is under way, even another rerun`,
		reply.Shorten(strings.Join(value.Keys(replacing), ", ")))
}

// rerunBatch starts the reruns of one request.
type rerunBatch struct {
	api     *WorkflowApi
	latest  bool
	started []string
	// isPreview stops each rerun just before it is created.
	isPreview bool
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
	if b.isPreview {
		return b.preview(ctx, request)
	}
	run, err := b.api.startRerun(ctx, request)
	if err != nil {
		return err
	}
	b.started = append(b.started, run.ID)
	return nil
}

var errWouldStart = errors.New("the rerun would start")

// preview returns the error that starting the rerun would give, as far as that shows before it is created.
func (b *rerunBatch) preview(ctx context.Context, request admit.Request) error {
	approve := request.Rerun.Approve
	request.Rerun.Approve = func(repeats replay.Repeats) error { return cmp.Or(approve(repeats), errWouldStart) }
	if _, err := b.api.startRerun(ctx, request); !errors.Is(err, errWouldStart) {
		return err
	}
	return nil
}

type cancelManyRequest struct {
	manyRuns
	Undo bool `json:"undo,omitzero" jsonschema:"First undo their steps"`
}

// cancelMany takes the newest run first, so that a queued run doesn't get the turn of one that is cancelled.
func (a *WorkflowApi) cancelMany(ctx context.Context, r cancelManyRequest) (manyReply, error) {
	r.excludeLaterRuns()
	selected, err := a.selectRuns(ctx, r.manyRuns, func(run record.Run) (bool, error) { return !run.Status.Ended(), nil })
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
	err = r.require("run.cancel_many", paramsOf(r), "cancel %s, and %s", selected.describe(which, r.Limit), steps)
	if err != nil {
		return manyReply{}, err
	}

	slices.Reverse(selected.ids)
	return a.forEachRun(ctx, selected.ids, r.Limit, func(ctx context.Context, run record.Run) error {
		if run.Status.Ended() {
			return diag.Errorf(diag.Conflict, "it has already ended: it is %s", run.Status)
		}
		return a.driver.Cancel(ctx, run, PrincipalOf(ctx).Name, r.Undo)
	})
}

// forEachRun acts on runs until limit of them are done, or on all if that is zero. An error of act skips only that run,
// so that one damaged run can't hold up the rest for ever. A store that can't be read ends the operation.
func (a *WorkflowApi) forEachRun(
	ctx context.Context, ids []string, limit int, act func(context.Context, record.Run) error,
) (manyReply, error) {
	var result manyReply
	for i, id := range ids {
		if limit > 0 && result.Done == limit {
			result.Remaining = ids[i:]
			break
		}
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

// paramsOf returns the parameters that make the same request.
func paramsOf(request any) reply.Params {
	var params reply.Params
	encoded, _ := reply.Marshal(request) // It has just been decoded from JSON.
	_ = json.Unmarshal(encoded, &params)
	return params
}
