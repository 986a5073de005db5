package python

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/wf/wf/core/capability"
)

func TestContracts(t *testing.T) {
	f := open(t, "testdata", "typed", nil)
	sameJSON(t, marshal(t, f.contract("sum")), `{"name":"sum","description":"Add two numbers.","idempotent":true,"outcomes":["ok"],
		"input_schema":{"type":"object","required":["a"],"additionalProperties":false,"properties":{
			"a":{"type":"integer","description":"The first, of two."},
			"b":{"type":"integer","description":"The other.","default":1}}},
		"output_schema":{"type":"object","required":["result"],"properties":{"result":{"type":"integer"}}}}`)
	folder := `"type":"object","description":"A folder.","required":["name"],"properties":{
		"name":{"type":"string","description":"What it is called."},
		"children":{"type":"array","items":{"$ref":"#/$defs/Folder"}},
		"link":{"anyOf":[{"$ref":"#/$defs/Folder"},{"type":"null"}],"default":null}}`
	sameJSON(t, f.contract("depth").InputSchema, `{`+folder+`,"$defs":{"Folder":{`+folder+`}}}`)
	contains(t, string(f.contract("tree").OutputSchema), `"required": ["name", "children", "link"]`)
	contains(t, string(f.contract("tree").InputSchema), `"description": "Of the root."`)
	sameJSON(t, f.contract("event").InputSchema, `{"type":"object","required":["id"],"properties":{
		"id":{"type":"integer"},"on":{"type":"string","format":"date"}}}`)
	sameJSON(t, f.contract("page").InputSchema, `{"type":"object","required":["items"],"properties":{
		"items":{"type":"array","items":{"type":"string","enum":["red","blue"]}}}}`)
	if find := f.contract("find"); find.Description != "Look it up." || !slices.Equal(find.Outcomes, []string{"found", "missing"}) {
		t.Errorf("find is %+v", find)
	}
}

func TestAFunctionThatCannotBeMappedHidesNoOther(t *testing.T) {
	listing := open(t, "testdata", "typed", nil).list()
	if len(listing.Capabilities) != 11 || len(listing.Diagnostics) != 3 {
		t.Fatalf("%d functions, and %v", len(listing.Capabilities), listing.Diagnostics)
	}
	contains(t, listing.Diagnostics[0].Message, "unmappable", "connection: the type socket has no JSON form")
	contains(t, listing.Diagnostics[1].Message, "misspelt", "'Nope' is not defined")
	contains(t, listing.Diagnostics[2].Message, "sum", "the same name")
}

func TestValuesArriveAsAnnotated(t *testing.T) {
	f := open(t, "testdata", "typed", nil)
	for _, c := range [][3]string{
		{"f", `2`, `2.0`},
		{"i", `3.0`, `3`},
		{"i", `9007199254740993`, `9007199254740993`},
		{"number", `9007199254740993`, `9007199254740993`},
		{"colour", `"blue"`, `<Colour.BLUE: 'blue'>`},
		{"mode", `"b"`, `'b'`},
		{"either", `{"a":1}`, `Small(a=1)`},
		{"either", `{"a":1,"b":2,"other":3}`, `Big(a=1, b=2)`},
		{"either", `null`, `None`},
		{"when", `"2027-03-28T01:02:03.123456789Z"`, `datetime.datetime(2027, 3, 28, 1, 2, 3, 123456, tzinfo=datetime.timezone.utc)`},
		{"pair", `[1,"a"]`, `(1, 'a')`},
		{"tags", `["a","a"]`, `frozenset({'a'})`},
		{"by_id", `{"-7":"red"}`, `{-7: <Colour.RED: 'red'>}`},
		{"money", `19.99`, `Decimal('19.99')`},
		{"point", `{"x":1}`, `Point(x=1.0, y=0.0)`},
	} {
		f.gives("reprs", `{"show":"`+c[0]+`","`+c[0]+`":`+c[1]+`}`, string(marshal(t, object{"result": c[2]})))
	}
	failed(t, f.call("event", `{"id":1,"on":"2027-02-30"}`), capability.Answered, "invalid_input", "/on: expected a date")
	failed(t, f.call("depth", `{"name":"a","children":[{"name":1}]}`), capability.Answered, "invalid_input", "/children/0/name: expected string, got integer")
	failed(t, f.call("reprs", `{"i":true}`), capability.Answered, "invalid_input", "/i: expected integer, got boolean")
	failed(t, f.call("reprs", `{"either":{"a":1,"b":-1}}`), capability.Answered, "invalid_input", "b is negative")
}

func TestResults(t *testing.T) {
	f := open(t, "testdata", "typed", nil)
	for _, c := range [][3]string{
		{"sum", `{"a":9223372036854775806}`, `{"result":9223372036854775807}`},
		{"depth", `{"name":"a","children":[{"name":"b","children":[{"name":"c"}]}]}`, `{"result":3}`},
		{"tree", `{"name":"a"}`, `{"name":"a","link":null,"children":[{"name":"leaf","link":null,"children":[]}]}`},
		{"event", `{"id":1,"on":"2027-02-28","other":true}`, `{"id":1,"on":"2027-03-01","other":true}`},
		{"rich", `{}`, `{"set":[2,3,10],"id":"00000000-0000-0000-0000-000000000001","money":"0.10","wait":60.0,
			"point":{"x":1.5,"y":0.0},"colours":{"red":["blue"]}}`},
		{"page", `{"items":["red"]}`, `{"items":["RED"]}`},
		{"maybe", `{"found":true}`, `{"result":{"a":1}}`},
		{"maybe", `{"found":false}`, `{"result":null}`},
		{"loose", `{"x":[1]}`, `{"result":[1]}`},
		{"loose", `{"x":0,"y":2}`, `{"y":2.0}`},
		{"nothing", `{}`, `{"result":null}`},
		{"find", `{"key":"a"}`, `{"a":1}`},
		{"find", `{"key":"missing"}`, `{}`},
	} {
		f.gives(c[0], c[1], c[2])
	}
	for key, want := range map[string]string{"a": "found", "missing": "missing"} {
		if got := f.call("find", `{"key":"`+key+`"}`).Outcome; got != want {
			t.Errorf("find(%s) took %q, want %q", key, got, want)
		}
	}
	failed(t, f.call("find", `{"key":"lost"}`), capability.Answered, "invalid_output", "'lost' is not among")
}

func TestSyntaxOfPython312(t *testing.T) {
	if exec.Command(interpreter(), "-c", "type X = int").Run() != nil {
		t.Skip("the interpreter is older than 3.12")
	}
	f := open(t, "testdata", "modern", nil)
	f.gives("total", `{"value":[1,[2,[3]]]}`, `{"value":6}`)
	sameJSON(t, f.contract("total").OutputSchema, `{"type":"object","required":["value"],"properties":{"value":{"type":"integer"}}}`)
	sameJSON(t, f.contract("search").InputSchema, `{"type":"object","required":["text"],"properties":{
		"text":{"type":"string"},"limit":{"anyOf":[{"type":"integer"},{"type":"null"}]}}}`)
}

func TestPydantic(t *testing.T) {
	python := os.Getenv("WF_TEST_PYDANTIC_PYTHON")
	if python == "" {
		if os.Getenv("CI") == "true" {
			t.Fatal("WF_TEST_PYDANTIC_PYTHON must name an interpreter that has pydantic 2")
		}
		t.Skip("WF_TEST_PYDANTIC_PYTHON names no interpreter that has pydantic 2")
	}
	f := open(t, "testdata", "models", object{"python": python})
	f.gives("echo", `{"id":9007199254740993,"on":"2027-03-28","lines":[{"unitPrice":2,"parts":[{"unitPrice":1.5}]}]}`,
		`{"id":9007199254740993,"on":"2027-03-28","total":2.0,"lines":[{"unitPrice":2.0,"parts":[{"unitPrice":1.5,"parts":[]}]}]}`)
	f.gives("wrap", `{"count":1,"line":{"unitPrice":1}}`, `{"result":[{"line":{"unitPrice":1.0,"parts":[]}}]}`)
	contains(t, string(f.contract("echo").InputSchema), `"exclusiveMinimum": 0`)
	contains(t, string(f.contract("echo").OutputSchema), `"total"`)
	contains(t, string(f.contract("wrap").InputSchema), `"minimum": 1`)
	failed(t, f.call("echo", `{"id":13,"on":"2027-03-28","lines":[]}`), capability.Answered, "invalid_input", "id: Value error, unlucky")
	for _, key := range []string{"typed", "untyped"} {
		failed(t, f.call("nan", `{"key":"`+key+`"}`), capability.Answered, "invalid_output", "/"+key+": JSON has no number NaN")
	}
}
