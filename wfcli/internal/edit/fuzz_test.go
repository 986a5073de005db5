package edit

import (
	"bytes"
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/wfcli/internal/object"
)

// A patch is refused, or gives a file that reads as the patched value. A position lies within its file.
func FuzzEdit(f *testing.F) {
	f.Add([]byte("a: &x 'it''s' # c\nb:\n  - |\n    é\n  - {c: *x}\n"), "/b/0", "é ${x}")
	f.Add([]byte("\uFEFF{\"a\": \"\\ud83d\\ude00\", /* c */ \"b\": [1,],} // d"), "/a", "\"")
	f.Add([]byte("? a\r\n: !!str \"x\\\r\n  y\"\r\nb: [c: d]\r\n"), "/b/0/c", "")
	f.Fuzz(func(t *testing.T, data []byte, pointer, text string) {
		const name = "file" // Without an extension, the text decides between JSON and YAML.
		before, err := jsonfile.ToJSON(name, data)
		if err != nil || before[0] != '{' {
			return
		}
		if line, column, ok := Position(name, data, pointer, len(text)); ok && (line < 1 || column < 1 || line > 1+bytes.Count(data, []byte("\n"))) {
			t.Errorf("the position is %d:%d", line, column)
		}
		value, _ := json.Marshal(text)
		for _, op := range []diag.PatchOp{
			{Op: "replace", Path: pointer, Value: value},
			{Op: "add", Path: pointer, Value: value},
			{Op: "remove", Path: pointer},
			{Op: "move", From: pointer, Path: "/moved"},
		} {
			edited, err := Apply(name, data, []diag.PatchOp{op})
			if err != nil {
				continue
			}
			patch, _ := jsonpatch.DecodePatch(object.Encode([]diag.PatchOp{op}))
			want, _ := patch.Apply(before)
			if got, err := jsonfile.ToJSON(name, edited); err != nil || !isSameValue(got, want) {
				t.Errorf("%s gives %q (%v), which is not %s", op.Op, edited, err, want)
			}
		}
	})
}
