package expr

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/value"
)

// Each row is a template, its value and its type.
var libraryPromises = [][3]string{
	{"${[number('1.234,50', ','), number('1,234.50'), number(input.price, ','), number(dyn('7'))]}", "[1234.5,1234.5,2.5,7]", "number[]"},
	{"${number('9007199254740993')}", "9007199254740993", "number"},
	{"${[round(1234.5 * 1.19, 2), round(1234567890123456.5, 1)]}", `[1469.06,1234567890123456.5]`, "number[]"},
	{"${[round(2.675, 2), round(-1.005, 2), round(0.1 + 0.2, 2), round(-0.001, 2), round(1.5e-7, 7), round(1e300, 30)]}",
		"[2.68,-1.01,0.3,0,2e-07,1e+300]", "number[]"},
	{"${[round(input.price), round(1250, -2), round(input.big, 2), round(input.huge, 0)]}", "[3,1300,9007199254740993,18446744073709551615]", "integer[]"},
	{"${['b', 'cc', 'a', 'dd'].sortByDesc(x, size(x))}", `["cc","dd","b","a"]`, "string[]"},
	{"${[[1, 2], [3, 4]].sortByDesc(l, l.sortByDesc(x, x)[0])}", `[[3,4],[1,2]]`, "integer[][]"},
	{"${input.nums.chunk(2) + input.nums.take(0).chunk(1)}", "[[3,1.5],[2]]", "number[][]"},
	{"${input.nums.take(2) + input.nums.take(9)}", "[3,1.5,3,1.5,2]", "number[]"},
	{"${{'a': 1, 'b': 1}.merge({'b': 'x', 'c': null})}", `{"a":1,"b":"x","c":null}`, "{a: integer, b: string, c: null}"},
	{"${{'a': 1}.merge({'a': input.?label, 'b': input.?n})}", `{"a":1,"b":3}`, "{a: integer|string, b?: integer}"},
	{"${input.pick(['n', 'label']).merge({'t': timestamp(0)})}", `{"n":3,"t":"1970-01-01T00:00:00Z"}`, "{n: integer, t: string, label?: string}"},
	{"${input.o.pick(['a', 'other'])}", `{"a":3}`, "{a: integer, other?: integer}"},
	{"${{'a': 1, 'b': 2}.omit(['a'])}", `{"b":2}`, "{b: integer}"},
	{"${{'a': 1, 'b': 2}.omit(['a'].map(k, k))}", `{"b":2}`, "{a?: integer, b?: integer}"},
	{"${input.o.keys() + {'a': input.?label}.keys()}", `["a","content-type","z"]`, "string[]"},
	{"${input.o.values()}", "[3,2,1]", "integer[]"},
	{"${[0, 3, 6, 35].map(n, 'Zürich'.truncate(n))}", `["","Zür","Zürich","Zürich"]`, "string[]"},
	{"${'É'.lower() + 'é'.upper()}", `"éÉ"`, "string"},
	{"${[url.encode('a b&c+é'), url.decode('a%20b+%C3%A9')]}", `["a%20b%26c%2B%C3%A9","a b+é"]`, "string[]"},
	{"${['https://u:p@Example.com:8443/a%20b?q=x+y&q=z&r=5%;#top'].map(url, url.parse(url))[0]}",
		`{"fragment":"top","host":"example.com","path":"/a b","port":8443,"query":{"q":"x y","r":"5%;"},"scheme":"https"}`,
		"{fragment: string, host: string, path: string, query: {*: string}, scheme: string, port?: integer}"},
	{`${html.escape('<a b="c">&') == '&lt;a b=&#34;c&#34;&gt;&amp;'}`, "true", "boolean"},
	{"${[hash.sha256('abc'), hash.md5(b'abc')]}",
		`["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","900150983cd24fb0d6963f7d28e17f72"]`, "string[]"},
	{"${base64.encodeUrl(bytes('ok?>>>~'))}", `"b2s_Pj4-fg=="`, "string"},
}

func evalIn(version Version, code string) (any, error) {
	template, _ := Parse("${"+code+"}", "")
	return template.Eval(scope{sample().input}, Limits{Cost: limits.Cost, Bytes: limits.Bytes, Version: version})
}

func TestTheLibraryNamesTheCauseOfAFailure(t *testing.T) {
	for code, says := range map[string]string{
		"number('1,5')":         `it is one with ","`,
		"number(input.nil)":     "null",
		"round(1.5, 1000)":      "30 places",
		"round(input.s, 2)":     "string",
		"input.nums.take(-1)":   "from zero",
		"input.nums.chunk(0)":   "from 1",
		"input.o.merge([1])":    "wrong type",
		"input.nil.lower()":     "null",
		"url.decode('100%')":    "hex digits",
		"url.decode('%E9')":     "not UTF-8",
		"url.parse('http://[')": "malformed",
		"duration('7 days')":    `"7d"`,
		"duration('--7h')":      `"7d"`,
		"base64.decode('a*b')":  "base64",

		"'ab'.truncate(-1)": "from zero",

		"timestamp('0000-01-01')":   "years 1 to 9999",
		"[1, 'a'].sortByDesc(x, x)": "can't sort",
	} {
		if got, err := evalIn(Latest, code); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gives %v, %v", code, got, err)
		}
	}
}

func TestCorrectionsLeaveVersion1AsItWas(t *testing.T) {
	const fails = ""
	for _, c := range []struct{ code, first, second string }{
		{"timestamp('2026-01-02T03:04:05+0100')", fails, `"2026-01-02T03:04:05+01:00"`},
		{"timestamp('Fri, 02 Jan 2026 03:04:05 +0100') == timestamp('2026-01-02T02:04:05Z')", fails, "true"},
		{"timestamp('2026-01-02') + duration('1d12h') + duration('-7d')", fails, `"2025-12-27T12:00:00Z"`},
		{"[base64.decode('b2s_Pj4-fg'), base64.decode('b2s_Pj4-fg==')]", fails, `["ok?>>>~","ok?>>>~"]`},
		{`base64.decode('b2s/Pj4+\r\nfg==\n')`, `"ok?>>>~"`, `"ok?>>>~"`},
		{"yaml.parse('account: 01234')", `{"account":668}`, `{"account":"01234"}`},
		{"yaml.parse('007: [2026-01-02, 089, 0, 0.5, 0x1F]')", `{"7":["2026-01-02T00:00:00Z",89,0,0.5,31]}`, `{"007":["2026-01-02","089",0,0.5,31]}`},
		{"yaml.parse('{a: &a {n: !Ref x}, b: {<<: *a, 1: ~}}').b", `{"1":null,"n":"x"}`, `{"1":null,"n":"x"}`},
		{"['a: [', '', '.nan', 'a: 1\\n---\\nb: 2', '{a: 1, a: 2}'].exists(text, yaml.parse(text).hasValue())", "false", "false"},
	} {
		for version, want := range map[Version]string{Version1: c.first, Version2: c.second} {
			v, err := evalIn(version, c.code)
			if got := string(value.Encode(v)); (err != nil) != (want == fails) || (err == nil && got != want) {
				t.Errorf("%s gives %s, %v in version %d", c.code, got, err, version)
			}
		}
	}
}

func TestATemplateNeedsTheFeaturesOfItsFunctions(t *testing.T) {
	template, _ := Parse(map[string]any{
		"new": []any{"a ${input.l.sortByDesc(x, round(x, 1)).map(x, {'k': url.encode(x)})}"},
		"old": "${input.l.sortBy(url, url.size() + math.round(input.keys))}",
	}, "")
	got := slices.Sorted(slices.Values(template.Needs()))
	if want := []string{"function.round", "function.sortByDesc", "function.url.encode"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTheLibraryIsPricedByWhatItWalks(t *testing.T) {
	large := strings.Repeat("a", 1<<20)
	input := map[string]any{"s": large, "list": []any{"a", large}, "object": map[string]any{"a": "a", "s": large}}
	for code, isCostly := range map[string]bool{
		"hash.md5(input.s)": true, "input.s.upper()": true, "input.list.chunk(1)": true, "input.object.merge({})": true,
		"input.list.take(2)": true, "input.object.pick(['s'])": true, "input.object.values()": true,
		"input.list.take(1)": false, "input.object.pick(['a'])": false, "input.object.keys()": false,
	} {
		template, _ := Parse("${"+code+"}", "")
		if _, err := template.Eval(scope{input}, Limits{Cost: 1000, Version: Latest}); errors.Is(err, ErrLimit) != isCostly {
			t.Errorf("%s gives %v", code, err)
		}
	}
}

func TestAFailureToShortenTextHasAHintBesideItsMessage(t *testing.T) {
	for code, isHinted := range map[string]bool{"'ab'.substring(0, 35) + '.'": true, "dyn('ab').take(35)": true, "'ab'.substring(5)": false} {
		_, err := evalIn(Latest, code)
		if err == nil || strings.Contains(err.Error(), "truncate") || strings.Contains(HintOf(err), "truncate") != isHinted {
			t.Errorf("%s gives %v with the hint %q", code, err, HintOf(err))
		}
	}
}
