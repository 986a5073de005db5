package openapi_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// stored makes a file with wf.file.write, and returns its value as JSON.
func (f fixture) stored(name, text string) string {
	f.t.Helper()
	return f.do("cap.call", `{"name": "wf.file.write", "input": {"name": %q, "text": %q}}`, name, text).ok().at("output").String()
}

const fetchStep = `{"id": "fetch", "use": "api.get", "input": {"path": "/a.json", "download": true}}`

func TestADownloadIsAFileOfAnySize(t *testing.T) {
	large := strings.Repeat("[1]", 100_000) // It exceeds the fixture's max_value_bytes.
	f := openPlain(t, `"base_url": %q`, serve(t, answerJSON(large)).URL)
	f.call("get", `{}`).want("error/code", "too_large", "error/message", `~"download"`)
	f.call("get", `{"path": "/a.json", "download": true}`).ok().want("output/body/kind", "file", "output/body/size", "300000",
		"output/body/content_type", "application/json", "output/body/sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(large))))
	f.publish(fetchStep).want("run/output/body/name", "a.json")
}

func TestADownloadIsNamedByItsServerOrItsAddress(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", r.URL.Query().Get("as"))
	})
	f := openPlain(t, `"base_url": %q`, u.URL)
	for _, c := range []struct{ path, disposition, want string }{
		{"/x/a b.pdf", "", "a b.pdf"},
		{"/x/", "attachment", "download"},
		{"/x", `attachment; filename="../../b.csv"`, "b.csv"},
		{"/x", `attachment; filename=".."`, "x"},
		{"/x", `attachment; filename*=UTF-8''Ums%C3%A4tze.csv`, "Umsätze.csv"},
	} {
		input := fmt.Sprintf(`{"path": %q, "query": {"as": %q}, "download": true}`, c.path, c.disposition)
		f.call("get", input).want("output/body/name", c.want, "output/body/size", "0")
	}
}

func TestAFailedDownloadGivesNoFile(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			http.Error(w, "gone", http.StatusNotFound)
			return
		case "/short":
			w.Header().Set("Content-Length", "100")
		}
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	f := openPlain(t, `"base_url": %q`, u.URL)
	f.call("get", `{"path": "/missing", "download": true}`).want("error/data/body", "gone\n")
	for _, path := range []string{"/short", "/chunked"} {
		f.call("get", `{"path": "`+path+`", "download": true}`).
			want("error/code", "connection_lost", "error/message", "~broke off after HTTP 200 and 4 bytes", "output", "null")
	}
	f.publish(`{"id": "a", "use": "api.post", "input": {"path": "/short", "download": true}}`).want("run/interrupts/0/kind", "in_doubt")
}

func TestTheCheckTypesADownloadAsAFile(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, answerJSON(`{"n": 1}`)).URL)
	f.check(fetchStep+`, {"id": "b", "value": "${steps.fetch.body.nmae}"}`).want("diagnostics/0/message", `~did you mean "name"`)
	f.check(`{"id": "a", "use": "api.get", "input": {"download": "${1 < 2}"}}`).want("diagnostics/0/path", "/steps/0/input/download")

	// A download says nothing of the shape that the same address has as a value.
	f.publish(fetchStep).want("run/status", "completed")
	f.check(`{"id": "a", "use": "api.get", "input": {"path": "/a.json"}}, {"id": "b", "value": "${steps.a.body.n}"}`).want("diagnostics", "[]")
}

const filesSpec = `
openapi: 3.0.0
paths:
  /report: {get: {operationId: report, responses: {200: {content: {application/json: {schema: {type: array}}}}}}}
  /table: {post: {operationId: table, requestBody: {content: {text/csv: {}, application/json: {schema: {type: object}}}}}}
  /bytes: {put: {operationId: bytes, requestBody: {content: {application/octet-stream: {}}}}}
  /form: {post: {operationId: form, requestBody: {content: {multipart/form-data: {schema: {properties: {doc: {type: string, format: binary}}}}}}}}
`

func TestADownloadOverridesTheDocumentsBody(t *testing.T) {
	f := open(t, serve(t, answerJSON("[1]")), filesSpec, `, "strict": true`)
	f.call("report", `{"download": true}`).ok().want("output/body/size", "3")
	f.publish(`{"id": "a", "use": "api.report", "input": {"download": true}},
		{"id": "b", "use": "wf.file.read", "input": {"file": "${steps.a.body}"}}`).want("diagnostics", "[]", "run/output/text", "[1]")
	f.do("cap.list", `{"source": "api", "query": "download"}`).want("items", "[]")
}

func TestAStoredFileIsSentWithItsLength(t *testing.T) {
	u := serve(t, nil)
	plain := openPlain(t, `"base_url": %q`, u.URL)
	described := open(t, u, filesSpec, "")
	for _, c := range []struct {
		f                 fixture
		name, input, want string
	}{
		{plain, "put", `{"body": %s}`, "text/csv a,b"},
		{plain, "put", `{"body": %s, "header": {"content-type": "application/json"}}`, "application/json a,b"},
		{plain, "post", `{"multipart": {"doc": %s, "n": 1}}`, "n   1\ndoc a.csv text/csv a,b\n"},
		{described, "table", `{"body": %s}`, "text/csv a,b"},
		{described, "bytes", `{"body": %s}`, "text/csv a,b"},
		{described, "form", `{"body": {"doc": %s}}`, "doc a.csv text/csv a,b\n"},
	} {
		c.f.call(c.name, fmt.Sprintf(c.input, c.f.stored("a.csv", "a,b"))).ok()
		r := u.one(t)
		got := r.Header.Get("Content-Type") + " " + r.body
		if strings.HasPrefix(got, "multipart/") {
			got = parts(r)
		}
		same(t, c.input, got, c.want)
		same(t, "the length", r.ContentLength, int64(len(r.body)))
	}
}

func TestAStoredFileFollowsARedirectAndIsInDoubtLikeAnyBody(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusTemporaryRedirect)
			return
		}
		panic(http.ErrAbortHandler)
	})
	f := openPlain(t, `"base_url": %q`, u.URL)
	f.publish(`{"id": "a", "use": "api.post", "retry": {"attempts": 3}, "input": {"path": "/old", "body": `+f.stored("a.csv", "a,b")+`}}`).
		want("run/interrupts/0/kind", "in_doubt")
	var arrived []string
	for _, r := range u.take() {
		arrived = append(arrived, r.URL.Path+" "+r.body)
	}
	same(t, "requests", strings.Join(arrived, "; "), "/old a,b; /new a,b")
}

func TestAFileThatCantBeSentSendsNothing(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL)
	file := f.stored("a.csv", "a,b")
	f.call("post", `{"form": {"doc": `+file+`}}`).want("error/code", "invalid_input", "error/message", "~multipart")
	f.call("post", `{"multipart": `+file+`}`).want("error/code", "invalid_input", "error/message", "~put the file in one")
	f.call("post", `{"body": `+strings.Replace(file, "file_", "file_x", 1)+`}`).want("error/code", "not_found")
	same(t, "requests", len(u.take()), 0)
}

func TestADraftTestMocksADownloadAndReadsItsFile(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL)
	const read = `{"id": "read", "use": "wf.file.read", "input": {"file": "${steps.fetch.body}"}}`
	f.do("draft.create", `{"id": "w", "workflow": {"name": "w", "steps": [%s, %s]}}`, fetchStep, read).want("diagnostics", "[]")
	const test = `{"id": "w", "input": {}, "mocks": {"fetch": {"output": {"status": 200, "headers": {}, "body": %s}}}}`
	f.do("draft.test", test, f.stored("a.json", "[1]")).want("output/text", "[1]")
	f.do("draft.test", test, `"[1]"`).want("refused", "~body")
	same(t, "requests", len(u.take()), 0)
}

func TestADraftFromCallsKeepsItsDownload(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, answerJSON("[1]")).URL)
	fetched := f.call("get", `{"path": "/a.json", "download": true}`).ok()
	sent := f.call("put", `{"body": `+fetched.at("output/body").String()+`}`).ok()
	f.do("draft.create", `{"id": "w", "from_calls": [%q, %q]}`, fetched.at("call"), sent.at("call")).want("diagnostics", "[]")
	f.do("draft.inspect", `{"id": "w"}`).want("workflow/steps/0/input/download", "true", "workflow/steps/1/input/body", "${steps.get.body}")
}
