package edit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
)

func patchOf(t *testing.T, op string) []diag.PatchOp {
	t.Helper()
	var patch []diag.PatchOp
	if err := json.Unmarshal([]byte("["+op+"]"), &patch); err != nil {
		t.Fatal(err)
	}
	return patch
}

func TestApply(t *testing.T) {
	for _, c := range []struct{ name, text, op, want string }{
		{"a.yaml", "a: '5' # five\n", `{"op": "replace", "path": "/a", "value": 5}`, "a: 5 # five\n"},
		{"a.yaml", "a: 5\n", `{"op": "replace", "path": "/a", "value": "5"}`, "a: \"5\"\n"},
		{"a.yaml", "a: x\n", `{"op": "replace", "path": "/a", "value": "x: y"}`, "a: \"x: y\"\n"},
		{"a.yaml", "a: 'x'\n", `{"op": "replace", "path": "/a", "value": "it's"}`, "a: 'it''s'\n"},
		{"a.yaml", "a: 'x'\n", `{"op": "replace", "path": "/a", "value": ["x"]}`, "a: ['x']\n"},
		{"a.yaml", "a: ${x}\n", `{"op": "replace", "path": "/a", "value": ["${x}"]}`, "a: [\"${x}\"]\n"},
		{"a.yaml", "a: &n !!str x\n", `{"op": "replace", "path": "/a", "value": "y"}`, "a: &n !!str y\n"},
		{"a.yaml", "a: |- # why\n  5\nb: 1\n", `{"op": "replace", "path": "/a", "value": 5}`, "a: 5 # why\nb: 1\n"},
		{"a.yaml", "undo:\n  - a # one\n  - b\n", `{"op": "replace", "path": "/undo", "value": {"steps": ["a", "b"]}}`, "undo:\n  steps:\n  - a # one\n  - b\n"},
		{"a.yaml", "undo:\n- a # one\n\n- b\n", `{"op": "replace", "path": "/undo", "value": {"steps": ["a", "b"]}}`, "undo:\n  steps:\n  - a # one\n\n  - b\n"},
		{"a.yaml", "- use: x # c\r\n", `{"op": "add", "path": "/0/id", "value": "one"}`, "- id: one\r\n  use: x # c\r\n"},
		{"a.yaml", "- a: 1\n  b: 2\n", `{"op": "remove", "path": "/0/a"}`, "- b: 2\n"},
		{"a.yaml", "a: 1 # c\nb: 2\n", `{"op": "remove", "path": "/a"}`, "# c\nb: 2\n"},
		{"a.yaml", "a:\n  b: 1\n", `{"op": "remove", "path": "/a/b"}`, "a:\n  {}\n"},
		{"a.yaml", "a:\nb: 1\n", `{"op": "remove", "path": "/a"}`, "b: 1\n"},
		{"a.yaml", "wait:\n  event: e\nkey: k\n", `{"op": "move", "from": "/key", "path": "/wait/key"}`, "wait:\n  event: e\n  key: k\n"},
		{"a.json", `{"a": 3}`, `{"op": "replace", "path": "/a", "value": {"limit":3}}`, `{"a": {"limit": 3}}`},
		{"a.json", `{"a": [1 /* c */]}`, `{"op": "replace", "path": "/a", "value": {"steps":[1]}}`, `{"a": {"steps": [1 /* c */]}}`},
		{"a.json", `{"a": "\u00e9\/\ud83d\ude00 x"}`, `{"op": "replace", "path": "/a", "value": "é/😀 y"}`, `{"a": "\u00e9\/\ud83d\ude00 y"}`},
		{"a.json", "{\n\t\"a\": 1 // c\n}", `{"op": "add", "path": "/b", "value": {"c":"<"}}`, "{\n\t\"a\": 1, // c\n\t\"b\": {\"c\": \"<\"}\n}"},
		{"a.json", "\xff\xfe[\x001\x00]\x00", `{"op": "replace", "path": "/0", "value": 2}`, "\xff\xfe[\x002\x00]\x00"},
	} {
		got, err := Apply(c.name, []byte(c.text), patchOf(t, c.op))
		if err != nil || string(got) != c.want {
			t.Errorf("%q with %s\ngot  %q, %v\nwant %q", c.text, c.op, got, err, c.want)
		}
	}
}

func TestApplyRefusesWhatWouldChangeMore(t *testing.T) {
	for _, c := range []struct{ text, op, want string }{
		{"a: &x {k: 1}\nb: *x\n", `{"op": "replace", "path": "/b/k", "value": 2}`, "anchor"},
		{"a: &x {k: 1}\nb: {<<: *x}\n", `{"op": "replace", "path": "/b/k", "value": 2}`, "anchor"},
		{"a: &x {k: 1}\nb: *x\n", `{"op": "replace", "path": "/a/k", "value": 2}`, "other parts"},
		{"a:\n  - 1 # one\n  - 2\n", `{"op": "replace", "path": "/a", "value": 3}`, "comment"},
		{"a: 1\nb: 2\n", `{"op": "move", "from": "/a", "path": "/b"}`, `"b" is there already`},
	} {
		if got, err := Apply("a.yaml", []byte(c.text), patchOf(t, c.op)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %s\ngot  %q, %v\nwant an error with %q", c.text, c.op, got, err, c.want)
		}
	}
}
