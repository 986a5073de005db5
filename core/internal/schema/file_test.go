package schema

import (
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/value"
)

func TestAFileIsTypedAndItsSchemaStandsAlone(t *testing.T) {
	written, notes := Parse([]byte(`{"type": "object", "required": ["a"], "properties": {
		"a": {"$ref": "wf:file", "description": "The export."},
		"more": {"type": "array", "items": {"$ref": "wf:file"}}}}`))
	if len(notes) > 0 || strings.Contains(string(written.JSON()), fileRef) {
		t.Fatalf("notes %v in %s", notes, written.JSON())
	}
	stored, _ := Parse(written.JSON())
	if !value.Equal(stored.Doc, written.Doc) {
		t.Errorf("it reads back as %s", stored.JSON())
	}
	inferred, _ := New(written.Type.Doc())

	const file = `{"kind": "file", "id": "f", "name": "a.csv", "content_type": "text/csv", "size": 3, "sha256": "00"}`
	for _, s := range []*Schema{written, stored, inferred} {
		if got := s.Type.String(); got != "{a: file, more?: file[]}" || !s.HasFile() {
			t.Errorf("it is described as %s", got)
		}
		if issues := s.Validate(decoded(`{"a": ` + file + `, "more": [` + file + `]}`)); len(issues) > 0 {
			t.Errorf("a file is refused: %v", issues)
		}
		if got := Summary(s.Validate(decoded(`{"a": "a.csv"}`))); got != "a: expected file, found string" {
			t.Errorf("a path gives %q", got)
		}
	}
}
