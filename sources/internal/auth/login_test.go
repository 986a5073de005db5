package auth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/wf/wf/core"
)

// newProvider is a protected server and its authorization server in one. It returns the former's challenge.
func newProvider(t *testing.T, tokens string) Challenge {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	answer := func(path, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, body)
		})
	}
	answer("/metadata", fmt.Sprintf(`{"resource":"%[1]s/mcp","authorization_servers":["%[1]s"]}`, server.URL))
	answer("/.well-known/oauth-authorization-server", fmt.Sprintf(`{"issuer":"%[1]s",
		"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",
		"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, server.URL))
	answer("/register", `{"client_id":"registered"}`)
	answer("/token", tokens)
	return Challenge{
		URL:    must(url.Parse(server.URL + "/mcp?key=s3cret")),
		Status: http.StatusUnauthorized,
		Header: http.Header{"Www-Authenticate": {`Bearer resource_metadata="` + server.URL + `/metadata"`}},
	}
}

func TestALoginStoresItsTokensOnce(t *testing.T) {
	const redirect = "http://127.0.0.1/callback"
	for name, c := range map[string]struct {
		client         core.Login
		tokens         string
		clientID, kind string
	}{
		"registered": {core.Login{}, `{"access_token":"access","refresh_token":"refresh"}`, "registered", kindOAuth},
		"given":      {core.Login{ClientID: "given", ClientSecret: "s3cret"}, `{"access_token":"access"}`, "given", kindBearer},
	} {
		t.Run(name, func(t *testing.T) {
			v, ctx := vaultIn(t, t.TempDir()), t.Context()
			challenge := newProvider(t, c.tokens)
			set(t, v, "a", `{"kind":"headers","headers":{"X-Team":"blue"}}`)
			fails(t, errOf(v.BeginLogin(ctx, "s", challenge, c.client)), "loopback")

			c.client.RedirectURI = redirect
			query := must(url.Parse(must(v.BeginLogin(ctx, "s", challenge, c.client)))).Query()
			equal(t, query.Get("client_id"), c.clientID)
			equal(t, query.Get("resource"), "http://"+challenge.URL.Host+"/mcp")

			callback := redirect + "?code=c&state=" + url.QueryEscape(query.Get("state"))
			fails(t, v.FinishLogin(ctx, "other", callback, "a"), "awaits this callback")
			fails(t, v.FinishLogin(ctx, "s", callback+"x", "a"), "awaits this callback")
			equal(t, v.FinishLogin(ctx, "s", callback, "a"), nil)
			fails(t, v.FinishLogin(ctx, "s", callback, "a"), "awaits this callback")

			equal(t, must(v.List(ctx))[0].Kind, c.kind)
			header := must(accessTo(v, "a", HTTP).Resolve(ctx)).Header
			equal(t, fmt.Sprint(header), "map[Authorization:[Bearer access] X-Team:[blue]]")
		})
	}
}
