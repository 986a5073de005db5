package openapi_test

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
)

// openPlain makes the http source "api".
func openPlain(t testing.TB, settings string, args ...any) fixture {
	t.Helper()
	return openKind(t, "http", nil, fmt.Sprintf(settings, args...))
}

func answerJSON(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, text)
	}
}

func TestPlainSendsEachMethodWithTheSourcesSecrets(t *testing.T) {
	t.Setenv("CRM_KEY", "a-long-secret")
	u := serve(t, answerJSON(`{"id": 9007199254740993}`))
	f := openPlain(t, `"base_url": %q, "headers": {"X-Version": "2"}, "auth": {"kind": "env", "name": "CRM_KEY"}`, u.URL+"/v2")

	for _, name := range []string{"get", "head", "post", "put", "patch", "delete"} {
		body := `{"id":9007199254740993}`
		if name == "head" {
			body = "null"
		}
		f.call(name, `{"path": "/people"}`).ok().want("output/status", "200", "output/body", body)
		got := u.one(t)
		same(t, "request", got.Method+" "+got.RequestURI, strings.ToUpper(name)+" /v2/people")
		same(t, "credential", got.Header.Get("Authorization"), "Bearer a-long-secret")
		same(t, "source's header", got.Header.Get("X-Version"), "2")
		isIdempotent := name != "post" && name != "patch"
		f.do("cap.inspect", `{"name": "api.%s"}`, name).want("idempotent", fmt.Sprint(isIdempotent))
	}
}

func TestPlainAddresses(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL+"/v2")
	for input, want := range map[string]string{
		`{}`:                  "/v2",
		`{"path": "people/"}`: "/v2/people/",
		`{"path": "//a/b"}`:   "/v2//a/b",
		`{"path": "/a b/é?x=1", "query": {"y": 2}}`:                                           "/v2/a%20b/%C3%A9?x=1&y=2",
		`{"path": "/p/{id}/{n}.json", "params": {"id": "../a/b?c#d%2F", "n": 7}}`:             "/v2/p/..%2Fa%2Fb%3Fc%23d%252F/7.json",
		`{"path": "/p/{a}/{b}", "params": {"a": "{b}", "b": "${x}"}}`:                         "/v2/p/%7Bb%7D/%24%7Bx%7D",
		`{"path": "/s?q={q}", "params": {"q": "a&admin=1"}}`:                                  "/v2/s?q=a%26admin%3D1",
		`{"query": {"a&b": "c=d#e +\r\n", "no": null, "l": [1, 2], "o": {"k": 1}}}`:           "/v2?a%26b=c%3Dd%23e%20%2B%0D%0A&l=1&l=2&o%5Bk%5D=1",
		`{"url": "URL/v2/a%2Fb/?sig=x/y+z&f={a b}#top", "query": {"n": 1}}`:                   "/v2/a%2Fb/?sig=x/y+z&f=%7Ba%20b%7D&n=1",
		`{"path": "/n?page=1&a=1&page=3", "query": {"page": 2, "a": null}}`:                   "/v2/n?a=1&page=2",
		`{"url": "URL/v2/n?p%5Bn%5D=1&p[size]=9&a+b=1", "query": {"p": {"n": 2}, "a b": []}}`: "/v2/n?p[size]=9&p%5Bn%5D=2",
		`{"url": "URL/v2/p/{id}?q={id}", "params": {"id": "a/b"}}`:                            "/v2/p/a%2Fb?q=a%2Fb",
	} {
		f.call("get", strings.Replace(input, "URL", u.URL, 1)).ok()
		same(t, input, u.one(t).RequestURI, want)
	}
}

func TestPlainRefusesWhatItCannotSend(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q, "headers": {"X-Tenant": "a"}`, u.URL)
	for input, want := range map[string]string{
		`{"path": "/a", "url": "URL/a"}`: `either "path" or "url"`,
		`{"path": "URL/a"}`:              `goes in "url"`,
		`{"url": "/a"}`:                  "starts with http://",
		`{"url": "ftp://` + u.Listener.Addr().String() + `"}`:        "starts with http://",
		`{"url": "http://me:pw@` + u.Listener.Addr().String() + `"}`: "a user or a password",
		`{"path": "/a/{id}"}`:                                                `"params" has no "id"`,
		`{"path": "/a", "params": {"limit": 1}}`:                             `goes in "query"`,
		`{"path": "/a/{id}/b", "params": {"id": ".."}}`:                      "another address",
		`{"path": "/a/{id}/b", "params": {"id": ""}}`:                        "another address",
		`{"header": {"X-Note": "a\r\nX-Admin: 1"}}`:                          "line break",
		`{"header": {"host": "a.test"}}`:                                     "can't set host",
		`{"header": {"Authorization": "x"}}`:                                 `the source's "auth"`,
		`{"header": {"x-tenant": "b"}}`:                                      "can't set x-tenant",
		`{"body": 1, "form": {}}`:                                            "only one of",
		`{"body": {"a": 1}, "header": {"content-type": "application/xml"}}`:  "a text or a file",
		`{"multipart": {"f": {"filename": "a\r\nX: 1", "text": "content"}}}`: "control character",
	} {
		f.call("post", strings.Replace(input, "URL", u.URL, 1)).want("error/code", "invalid_input", "error/message", "~"+want)
	}
	same(t, "requests", len(u.take()), 0)
}

func TestPlainBodies(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL)
	for input, want := range map[string]string{
		`{"body": {"n": 9007199254740993}}`: `application/json {"n":9007199254740993}`,
		`{"body": "a"}`:                     `application/json "a"`,
		`{"body": "<a/>", "header": {"content-type": "text/xml"}}`:                 `text/xml <a/>`,
		`{"body": "{ }", "header": {"Content-Type": "application/json"}}`:          `application/json { }`,
		`{"body": {"text": 1}, "header": {"content-type": "application/ld+json"}}`: `application/ld+json {"text":1}`,
		`{"body": {"base64": "AAE="}, "header": {"content-type": "image/png"}}`:    "image/png \x00\x01",
		`{"form": {"a": "b&c=d", "l": [1, 2], "o": {"k": "v"}}}`:                   "application/x-www-form-urlencoded a=b%26c%3Dd&l=1&l=2&o%5Bk%5D=v",
	} {
		f.call("post", input).ok()
		got := u.one(t)
		same(t, input, got.Header.Get("Content-Type")+" "+got.body, want)
	}

	f.call("post", `{"multipart": {"title": "Mugs", "file": {"filename": "a.csv", "text": "x,y"}}}`).ok()
	got := u.one(t)
	_, params, _ := mime.ParseMediaType(got.Header.Get("Content-Type"))
	form := must(multipart.NewReader(strings.NewReader(got.body), params["boundary"]).ReadForm(1 << 20))
	same(t, "field", form.Value["title"][0], "Mugs")
	same(t, "filename", form.File["file"][0].Filename, "a.csv")
	same(t, "file", string(must(io.ReadAll(must(form.File["file"][0].Open())))), "x,y")
}
