package core

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

func suggestPublish(advice *reply.Advice, draft string) {
	advice.Suggest("publish", reply.Params{"draft": draft}, "save and deploy it; with input, run it too")
}

// suggestDraftFix says what to do about a draft's diagnostics.
func suggestDraftFix(advice *reply.Advice, draft record.Draft, diagnostics []diag.Diagnostic) {
	if len(diagnostics) == 0 {
		return
	}
	patchParams := func(patch any) reply.Params {
		return reply.Params{"id": draft.ID, "revision": draft.Revision, "patch": patch}
	}
	fixes := combinedFixes(draft.Workflow, diagnostics)
	switch {
	case len(fixes) > 0:
		advice.Suggest("draft.patch", patchParams(fixes), "apply the diagnostics' fixes")
	case slices.ContainsFunc(diagnostics, admit.IsSourceDown):
		advice.Suggest("source.list", reply.Params{}, "see why the source is down, and refresh it once that is fixed")
		return // The draft itself may be right.
	case diag.HasErrors(diagnostics):
		advice.Suggest("draft.patch", patchParams("<JSON Patch>"), "fix the errors")
	}
	if first := diagnostics[0]; first.Fix == nil && first.Severity == diag.SeverityError {
		advice.Suggest("guide", reply.Params{"topic": first.Code}, "read about this kind of error")
	}
}

// combinedFixes returns the diagnostics' fixes as one patch, or nil if they can't
// be applied together. Of two fixes for one path, it takes the first.
func combinedFixes(document []byte, diagnostics []diag.Diagnostic) []diag.PatchOp {
	var edits, renames []diag.PatchOp
	edited := map[string]bool{}
	for _, d := range diagnostics {
		for _, op := range d.Fix {
			if op.Op == "move" {
				renames = append(renames, op)
			} else if !edited[op.Path] {
				edited[op.Path] = true
				edits = append(edits, op)
			}
		}
	}
	// Renames go last, the deepest first, since the other paths use the old names.
	slices.SortStableFunc(renames, func(a, b diag.PatchOp) int { return len(b.From) - len(a.From) })
	fixes := append(edits, renames...)
	if _, err := patch.Exact(document, fixes); err != nil {
		return nil
	}
	return fixes
}
