package core

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

type historyRequest struct {
	byID
	reply.PageRequest
}

type historyItem struct {
	// Entry is the number that deploy.rollback takes.
	Entry int `json:"entry"`
	record.ArtifactRef
	Bindings []record.Binding `json:"bindings"`
	Vars     jsontext.Value   `json:"vars,omitzero"`
	Tool     bool             `json:"tool,omitzero"`
	// RollbackTo is set if a rollback made the entry.
	RollbackTo int    `json:"rollback_to,omitzero"`
	At         string `json:"at"`
	By         string `json:"by,omitzero"`
}

func (a *WorkflowApi) deploymentHistory(ctx context.Context, r historyRequest) (reply.Page, error) {
	from, err := strconv.Atoi(cmp.Or(r.Cursor, "0"))
	if err != nil || from < 0 {
		return reply.Page{}, diag.Errorf(diag.InvalidParams, "the cursor %q is not one that this list gave", r.Cursor)
	}
	entries, err := a.historyEntries(ctx, r.ID, from, r.StorePage().Limit)
	if err != nil {
		return reply.Page{}, err
	}
	return reply.Fill(r.PageRequest, entries, func(e record.HistoryEntry) (any, string, error) {
		item := historyItem{
			Entry:       e.Number,
			ArtifactRef: e.Artifact,
			Bindings:    e.Bindings,
			Vars:        e.Vars,
			Tool:        e.Tool,
			RollbackTo:  e.Restores,
			At:          reply.Timestamp(e.UpdatedAt),
			By:          e.UpdatedBy,
		}
		return item, strconv.Itoa(e.Number - 1), nil
	})
}

// historyEntries is record.History.List, and gives at least one entry.
func (a *WorkflowApi) historyEntries(ctx context.Context, id string, from, limit int) ([]record.HistoryEntry, error) {
	if a.store.History == nil {
		return nil, diag.Errorf(diag.Unavailable, "this store keeps no history of deployments")
	}
	entries, err := a.store.History.List(ctx, id, from, limit)
	if err == nil && len(entries) == 0 {
		return nil, lookup.DeploymentNotFound(ctx, a.store.Deployments, id)
	}
	return entries, err
}

// historyEntry returns the entry with that number. For 0, or a number that is too high, it returns the latest.
func (a *WorkflowApi) historyEntry(ctx context.Context, id string, number int) (record.HistoryEntry, error) {
	entries, err := a.historyEntries(ctx, id, number, 1)
	if err != nil {
		return record.HistoryEntry{}, err
	}
	return entries[0], nil
}

type rollbackRequest struct {
	byID
	To       int `json:"to,omitzero" wf:"min=1" jsonschema:"An entry of deploy.history. Default: one further back with each call"`
	IfLatest int `json:"if_latest,omitzero" wf:"min=1" jsonschema:"Refuse unless this entry is still the latest"`
}

type rollbackReply struct {
	RollbackTo int `json:"rollback_to"`
	deploymentReply
}

func (a *WorkflowApi) rollBack(ctx context.Context, r rollbackRequest) (rollbackReply, error) {
	current, err := lookup.Deployment(ctx, a.store.Deployments, r.ID)
	if err != nil {
		return rollbackReply{}, err
	}
	if err := a.checkReplaceable(ctx, current); err != nil {
		return rollbackReply{}, err
	}
	target, err := a.rollbackTarget(ctx, r)
	if err != nil {
		return rollbackReply{}, err
	}
	if err := a.checkRestorable(ctx, target); err != nil {
		return rollbackReply{}, err
	}
	d := target.Deployment
	d.Restores = target.Number
	d.IfLatest = r.IfLatest
	ready, err := a.deploy(ctx, d)
	if errors.Is(err, record.ErrConflict) {
		return rollbackReply{}, seeHistory(r.ID,
			diag.Errorf(diag.Conflict, "%s is left as it is, since entry %d is not the latest in its history", r.ID, r.IfLatest))
	}
	if err != nil {
		return rollbackReply{}, err
	}
	deployed := a.newDeploymentReply(ready, triggerWarnings(ctx, a.triggers, d))
	return rollbackReply{RollbackTo: target.Number, deploymentReply: deployed}, nil
}

func (a *WorkflowApi) rollbackTarget(ctx context.Context, r rollbackRequest) (record.HistoryEntry, error) {
	entry, err := a.historyEntry(ctx, r.ID, r.To)
	if err != nil || entry.Number == r.To {
		return entry, err
	}
	if r.To != 0 {
		return record.HistoryEntry{}, seeHistory(r.ID,
			diag.Errorf(diag.NotFound, "the history of %s has no entry %d; its latest is %d", r.ID, r.To, entry.Number))
	}
	// A rollback stands for the entry that it restored. So a second one goes further back, and not to the bad release.
	for entry.Restores != 0 {
		entry, err = a.historyEntry(ctx, r.ID, entry.Restores)
		if err != nil {
			return record.HistoryEntry{}, err
		}
	}
	if entry.Number == 1 {
		return record.HistoryEntry{}, seeHistory(r.ID,
			diag.Errorf(diag.Conflict, "%s is as in the first entry of its history, so there is nothing earlier to return to", r.ID))
	}
	return a.historyEntry(ctx, r.ID, entry.Number-1)
}

// checkRestorable refuses an entry that can't run, so that a rollback never stops a deployment.
func (a *WorkflowApi) checkRestorable(ctx context.Context, entry record.HistoryEntry) error {
	d := entry.Deployment
	// The store is asked, since the library may still have an artifact that has been deleted.
	_, err := a.store.Artifacts.Get(ctx, d.Artifact)
	if errors.Is(err, record.ErrNotFound) {
		return seeHistory(d.ID, diag.Errorf(diag.NotFound,
			"%s is left as it is: entry %d needs %s version %d, which has been deleted",
			d.ID, entry.Number, d.Artifact.ID, d.Artifact.Version))
	}
	if err != nil {
		return err
	}
	if err := checkToolName(ctx, a.store.Deployments, d); err != nil {
		return err
	}
	ready, err := a.admitter.Judge(ctx, d, a.admitter.Live)
	if err != nil || ready.CanRun() {
		return err
	}
	problems := ready.Errors()
	refusal := diag.Errorf(diag.Conflict, "%s is left as it is, since entry %d (%s version %d) can't run: %s",
		d.ID, entry.Number, d.Artifact.ID, d.Artifact.Version, problems[0].Message)
	refusal.Diagnostics = problems
	return reply.Advise(seeHistory(d.ID, refusal), "deploy.save", paramsToRestore(d), "or deploy this one although it can't run")
}

// paramsToRestore returns the parameters with which deploy.save keeps nothing of the present deployment.
func paramsToRestore(d record.Deployment) reply.Params {
	params := deployParams(d, nil)
	params["vars"] = reply.Params{}
	if d.Vars != nil {
		params["vars"] = jsontext.Value(d.Vars)
	}
	return params
}

func seeHistory(id string, err error) error {
	return reply.Advise(err, "deploy.history", reply.Params{"id": id}, "choose another entry")
}
