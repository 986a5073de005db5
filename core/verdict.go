package core

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/record"
)

func (a *WorkflowApi) check(ctx context.Context, document []byte) (*contracts.Draft, error) {
	checked, err := a.library.Check(ctx, document)
	if err != nil {
		return nil, err
	}
	return checked, a.library.WarnByShapes(ctx, checked)
}

type draftReply struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	Valid    bool   `json:"valid"`
	findings
	Artifact string         `json:"artifact,omitzero"`
	Version  int            `json:"version,omitzero"`
	Workflow jsontext.Value `json:"workflow,omitzero"`
	bounds
	advice
}

func draftVerdict(draft record.Draft, checked *contracts.Draft) draftReply {
	reply := draftReply{ID: draft.ID, Revision: draft.Revision, Valid: checked.Valid(), findings: found(checked.Diagnostics)}
	reply.suggestRepair(draft, reply.Diagnostics)
	if reply.Valid {
		reply.suggest("publish", with{"draft": draft.ID}, "save and deploy it; with input, run it too")
	}
	return reply
}

func isSourceDown(d diag.Diagnostic) bool {
	return d.Code == diag.SourceUnavailable || d.Code == diag.AuthMissing
}

// suggestRepair offers all the fixes as one patch, if they can be applied together.
func (a *advice) suggestRepair(draft record.Draft, diagnostics []diag.Diagnostic) {
	var fixes []diag.PatchOp
	// Renames go last, the deepest first, since the other paths use the old names.
	var renames []diag.PatchOp
	for _, d := range diagnostics {
		for _, op := range d.Fix {
			if op.Op == "move" {
				renames = append(renames, op)
			} else if !slices.ContainsFunc(fixes, func(other diag.PatchOp) bool { return other.Path == op.Path }) {
				fixes = append(fixes, op)
			}
		}
	}
	slices.SortStableFunc(renames, func(a, b diag.PatchOp) int { return len(b.From) - len(a.From) })
	fixes = append(fixes, renames...)
	if _, err := patch.Exact(draft.Workflow, fixes); err == nil && len(fixes) > 0 {
		a.suggest("draft.patch", with{"id": draft.ID, "revision": draft.Revision, "patch": fixes}, "apply the diagnostics' fixes")
	} else if slices.ContainsFunc(diagnostics, isSourceDown) {
		a.suggest("source.list", with{}, "see why the source is down, and refresh it once that is mended")
		return
	} else if diag.HasErrors(diagnostics) {
		a.suggest("draft.patch", with{"id": draft.ID, "revision": draft.Revision, "patch": "<JSON Patch>"}, "mend the errors")
	}
	if len(diagnostics) > 0 && diagnostics[0].Fix == nil && diagnostics[0].Severity == diag.SeverityError {
		a.suggest("guide", with{"topic": diagnostics[0].Code}, "read about this kind of error")
	}
}
