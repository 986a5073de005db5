package console_test

import "testing"

func TestTheEditorOpensADraft(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": %s}`, sample("close_stale"))
	p := s.browse()
	p.open("/drafts/d/edit", ".save-status|Saved", ".step")
}
