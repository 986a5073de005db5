package openapi_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The rows are the Style Examples of the specification, with an object's keys in order.
func TestEachStyleHasTheSpecificationsBytes(t *testing.T) {
	values := []string{`"blue"`, `["blue", "black", "brown"]`, `{"R": 100, "G": 200, "B": 150}`, `""`}
	rows := []struct {
		in, declared string
		want         []string
	}{
		{"path", "style: matrix", []string{";color=blue", ";color=blue,black,brown", ";color=B,150,G,200,R,100", ";color"}},
		{"path", "style: matrix, explode: true", []string{";color=blue", ";color=blue;color=black;color=brown", ";B=150;G=200;R=100", ";color"}},
		{"path", "style: label", []string{".blue", ".blue,black,brown", ".B,150,G,200,R,100"}},
		{"path", "style: label, explode: true", []string{".blue", ".blue.black.brown", ".B=150.G=200.R=100"}},
		{"path", "", []string{"blue", "blue,black,brown", "B,150,G,200,R,100"}},
		{"path", "explode: true", []string{"blue", "blue,black,brown", "B=150,G=200,R=100"}},
		{"header", "", []string{"blue", "blue,black,brown", "B,150,G,200,R,100"}},
		{"header", "explode: true", []string{"blue", "blue,black,brown", "B=150,G=200,R=100"}},
		{"query", "explode: false", []string{"color=blue", "color=blue,black,brown", "color=B,150,G,200,R,100", "color="}},
		{"query", "", []string{"color=blue", "color=blue&color=black&color=brown", "B=150&G=200&R=100", "color="}},
		{"query", "style: spaceDelimited", []string{"", "color=blue%20black%20brown", "color=B%20150%20G%20200%20R%20100"}},
		{"query", "style: pipeDelimited", []string{"", "color=blue%7Cblack%7Cbrown", "color=B%7C150%7CG%7C200%7CR%7C100"}},
		{"query", "style: deepObject, explode: true", []string{"", "", "color%5BB%5D=150&color%5BG%5D=200&color%5BR%5D=100"}},
		{"query", "content: {application/json: {}}", []string{"color=%22blue%22", "color=%5B%22blue%22%2C%22black%22%2C%22brown%22%5D"}},
		{"cookie", "explode: false", []string{"color=blue", "color=blue,black,brown", "color=B,150,G,200,R,100", "color="}},
		{"cookie", "", []string{"color=blue", "color=blue; color=black; color=brown", "B=150; G=200; R=100", "color="}},
		{"cookie", "style: cookie", []string{"color=blue", "color=blue; color=black; color=brown", "B=150; G=200; R=100", "color="}},
	}
	spec := "openapi: 3.2.0\npaths:\n"
	for i, row := range rows {
		template := map[string]string{"path": "{color}"}[row.in]
		spec += fmt.Sprintf("  /%d/%s: {get: {operationId: op%[1]d, parameters: [{name: color, in: %[3]s, %s}]}}\n", i, template, row.in, row.declared)
	}
	u := serve(t, nil)
	f := open(t, u, spec, "")
	for i, row := range rows {
		for j, want := range row.want {
			if want != "" {
				f.call(fmt.Sprint("op", i), fmt.Sprintf(`{%q: {"color": %s}}`, row.in, values[j])).ok()
				r := u.one(t)
				rest := strings.TrimPrefix(strings.TrimPrefix(r.RequestURI, fmt.Sprintf("/%d/", i)), "?")
				same(t, fmt.Sprint(row.in, " ", row.declared, " ", values[j]), rest+r.Header.Get("Color")+r.Header.Get("Cookie"), want)
			}
		}
	}
}

const oddSpec = `
openapi: 3.2.0
paths:
  /my files/{id}/v{n}.json?fixed=1#twin:
    parameters: [{name: q, in: query, required: true}, {name: gone, in: path, required: true}]
    get:
      operationId: odd
      parameters:
        - {name: q, in: query, explode: false}
        - {name: raw, in: query, allowReserved: true}
        - {name: deep, in: query, style: deepObject}
        - {name: X-Note, in: header}
        - {name: c, in: cookie}
        - {name: bare, in: cookie, style: cookie}
        - {name: n, in: path, schema: {type: integer}}
  /whole:
    query: {operationId: whole, parameters: [{name: all, in: querystring, content: {application/x-www-form-urlencoded: {}}}]}
    additionalOperations: {LINK: {operationId: link}}
`

func TestValuesStayWhereTheyBelong(t *testing.T) {
	u := serve(t, nil)
	f := openWith(t, object{"spec.yaml": oddSpec}, fmt.Sprintf(`"spec_path": "spec.yaml", "base_url": "%s/a%%2Fb/?v=2"`, u.URL))
	f.call("odd", `{"path": {"id": "../a b?c#d%2F", "n": 9007199254740993}, "header": {"X-Note": "a b/é", "X-More": "1"}, "cookie": {"c": "a;b c", "bare": "a/b"},
		"query": {"q": ["a,b", null, "&=+"], "raw": "a/b?c%2C%&#", "deep": {"a": {"b": [true]}}}}`).ok()
	r := u.one(t)
	same(t, "address", r.RequestURI, "/a%2Fb/my%20files/..%2Fa%20b%3Fc%23d%252F/v9007199254740993.json"+
		"?v=2&fixed=1&q=a%2Cb,%26%3D%2B&raw=a/b?c%2C%25%26%23&deep%5Ba%5D%5Bb%5D%5B0%5D=true")
	same(t, "headers", r.Header.Get("X-Note")+" | "+r.Header.Get("X-More")+" | "+r.Header.Get("Cookie"), "a b/é | 1 | c=a%3Bb%20c; bare=a/b")

	f.call("odd", `{"path": {"id": "...", "n": 1}, "query": {"q": [], "raw": null}}`).ok()
	same(t, "nothing to send", u.one(t).RequestURI, "/a%2Fb/my%20files/.../v1.json?v=2&fixed=1")
	f.call("whole", `{"query": {"all": {"a": 1, "b": "x y"}}}`).ok()
	r = u.one(t)
	same(t, "querystring", r.Method+" "+r.URL.RawQuery, "QUERY v=2&a=1&b=x%20y")
	f.call("link", `{}`).ok()
	same(t, "method", u.one(t).Method, "LINK")

	for _, id := range []string{`""`, `"."`, `".."`, `null`, `[]`} {
		f.call("odd", `{"path": {"n": 1, "id": `+id+`}}`).want("error/code", "invalid_input", "error/message", "~another address")
	}
	for _, rest := range []string{
		`"header": {"host": "x"}`, `"header": {"Authorization": "x"}`, `"header": {"cookie": "x"}`, `"header": {"Content-Length": "1"}`,
		`"header": {"X-Note": "a\r\nX-Other: b"}`, `"header": {"a b": "x"}`, `"cookie": {"bare": "a; admin=1"}`,
	} {
		f.call("odd", `{"path": {"id": "a", "n": 1}, `+rest+`}`).want("error/code", "invalid_input")
	}
	same(t, "requests that were refused, and sent", len(u.take()), 0)
}

func TestAnyTextArrivesAsItWasGiven(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, oddSpec, "")
	texts := rapid.StringOfN(rapid.OneOf(rapid.RuneFrom([]rune("/%.?#&=+;,{} \n\x00\\2F")), rapid.Rune()), 3, 12, -1)
	for seed := range 100 {
		text := texts.Example(seed)
		f.call("odd", value{data: object{"path": object{"id": text, "n": 1}, "query": object{"q": text}}}.String()).ok()
		r := u.one(t)
		segments := strings.Split(strings.Split(r.RequestURI, "?")[0], "/")
		same(t, "segments", len(segments), 4)
		same(t, "path", must(url.PathUnescape(segments[2])), text)
		same(t, "query", r.URL.Query().Get("q"), text)
	}
}

func TestSwaggerParameters(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, `
swagger: 2.0
parameters: {csv: {name: csv, in: query, type: array, items: {type: integer}}}
paths:
  /{ids}:
    get:
      parameters:
        - {name: ids, in: path, type: array, collectionFormat: pipes}
        - $ref: "#/parameters/csv"
        - {name: ssv, in: query, type: array, collectionFormat: ssv}
        - {name: tsv, in: query, type: array, collectionFormat: tsv}
        - {name: multi, in: query, type: array, collectionFormat: multi}
        - {name: X-List, in: header, type: array}
`, "")
	f.call("get_by_ids", `{"path": {"ids": [1, 2]}, "query": {"csv": [1, 2], "ssv": [1, 2], "tsv": [1, 2], "multi": [1, 2]}, "header": {"X-List": [1, 2]}}`).ok()
	r := u.one(t)
	same(t, "request", r.RequestURI+" "+r.Header.Get("X-List"), "/1%7C2?csv=1,2&ssv=1%202&tsv=1%092&multi=1&multi=2 1,2")
	f.call("get_by_ids", `{"path": {"ids": [1]}, "query": {"csv": ["a"]}}`).want("refused", "~query.csv[0]: expected integer")
}
