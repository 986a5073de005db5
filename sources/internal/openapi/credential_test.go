package openapi_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestAlwaysAuthSendsTheCredentialToAPublicOperation(t *testing.T) {
	t.Setenv("TEST_KEY", "key")
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	f := open(t, u, securedSpec, fromEnv)
	f.call("get_open", "{}").want("error/code", "auth_missing", "error/message", `~"always_auth": true`)
	f.do("source.inspect", `{"id": "api"}`).want("diagnostics/0/message", "~always_auth")
	open(t, u, securedSpec, "").call("get_open", "{}").want("error/message", `~the source has no "auth"`)
	open(t, u, securedSpec, fromEnv+`, "always_auth": true`).call("get_open", "{}").ok()
}

const slackSpec = `
swagger: "2.0"
securityDefinitions: {slack: {type: oauth2, flow: accessCode, authorizationUrl: /authorize, tokenUrl: /token, scopes: {read: ""}}}
paths:
  /header: {post: {parameters: [{name: token, in: header, required: true, type: string}]}}
  /query: {post: {parameters: [{name: token, in: query, required: true, type: string, description: Authentication token.}]}}
  /form:
    post:
      parameters:
        - {name: token, in: formData, required: true, type: string, description: Authentication token.}
        - {name: text, in: formData, type: string}
  /revoke: {post: {parameters: [{name: token, in: formData, required: true, type: string}]}}
  /reset: {post: {parameters: [{name: token, in: query, required: true, type: string, description: The code from the mail.}]}}
`

func TestAParameterThatIsTheCredentialIsFilled(t *testing.T) {
	t.Setenv("TEST_KEY", "a+b")
	u := serve(t, nil)
	f := open(t, u, slackSpec, fromEnv)
	for _, c := range [][3]string{
		{"header", `{}`, "a+b||"},
		{"header", `{"header": {"Token": "mine"}}`, "mine||"},
		{"query", `{}`, "|token=a%2Bb|"},
		{"query", `{"query": {"token": "mine"}}`, "|token=mine|"},
		{"form", `{}`, "||token=a%2Bb"},
		{"form", `{"body": {"text": "hi"}}`, "||text=hi&token=a%2Bb"},
		{"form", `{"body": {"token": "mine"}}`, "||token=mine"},
	} {
		f.call("post_"+c[0], c[1]).ok()
		r := u.one(t)
		same(t, c[0]+c[1], r.Header.Get("Token")+"|"+r.URL.RawQuery+"|"+r.body, c[2])
		same(t, "Authorization", r.Header.Get("Authorization"), "Bearer a+b")
	}
	f.call("post_revoke", `{"body": {}}`).want("refused", `~"token"`)
	f.call("post_reset", `{"query": {}}`).want("refused", `~"token"`)
	open(t, u, slackSpec, "").call("post_query", `{"query": {}}`).want("refused", `~"token"`)
}

const fromRecord = `, "auth": {"kind": "record", "id": "r"}`

// serveTokens is an API that echoes its credential, and its token endpoint. It issues a token that names its grant.
func serveTokens(t *testing.T) *upstream {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.FormValue("code") == "stale":
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprint(w, `{"error": "invalid_grant", "error_description": "says client-secret"}`)
		case r.FormValue("grant_type") != "":
			_, _ = fmt.Fprintf(w, `{"access_token": "by-%s", "refresh_token": "refresh", "expires_in": 3600}`, r.FormValue("grant_type"))
		case r.URL.Query().Has("refuse") && r.Header.Get("Authorization") != "Bearer by-refresh_token":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
		}
	})
}

func TestBasicAndClientRecordsServeBothFamilies(t *testing.T) {
	u := serveTokens(t)
	client := fmt.Sprintf(`{"kind": "oauth_client_credentials", "token_url": %q, "client_id": "c", "client_secret": "client-secret"}`, u.URL)
	for name, f := range map[string]fixture{
		"get_either": open(t, u, securedSpec, fromRecord),
		"get":        openPlain(t, `"base_url": %q`+fromRecord, u.URL),
	} {
		f.do("auth.set", `{"id": "r", "record": {"kind": "basic", "user": "ada", "password": "pass-word"}}`).want("sources/0/status", "ready")
		f.call(name, "{}").want("output/body", "~Basic [secret]")
		same(t, name, credentials(u.one(t).Request), "Basic YWRhOnBhc3Mtd29yZA==|||")

		f.do("auth.set", `{"id": "r", "record": %s}`, client)
		f.call(name, "{}").ok()
		f.call(name, "{}").want("output/body", "Bearer [secret]")
		seen := u.take()
		same(t, "one token for two calls", len(seen), 3)
		same(t, name, credentials(seen[2].Request), "Bearer by-client_credentials|||")
	}
}

const redirect = `"source": "api", "redirect_uri": "http://127.0.0.1:1/back"`

// login starts a login, and answers it with a code as a browser would. It returns the address to visit and the last reply.
func (f fixture) login(more, code string) (*url.URL, value) {
	started := f.do("auth.login", `{%s, "client_id": "c", "client_secret": "client-secret"%s}`, redirect, more).want("refused", "null")
	visit := must(url.Parse(started.at("url").String()))
	return visit, f.do("auth.login", `{"source": "api", "callback": "/back?code=%s&state=%s"}`, code, visit.Query().Get("state"))
}

func TestALoginUsesTheDocumentsFlow(t *testing.T) {
	u := serveTokens(t)
	f := open(t, u, `
openapi: 3.0.0
security: [{key: []}, {oauth: []}]
paths: {/me: {get: {parameters: [{name: refuse, in: query}]}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
    oauth:
      type: oauth2
      flows: {authorizationCode: {authorizationUrl: /authorize, tokenUrl: /token, refreshUrl: /again, scopes: {read: "", write: ""}}}
`, fromRecord)
	f.do("auth.login", "{%s}", redirect).want("refused", "~--client-id")
	_, failed := f.login("", "stale")
	failed.want("refused", "~invalid_grant says [secret]")
	u.take()

	visit, done := f.login("", "good")
	done.want("kind", "oauth_refresh_token", "sources/0/status", "ready")
	same(t, "address", strings.Split(visit.String(), "?")[0], u.URL+"/authorize")
	same(t, "scopes", visit.Query().Get("scope"), "read write")
	trade := u.one(t)
	form := must(url.ParseQuery(trade.body))
	same(t, "trade", trade.URL.Path+" "+form.Get("code")+" "+form.Get("redirect_uri"), "/token good http://127.0.0.1:1/back")
	hash := sha256.Sum256([]byte(form.Get("code_verifier")))
	same(t, "PKCE", visit.Query().Get("code_challenge"), base64.RawURLEncoding.EncodeToString(hash[:]))

	f.call("get_me", `{"query": {"refuse": true}}`).want("output/body", "Bearer [secret]")
	seen := u.take()
	same(t, "first try", credentials(seen[0].Request), "Bearer by-authorization_code||refuse=true|")
	same(t, "refresh", seen[1].URL.Path, "/again")

	visit, _ = open(t, u, slackSpec, fromRecord).login(`, "scopes": ["one"]`, "good")
	same(t, "Swagger 2.0", visit.Path+" "+visit.Query().Get("scope"), "/authorize one")
}

func TestALoginWithoutAFlowNeedsItsAddresses(t *testing.T) {
	u := serveTokens(t)
	addresses := fmt.Sprintf(`, "auth_url": "%s/a?audience=x", "token_url": "%[1]s/t"`, u.URL)
	for name, f := range map[string]fixture{
		"get_bearer": open(t, u, securedSpec, fromRecord),
		"get":        openPlain(t, `"base_url": %q`+fromRecord, u.URL),
	} {
		f.do("auth.login", `{%s, "client_id": "c"}`, redirect).want("refused", "~--auth-url and --token-url")
		f.do("auth.login", `{%s, "client_id": "c", "auth_url": %q, "token_url": "ftp://127.0.0.1/t"}`, redirect, u.URL).want("refused", "~https://")
		visit, _ := f.login(addresses, "good")
		same(t, "the address's own query", visit.Query().Get("audience"), "x")
		f.call(name, "{}").want("output/body", "Bearer [secret]")
	}
}
