package openapi_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

const choiceSpec = `
openapi: 3.0.3
paths:
  /patch:
    patch:
      operationId: patch
      requestBody:
        content:
          application/apply-patch+yaml: {schema: {type: object}}
          application/json-patch+json: {schema: {type: object}}
          application/merge-patch+json: {schema: {type: object}}
          application/strategic-merge-patch+json: {schema: {type: object}}
  /bare: {patch: {operationId: bare, requestBody: {content: {application/json-patch+json: {}, application/merge-patch+json: {}}}}}
  /pet:
    post:
      operationId: pet
      requestBody:
        content:
          application/json: {schema: {properties: {name: {type: string}}}}
          application/x-www-form-urlencoded: {}
          application/xml: {}
          multipart/form-data: {schema: {properties: {photo: {type: string, format: binary}}, required: [photo]}}
          multipart/mixed: {}
  /avatar: {post: {operationId: avatar, requestBody: {content: {"*/*": {schema: {}}}}}}
  /attach: {post: {operationId: attach, requestBody: {content: {multipart/form-data: {schema: {type: string, format: binary}}}}}}
`

func TestTheBodyOrItsContentTypeChoosesAMediaType(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, choiceSpec, "")
	for _, c := range []struct{ name, body, contentType, want string }{
		{"patch", `{"a": null}`, "", `application/merge-patch+json {"a":null}`},
		{"patch", `[{"op": "remove"}]`, "", `application/json-patch+json [{"op":"remove"}]`},
		{"patch", `{"a": 1}`, "application/strategic-merge-patch+json", `application/strategic-merge-patch+json {"a":1}`},
		{"patch", `"a: 1"`, "application/apply-patch+yaml", `application/apply-patch+yaml a: 1`},
		{"bare", `{"a": 1}`, "", `application/merge-patch+json {"a":1}`},
		{"pet", `{"name": "a b"}`, "", `application/json {"name":"a b"}`},
		{"pet", `{"name": "a b"}`, "Application/X-WWW-Form-URLEncoded; v=1", `Application/X-WWW-Form-URLEncoded; v=1 name=a%20b`},
		{"pet", `{"name": "a"}`, "application/vnd.pet+json", `application/vnd.pet+json {"name":"a"}`},
		{"pet", `"<pet/>"`, "", `application/xml <pet/>`},
		{"avatar", `{"text": "a"}`, "", `application/json {"text":"a"}`},
		{"avatar", `{"base64": "/wA="}`, "image/png", "image/png \xff\x00"},
	} {
		header := "{}"
		if c.contentType != "" {
			header = fmt.Sprintf(`{"content-type": %q}`, c.contentType)
		}
		f.call(c.name, fmt.Sprintf(`{"body": %s, "header": %s}`, c.body, header)).ok()
		r := u.one(t)
		same(t, c.name+" "+c.body, r.Header.Get("Content-Type")+" "+r.body, c.want)
	}
	f.check(`{"id": "a", "use": "api.pet", "input": {"body": {"namex": "a"}}}`).want("diagnostics/0/message", `~did you mean "name"`)
}

func TestUploadsThatADocumentBarelyDescribes(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, choiceSpec, "")
	const file = `{"filename": "a.txt", "text": "x"}`
	const part = "file a.txt application/octet-stream x\n"
	for _, c := range [][3]string{
		{"attach", file, part},
		{"attach", "[" + file + "," + file + "]", part + part},
		{"attach", `{"file": ` + file + `, "text": "hi"}`, "text   hi\n" + part},
		{"attach", `{"other": ` + file + `}`, "other a.txt application/octet-stream x\n"},
		{"pet", `{"photo": ` + file + `}`, "photo a.txt application/octet-stream x\n"},
	} {
		f.call(c[0], `{"body": `+c[1]+`}`).ok()
		same(t, c[1], parts(u.one(t)), c[2])
	}
}

func TestJirasAttachmentIsAnUpload(t *testing.T) {
	u := serve(t, nil)
	settings, _ := public(t, u, "jira-3.0.json")
	openWith(t, nil, settings).call("addAttachment", `{"path": {"issueIdOrKey": "T-1"},
		"header": {"X-Atlassian-Token": "no-check"}, "body": {"file": {"filename": "a.txt", "text": "x"}}}`).want("refused", "null")
	same(t, "parts", parts(u.one(t)), "file a.txt application/octet-stream x\n")
}

const reportSpec = `
openapi: 3.0.3
paths:
  /report:
    get:
      operationId: report
      responses:
        200:
          content:
            application/json: {schema: {type: object, required: [total], properties: {total: {type: integer}}}}
            application/pdf: {schema: {type: string, format: binary}}
            image/*: {}
            text/csv: {}
            text/plain: {}
`

// serveAsAsked answers with the type and the body that a request's headers X-Type and X-Body name.
func serveAsAsked(t *testing.T, bodies map[string]string) *upstream {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.Header.Get("X-Type"))
		_, _ = io.WriteString(w, bodies[r.Header.Get("X-Body")])
	})
}

func TestAReplyOfAnotherMediaTypeIsAFileOrText(t *testing.T) {
	u := serveAsAsked(t, map[string]string{"json": `{"total": 1}`, "pdf": "%PDF\xff", "csv": "42"})
	f := open(t, u, reportSpec, "")
	for _, c := range []struct{ accept, contentType, body, want string }{
		{"application/json", "application/json", "json", `{"total":1}`},
		{"application/json", "text/plain", "json", `{"total":1}`},
		{"text/plain", "text/plain", "json", `{"total": 1}`},
		{"application/pdf", "application/pdf", "pdf", `{"base64":"JVBERv8=","content_type":"application/pdf"}`},
		{"application/json", "application/zip", "pdf", `{"base64":"JVBERv8=","content_type":"application/zip"}`},
		{"image/png", "image/png", "csv", `{"base64":"NDI=","content_type":"image/png"}`},
		{"application/json", "text/csv; charset=utf-8", "csv", "42"},
		{"text/csv", "text/csv", "empty", ""},
	} {
		input := fmt.Sprintf(`{"header": {"Accept": %q, "X-Type": %q, "X-Body": %q}}`, c.accept, c.contentType, c.body)
		f.call("report", input).ok().want("output/body", c.want, "warnings", "null")
	}

	f.publish(`{"id": "j", "use": "api.report", "input": {"header": {"X-Type": "application/json", "X-Body": "json"}}},
		{"id": "p", "use": "api.report", "input": {"header": {"accept": "application/pdf", "X-Type": "application/pdf", "X-Body": "pdf"}}},
		{"id": "c", "use": "api.report", "input": {"header": {"Accept": "text/csv", "X-Type": "text/csv", "X-Body": "csv"}}},
		{"id": "all", "value": "${[string(steps.j.body.total + 1), steps.p.body.base64, steps.c.body + '!']}"}`).
		want("diagnostics", "[]", "run/output", `["2","JVBERv8=","42!"]`)
	const unasked = `{"id": "a", "use": "api.report", "input": {"header": {"X-Type": "text/csv", "X-Body": "csv"}}},`
	f.publish(unasked+`{"id": "b", "value": "${steps.a.body}"}`).want("run/output", "42")
	f.publish(unasked+`{"id": "b", "value": "${steps.a.body.total}"}`).want("run/error/code", "invalid_output", "run/error/step", "a")
	f.check(`{"id": "a", "use": "api.report", "input": {"header": {"Accept": "text/csv, application/json"}}},
		{"id": "b", "value": "${steps.a.body.total}"}`).want("diagnostics/0/code", "maybe_missing")
}

func TestAReplyInAnUnnamedEncodingIsAnError(t *testing.T) {
	u := serveAsAsked(t, map[string]string{"": "Caf\xe9, 5 \x80"})
	f := open(t, u, reportSpec, "")
	f.call("report", `{"header": {"X-Type": "text/csv"}}`).
		want("error/code", "invalid_output", "error/message", `~not UTF-8`, "error/message", `~"Accept-Charset": "windows-1252"`)
	f.call("report", `{"header": {"X-Type": "text/csv", "Accept-Charset": "windows-1252"}}`).want("output/body", "Café, 5 €")
	open(t, u, reportSpec, `, "headers": {"Accept-Charset": "latin1;q=0.9, utf-8"}`).
		call("report", `{"header": {"X-Type": "text/csv"}}`).want("output/body", "Café, 5 €")
}

func TestAPathValueOfSeveralSegments(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, `
openapi: 3.0.3
paths:
  /a/{p}: {get: {operationId: reserved, parameters: [{name: p, in: path, allowReserved: true}]}}
  /b/{+p}: {get: {operationId: google, parameters: [{name: p, in: path, schema: {type: string}}]}}
  /c/{p+}: {get: {operationId: amazon}}
  /d/{p+}/end: {get: {operationId: literal, parameters: [{name: p+, in: path}]}}
`, "")
	for name, prefix := range map[string]string{"reserved": "/a/", "google": "/b/", "amazon": "/c/"} {
		for value, want := range map[string]string{"x/y z/c.txt": "x/y%20z/c.txt", "x/": "x/", "%2e%2e/?#": "%252e%252e/%3F%23"} {
			f.call(name, fmt.Sprintf(`{"path": {"p": %q}}`, value)).ok()
			same(t, name, u.one(t).RequestURI, prefix+want)
		}
		for _, value := range []string{"..", "x/../y", "x/..", "x/../", "./x", "/x", "x//y", "/", ""} {
			f.call(name, fmt.Sprintf(`{"path": {"p": %q}}`, value)).want("error/code", "invalid_input")
		}
		f.call(name, `{"path": {}}`).want("refused", `~"p"`)
	}
	f.call("google", `{"path": {"+p": "x/y"}}`).ok()
	same(t, "the placeholder's own name", u.one(t).RequestURI, "/b/x/y")
	f.call("literal", `{"path": {"p+": "x/y"}}`).ok()
	same(t, "a name with a plus", u.one(t).RequestURI, "/d/x/y/end")
	f.call("literal", `{"path": {"p+": "x/"}}`).want("error/code", "invalid_input")
}

func TestAnHTTPSourcesPlaceholderOfSeveralSegments(t *testing.T) {
	u := serve(t, nil)
	host := u.Listener.Addr().String()
	f := openPlain(t, `"allow": [%q]`, host)
	f.call("get", fmt.Sprintf(`{"url": "%s/{+p}", "params": {"p": "a/b c"}}`, u.URL)).ok()
	same(t, "address", u.one(t).RequestURI, "/a/b%20c")
	f.call("get", fmt.Sprintf(`{"url": "%s/{+p}", "params": {"p": "a/../b"}}`, u.URL)).want("error/code", "invalid_input")
	// In a host, a slash would begin the path.
	f.call("get", fmt.Sprintf(`{"url": "%s{+p}/a", "params": {"p": "/b"}}`, u.URL)).want("error/code", "invalid_input")
	same(t, "requests", len(u.take()), 0)
}
