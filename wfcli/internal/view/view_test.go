package view

import (
	"regexp"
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
ID      STARTED              N
é       -                    9007199254740993
longer  2026-01-02 03:04:05  -
    input: {"a":1}

There is more: add --cursor c`},
		"status": {`{"attention": [{"kind": "failed", "id": "r", "message": "no"}], "caller": {"role": "author"}, "runs": {"failed": 1, "queued": 0, "running": 2}}`, `
Needs attention:
  KIND    ID  MESSAGE
  failed  r   no

caller: anonymous (author)
runs:   1 failed, 2 running`},
		"retries": {`{"items": [{"seq": 0, "attempt": 1, "error": {"code": "c", "message": "m", "data": {}}}, {"seq": 1, "attempt": 2, "output": null}]}`, `
SEQ  ATTEMPT
0    1
    error: c: m
1    2
    output: null`},
		"usage": {`{"id": "r", "usage": {"input_tokens": 1200, "output_tokens": 80, "cost": 4.8e-7}}`, `
id:    r
usage: 1200 tokens in, 80 out, cost 0.00000048`},
		"a call of a model": {`{"items": [{"step": "a", "output": {"usage": {}, "value": 1}, "usage": {"input_tokens": 9, "output_tokens": 2}}]}`, `
STEP
a
    output: {"value":1}
    usage:  9 tokens in, 2 out`},
		"an agent": {`{"items": [
			{"step": "help.turn[0]", "output": {"message": {"content": "I will look.", "tool_calls": [{"name": "a.get"}, {"name": "a.list"}]}},
				"usage": {"input_tokens": 9, "output_tokens": 2}},
			{"step": "help.turn[1]", "output": {"message": {"content": "Sent."}}},
			{"step": "help", "output": {"messages": [], "text": "Sent.", "turns": 2}}]}`, `
STEP
help.turn[0]
    says:     I will look.
    asks for: a.get, a.list
    usage:    9 tokens in, 2 out
help.turn[1]
    says: Sent.
help
    output: {"text":"Sent.","turns":2,"messages":[]}`},
		"warnings of a call": {`{"outcome": "ok", "warnings": [{"code": "c", "message": "a: no"}, {"code": "c", "message": "b: no"}]}`, `
outcome: ok
warnings:
  - a: no
  - b: no`},
		"warnings in a trace": {`{"items": [{"seq": 0, "warnings": [{"code": "c", "path": "/a", "message": "a: no"}]}]}`, `
SEQ
0
    warnings:
      - a: no`},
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
  run.resume {"id":"r","interrupt":"i","outcome":"yes","payload":"<{note}>"}
  run.resume {"id":"r","interrupt":"i","outcome":"no","payload":"<{note}>"}

Next:
  # look
  run.trace {"id":"r"}`},
	} {
		if diff := cmp.Diff(strings.TrimPrefix(c.want, "\n")+"\n", printer.Reply([]byte(c.reply))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

var colours = regexp.MustCompile("\x1b\\[\\d+m")

func TestWidths(t *testing.T) {
	const runs = `{"items": [{"id": "日本語", "status": "failed", "artifact": "a-long-artifact", "description": "one two three four five six"},
		{"id": "e\u0301👩‍🔬", "status": "completed", "artifact": "b", "description": "一二三四五六七八九十一二三四五"}]}`
	const data = `{"output": {"rows": [{"first": "a rather long cell", "second": "and another long one"}], "line": "a sentence that is data, and so is never broken"}}`
	for _, c := range []struct {
		width       int
		reply, want string
	}{
		{80, runs, `
ID      STATUS     ARTIFACT         DESCRIPTION
日本語  failed     a-long-artifact  one two three four five six
` + "e\u0301👩‍🔬" + `     completed  b                一二三四五六七八九十一二三四五`},
		{40, runs, `
ID      STATUS     ARTIFACT
日本語  failed     a-long-artifact
    description: one two three four five
                 six
` + "e\u0301👩‍🔬" + `     completed  b
    description: 一二三四五六七八九十一
                 二三四五`},
		{30, `{"items": [{"id": "r1", "status": "completed", "artifact": "a-longer-artifact", "input": {"text": "一二三四五六七八九十"}}]}`, `
ID  STATUS
r1  completed
    input: {"text":"一二三四五…
Columns left out: artifact`},
		{40, data, `
output:
  rows:
    - first:  a rather long cell
      second: and another long one
  line: a sentence that is data, and so is never broken`},
	} {
		if diff := cmp.Diff(c.want[1:]+"\n", Printer{Width: c.width}.Reply([]byte(c.reply))); diff != "" {
			t.Errorf("at %d columns:\n%s", c.width, diff)
		}
	}
}

func TestNoTextControlsTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\u009b\r\a\x7f\u202e"
	names := rapid.SampledFrom(strings.Fields(hostile[:3] + " id items diagnostics next_actions truncated next_cursor run interrupts workflow sources " +
		"path preview bytes message step fix code why operation params outcomes output " +
		"attention runs caller role name error description status severity firings next_times bindings reason attempt"))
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
	p := Printer{Command: func(string, object.Object) string { return "wf" }, Locate: func(diag.Diagnostic) Place { return Place{hostile, 1, hostile} }}
	texts := []string{Page(hostile), p.Progress(hostile, hostile), p.Error(&diag.Error{Message: hostile, Diagnostics: []diag.Diagnostic{{Path: hostile, Step: hostile, Message: "x" + hostile}}})}
	for seed := range 500 {
		reply := object.Encode(replies.Example(seed))
		p.Width = seed % 3 * 40
		texts = append(texts, p.Reply(reply), IndentedJSON(reply))
		coloured := p
		coloured.Color = true
		if diff := cmp.Diff(p.Reply(reply), colours.ReplaceAllString(coloured.Reply(reply), "")); diff != "" {
			t.Fatalf("colour changes the layout of %s:\n%s", reply, diff)
		}
	}
	for _, text := range texts {
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' || r == '\u202e' }) {
			t.Fatalf("a control character in %q", text)
		}
	}
}
