package jsonfile_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wf/wf/core/jsonfile"
)

func TestEverySavedFormGivesTheSameJSON(t *testing.T) {
	const want = `{"z":9007199254740993,"a":["é <b>","http://x//y"],"m":{"big":123456789012345678901234567890,"f":1.50}}`
	const commented = `// A note with a " and a [.
{
  "z": 9007199254740993, /* another { */
  "a": ["\u00e9 <b>", "http://x//y",], // beside a URL
  "m": {"big": 123456789012345678901234567890, "f": 1.50,},
} // no newline after this`
	const yaml = "# A note.\n---\nz: 9007199254740993\na:\n  - é <b>\n  - http://x//y\nm: {big: 123456789012345678901234567890, f: 1.50}\n---\n"
	files := map[string]string{"a.json": want, "b.JSONC": commented, "-": commented, "c.yaml": yaml, "d.YML": want, "e.txt": yaml}
	for name, text := range files {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
			data := []byte(saved)
			if got, err := jsonfile.ToJSON(name, data); err != nil || string(got) != want {
				t.Errorf("%s %q: got %s, %v", name, saved, got, err)
			}
			if string(data) != saved {
				t.Errorf("%s: the caller's bytes were changed", name)
			}
		}
	}
}

func TestYAMLValues(t *testing.T) {
	for yaml, want := range map[string]string{
		"[yes, no, True, ~, null, '1', 2026-01-02, 12:30]": `["yes","no",true,null,null,"1","2026-01-02","12:30"]`,
		"[0x1F, +1, .5, 1e3, -0.25, 0, 01234, 089]":        `[31,1,0.5,1e3,-0.25,0,"01234","089"]`,
		"200: ok\ntrue: x\nempty:\n":                       `{"200":"ok","true":"x","empty":null}`,
		"a: |\r\n  one\r\n  two\r\nb: ${input.x}\r\n":      `{"a":"one\ntwo\n","b":"${input.x}"}`,
		"a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}\nc: *a":     `{"a":{"x":1,"y":2},"b":{"x":3,"y":2},"c":{"x":1,"y":2}}`,
		"<<: [{a: 1}, {a: 2, b: 2}]":                       `{"a":1,"b":2}`,
	} {
		if got, err := jsonfile.ToJSON("f.yaml", []byte(yaml)); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v; want %s", yaml, got, err, want)
		}
	}
}

// bomb doubles its size on each of 60 lines.
func bomb(line string) string {
	text := "a0: &a0 {}\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%[1]d: &a%[1]d "+line+"\n", i, i-1)
	}
	return text
}

func TestErrorsGiveFileLineAndCause(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"f.json", " \n", `1: the file is empty`},
		{"f.json", "{\n\"a\": 1\n\"b\": 2}", `3: column 1: .*expecting ','`},
		{"f.json", "{\n\"a\": [1,\n", `2: the file ends too early`},
		{"f.json", "{\"a\": 1, // x\r\n\"b\": {\"c\": 1,\r\n\"c\": 2}}", `3: duplicate key "c"`},
		{"f.json", "{\n\"p\": \"C:\\Users\"}", `2: .*writes \\ as \\\\`},
		{"f.json", "{\n\"a\": \"caf\xe9\"}", `2: .*save it as UTF-8`},
		{"f.json", "{}\n// caf\xe9\n", `2: .*save it as UTF-8`},
		{"f.json", "{}\n{}", `2: .*after top-level value`},
		{"f.json", "a: 1", `1: .*invalid literal`},
		{"f.json", "// \"\n" + strings.Repeat("[", 8<<20), `2: values are nested more than 1000 deep`},
		{"f.json", `/*/"*/` + strings.Repeat("[/*]*/", 2000), `1: values are nested`},
		{"f.yaml", "# nothing\n", `1: the file is empty`},
		{"f.yaml", "a: 1\nb:\n  c: 1\n  c: 2\n", `4: duplicate key "c"`},
		{"f.yaml", "a: 1\nb:\n  c: 1\n  d:\n    e: 1\n   f: 2\ng: 1\n", `6: did not find expected key`},
		{"f.yaml", "a: 1\nb:\n\tc: 1\n", `3: found character.*indent with spaces`},
		{"f.yaml", "a:\u00a01\nb: 2\n", `2: .*line 1 has a no-break space`},
		{"f.yaml", "a: 1\nb: {c: ${x}}\n", `2: .*put a value with`},
		{"f.yaml", "```yaml\na: 1\n```\n", `1: .*Markdown`},
		{"f.json", "```json\n{}\n```\n", `1: .*Markdown`},
		{"f.json", "{\n\u00a0 \"a\": 1}", `2: .*no-break space`},
		{"f.json", "{\"é\": 1,\n\"é2\": “a”}", `2: .*straight double quotes`},
		{"f.json", "{'a': 1}", `1: .*straight double quotes`},
		{"f.json", "{\n# note\n}", `2: .*starts with //`},
		{"f.yaml", "a: b: c\nd: 1\n", `1: mapping values`},
		{"f.yaml", "a: 1\nb: *none\nc: 1\n", `2: unknown anchor`},
		{"f.yaml", "a: 1\nb: caf\xe9 x\nc: 1\n", `2: .*save it as UTF-8`},
		{"f.yaml", "a: 1\n---\nb: 2\n", `3: a second YAML document`},
		{"f.yaml", "a: 1\nb: .inf\n", `2: .inf is no JSON value`},
		{"f.yaml", "a: 1\nb: !env X\n", `2: the tag !env`},
		{"f.yaml", "a: 1\nb: {{ x }}\n", `2: a key must be text`},
		{"f.yaml", "a: &a [*a]", `1: values are nested`},
		{"f.yaml", "a: &a {<<: *a}", `1: values are nested`},
		{"f.yaml", strings.Repeat("[", 1<<20), `1: exceeded max depth`},
		{"f.yaml", strings.Repeat("- ", 2000) + "x", `1: values are nested`},
		{"f.yaml", bomb("[*a%[2]d, *a%[2]d]"), `\d+: aliases expand`},
		{"f.yaml", bomb("{<<: [*a%[2]d, *a%[2]d]}"), `\d+: aliases expand`},
	} {
		_, err := jsonfile.ToJSON(c.name, []byte(c.text))
		if err == nil || !regexp.MustCompile("^"+c.name+":"+c.want).MatchString(err.Error()) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestLine(t *testing.T) {
	files := map[string]string{
		"f.json": "\ufeff// note\r\n{\"a\":\r\n  [1,\r\n   {\"b/c\": 1,\r\n    \"d\": 2,}],\r\n \"ab\": 3}",
		"f.yaml": "# note\na:\n  - 1\n  - b/c: 1\n    d: 2\nab: 3\n",
	}
	lines := map[string]int{"": 2, "/a": 2, "/a/0": 3, "/a/1": 4, "/a/1/b~1c": 4, "/a/1/d": 5, "/a/1/d/x": 5, "/a/1/x": 4, "/a/7": 2, "/ab": 6, "/x": 2}
	for name, text := range files {
		for pointer, want := range lines {
			if got := jsonfile.Line(name, []byte(text), pointer); got != want {
				t.Errorf("%s %q: got line %d, want %d", name, pointer, got, want)
			}
		}
		if got := jsonfile.Line(name, []byte("{["), ""); got != 0 {
			t.Errorf("%s: got line %d in a broken file", name, got)
		}
	}
}

func FuzzToJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1, 2,], /* c */}`, "a: &a {b: 1}\nc: {<<: *a}\nd: !!int 0x10", `"\ud800"`} {
		f.Add([]byte(seed))
	}
	located := regexp.MustCompile(`^f\.\w+:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"f.json", "f.yaml"} {
			jsonfile.Line(name, data, "/a/0")
			got, err := jsonfile.ToJSON(name, data)
			if err == nil && !json.Valid(got) || err != nil && !located.MatchString(err.Error()) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
			if again, failed := jsonfile.ToJSON("f.json", got); err == nil && (failed != nil || string(again) != string(got)) {
				t.Errorf("%s gave %q, which as a file gives %q, %v", name, got, again, failed)
			}
		}
	})
}
