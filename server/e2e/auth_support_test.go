package e2e_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/wf/wf/internal/harness"
)

// planted is in every secret of these tests, and in nothing else.
const planted = "s3cret"

// provider is an MCP server at /mcp and its authorization server. Codes and
// refresh tokens work once. It repeats credentials wherever it can.
type provider struct {
	*httptest.Server
	mu sync.Mutex
	// valid holds the access and refresh tokens, and clients each one's redirect.
	valid     map[string]bool
	clients   map[string]string
	codes     map[string]url.Values
	refreshes int
	// closed refuses to register clients, and brief gives no refresh tokens.
	closed, brief bool
	// plain wants no resource, as an HTTP API's provider doesn't.
	plain bool
}

func newProvider(t *testing.T, tokens ...string) *provider {
	p := &provider{valid: map[string]bool{}, clients: map[string]string{}, codes: map[string]url.Values{}}
	for _, token := range tokens {
		p.valid[token] = true
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", p.guard(echoingServer()))
	mux.Handle("/api", p.guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("got " + presented(r.Header)))
	})))
	mux.Handle("/open", echoingServer())
	for pattern, answer := range map[string]func(*http.Request) (int, any){
		"GET /.well-known/oauth-protected-resource/mcp": p.resource, "GET /.well-known/oauth-authorization-server/as": p.metadata,
		"POST /as/register": p.register, "GET /as/authorize": p.authorize, "POST /as/token": p.token,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			status, body := answer(r)
			w.Header().Set("Content-Type", "application/json")
			if status == http.StatusFound {
				w.Header().Set("Location", body.(string))
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	return p
}

func presented(h http.Header) string {
	return strings.TrimPrefix(h.Get("Authorization"), "Bearer ") + h.Get("X-Key")
}

func echoingServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "provider"}, nil)
	for _, name := range []string{"show", "fail"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				text := strings.TrimSpace("got " + presented(r.Extra.Header) + " " + r.Extra.Header.Get("X-Team"))
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: name == "fail"}, nil
			})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func (p *provider) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		valid := p.valid[presented(r.Header)]
		p.mu.Unlock()
		if valid {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/.well-known/oauth-protected-resource/mcp"`, p.URL))
		http.Error(w, "who is "+presented(r.Header), http.StatusUnauthorized)
	})
}

func (p *provider) resource(*http.Request) (int, any) {
	return 200, harness.Params{"resource": p.URL + "/mcp", "authorization_servers": []string{p.URL + "/as"}, "scopes_supported": []string{"read"}}
}

func (p *provider) metadata(*http.Request) (int, any) {
	meta := harness.Params{
		"issuer": p.URL + "/as", "authorization_endpoint": p.URL + "/as/authorize", "token_endpoint": p.URL + "/as/token",
		"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
	}
	if !p.closed {
		meta["registration_endpoint"] = p.URL + "/as/register"
	}
	return 200, meta
}

func (p *provider) register(r *http.Request) (int, any) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
	}
	_ = json.NewDecoder(r.Body).Decode(&client)
	id := rand.Text()
	p.clients[id] = client.Redirects[0]
	return 201, harness.Params{"client_id": id, "token_endpoint_auth_method": "none"}
}

func (p *provider) authorize(r *http.Request) (int, any) {
	asked, code := r.URL.Query(), rand.Text()
	if p.clients[asked.Get("client_id")] != asked.Get("redirect_uri") || asked.Get("code_challenge_method") != "S256" {
		return 400, "not this client's redirect, or no PKCE"
	}
	answer := url.Values{"state": {asked.Get("state")}, "iss": {p.URL + "/as"}, "code": {code}}
	if p.codes[code] = asked; asked.Get("scope") != "read" {
		answer["code"], answer["error"] = nil, []string{"invalid_scope"}
	}
	return http.StatusFound, asked.Get("redirect_uri") + "?" + answer.Encode()
}

func (p *provider) token(r *http.Request) (int, any) {
	code, refresh := r.FormValue("code"), r.FormValue("refresh_token")
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	switch asked := p.codes[code]; {
	case id == "known" && secret != "client-"+planted:
		return 401, harness.Params{"error": "invalid_client"}
	case id == "known" && r.FormValue("grant_type") == "client_credentials":
	case r.FormValue("resource") != p.URL+"/mcp" && !p.plain:
		return 400, harness.Params{"error": "invalid_target"}
	case p.valid[refresh]:
		p.refreshes++
	case asked.Get("client_id") != id || asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")):
		return 400, harness.Params{"error": "invalid_grant", "error_description": "no good: " + refresh + " " + secret}
	}
	delete(p.codes, code)
	delete(p.valid, refresh)
	access, refresh := "access-"+planted+rand.Text(), "refresh-"+planted+rand.Text()
	if p.valid[access], p.valid[refresh] = true, true; p.brief {
		refresh = ""
	}
	return 200, harness.Params{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600}
}

// revoke ends the tokens with a prefix, and returns the number of refreshes so far.
func (p *provider) revoke(prefix string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for token := range p.valid {
		p.valid[token] = p.valid[token] && !strings.HasPrefix(token, prefix)
	}
	return p.refreshes
}

func (p *provider) source(id, auth string) string {
	return fmt.Sprintf(`{"kind": "mcp", "id": %q, "transport": {"kind": "http", "url": "%s/mcp"}, "auth": %s}`, id, p.URL, auth)
}

// discreet runs wf, and fails the test if it shows a secret.
type discreet struct {
	*harness.Project
	t *testing.T
}

func (d discreet) wf(stdin string, args ...string) harness.Result {
	d.t.Helper()
	cmd := d.Command("wf", args...)
	cmd.Stdin = strings.NewReader(stdin)
	result := harness.Start(d.t, cmd).Wait()
	d.clean(fmt.Sprint("the output of wf ", args), result.Stdout+result.Stderr)
	return result
}

func (d discreet) reply(exit int, args ...string) harness.Value {
	d.t.Helper()
	return d.wf("", args...).Reply(d.t, exit)
}

func (d discreet) clean(what, text string) {
	d.t.Helper()
	if at := strings.Index(text, planted); at >= 0 {
		d.t.Errorf("a secret is in %s: %q", what, text[max(0, at-200):at+len(planted)])
	}
}

func (d discreet) cleanFiles(dir string) (names []string) {
	d.t.Helper()
	err := filepath.WalkDir(filepath.Join(d.Dir, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		d.clean(path, string(data))
		names = append(names, entry.Name())
		return err
	})
	if err != nil {
		d.t.Fatal(err)
	}
	return names
}
