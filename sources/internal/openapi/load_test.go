package openapi_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/server"
)

func (f fixture) names() (names []string) {
	for cursor := ""; cursor != "null"; {
		page := f.do("cap.list", `{"source": "api", "cursor": %q}`, cursor)
		for _, item := range page.at("items").list() {
			names = append(names, strings.TrimPrefix(item.at("name").String(), "api."))
		}
		cursor = page.at("next_cursor").String()
	}
	slices.Sort(names)
	return names
}

func TestAnUnsupportedOperationHidesNoOther(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, `
openapi: 3.1.0
paths:
  x-note: {get: {}}
  /junk: [1]
  /lost: {$ref: "#/nowhere"}
  /a:
    get: {operationId: good, parameters: 5, responses: {200: {content: {application/json: {schema: {$ref: "`+u.URL+`/s.json"}}}}}}
    put: {operationId: looped, parameters: [{$ref: "#/loop"}]}
    post: {operationId: mixed, requestBody: {content: {multipart/mixed: {}}}}
    patch: {operationId: styled, parameters: [{name: a, in: query, style: fancy}]}
    delete: {operationId: placed, parameters: [{name: a, in: body}]}
  /pets/{id}: {get: {operationId: twin}, put: {operationId: twin}}
  /x-y: {get: {}}
  /x/y: {get: {}}
loop: {$ref: "#/loop"}
`, "")
	names := f.names()
	same(t, "names", fmt.Sprint(names[:1], len(names), names[3:]), "[get_pets_by_id] 5 [good put_pets_by_id]")
	f.do("source.inspect", `{"id": "api"}`).want("status", "ready",
		"diagnostics", "~the API operations of /lost are left out", "diagnostics", "~nothing is fetched from the network",
		"diagnostics", "~looped (PUT /a) is left out: the $ref", "diagnostics", "~mixed (POST /a) is left out: its body is multipart/mixed",
		"diagnostics", "~styled (PATCH /a) is left out", "diagnostics", "~placed (DELETE /a) is left out", "diagnostics", "~is named put_pets_by_id")
	same(t, "requests", len(u.take()), 0)
}

func TestASpecInSeveralFiles(t *testing.T) {
	f := openWith(t, object{
		"api/spec.yaml": "\ufeffopenapi: 3.0\r\npaths: {/a: {$ref: paths/a.yaml}}\r\nN: {type: integer}\r\n",
		"api/paths/a.yaml": `post: {requestBody: {content: {application/json: {schema: {$ref: "../../common.json#/a~1b"}}}}}
get: {parameters: [{$ref: ../../../outside.json}]}`,
		"common.json":     `{"a/b": {"properties": {"self": {"$ref": "#/a~1b"}, "n": {"$ref": "api/spec.yaml#/N"}}}, /* a note */}`,
		"../outside.json": `{"name": "a", "in": "query"}`,
	}, fmt.Sprintf(`"spec_path": "api/spec.yaml", "base_url": %q`, serve(t, nil).URL))
	f.call("post_a", `{"body": {"self": {"n": 1}}}`).ok()
	f.call("post_a", `{"body": {"self": {"n": "1"}}}`).want("refused", "~body.self.n: expected integer")
	f.do("source.inspect", `{"id": "api"}`).want("diagnostics/0/message", "~outside the folders", "diagnostics/1", "null")
}

func TestValidateFindsAnUnreadableSpec(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/docs" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "<!doctype html>")
	})
	const file = `"spec_path": "spec.yaml"`
	for _, c := range [][4]string{
		{"", `"spec_path": "absent.yaml"`, "spec_path", "absent.yaml"},
		{"", `"spec_path": "."`, "spec_path", "is not a file"},
		{"a: 1\nb: [", file, "spec_path", "spec.yaml:2"},
		{"name: x", file, "spec_path", "is not an OpenAPI document"},
		{"openapi: 4.0.0", file, "spec_path", "is OpenAPI 4.0.0"},
		{"{openapi: 3.0.0, servers: [{url: /v1}], paths: {/a: {get: {}}}}", file, "base_url", `needs a "base_url"`},
		{"openapi: 3.0.0", file + `, "base_url": "${TEST_UNSET}"`, "base_url", "TEST_UNSET is not set"},
		{"openapi: 3.0.0", file + `, "headers": {"a b": "c"}`, "headers/a b", "not a valid header name"},
		{"", `"spec_url": "` + u.URL + `/docs"`, "spec_url", "a web page"},
		{"", `"spec_url": "` + u.URL + `/none"`, "spec_url", "HTTP 404"},
	} {
		f := openWith(t, object{"spec.yaml": c[0]}, c[1])
		found := server.Validate(t.Context(), f.config)
		if len(found) != 1 || found[0].Path != "/server/sources/0/"+c[2] || !strings.Contains(found[0].Message, c[3]) {
			t.Errorf("%s: %v", c, found)
		}
		f.do("source.inspect", `{"id": "api"}`).want("status", "unavailable", "diagnostics/0/message", "~"+c[3])
	}
	f := open(t, u, "openapi: 3.0.0", "")
	for settings, want := range map[string]string{
		`"base_url": "` + u.URL + `"`:  `either "spec_path" or "spec_url"`,
		file + `, "base_url": "host"`:  "starts with http://",
		`"spec_path": "` + u.URL + `"`: `goes in "spec_url"`,
		file + `, "baseurl": "a"`:      `did you mean "base_url"`,
	} {
		f.do("source.add", `{"source": {"kind": "openapi", "id": "b", %s}}`, settings).want("refused", "~"+want)
	}
}

func TestTheSpecIsReadAtFirstUseAndOnRefresh(t *testing.T) {
	spec := `{"openapi": "3.1.0", "servers": [{"url": "../{v}", "variables": {"v": {"default": "v1"}}}],
		"paths": {"/a": {"get": {}, "put": {"servers": [{"url": "/own"}]}}}}`
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, spec) })
	f := openWith(t, nil, fmt.Sprintf(`"spec_url": "%s/docs/v/spec"`, u.URL))
	f.do("source.list", "{}").want("items/0/status", "idle")
	same(t, "requests at start-up", len(u.take()), 0)
	f.names()
	same(t, "the spec", u.one(t).URL.Path, "/docs/v/spec")
	for name, want := range map[string]string{"get_a": "/docs/v1/a", "put_a": "/own/a"} {
		f.call(name, "{}").ok()
		same(t, name, u.one(t).URL.Path, want)
	}

	spec = "{"
	f.do("source.refresh", `{"id": "api"}`)
	same(t, "after a broken edit", fmt.Sprint(f.names()), "[get_a put_a]")
	spec = "swagger: '2.0'\nbasePath: /v2\npaths: {/b: {get: {}}}"
	f.do("source.refresh", `{"id": "api"}`).want("capability_count", "1")
	u.take()
	f.call("get_b", "{}").ok()
	same(t, "version 2.0", u.one(t).URL.Path, "/v2/b")

	f.write("stored.yaml", fmt.Sprintf("{swagger: '2.0', schemes: [http], host: '%s', paths: {/c: {get: {}}}}", u.Listener.Addr()))
	f.do("source.add", `{"source": {"kind": "openapi", "id": "stored", "spec_path": "stored.yaml"}}`).want("refused", "null")
	f.do("cap.call", `{"name": "stored.get_c"}`).ok()
}

func TestOnlyTheAPIsOwnOriginSeesTheCredentialForItsSpec(t *testing.T) {
	t.Setenv("TEST_KEY", "planted-secret")
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer planted-secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, "openapi: 3.0.0")
	})
	for base, want := range map[string]string{u.URL: "ready", serve(t, nil).URL: "unavailable"} {
		openWith(t, nil, fmt.Sprintf(`"spec_url": %q, "base_url": %q%s`, u.URL, base, fromEnv)).do("source.inspect", `{"id": "api"}`).want("status", want)
	}
}
