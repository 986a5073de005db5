package core

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

const (
	maxPatchOperations = 1000
	// noRevision is the revision that Drafts.Put expects of a draft that doesn't exist yet.
	noRevision = 0
)

func draftOperations() []Operation {
	return []Operation{
		operation("draft.create", Author, writes,
			"Start a draft from one of workflow, capability, artifact, from_calls. It is checked.",
			(*WorkflowApi).createDraft),
		operation("draft.patch", Author, writes,
			"Edit a draft with a JSON Patch, such as a diagnostic's fix. It is checked again.", (*WorkflowApi).patchDraft),
		operation("draft.validate", Viewer, reads,
			"Check a draft against the sources as they are now.", (*WorkflowApi).validateDraft),
		operation("draft.check", Viewer, reads,
			"Check a workflow, and store nothing.", (*WorkflowApi).checkDocument),
		operation("draft.inspect", Viewer, reads,
			"Show a draft's workflow and diagnostics.", (*WorkflowApi).inspectDraft),
		operation("draft.list", Viewer, reads,
			"List the drafts.", (*WorkflowApi).listDrafts),
		operation("draft.test", Author, reads,
			"Run a workflow, a draft or an artifact on mocks or a replayed run. Nothing real is called.",
			(*WorkflowApi).testDraft),
		operation("draft.save", Author, writes,
			"Save a valid draft as the next version of its artifact.", (*WorkflowApi).saveDraft),
		operation("draft.delete", Author, destroys,
			"Delete a draft.", (*WorkflowApi).deleteDraft),
	}
}

type draftReply struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	Valid    bool   `json:"valid"`
	reply.Findings
	Artifact string         `json:"artifact,omitzero"`
	Version  int            `json:"version,omitzero"`
	Workflow jsontext.Value `json:"workflow,omitzero"`
	Graph    *draftGraph    `json:"graph,omitzero"`
	reply.Bounds
	reply.Advice
}

func newDraftReply(draft record.Draft, checked *contracts.Draft) draftReply {
	out := draftReply{
		ID:       draft.ID,
		Revision: draft.Revision,
		Valid:    checked.Valid(),
		Findings: reply.Found(checked.Diagnostics),
	}
	suggestDraftFix(&out.Advice, draft, out.Diagnostics)
	if out.Valid {
		suggestPublish(&out.Advice, draft.ID)
	}
	return out
}

// checkWorkflow checks a document against the sources as they are now. A mistake
// in the document is a diagnostic of the result, and no error.
func checkWorkflow(ctx context.Context, library *contracts.Library, document []byte) (*contracts.Draft, error) {
	checked, err := library.Check(ctx, document)
	if err != nil {
		return nil, err
	}
	if err := library.WarnByShapes(ctx, checked); err != nil {
		return nil, err
	}
	return checked, nil
}

// checkedDraft returns a stored draft, and the result of checking it now.
func (a *WorkflowApi) checkedDraft(ctx context.Context, id string) (record.Draft, *contracts.Draft, error) {
	draft, err := lookup.Draft(ctx, a.store.Drafts, id)
	if err != nil {
		return record.Draft{}, nil, err
	}
	checked, err := checkWorkflow(ctx, a.library, draft.Workflow)
	if err != nil {
		return record.Draft{}, nil, err
	}
	return draft, checked, nil
}

// putDraft stores a draft as the caller's. It gives record.ErrConflict unless the stored revision is the expected one.
func putDraft(ctx context.Context, drafts record.Drafts, draft record.Draft, expect int) (record.Draft, error) {
	draft.UpdatedAt = time.Now()
	draft.UpdatedBy = PrincipalOf(ctx).Name
	revision, err := drafts.Put(ctx, draft, expect)
	if err != nil {
		return record.Draft{}, err
	}
	draft.Revision = revision
	return draft, nil
}

type createDraftRequest struct {
	byID
	Workflow   json.RawMessage `json:"workflow,omitzero"`
	Capability string          `json:"capability,omitzero"`
	Artifact   string          `json:"artifact,omitzero"`
	Version    int             `json:"version,omitzero" wf:"min=1"`
	FromCalls  []string        `json:"from_calls,omitzero" jsonschema:"Ids from cap_call, in order"`
}

func (r createDraftRequest) check() error {
	if err := checkID("draft", r.ID); err != nil {
		return err
	}
	origins := 0
	for _, isGiven := range []bool{r.Workflow != nil, r.Capability != "", r.Artifact != "", r.FromCalls != nil} {
		if isGiven {
			origins++
		}
	}
	if origins != 1 {
		return diag.Errorf(diag.InvalidParams, "give exactly one of workflow, capability, artifact and from_calls")
	}
	if r.Version != 0 && r.Artifact == "" {
		return diag.Errorf(diag.InvalidParams, "version goes with artifact")
	}
	return nil
}

func (a *WorkflowApi) createDraft(ctx context.Context, r createDraftRequest) (draftReply, error) {
	if err := r.check(); err != nil {
		return draftReply{}, err
	}
	document, err := a.firstDocument(ctx, r)
	if err != nil {
		return draftReply{}, err
	}
	checked, err := checkWorkflow(ctx, a.library, document)
	if err != nil {
		return draftReply{}, err
	}
	draft, err := putDraft(ctx, a.store.Drafts, record.Draft{ID: r.ID, Workflow: document}, noRevision)
	if errors.Is(err, record.ErrConflict) {
		refusal := diag.Errorf(diag.Conflict, "there is a draft %q already; patch it, delete it, or take another id", r.ID)
		return draftReply{}, reply.Advise(refusal, "draft.inspect", reply.Params{"id": r.ID}, "see what it holds")
	}
	if err != nil {
		return draftReply{}, err
	}
	return newDraftReply(draft, checked), nil
}

// firstDocument returns the workflow that a new draft begins with.
func (a *WorkflowApi) firstDocument(ctx context.Context, r createDraftRequest) ([]byte, error) {
	switch {
	case r.FromCalls != nil:
		return a.calls.Workflow(ctx, a.library, r.ID, r.FromCalls)
	case r.Artifact != "":
		artifact, err := lookup.Artifact(ctx, a.library, record.ArtifactRef{ID: r.Artifact, Version: r.Version})
		if err != nil {
			return nil, err
		}
		return artifact.Workflow, nil
	case r.Capability != "":
		contract, err := lookup.Capability(ctx, a.library, r.Capability, "")
		if err != nil {
			return nil, err
		}
		return author.Passthrough(r.ID, contract, false)
	}
	return withName(r.Workflow, r.ID), nil
}

// withName adds a name to a document that has none. It edits the text, so that the other keys keep their order.
func withName(document []byte, name string) []byte {
	var keys map[string]json.RawMessage
	if json.Unmarshal(document, &keys) != nil || keys["name"] != nil {
		return document
	}
	rest := bytes.TrimPrefix(document, []byte("{"))
	if len(keys) > 0 {
		rest = append([]byte(","), rest...)
	}
	return slices.Concat([]byte(`{"name":`), value.Encode(name), rest)
}

type patchDraftRequest struct {
	byID
	Revision int            `json:"revision" wf:"min=1" jsonschema:"The draft's, as you last saw it"`
	Patch    []diag.PatchOp `json:"patch" jsonschema:"RFC 6902; /steps/@read/input addresses the step read"`
	withGraph
}

func (a *WorkflowApi) patchDraft(ctx context.Context, r patchDraftRequest) (draftReply, error) {
	draft, err := lookup.Draft(ctx, a.store.Drafts, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	if draft.Revision != r.Revision {
		return draftReply{}, staleRevision(draft, r.Revision)
	}
	if len(r.Patch) > maxPatchOperations {
		return draftReply{}, diag.Errorf(diag.TooLarge, "a patch has at most %d operations", maxPatchOperations)
	}
	document, err := patch.Apply(draft.Workflow, r.Patch, a.limits().MaxRequestBytes, a.limits().MaxDepth)
	if err != nil {
		return draftReply{}, err
	}
	checked, err := checkWorkflow(ctx, a.library, document)
	if err != nil {
		return draftReply{}, err
	}
	patched, err := putDraft(ctx, a.store.Drafts, record.Draft{ID: r.ID, Workflow: document}, r.Revision)
	if errors.Is(err, record.ErrConflict) { // Another caller has changed or deleted the draft meanwhile.
		current, err := lookup.Draft(ctx, a.store.Drafts, r.ID)
		if err != nil {
			return draftReply{}, err
		}
		return draftReply{}, staleRevision(current, r.Revision)
	}
	if err != nil {
		return draftReply{}, err
	}
	out := newDraftReply(patched, checked)
	out.Graph = r.graphOf(checked)
	return out, nil
}

func staleRevision(draft record.Draft, given int) error {
	err := diag.Errorf(diag.Conflict, "the draft %s is at revision %d, not %d", draft.ID, draft.Revision, given)
	return reply.Advise(err, "draft.inspect", reply.Params{"id": draft.ID}, "see it as it is now")
}

func (a *WorkflowApi) validateDraft(ctx context.Context, r byID) (draftReply, error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	return newDraftReply(draft, checked), nil
}

type checkRequest struct {
	Workflow json.RawMessage `json:"workflow" wf:"positional"`
}

type checkReply struct {
	Valid bool `json:"valid"`
	reply.Findings
}

func (a *WorkflowApi) checkDocument(ctx context.Context, r checkRequest) (checkReply, error) {
	checked, err := checkWorkflow(ctx, a.library, r.Workflow)
	if err != nil {
		return checkReply{}, err
	}
	return checkReply{Valid: checked.Valid(), Findings: reply.Found(checked.Diagnostics)}, nil
}

type inspectDraftRequest struct {
	inspectRequest
	withGraph
}

func (a *WorkflowApi) inspectDraft(ctx context.Context, r inspectDraftRequest) (draftReply, error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	out := newDraftReply(draft, checked)
	out.Workflow = out.Bound("/workflow", draft.Workflow, r.Full)
	out.Graph = r.graphOf(checked)
	return out, nil
}

type draftItem struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	reply.Updated
}

func newDraftItem(d record.Draft) draftItem {
	return draftItem{ID: d.ID, Revision: d.Revision, Updated: reply.UpdatedOn(d.UpdatedAt, d.UpdatedBy)}
}

func (a *WorkflowApi) listDrafts(ctx context.Context, r reply.PageRequest) (reply.Page, error) {
	drafts, err := a.store.Drafts.List(ctx, r.StorePage())
	if err != nil {
		return reply.Page{}, err
	}
	return reply.Fill(r, drafts, func(d record.Draft) (any, string, error) {
		return newDraftItem(d), d.ID, nil
	})
}

// saveDraft answers an invalid draft with its diagnostics, and saves nothing.
func (a *WorkflowApi) saveDraft(ctx context.Context, r byID) (draftReply, error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	out := newDraftReply(draft, checked)
	if !out.Valid {
		return out, nil
	}
	saved, err := saveArtifact(ctx, a.store.Artifacts, checked)
	if err != nil {
		return draftReply{}, err
	}
	out.Artifact = saved.ID
	out.Version = saved.Version
	out.Advice = reply.Advice{} // The advice so far was about the draft.
	a.suggestDeploying(ctx, &out.Advice, saved, checked.Required)
	return out, nil
}

// suggestDeploying gives the deploy.save that changes nothing of the default deployment but its version.
func (a *WorkflowApi) suggestDeploying(ctx context.Context, advice *reply.Advice, saved record.ArtifactRef, required []string) {
	id := workflow.DefaultDeployment(saved.ID)
	earlier, err := a.store.Deployments.Get(ctx, id)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return // The artifact is saved, and advice that might undo a binding is worse than none.
	}
	params := deployParams(record.Deployment{ID: id, Artifact: saved, Bindings: earlier.Bindings, Tool: earlier.Tool}, required)
	why := "deploy it, with each source bound to itself"
	if len(earlier.Bindings) > 0 {
		why = "deploy it, with the bindings that it has"
	}
	advice.Suggest("deploy.save", params, why)
}

func (a *WorkflowApi) deleteDraft(ctx context.Context, r deleteRequest) (deleteReply, error) {
	draft, err := lookup.Draft(ctx, a.store.Drafts, r.ID)
	if err != nil {
		return deleteReply{}, err
	}
	err = r.require("draft.delete", reply.Params{"id": r.ID}, "delete the draft %s, at revision %d", r.ID, draft.Revision)
	if err != nil {
		return deleteReply{}, err
	}
	if err := a.store.Drafts.Delete(ctx, r.ID, draft.Revision); err != nil {
		return deleteReply{}, err
	}
	return deleted(r.ID), nil
}
