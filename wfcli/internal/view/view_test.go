package view

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

var printer = Printer{Command: func(operation string, params object.Object) string {
	return operation + " " + CompactJSON(params.JSON())
}}

func TestReply(t *testing.T) {
	local := time.Date(2026, 1, 2, 3, 4, 5, 6, time.Local).Format(time.RFC3339Nano)
	for name, c := range map[string]struct{ reply, want string }{
		"nothing":  {`{}`, "done"},
		"a page":   {`{"text": "# A\n\n  b\n", "topics": ["x", "y"]}`, "# A\n\n  b\n\ntopics: x, y"},
		"no items": {`{"items": [], "next_cursor": ""}`, "(none)"},
		"table": {`{"items": [{"id": "é", "n": 9007199254740993, "tags": []}, {"id": "longer", "started_at": "` + local + `", "input": {"a": 1}}], "next_cursor": "c"}`, `
ID      N                 STARTED_AT
é       9007199254740993  -
longer  -                 2026-01-02 03:04:05
    input: {"a":1}

There is more: add --cursor c`},
		"output is shown whole": {`{"output": {"markdown": "# A\r\n\r\n- b\n", "none": null, "empty": "", "diagnostics": [], "words": ["a", 1],
			"phrases": ["a, b", "c"], "rows": [{"who": "Ada", "due": null}], "mixed": [{"a": {"b": 1}}, []]}, "status": "completed"}`, `
status: completed
output:
  markdown:
    # A

    - b
  none:        null
  empty:       ""
  diagnostics: []
  words:       a, 1
  phrases:
    - a, b
    - c
  rows:
    WHO  DUE
    Ada  -
  mixed:
    - a:
        b: 1
    - []`},
		"interrupts": {`{"id": "r", "interrupts": [{"id": "i", "outcomes": ["yes", "no"], "resume_schema": {"required": ["note"]}}],
			"next_actions": [{"operation": "run.resume", "params": {}, "why": "answer"}, {"operation": "run.trace", "params": {"id": "r"}, "why": "look"}]}`, `
id: r
interrupts:
  - id:       i
    outcomes: yes, no
    resume_schema:
      {
        "required": [
          "note"
        ]
      }

To resume:
  run.resume {"id":"r","interrupt":"i","outcome":"yes","payload":"<payload>"}
  run.resume {"id":"r","interrupt":"i","outcome":"no","payload":"<payload>"}

Next:
  # look
  run.trace {"id":"r"}`},
	} {
		if diff := cmp.Diff(strings.TrimPrefix(c.want, "\n")+"\n", printer.Reply([]byte(c.reply))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestNoTextControlsTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\u009b\r\a\x7f\u202e"
	names := rapid.SampledFrom(strings.Fields(hostile[:3] + " id items diagnostics next_actions truncated next_cursor run interrupts workflow sources " +
		"path preview bytes message step fix code why operation params outcomes output"))
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		leaf := rapid.SampledFrom([]any{hostile, hostile + "\n" + hostile, "", nil, true, 1})
		if depth == 0 {
			return leaf
		}
		inner := value(depth - 1)
		return rapid.OneOf(leaf, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(names, inner, 0, 6).AsAny())
	}
	replies := rapid.MapOfN(names, value(3), 1, 12)
	p := Printer{Command: func(string, object.Object) string { return "wf" }, Locate: func(diag.Diagnostic) string { return hostile }}
	texts := []string{p.Error(&diag.Error{Message: hostile, Diagnostics: []diag.Diagnostic{{Path: hostile, Step: hostile, Message: "x" + hostile}}})}
	for seed := range 500 {
		reply := object.Encode(replies.Example(seed))
		texts = append(texts, p.Reply(reply), IndentedJSON(reply))
	}
	for _, text := range texts {
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' || r == '\u202e' }) {
			t.Fatalf("a control character in %q", text)
		}
	}
}
