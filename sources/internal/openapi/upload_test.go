package openapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestAMalformedFileFailsTheCheck(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL)
	for file, want := range map[string]string{
		`{"filename": "a.csv", "content": "a,b"}`:    `field "text"`,
		`[{"name": "a.csv", "data": "a,b"}]`:         `field "text"`,
		`{"text": "a,b", "contentType": "text/csv"}`: `did you mean "content_type"`,
	} {
		input := `{"multipart": {"f": ` + file + `}}`
		checked := f.check(`{"id": "a", "use": "api.post", "input": ` + input + `}`)
		checked.want("diagnostics", "~"+strings.ReplaceAll(want, `"`, `\"`))
		f.call("post", input).want("refused", "~"+want)
	}
	f.check(`{"id": "a", "use": "api.post", "input": {"multipart": {"f": {"text": "", "content": "a,b"}}}}`).
		want("diagnostics/0/severity", "error", "diagnostics/0/fix", "null")
	f.call("post", `{"multipart": {"f": {"base64": "%"}}}`).want("error/message", `~multipart: f: "base64"`)
	same(t, "requests", len(u.take()), 0)

	f.call("post", `{"multipart": {"f": [{"text": "a,b"}, 1], "no": null}}`).ok()
	same(t, "parts", parts(u.one(t)), "f   1\nf f application/octet-stream a,b\n")
}

func TestABareUploadNeedsAFile(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, choiceSpec, "")
	for body, want := range map[string]string{
		`{"filename": "a.csv", "content": "a,b"}`:    `a file needs either "base64" or "text"`,
		`{"text": "a,b", "contentType": "text/csv"}`: `no key "contentType"`,
	} {
		f.call("attach", `{"body": `+body+`}`).want("error/code", "invalid_input", "error/message", "~"+want)
	}
	f.call("attach", `{"body": {"other": {"filename": "a.csv", "content": "a,b"}}}`).want("refused", `~"text"`)
	same(t, "requests", len(u.take()), 0)
}

func TestSettingARecordAsksForItsToken(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) })
	const record = `{"id": "r", "record": {"kind": "oauth_client_credentials", "token_url": %q, "client_id": "c", "client_secret": "client-secret"}}`
	working := serveTokens(t)
	for _, f := range []fixture{open(t, u, securedSpec, fromRecord), openPlain(t, `"base_url": %q`+fromRecord, u.URL)} {
		f.do("auth.set", record, u.URL).want("sources/0/status", "unavailable", "diagnostics/0/message", "~HTTP 404")
		f.do("auth.set", record, working.URL).want("sources/0/status", "ready")
	}
}

func TestAddingASourceAgainSaysHowToChangeIt(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL)
	source := fmt.Sprintf(`{"kind": "http", "id": "crm", "base_url": %q}`, u.URL)
	f.do("source.add", `{"source": %s}`, source).want("refused", "null")
	f.do("source.add", `{"source": %s}`, source).want("refused", "~source.update changes it")
}
