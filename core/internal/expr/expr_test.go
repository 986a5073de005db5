package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// world is an Env and a Scope with one variable, input.
type world struct {
	input any
	typ   *schema.Type
}

func (w world) Variable(name string) *schema.Type {
	return map[string]*schema.Type{"input": w.typ, "state": schema.DynType}[name]
}
func (world) Variables() []string                        { return []string{"input"} }
func (world) Step(string, string) (*schema.Type, string) { return nil, "" }
func (world) StepIDs() []string                          { return nil }
func (world) Known(Fact) bool                            { return false }

type scope struct{ input any }

func (s scope) Variable(name string) (any, bool) { return s.input, name == "input" }
func (s scope) Member(name, key string) (any, bool) {
	v, ok := s.input.(map[string]any)[key]
	return v, ok && name == "input"
}

var limits = Limits{Cost: 10_000_000, Bytes: 32 << 20}

func sample() world {
	input, _ := value.Decode([]byte(`{"n": 3, "price": 2.5, "big": 9007199254740993, "huge": 18446744073709551615, "s": "${x}", "nil": null,
		"nums": [3, 1.5, 2], "o": {"z": 1, "content-type": 2, "a": 3}}`))
	s, _ := schema.Parse([]byte(`{"required": ["n", "price", "big", "huge", "s", "nil", "nums", "o"], "properties": {"n": {"type": "integer"},
		"price": {"type": "number"}, "big": {"type": "integer"}, "huge": {"type": "integer"}, "s": {"type": "string"}, "nil": {"type": ["string", "null"]},
		"label": {"type": "string"}, "nums": {"type": "array", "items": {"type": "number"}},
		"o": {"required": ["z", "a", "content-type"], "additionalProperties": {"type": "integer"}}}}`))
	return world{input, s.Type}
}

// Each row is a template, its value and its type.
var promises = [][3]string{
	{"a ${input.n} ${input.nums} $${x} ${input.s}${input.?label}", `"a 3 [3,1.5,2] ${x} ${x}"`, "string"},
	{"${input.price * 2}", "5", "number"},
	{"${input.n > 1.5 && input.n == 3.0}", "true", "boolean"},
	{"${[7 / 2, 6 / 2, 7 % 2, 7.5 % 2]}", "[3.5,3,1,1.5]", "number[]"},
	{"${input.nums[1.0]}", "1.5", "number"},
	{"${[input.big, input.big + 2, input.big * 2 / 2, -input.big]}", "[9007199254740993,9007199254740995,9007199254740993,-9007199254740993]", "number[]"},
	{"${input.huge - 1}", "18446744073709551614", "integer"},
	{"${input.big == 9007199254740992}", "false", "boolean"},
	{"${string(input.big) + json.encode([input.huge])}", `"9007199254740993[18446744073709551615]"`, "string"},
	{"${json.parse('9007199254740993')}", "9007199254740993", "any"},
	{`${input.o["content-type"]}`, "2", "integer"},
	{"${'z' in input.o && 2.0 in input.nums && 40 in lists.range(50) && !(50 in lists.range(50))}", "true", "boolean"},
	{`${{"n": 1, "s": "}"}}`, `{"n":1,"s":"}"}`, "{n: integer, s: string}"},
	{"${input.n > 5 ? 'a' : null}", "null", "string|null"},
	{"${size(input.n > 5 ? input.o : {'k': 1})}", "1", "integer"},
	{"${input.o.map(k, k)}", `["a","content-type","z"]`, "string[]"},
	{"${input.o.transformList(k, v, v)}", "[3,2,1]", "integer[]"},
	{"${'a\nb' + r'\\\n'}", `"a\nb\\\n"`, "string"},
	{"${{'a': input.?label, 'b': input.?nil, 'c': input.?n}}", `{"c":3}`, "{a?: string, b?: string, c?: integer}"},
	{"${input.?nil.orValue('d') + input.?label.orValue('e')}", `"de"`, "string"},
	{"${input.?n == 3 && input.?label != 'a' && !has(dyn(input).a.b.c)}", "true", "boolean"},
	{"${input.?n.optMap(x, x + 1).orValue(0)}", "4", "integer"},
	{"${'%.2f %d %.1f'.format([input.n, input.price * 2, input.price])}", `"3.00 5 2.5"`, "string"},
	{"${[math.round(2.5), math.ceil(input.n), math.floor(input.price), math.abs(-3)]}", "[3,3,2,3]", "integer[]"},
	{"${[math.greatest(input.nums), math.least(1, input.price), math.sqrt(4), sum(input.nums), sum([])]}", "[3,1,2,6.5,0]", "number[]"},
	{"${input.nums.sort() + input.nums.sortBy(x, -x).slice(0, 1) + [1, 1.0].distinct()}", "[1.5,2,3,3,1]", "number[]"},
	{"${input.o.transformMap(k, v, v > 1, v * 2)}", `{"a":6,"content-type":4}`, "{*: integer}"},
	{"${input.nums.transformMapEntry(i, x, {x: i})}", `{"1.5":1,"2":2,"3":0}`, "{*: integer}"},
	{"${input.nums.groupBy(x, x > 1.5)}", `{"false":[1.5],"true":[3,2]}`, "{*: number[]}"},
	{"${sets.contains(input.nums, [2.0]) && !sets.intersects(input.nums, [4])}", "true", "boolean"},
	{`${regex.extractAll('a1b22', r'\d+') + [regex.replace('ab', '(a)', r'\1\1'), regex.extract('x', 'y').orValue('-')]}`, `["1","22","aab","-"]`, "string[]"},
	{"${'a,b'.split(',').join('+').matches('^a') && matches('a', 'a') && 'abc'.indexOf('c') == 2}", "true", "boolean"},
	{"${base64.decode(base64.encode(bytes('é')))}", `"é"`, "string"},
	{"${yaml.parse('a: [1, 2.5]')}", `{"a":[1,2.5]}`, "any"},
	{"${timestamp('2027-01-31T00:00:00Z') + duration('24h')}", `"2027-02-01T00:00:00Z"`, "string"},
	{"${[timestamp(60) - timestamp(0)]}", `["1m0s"]`, "string[]"},
}

func TestValuesAndTypes(t *testing.T) {
	w := sample()
	for _, row := range slices.Concat(promises, libraryPromises) {
		template, problems := Parse(row[0], "")
		typ, _, more := template.Type(w)
		v, err := template.Eval(scope{w.input}, limits)
		if got := string(value.Encode(v)); len(problems)+len(more) > 0 || err != nil || got != row[1] || typ.String() != row[2] {
			t.Errorf("%s gives %s of type %s: %v %v %v", row[0], got, typ, problems, more, err)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for code, says := range map[string]string{
		"1.0 / 0.0": "division by zero", "input.huge + 1": "64-bit", "1e308 * 10": "finite", "input.prise": `"price"`,
		"input.nums[3]": "list of 3", "input.nil.a": "of null", "[1, 'a'].sort()": "can't sort", "1 in input.n": "takes a list",
		"size(input.nil)": "size; it was given null", "[input].map(i, size(i.nil) + 1)": "given null", "input.nil > 1": "given null and integer",
		"input.nil.startsWith('a')": "given null and string", "input.nil.trim()": "null", "input.nil.split(',')": "null", "!input.nil": "given null",
	} {
		template, _ := Parse("${"+code+"}", "")
		if _, err := template.Eval(scope{sample().input}, limits); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", code, err)
		}
	}
	template, _ := Parse("${{'a': 1}.b}", "")
	if _, _, found := template.Type(sample()); len(found) != 1 || found[0].Code != diag.UnknownField {
		t.Errorf("a wrong key of a literal gives %v", found)
	}
}

func TestRunawayExpressionsStop(t *testing.T) {
	doubling := func(seed, twice string) string {
		return "cel.bind(x, " + seed + ", " + strings.Repeat("cel.bind(x, "+twice+", ", 50) + "x" + strings.Repeat(")", 51)
	}
	input := map[string]any{"s": strings.Repeat("a", 1<<20)}
	for _, code := range []string{
		"cel.bind(l, lists.range(1000), l.all(a, l.all(b, l.all(c, true))))", "lists.range(1000000000000)",
		doubling("'a'", "x + x"), doubling("[1]", "x + x"), doubling("[1]", "[x, x]"), doubling("[1, 2]", "x.map(i, x)"), doubling("1", "{'a': x, 'b': x}"),
		"input.s.replace('a', input.s)", "regex.replace(input.s, 'a', input.s)", "input.s.split('').join(input.s)",
		"lists.range(5000).exists(i, 'a'.matches('b{999}'))", "input.s.indexOf(input.s.substring(500000) + 'b')", "sets.contains(lists.range(100000), lists.range(100000))",
	} {
		template, _ := Parse("${"+code+"}", "")
		if _, err := template.Eval(scope{input}, Limits{Cost: 500_000, Bytes: 1 << 20}); !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), "max_expression_cost") {
			t.Errorf("%.80s: %v", code, err)
		}
	}
}

// A tenth of the items fits in a tenth of the limit, and so the price is linear.
func TestHonestWorkFits(t *testing.T) {
	for _, n := range []int{10_000, 100_000} {
		var rows, ids []any
		for i := range n {
			rows, ids = append(rows, map[string]any{"id": fmt.Sprint("id", i), "n": int64(i % 7)}), append(ids, fmt.Sprint("id", 2*i))
		}
		for code, want := range map[string]int{
			"size(input.rows.filter(r, !(r.id in input.ids)).map(r, {'id': r.id}))": n / 2, "size(input.rows.groupBy(r, r.n))": 7,
			"size(input.rows.sortBy(r, r.id))": n, "size(input.ids.distinct().join(',').split(','))": n,
			`size(input.ids.filter(id, id.matches(r'^id\d{1,6}$')))`: n,
			"size(input.rows.transformMapEntry(i, r, {r.id: r.n}))":  n,
		} {
			template, _ := Parse("${"+code+"}", "")
			if v, err := template.Eval(scope{map[string]any{"rows": rows, "ids": ids}}, Limits{Cost: limits.Cost / 100_000 * n}); v != int64(want) {
				t.Errorf("%s on %d items: %v, %v", code, n, v, err)
			}
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, row := range slices.Concat(promises, libraryPromises) {
		f.Add(row[0])
	}
	w := sample()
	f.Fuzz(func(t *testing.T, text string) {
		template, problems := Parse(text, "")
		typ, _, more := template.Type(w)
		template.Fix(w)
		template.Claims()
		template.MayBeAbsent()
		template.Guards(true)
		v, err := template.Eval(scope{w.input}, Limits{Cost: 10_000, Bytes: 1 << 16})
		if err == nil && v != nil && len(problems)+len(more) == 0 && len(typ.Check(v)) > 0 {
			t.Errorf("%s is not of the type %s", value.Encode(v), typ)
		}
		// A stored run is replayed, so a second evaluation must agree with the first.
		again, failed := template.Eval(scope{w.input}, Limits{Cost: 10_000, Bytes: 1 << 16})
		if (err == nil) != (failed == nil) || string(value.Encode(v)) != string(value.Encode(again)) {
			t.Errorf("it gave %s, %v and then %s, %v", value.Encode(v), err, value.Encode(again), failed)
		}
		if !strings.Contains(text, "${") && v != any(text) {
			t.Errorf("plain text gave %s, %v", value.Encode(v), err)
		}
	})
}

func TestTheWorkaroundForAnUndeclaredFieldIsMarked(t *testing.T) {
	template, _ := Parse("${input.weight}", "")
	_, _, found := template.Type(sample())
	const want = "; if it is there all the same, write dyn(input).weight"
	if len(found) != 1 || found[0].Workaround != want || !strings.HasSuffix(found[0].Message, want) {
		t.Errorf("got %v", found)
	}
}
