package openapi_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

const bodySpec = `
openapi: 3.0.3
paths:
  /json/{id}:
    post:
      operationId: json
      parameters: [{name: id, in: path, schema: {type: integer}}]
      requestBody: {content: {application/xml: {}, application/json: {}, application/json-patch+json: {}}}
  /patch: {patch: {operationId: patch, requestBody: {required: true, content: {application/merge-patch+json: {}}}}}
  /text: {post: {operationId: text, requestBody: {content: {text/csv: {}}}}}
  /image: {put: {operationId: image, requestBody: {content: {image/*: {schema: {type: string, format: binary}}}}}}
  /form:
    post:
      operationId: form
      requestBody: {content: {application/x-www-form-urlencoded: {encoding: {meta: {style: deepObject}, csv: {explode: false}}}}}
  /upload:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Upload"}
            encoding: {cover: {contentType: "image/png, image/jpeg"}, piped: {style: pipeDelimited}}
components:
  schemas:
    File: {type: string, format: binary}
    Upload: {allOf: [{properties: {cover: {$ref: "#/components/schemas/File"}, more: {type: array, items: {type: string, format: binary}}}}]}
`

func TestBodies(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, bodySpec, "")
	for _, c := range [][3]string{
		{"json", `{"path": {"id": 1}, "body": {"id": 9007199254740993, "s": "<é>"}}`, `/json/1 application/json {"id":9007199254740993,"s":"<é>"}`},
		{"json", `{"path": {"id": 2}, "body": [1]}`, `/json/2 application/json [1]`},
		{"json", `{"path": {"id": 2}, "body": null}`, `/json/2 application/json null`},
		{"json", `{"path": {"id": 2}}`, `/json/2  `},
		{"json", `{"path": {"id": 2}, "body": [], "header": {"content-type": "application/json-patch+json"}}`, `/json/2 application/json-patch+json []`},
		{"patch", `{"body": {"a": null}}`, `/patch application/merge-patch+json {"a":null}`},
		{"text", `{"body": "a,b\n"}`, "/text text/csv a,b\n"},
		{"image", `{"body": {"base64": "/wA=", "content_type": "image/png"}}`, "/image image/png \xff\x00"},
		{"image", `{"body": "abc"}`, "/image application/octet-stream abc"},
		{
			"form", `{"body": {"a": "x y&", "csv": [1, 2], "list": [1, 2], "meta": {"k": "v"}, "none": null, "o": {"k": 1}}}`,
			"/form application/x-www-form-urlencoded a=x%20y%26&csv=1,2&list=1&list=2&meta%5Bk%5D=v&o=%7B%22k%22%3A1%7D",
		},
	} {
		f.call(c[0], c[1]).ok()
		r := u.one(t)
		same(t, c[1], r.RequestURI+" "+r.Header.Get("Content-Type")+" "+r.body, c[2])
		same(t, "Content-Length", r.Header.Get("Content-Length"), fmt.Sprint(len(r.body)))
	}
	f.call("patch", `{}`).want("refused", "~body")
	f.call("image", `{"body": {"base64": "?"}}`).want("error/code", "invalid_input", "error/message", "~base64")
	f.call("upload", `{"body": {"cover": {"filename": "a"}}}`).want("error/message", `~cover: a file needs either "base64" or "text"`)
	f.call("upload", `{"body": {"cover": {"text": "", "filename": "a\r\nb: c"}}}`).want("error/code", "invalid_input")

	f.call("upload", `{"body": {"cover": {"base64": "/wA=", "filename": "a \"b\".png"}, "more": ["x", {"text": "y", "content_type": "text/csv"}],
		"n": 1, "o": {"k": 1}, "piped": ["a b", "c"], "tags": ["a", "b"]}}`).ok()
	same(t, "parts", parts(u.one(t)), `n   1
o  application/json {"k":1}
piped   a b|c
tags   a
tags   b
cover a "b".png image/png `+"\xff\x00"+`
more more application/octet-stream x
more more text/csv y
`)
}

// parts has a line for each part: its name, filename, type and content.
func parts(r received) (lines string) {
	r.Body = io.NopCloser(strings.NewReader(r.body))
	reader := must(r.MultipartReader())
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		lines += fmt.Sprintln(part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(must(io.ReadAll(part))))
	}
	return lines
}

func TestSwaggerBodies(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, `
swagger: "2.0"
paths:
  /json: {post: {parameters: [{name: pet, in: body, required: true, schema: {properties: {n: {type: number, x-nullable: true}}}}]}}
  /text: {post: {consumes: [text/plain], parameters: [{name: b, in: body, schema: {type: string}}]}}
  /form: {post: {parameters: [{name: a, in: formData, type: array, required: true}]}}
  /file: {post: {parameters: [{name: f, in: formData, type: file}, {name: a, in: formData, type: array, collectionFormat: multi}]}}
`, "")
	for _, c := range [][3]string{
		{"post_json", `{"n": null}`, `application/json {"n":null}`},
		{"post_text", `"a"`, `text/plain a`},
		{"post_form", `{"a": [1, 2]}`, `application/x-www-form-urlencoded a=1,2`},
	} {
		f.call(c[0], `{"body": `+c[1]+`}`).ok()
		r := u.one(t)
		same(t, c[0], r.Header.Get("Content-Type")+" "+r.body, c[2])
	}
	f.call("post_file", `{"body": {"f": {"text": "x", "filename": "x.txt"}, "a": [1, 2]}}`).ok()
	same(t, "parts", parts(u.one(t)), "a   1\na   2\nf x.txt application/octet-stream x\n")
	f.call("post_form", `{"body": {}}`).want("refused", `~required field "a"`)
}

func TestReplies(t *testing.T) {
	var status int
	var contentType, body string
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = strings.Fields(contentType)
		w.Header()["Link"] = []string{"<a>", "<b>"}
		for name, text := range map[string]string{"Set-Cookie": "session=1", "X-Total": "9007199254740993", "X-Left": "many", "Content-Encoding": "gzip"} {
			w.Header().Set(name, text)
		}
		w.WriteHeader(status)
		packer := gzip.NewWriter(w)
		_, _ = io.WriteString(packer, body)
		_ = packer.Close()
	})
	f := open(t, u, `
openapi: 3.0.0
paths:
  /json:
    head: {responses: {200: {content: {application/json: {schema: {type: object}}}}}}
    get:
      responses:
        2XX:
          headers: {X-Total: {schema: {type: integer}}, X-Left: {schema: {type: integer}}, Set-Cookie: {}}
          content: {text/plain: {}, application/json: {schema: {type: object, properties: {n: {type: number, nullable: true}}}}}
        204: {description: nothing}
  /string: {get: {responses: {default: {content: {"*/*": {schema: {type: string}}}}}}}
  /text: {get: {responses: {200: {content: {text/csv: {}}}}}}
  /file: {get: {responses: {200: {content: {application/octet-stream: {}}}}}}
  /any: {get: {responses: {200: {description: undeclared}}}}
`, "")
	for _, c := range []struct {
		name              string
		status            int
		contentType, body string
		path, want        string
	}{
		{"get_json", 200, "application/json", `{"n": null}`, "output/body", `{"n":null}`},
		{"get_json", 201, "text/html", "\ufeff" + `{"n": 9007199254740993}`, "output/body", `{"n":9007199254740993}`},
		{"get_json", 204, "", "", "output/body", "null"},
		{"get_json", 200, "application/json", `{"n": "1"}`, "warnings/0/path", "/body/n"},
		{"get_json", 200, "application/json", `{"n": `, "error/message", `the reply is not the JSON that its Content-Type says: {"n":`},
		{"get_json", 200, "application/json", strings.Repeat(" ", 1<<24), "error/code", "too_large"},
		{"head_json", 200, "application/json", "", "output/body", "null"},
		{"get_string", 200, "text/plain", `"12"`, "output/body", `"12"`},
		{"get_string", 200, "application/json", `"12"`, "output/body", `12`},
		{"get_text", 200, "text/csv;charset=ISO-8859-1", "caf\xe9", "output/body", "café"},
		{"get_text", 200, "text/csv", "\xff\xfea\x00", "output/body", "a"},
		{"get_text", 200, "text/csv", "", "output/body", ""},
		{"get_file", 200, "image/png", "\xff\x00", "output/body", `{"base64":"/wA=","content_type":"image/png"}`},
		{"get_file", 200, "application/json", "{}", "output/body/base64", "e30="},
		{"get_file", 200, "image/png", "", "output/body/base64", ""},
		{"get_any", 200, "application/hal+json", `[1]`, "output/body/0", "1"},
		{"get_any", 200, "text/plain", `[1]`, "output/body/0", "null"},
		{"get_any", 200, "", "\xff", "output/body/base64", "/w=="},
		{"get_any", 200, "", "", "output/body", "null"},
		{"get_json", 404, "application/problem+json", `{"id": 9007199254740993}`, "error/data", `{"body":{"id":9007199254740993},"status":404}`},
		{"get_json", 500, "text/html", "<p>\n no </p>", "error/message", "the API answered HTTP 500 Internal Server Error: <p> no </p>"},
		{"get_json", 500, "text/html", strings.Repeat("a", 1<<20), "error/data", `{"body":null,"status":500}`},
		{"get_json", 304, "", "", "error/code", "call_failed"},
	} {
		status, contentType, body = c.status, c.contentType, c.body
		f.call(c.name, "{}").want(c.path, c.want)
	}
	u.take()
	status, body = 200, "{}"
	f.call("get_json", "{}").want("output/status", "200", "output/headers/link", "<a>, <b>", "output/headers/set-cookie", "null", "output/headers/x-left", "null")
	same(t, "Accept", u.one(t).Header.Get("Accept"), "application/json")
	f.publish(`{"id": "a", "use": "api.get_json"}, {"id": "b", "value": "${steps.a.headers[?'x-total'].orValue(0) + 2}"}`).
		want("diagnostics", "[]", "run/status", "completed")
	f.call("get_json", "{}").want("output/headers/x-total", "9007199254740993")
}

// A large body is decoded only where the request needs its parts.
func TestALargeBodyIsSentAsASmallOneIs(t *testing.T) {
	u := serve(t, nil)
	described := open(t, u, bodySpec, "")
	plain := openPlain(t, `"base_url": %q`, u.URL)
	for _, c := range []struct {
		source            fixture
		name, input, want string
	}{
		{described, "patch", `{"body": {"a": "*"}}`, `application/merge-patch+json {"a":"*"}`},
		{described, "json", `{"path": {"id": 1}, "body": ["*"]}`, `application/json ["*"]`},
		{described, "text", `{"body": "*"}`, `text/csv *`},
		{described, "form", `{"body": {"a": "*"}}`, `application/x-www-form-urlencoded a=*`},
		{plain, "post", `{"body": {"text": "*"}, "query": {"a": 1}}`, `application/json {"text":"*"}`},
		{plain, "post", `{"body": "*"}`, `application/json "*"`},
		{plain, "post", `{"body": "*", "header": {"content-type": "application/json"}}`, `application/json *`},
		{plain, "post", `{"body": ["*"], "header": {"content-type": "application/ld+json"}}`, `application/ld+json ["*"]`},
		{plain, "post", `{"body": {"text": "*"}, "header": {"content-type": "text/csv"}}`, `text/csv *`},
	} {
		long := strings.Repeat("x", 20_000)
		c.source.call(c.name, strings.Replace(c.input, "*", long, 1)).ok()
		got := u.one(t)
		same(t, c.input, got.Header.Get("Content-Type")+" "+strings.Replace(got.body, long, "*", 1), c.want)
	}
}
