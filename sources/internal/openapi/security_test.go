package openapi_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

const securedSpec = `
openapi: 3.0.0
security: [{bearer: []}]
paths:
  /bearer: {get: {}, post: {}}
  /open: {get: {security: []}}
  /basic: {get: {security: [{basic: []}]}}
  /either: {get: {security: [{basic: []}, {header: []}, {oauth: []}]}}
  /header: {get: {security: [{header: []}], parameters: [{name: x-api-key, in: header, required: true}]}}
  /query: {get: {security: [{query: []}], parameters: [{name: filter, in: query}]}}
  /cookie: {get: {security: [{cookie: []}], parameters: [{name: c, in: cookie}]}}
  /both: {get: {security: [{header: [], query: []}]}}
components:
  securitySchemes:
    bearer: {type: http, scheme: Bearer}
    basic: {type: http, scheme: basic}
    oauth: {type: oauth2}
    header: {type: apiKey, in: header, name: X-Api-Key}
    query: {type: apiKey, in: query, name: key}
    cookie: {type: apiKey, in: cookie, name: sid}
`

const fromEnv = `, "auth": {"kind": "env", "name": "TEST_KEY"}`

func credentials(r *http.Request) string {
	return strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.URL.RawQuery, r.Header.Get("Cookie")}, "|")
}

func TestACredentialGoesWhereTheSpecSays(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, securedSpec, fromEnv)
	for _, c := range [][4]string{
		{"a+b", "bearer", `{}`, "Bearer a+b|||"},
		{"a+b", "open", `{}`, "|||"},
		{"a+b", "either", `{}`, "|a+b||"},
		{"a:b", "either", `{}`, "Basic YTpi|||"},
		{"a+b", "header", `{}`, "|a+b||"},
		{"a+b", "query", `{"query": {"filter": {"n": 1}}}`, "||n=1&key=a%2Bb|"},
		{"a+b", "cookie", `{"cookie": {"c": 1}}`, "|||c=1; sid=a+b"},
	} {
		t.Setenv("TEST_KEY", c[0])
		f.call("get_"+c[1], c[2]).ok()
		same(t, c[1], credentials(u.one(t).Request), c[3])
	}
	f.call("get_header", `{"header": {"X-API-KEY": "mine"}}`).want("error/code", "invalid_input")
	f.call("get_query", `{"query": {"filter": {"key": "mine"}}}`).want("error/code", "invalid_input")
	f.call("get_basic", `{}`).want("error/code", "auth_missing", "error/message", "~user:password")

	open(t, u, securedSpec, fromEnv+`, "security_scheme": "oauth"`).call("get_either", "{}").ok()
	same(t, "a chosen scheme", credentials(u.one(t).Request), "Bearer a+b|||")
	open(t, u, securedSpec, fromEnv+`, "security_scheme": "oath"`).do("source.inspect", `{"id": "api"}`).want("diagnostics/0/message", `~did you mean "oauth"`)

	f = open(t, u, securedSpec, `, "auth": {"kind": "record", "id": "r"}`)
	f.do("auth.set", `{"id": "r", "record": {"kind": "headers", "headers": {"X-Api-Key": "one", "key": "two"}}}`).want("refused", "null")
	f.call("get_both", "{}").ok()
	same(t, "two keys", credentials(u.one(t).Request), "|one|key=two|")
}

func TestAnEchoedSecretIsShownNowhere(t *testing.T) {
	const secret = "ada:planted/+secret"
	t.Setenv("TEST_KEY", secret)
	var status int
	var contentType string
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		echo := credentials(r)
		w.Header().Set("X-Echo", echo)
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"pad": "%s", "echo": "%s"}`, strings.Repeat("x", 258), echo)
	})
	f := open(t, u, securedSpec, fromEnv)
	for _, status = range []int{200, 400} {
		for _, contentType = range []string{"application/json", "text/plain", "application/octet-stream"} {
			for _, name := range []string{"bearer", "basic", "header", "query", "cookie"} {
				reply := f.call("get_"+name, "{}")
				encoded := reply.at(map[int]string{200: "output", 400: "error/data"}[status] + "/body/base64").String()
				text := reply.String() + string(must(base64.StdEncoding.DecodeString(encoded)))
				if !strings.Contains(text, "[secret]") || strings.Contains(text, "plant") || strings.Contains(text, "YWRhOnBs") {
					t.Errorf("%s, %d, %s: %s", name, status, contentType, text)
				}
			}
		}
	}
	u.Close()
	if reply := f.call("get_query", "{}").want("outcome", "error").String(); strings.Contains(reply, "plant") {
		t.Error(reply)
	}
}

func TestARefusedTokenIsRefreshedOnce(t *testing.T) {
	var issued atomic.Int32
	tokens := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "access-token-%d", "token_type": "bearer", "expires_in": 3600}`, issued.Add(1))
	})
	good := "Bearer access-token-2"
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != good {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	f := open(t, u, securedSpec, `, "auth": {"kind": "record", "id": "r"}`)
	f.do("auth.set", `{"id": "r", "record": {"kind": "oauth_refresh_token", "token_url": %q, "client_id": "c", "refresh_token": "refresh-token"}}`, tokens.URL)
	f.call("post_bearer", "{}").ok()
	same(t, "requests", len(u.take()), 2)

	good = "none"
	f.call("post_bearer", "{}").want("error/code", "auth_missing", "error/message", `~the auth record "r" was refused`, "error/data/status", "401")
	same(t, "requests", len(u.take()), 2)
	same(t, "refreshes", issued.Load(), 3)
	f.do("source.inspect", `{"id": "api"}`).want("diagnostics/0/code", "auth_missing", "diagnostics/0/message", `~"r" was refused`)

	good = "Bearer access-token-4"
	f.call("post_bearer", "{}").ok()
	f.do("source.inspect", `{"id": "api"}`).want("diagnostics", "[]")
}
