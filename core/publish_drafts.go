package core

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// spareSuffix ends the id of the draft that a failed publish leaves if the workflow's name is taken.
const spareSuffix = ".publish"

// keepAsDraft stores an invalid workflow, so that the caller can patch it and need
// not send it again. It never overwrites the draft of the workflow's name, which may be somebody's work.
func keepAsDraft(ctx context.Context, drafts record.Drafts, name string, document []byte) (record.Draft, error) {
	if !workflow.IsName(name + spareSuffix) {
		name = "untitled"
	}
	draft := record.Draft{ID: name, Workflow: document, LeftByPublish: true}
	stored, err := putDraft(ctx, drafts, draft, noRevision)
	if errors.Is(err, record.ErrConflict) {
		draft.ID += spareSuffix
		return putDraft(ctx, drafts, draft, record.AnyRevision)
	}
	return stored, err
}

// removeLeftDrafts deletes what keepAsDraft has stored for a name, unless someone has patched it. The draft
// with the id except stays, so that a publish of it can be repeated. A draft does no harm, so errors are ignored.
func removeLeftDrafts(ctx context.Context, drafts record.Drafts, name, except string) {
	for _, id := range []string{name, name + spareSuffix} {
		draft, err := drafts.Get(ctx, id)
		if err != nil || !draft.LeftByPublish || id == except {
			continue
		}
		var document struct {
			Name string `json:"name"`
		}
		// Another workflow's name may end in the suffix.
		if json.Unmarshal(draft.Workflow, &document) == nil && document.Name == name {
			_ = drafts.Delete(ctx, id, draft.Revision)
		}
	}
}
