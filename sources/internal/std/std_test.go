package std

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/wf/wf/core/capability"
)

// call returns the output, or the error as "code: message". It holds both ends to the schemas.
func call(t *testing.T, name, input string) string {
	t.Helper()
	s := New()
	listing, err := s.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	index := slices.IndexFunc(listing.Capabilities, func(c capability.Capability) bool { return c.Name == name })
	contract := listing.Capabilities[index]
	fits(t, string(contract.InputSchema), input)
	result := s.Call(t.Context(), capability.Call{Capability: name, Input: json.RawMessage(input)})
	if result.Error != nil {
		return result.Error.Code + ": " + result.Error.Message
	}
	fits(t, string(contract.OutputSchema), string(result.Output))
	return string(result.Output)
}

func fits(t *testing.T, rawSchema, text string) {
	t.Helper()
	schema := decode[*jsonschema.Schema](t, rawSchema)
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(decode[any](t, text))
	}
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return value
}

// expect takes pairs of an input and either its exact output or a part of its error.
func expect(t *testing.T, name string, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		got := call(t, name, c[0])
		if got != c[1] && (got[0] == '{' || !strings.Contains(got, c[1])) {
			t.Errorf("%s(%.200s)\ngot  %.300s\nwant %s", name, c[0], got, c[1])
		}
	}
}

func TestListing(t *testing.T) {
	listing, _ := New().List(t.Context())
	var names []string
	for _, c := range listing.Capabilities {
		if c.Local && c.Idempotent && c.Description != "" {
			names = append(names, c.Name)
		}
	}
	if got := strings.Join(names, " "); got != "constant now uuid parse_json parse_csv format_csv format_time parse_time parse_html parse_xml parse_feed" {
		t.Errorf("got %s", got)
	}
}

func TestJSON(t *testing.T) {
	expect(t, "constant", [][2]string{
		{`{"value":null}`, `{"value":null}`},
		{`{"value":[9007199254740993,"<a>"]}`, `{"value":[9007199254740993,"<a>"]}`},
	})
	expect(t, "parse_json", [][2]string{
		{`{"text":"\ufeff{\"n\": 9007199254740993}\r\n"}`, `{"value":{"n":9007199254740993}}`},
		{`{"text":"null"}`, `{"value":null}`},
		{`{"text":"{\n\"é\": x}"}`, `line 2, column 6`},
		{`{"text":"{\"a\":1,\"a\":2}"}`, `duplicate`},
		{`{"text":"1 2"}`, `not JSON`},
		{`{"text":""}`, `not JSON`},
	})
}

func TestUUID(t *testing.T) {
	first := call(t, "uuid", `{}`)
	if id := decode[struct{ UUID uuid.UUID }](t, first).UUID; id.Version() != 4 || call(t, "uuid", `{}`) == first {
		t.Errorf("got %s", first)
	}
}

func TestNow(t *testing.T) {
	before := time.Now().Unix()
	got := decode[struct {
		Time time.Time
		Date string
		Unix int64
	}](t, call(t, "now", `{"timezone":"Asia/Kolkata"}`))
	if _, offset := got.Time.Zone(); offset != 19800 || got.Time.Unix() != got.Unix || got.Date != got.Time.Format(time.DateOnly) ||
		got.Unix < before || got.Unix > time.Now().Unix() {
		t.Errorf("got %+v", got)
	}
	expect(t, "now", [][2]string{{`{"timezone":"Berlin"}`, `unknown time zone "Berlin"`}})
}

func TestFormatTime(t *testing.T) {
	expect(t, "format_time", [][2]string{
		{`{"time":"2027-03-28T14:30:00+02:00","format":"%a %-d %b %Y, %H:%M %z, 100%%"}`, `{"text":"Sun 28 Mar 2027, 14:30 +0200, 100%"}`},
		{`{"time":"2027-03-28T23:30:00Z","timezone":"Asia/Tokyo","format":"%F"}`, `{"text":"2027-03-29"}`},
		{`{"time":1.25}`, `{"text":"1970-01-01T00:00:01.25Z"}`},
		{`{"time":"2027-03-01","add":"-1w1d"}`, `{"text":"2027-02-21T00:00:00Z"}`},
		{`{"time":"2027-03-01","add":"-1d 1h30m"}`, `{"text":"2027-02-27T22:30:00Z"}`},
		{`{"time":"2027-03-27 12:00","timezone":"Europe/Berlin","add":"1d"}`, `{"text":"2027-03-28T12:00:00+02:00"}`},
		{`{"time":"2027-03-27 12:00","timezone":"Europe/Berlin","add":"24h"}`, `{"text":"2027-03-28T13:00:00+02:00"}`},
		{`{"time":"2027-10-31T00:30:00Z","timezone":"Europe/Berlin","add":"1m"}`, `{"text":"2027-10-31T02:31:00+02:00"}`},
		{`{"time":"2027-02-30"}`, `not a valid time`},
		{`{"time":1800000000000}`, `not milliseconds`},
		{`{"time":0,"add":"1y"}`, `not an offset`},
		{`{"time":0,"format":"YYYY-MM-DD"}`, `no strftime directive`},
		{`{"time":0,"format":"%Y %i"}`, `unknown directive "%i"`},
	})
}

func TestParseCSV(t *testing.T) {
	const clean = `{"columns":["z","é"],"rows":[{"z":"007","é":"a,\"b\"\nc"}]}`
	expect(t, "parse_csv", [][2]string{
		{`{"text":"z,é\n007,\"a,\"\"b\"\"\nc\""}`, clean},
		{`{"text":"\ufeff\"z\", é\r\n\r\n007,\"a,\"\"b\"\"\r\nc\"\r\n,\r\n \r\n"}`, clean},
		{`{"text":"z,é,,\r007,\"a,\"\"b\"\"\rc\",,\r"}`, clean},
		{`{"text":"z;é\n007;\"a,\"\"b\"\"\nc\"","delimiter":";"}`, clean},
		{`{"text":"007,\"a,\"\"b\"\"\nc\"","columns":["z","é"]}`, clean},
		{`{"text":""}`, `{"columns":[],"rows":[]}`},
		{`{"text":",a\n0,x"}`, `{"columns":["column_1","a"],"rows":[{"a":"x","column_1":"0"}]}`},
		{`{"text":"\"a;b\"\n1;2"}`, `{"columns":["a;b"],"rows":[{"a;b":"1;2"}]}`},
		{`{"text":"a;b\n1;2","delimiter":","}`, `{"columns":["a;b"],"rows":[{"a;b":"1;2"}]}`},
		{`{"text":"a;b\n1,5;2"}`, `{"columns":["a","b"],"rows":[{"a":"1,5","b":"2"}]}`},
		{`{"text":"\"z\";\"é\"\n007;\"a,\"\"b\"\"\nc\""}`, clean},
		{`{"text":"z\té\n007\t\"a,\"\"b\"\"\nc\""}`, clean},
		{`{"text":"\ufeffsep=:\r\nz:é\n007:\"a,\"\"b\"\"\nc\""}`, clean},
		{`{"text":"\"z\", \"é\"\n007, \"a,\"\"b\"\"\nc\""}`, clean},
		{`{"text":"Report; \"May\n\nz,é\n007,\"a,\"\"b\"\"\nc\"","skip_lines":1}`, clean},
		{`{"text":"a,b\n1, 2"}`, `{"columns":["a","b"],"rows":[{"a":"1","b":" 2"}]}`},
		{`{"text":"a\t b\n\t2"}`, `{"columns":["a","b"],"rows":[{"a":"","b":"2"}]}`},
		{`{"text":"a,b,\n1,2,x"}`, `{"columns":["a","b","column_3"],"rows":[{"a":"1","b":"2","column_3":"x"}]}`},
		{`{"text":"a,\n1,x","skip_lines":0}`, `{"columns":["a","column_2"],"rows":[{"a":"1","column_2":"x"}]}`},
		{`{"text":"a\n1","skip_lines":9007199254740993}`, `{"columns":[],"rows":[]}`},
		{`{"text":"a;net, EUR;c\n1;2,5;3"}`, `separated by "," or by ";": pass "delimiter"`},
		{`{"text":"Report,,\n,,\na,b,c\n1,2,3"}`, `line 1 looks like a title`},
		{`{"text":"\nExported on Monday\na,b\n1,2"}`, `line 2 looks like a title`},
		{`{"text":"Bank\nMay\na,b\n1,2"}`, `line 3: the row has 2 cells, and the header has 1; if this row is the header, pass "skip_lines"`},
		{`{"text":"Who,,Sums,\na,b,c,d\n1,2,3,4"}`, `pass "skip_lines"`},
		{`{"text":"sep=;\nReport\na;b\n1","skip_lines":2}`, `line 4: the row has 1 cells`},
		{`{"text":"a,b\n\n\"1\n\",2\n3"}`, `line 5: the row has 1 cells, and the header has 2`},
		{`{"text":"\na,b,a\n1,2,3"}`, `line 2: columns 1 and 3 are both named "a"`},
		{`{"text":"a,b\n1,\"2\n3,4"}`, `line 2: extraneous or missing "`},
		{`{"text":"a;b\n01;1.234,5","types":{"b":"number"},"decimal":","}`, `{"columns":["a","b"],"rows":[{"a":"01","b":1234.5}]}`},
		{`{"text":"a","delimiter":"\""}`, `no quote or line break`},
		{fmt.Sprintf(`{"text":%q}`, strings.Repeat("h", 1<<16)+strings.Repeat("\n1", 1<<13)), `too_large`},
	})
}

func TestFormatCSV(t *testing.T) {
	expect(t, "format_csv", [][2]string{
		{`{"rows":[{"b":-9007199254740993,"a":"x"},{"c":{"k": [true]},"a":null}]}`, `{"text":"a,b,c\nx,-9007199254740993,\n,,\"{\"\"k\"\":[true]}\"\n"}`},
		{`{"rows":[{"a":1.5,"b":false,"c":3}],"columns":["b","a"],"delimiter":";"}`, `{"text":"b;a\nfalse;1.5\n"}`},
		{`{"rows":[{"a":""}],"header":false}`, `{"text":"\"\"\n"}`},
		{`{"rows":[],"columns":["=a"]}`, `{"text":"'=a\n"}`},
		{`{"rows":[]}`, `{"text":""}`},
	})
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+49 30": "'+49 30", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "＝1": "'＝1",
		"\t=1": "\"'\t=1\"", "\r=1": "\"'\r=1\"", "\u200b=1": "'\u200b=1", "a;=1": `"a;=1"`,
		"-12.5": "-12.5", "-1e-3": "-1e-3", "a=b": "a=b",
	} {
		input, _ := json.Marshal(map[string]any{"header": false, "rows": []any{map[string]string{"a": cell}}})
		if got := decode[textField](t, call(t, "format_csv", string(input))).Text; got != want+"\n" {
			t.Errorf("%q is written as %q, want %q", cell, got, want)
		}
	}
}

func TestCSVRoundTrip(t *testing.T) {
	type textTable struct {
		Columns []string            `json:"columns"`
		Rows    []map[string]string `json:"rows"`
	}
	cell := rapid.StringOf(rapid.SampledFrom([]rune("aé,;\t\"\n ")))
	rows := rapid.SliceOf(rapid.Custom(func(t *rapid.T) map[string]string {
		return map[string]string{"id": "1", "x;y;z": cell.Draw(t, "cell")}
	}))
	for seed := range 200 {
		want := textTable{Columns: []string{"x;y;z", "id"}, Rows: rows.Example(seed)}
		input, _ := json.Marshal(want)
		if diff := cmp.Diff(want, decode[textTable](t, call(t, "parse_csv", call(t, "format_csv", string(input))))); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}
