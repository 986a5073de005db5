package core

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func draftOperations() []Operation {
	return []Operation{
		operation("draft.create", Author, writes, "Start a draft from one of workflow, capability, artifact, from_calls. It is checked.", (*WorkflowApi).createDraft),
		operation("draft.patch", Author, writes, "Edit a draft with a JSON Patch, such as a diagnostic's fix. It is checked again.", (*WorkflowApi).patchDraft),
		operation("draft.validate", Viewer, reads, "Check a draft against the sources as they are now.", (*WorkflowApi).validateDraft),
		operation("draft.inspect", Viewer, reads, "Show a draft's workflow and diagnostics.", (*WorkflowApi).inspectDraft),
		operation("draft.list", Viewer, reads, "List the drafts.", (*WorkflowApi).listDrafts),
		operation("draft.test", Author, reads, "Run a draft with mocks or a replayed run in place of its sources. Nothing real is called.", (*WorkflowApi).testDraft),
		operation("draft.save", Author, writes, "Save a valid draft as the next version of its artifact.", (*WorkflowApi).saveDraft),
		operation("draft.delete", Author, destroys, "Delete a draft.", (*WorkflowApi).deleteDraft),
	}
}

func (a *WorkflowApi) draft(ctx context.Context, id string) (record.Draft, error) {
	draft, err := a.store.Drafts.Get(ctx, id)
	return draft, notFound(ctx, err, "draft", id, "draft.list", a.store.Drafts.List, func(d record.Draft) string { return d.ID })
}

func (a *WorkflowApi) checkedDraft(ctx context.Context, id string) (record.Draft, *contracts.Draft, error) {
	draft, err := a.draft(ctx, id)
	if err != nil {
		return draft, nil, err
	}
	checked, err := a.check(ctx, draft.Workflow)
	return draft, checked, err
}

func (a *WorkflowApi) putDraft(ctx context.Context, id string, document []byte, expect int) (draft record.Draft, err error) {
	draft = record.Draft{ID: id, Workflow: document, UpdatedAt: time.Now(), UpdatedBy: PrincipalOf(ctx).Name}
	draft.Revision, err = a.store.Drafts.Put(ctx, draft, expect)
	return draft, err
}

type createDraftRequest struct {
	byID
	Workflow   json.RawMessage `json:"workflow,omitzero"`
	Capability string          `json:"capability,omitzero"`
	Artifact   string          `json:"artifact,omitzero"`
	Version    int             `json:"version,omitzero" wf:"min=1"`
	FromCalls  []string        `json:"from_calls,omitzero" jsonschema:"Ids from cap_call, in order"`
}

func (a *WorkflowApi) createDraft(ctx context.Context, r createDraftRequest) (draftReply, error) {
	if err := checkID("draft", r.ID); err != nil {
		return draftReply{}, err
	}
	document, err := a.firstDocument(ctx, r)
	if err != nil {
		return draftReply{}, err
	}
	checked, err := a.check(ctx, document)
	if err != nil {
		return draftReply{}, err
	}
	draft, err := a.putDraft(ctx, r.ID, document, 0)
	if errors.Is(err, record.ErrConflict) {
		refusal := diag.Errorf(diag.Conflict, "there is a draft %q already; patch it, delete it, or take another id", r.ID)
		return draftReply{}, advise(refusal, "draft.inspect", with{"id": r.ID}, "see what it holds")
	}
	return draftVerdict(draft, checked), err
}

func (a *WorkflowApi) firstDocument(ctx context.Context, r createDraftRequest) ([]byte, error) {
	given := slices.DeleteFunc([]bool{r.Workflow != nil, r.Capability != "", r.Artifact != "", r.FromCalls != nil}, func(is bool) bool { return !is })
	switch {
	case len(given) != 1:
		return nil, diag.Errorf(diag.InvalidParams, "give exactly one of workflow, capability, artifact and from_calls")
	case r.Version != 0 && r.Artifact == "":
		return nil, diag.Errorf(diag.InvalidParams, "version goes with artifact")
	case r.FromCalls != nil:
		return a.fromCalls(ctx, r.ID, r.FromCalls)
	case r.Artifact != "":
		artifact, err := a.artifact(ctx, record.ArtifactRef{ID: r.Artifact, Version: r.Version})
		if err != nil {
			return nil, err
		}
		return artifact.Workflow, nil
	case r.Capability != "":
		contract, err := a.findCapability(ctx, named{Name: r.Capability})
		if err != nil {
			return nil, err
		}
		return author.Passthrough(r.ID, contract, false)
	}
	return withName(r.Workflow, r.ID), nil
}

// withName gives a document that has no name the draft's id.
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
}

const maxPatchOperations = 1000

func (a *WorkflowApi) patchDraft(ctx context.Context, r patchDraftRequest) (draftReply, error) {
	draft, err := a.draft(ctx, r.ID)
	switch {
	case err != nil:
		return draftReply{}, err
	case draft.Revision != r.Revision:
		return draftReply{}, stale(draft, r.Revision)
	case len(r.Patch) > maxPatchOperations:
		return draftReply{}, diag.Errorf(diag.TooLarge, "a patch has at most %d operations", maxPatchOperations)
	}
	document, err := patch.Apply(draft.Workflow, r.Patch, a.limits.MaxRequestBytes, a.limits.MaxDepth)
	if err != nil {
		return draftReply{}, err
	}
	checked, err := a.check(ctx, document)
	if err != nil {
		return draftReply{}, err
	}
	if draft, err = a.putDraft(ctx, r.ID, document, r.Revision); errors.Is(err, record.ErrConflict) {
		if draft, err = a.draft(ctx, r.ID); err == nil {
			err = stale(draft, r.Revision)
		}
	}
	return draftVerdict(draft, checked), err
}

func stale(draft record.Draft, given int) error {
	err := diag.Errorf(diag.Conflict, "the draft %s is at revision %d, not %d", draft.ID, draft.Revision, given)
	return advise(err, "draft.inspect", with{"id": draft.ID}, "see it as it is now")
}

func (a *WorkflowApi) validateDraft(ctx context.Context, r byID) (draftReply, error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	return draftVerdict(draft, checked), nil
}

type inspectRequest struct {
	byID
	unbounded
}

func (a *WorkflowApi) inspectDraft(ctx context.Context, r inspectRequest) (draftReply, error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	reply := draftVerdict(draft, checked)
	reply.Workflow = reply.bound("/workflow", draft.Workflow, r.Full)
	return reply, nil
}

func (a *WorkflowApi) listDrafts(ctx context.Context, r paged) (page, error) {
	drafts, err := a.store.Drafts.List(ctx, r.stored())
	if err != nil {
		return page{}, err
	}
	return fill(r, drafts, func(d record.Draft) (any, string) {
		return struct {
			ID       string `json:"id"`
			Revision int    `json:"revision"`
			updated
		}{d.ID, d.Revision, updated{stamp(d.UpdatedAt), d.UpdatedBy}}, d.ID
	})
}

func (a *WorkflowApi) saveDraft(ctx context.Context, r byID) (draftReply, error) {
	draft, checked, err := a.checkedDraft(ctx, r.ID)
	if err != nil {
		return draftReply{}, err
	}
	reply := draftVerdict(draft, checked)
	if !reply.Valid {
		return reply, nil
	}
	ref, err := a.saveArtifact(ctx, checked)
	reply.Artifact, reply.Version, reply.advice = ref.ID, ref.Version, advice{}
	reply.suggestDeploy(ref, checked.Required)
	return reply, err
}

func (a *WorkflowApi) deleteDraft(ctx context.Context, r deleteRequest) (deleted, error) {
	draft, err := a.draft(ctx, r.ID)
	if err == nil {
		err = r.confirm("draft.delete", with{"id": r.ID}, "delete the draft %s, at revision %d", r.ID, draft.Revision)
	}
	if err == nil {
		err = a.store.Drafts.Delete(ctx, r.ID, draft.Revision)
	}
	return deleted{r.ID, true}, err
}
