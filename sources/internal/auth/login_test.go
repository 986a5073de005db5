package auth

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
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

// discoverable is a protected server and its authorization server in one. In its fields, "@" stands for its origin.
type discoverable struct {
	// source is the address that the user has configured, and resource the one in the metadata.
	source, resource string
	// resourceAt and issuerAt are the paths of the two documents. The challenge names the first if it is /metadata.
	resourceAt, issuerAt string
	issuer               string
	// scope is that of the challenge.
	scope string
}

// start returns the challenge, and a function that gives the last body that was posted to a path.
func (d discoverable) start(t *testing.T) (Challenge, func(path string) string) {
	bodies := map[string]string{
		d.resourceAt: fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read","write"]}`,
			d.resource, d.issuer),
		d.issuerAt: fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"@/o/authorize","token_endpoint":"@/o/token",
			"registration_endpoint":"@/o/register","scopes_supported":["offline_access"],
			"authorization_response_iss_parameter_supported":true,"code_challenge_methods_supported":["S256"]}`, d.issuer),
		"/o/register": `{"client_id":"registered"}`,
		"/o/token":    `{"access_token":"access","refresh_token":"refresh"}`,
	}
	var posted sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := bodies[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		posted.Store(r.URL.Path, string(must(io.ReadAll(r.Body))))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.ReplaceAll(body, "@", "http://"+r.Host))
	}))
	t.Cleanup(server.Close)
	header := fmt.Sprintf(`Bearer scope=%q`, d.scope)
	if d.scope == "" {
		header = `Bearer realm="r"`
	}
	if d.resourceAt == "/metadata" {
		header += `, resource_metadata="` + server.URL + `/metadata"`
	}
	challenge := Challenge{
		URL:    must(url.Parse(strings.ReplaceAll(d.source, "@", server.URL))),
		Status: http.StatusUnauthorized,
		Header: http.Header{"Www-Authenticate": {header}},
	}
	return challenge, func(path string) string {
		body, _ := posted.Load(path)
		return fmt.Sprint(body)
	}
}

const (
	loopbackRedirect = "http://127.0.0.1/callback"
	resourcePath     = "/.well-known/oauth-protected-resource"
	issuerPath       = "/.well-known/oauth-authorization-server"
)

func TestALoginTakesAddressesWithAndWithoutATrailingSlash(t *testing.T) {
	v, ctx := vaultIn(t, t.TempDir()), t.Context()
	for name, d := range map[string]discoverable{
		"issuer":             {"@/mcp", "@/mcp", "/metadata", issuerPath, "@/", ""},
		"issuer with a path": {"@/mcp", "@/mcp", "/metadata", issuerPath + "/t", "@/t/", ""},
		"issuer of OIDC":     {"@/mcp", "@/mcp", "/metadata", "/.well-known/openid-configuration", "@/", ""},
		"slash is kept":      {"@/mcp", "@/mcp", "/metadata", issuerPath + "/t/", "@/t/", ""},
		"resource":           {"@/mcp", "@/mcp/", "/metadata", issuerPath, "@", ""},
		"source":             {"@/mcp/", "@/mcp", resourcePath + "/mcp", issuerPath, "@", ""},
		"both":               {"@/mcp/", "@/mcp/", resourcePath + "/mcp/", issuerPath, "@", ""},
		"origin":             {"@/mcp", "@/", resourcePath, issuerPath, "@/", ""},
		"no path":            {"@", "@/", resourcePath, issuerPath, "@/", ""},
	} {
		t.Run(name, func(t *testing.T) {
			challenge, posted := d.start(t)
			expand := strings.NewReplacer("@", "http://"+challenge.URL.Host).Replace
			address, err := v.BeginLogin(ctx, "s", challenge, core.Login{RedirectURI: loopbackRedirect})
			if err != nil {
				t.Fatal(err)
			}
			query := must(url.Parse(address)).Query()
			equal(t, query.Get("resource"), expand(d.resource))
			callback := url.Values{"code": {"c"}, "state": {query.Get("state")}, "iss": {expand(d.issuer)}}
			equal(t, v.FinishLogin(ctx, "s", "?"+callback.Encode(), "a"), nil)
			equal(t, must(url.ParseQuery(posted("/o/token"))).Get("resource"), expand(d.resource))
		})
	}
}

func TestAClientIsRegisteredWithTheScopesThatItAsksFor(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	for _, c := range []struct{ challenged, given, want string }{
		{"", "", "read write offline_access"},
		{"read", "", "read offline_access"},
		{"read", "offline_access admin", "offline_access admin"},
	} {
		challenge, posted := discoverable{"@/mcp", "@/mcp", "/metadata", issuerPath, "@", c.challenged}.start(t)
		login := core.Login{RedirectURI: loopbackRedirect, Scopes: strings.Fields(c.given)}
		equal(t, must(url.Parse(must(v.BeginLogin(t.Context(), "s", challenge, login)))).Query().Get("scope"), c.want)
		var registered struct{ Scope string }
		equal(t, json.Unmarshal([]byte(posted("/o/register")), &registered), nil)
		equal(t, registered.Scope, c.want)
	}
}

func TestALoginRefusesAnotherResourceOrIssuer(t *testing.T) {
	v, ctx := vaultIn(t, t.TempDir()), t.Context()
	login := core.Login{RedirectURI: loopbackRedirect}
	challenge, _ := discoverable{"@/mcp", "@/other", "/metadata", issuerPath + "/t", "@/t", ""}.start(t)
	fails(t, errOf(v.BeginLogin(ctx, "s", challenge, login)), "--client-id")

	challenge, posted := discoverable{"@/mcp", "@/mcp", "/metadata", issuerPath, "@", ""}.start(t)
	for _, iss := range []string{"", "http://" + challenge.URL.Host + "/other"} {
		state := must(url.Parse(must(v.BeginLogin(ctx, "s", challenge, login)))).Query().Get("state")
		callback := url.Values{"code": {"c"}, "state": {state}, "iss": {iss}}
		fails(t, v.FinishLogin(ctx, "s", "?"+callback.Encode(), "a"), "iss")
	}
	equal(t, posted("/o/token"), "<nil>")
}
