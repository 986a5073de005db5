package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const fixedToken = "a-fixed-token-for-tests"

// signInSite is a server with a provider and one fixed token. Its source "echo" answers with the headers that it got.
type signInSite struct {
	*harness.Project
	server   *harness.Server
	provider *harness.OIDC
	// home has the user's settings.
	home string
}

func (s *signInSite) writeConfig(echoURL, issuer, moreOIDC string) {
	s.Write(harness.ConfigName, fmt.Sprintf(`{"client": {"target": {"url": %q}}, "server": {
		"transports": [{"kind": "rpc_http", "port": %d}, {"kind": "mcp_http", "port": %[2]d}],
		"sources": [{"kind": "http", "id": "echo", "base_url": %q}],
		"access": {"allowed_hosts": ["wf.example.com"], "tokens": [{"name": "ci", "role": "admin", "token_env": "CI_TOKEN"}],
			"oidc": {"issuer": %q, "audience": %q, %s "roles": {"claim": "groups", "map": {"staff": "viewer", "developers": "author"}}}}}}`,
		s.URL("/rpc"), s.Port, echoURL, issuer, s.URL("/mcp"), moreOIDC))
}

func TestSignInThroughAProvider(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = r.Header.Write(w) }))
	t.Cleanup(echo.Close)
	s := &signInSite{Project: harness.New(t, `{}`), home: t.TempDir()}
	s.Env = []string{"CI_TOKEN=" + fixedToken, "HOME=" + s.home, "XDG_CONFIG_HOME=" + s.home, "AppData=" + s.home}
	port := harness.FreePort(t)
	issuer := fmt.Sprintf("http://127.0.0.1:%d", port)
	s.writeConfig(echo.URL, issuer, "")

	// The provider has not started yet.
	s.server = s.Serve()
	s.server.Token = fixedToken
	s.server.Call("status", nil).Want(t, "caller/name", "ci")
	s.want(t, "/rpc", "a.b.c", 503, "provider is unavailable")
	t.Run("metadata", s.checkMetadata)
	s.provider = harness.StartOIDC(t, port, s.URL("/mcp"), "https://wf.example.com/ui/sign-in")
	s.await(t, s.provider.Token(`{}`), "200")

	t.Run("tokens", s.checkTokens)
	t.Run("the official client", s.checkOfficialClient)
	t.Run("wf login", s.checkLogin)

	s.writeConfig(echo.URL, issuer, `"default_role": "operator", "client_id": "public",`)
	s.server.Call("config.reload", nil).Want(t, "settings", `["server.access.oidc"]`)
	s.login(t, "bob").Reply(t, 0).Want(t, "name", "bob@example.com", "role", "operator")
	wantText(t, s.Read(s.loginFile(t)), `"id":"public"`)
	t.Run("keys", s.checkKeys)
}

// status calls the operation status at a path, and returns the answer's status, challenge and body.
func (s *signInSite) status(t *testing.T, path, token string) string {
	t.Helper()
	request, _ := http.NewRequest("POST", s.URL(path), strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "status"}`))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	return describeAnswer(t, request)
}

func describeAnswer(t *testing.T, request *http.Request) string {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%s\n%s\n%s", response.Status, response.Header.Get("WWW-Authenticate"), body)
}

func (s *signInSite) want(t *testing.T, path, token string, status int, texts ...string) {
	t.Helper()
	wantText(t, s.status(t, path, token), append(texts, fmt.Sprint(status, " ", http.StatusText(status)))...)
}

// await is for a status that changes once the server has heard from the provider.
func (s *signInSite) await(t *testing.T, token, status string) {
	t.Helper()
	harness.Eventually(t, "the status "+status, func() bool { return strings.HasPrefix(s.status(t, "/rpc", token), status) })
}

func (s *signInSite) checkMetadata(t *testing.T) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	get := func(host, path string) string {
		request, _ := http.NewRequest("GET", s.URL(path), nil)
		request.Host = host
		return describeAnswer(t, request)
	}
	for _, path := range []string{"/mcp", "/rpc", "/files"} {
		s.want(t, path, "", 401, fmt.Sprintf(`resource_metadata=%q, scope="openid email profile"`, s.URL(wellKnown+path)))
		wantText(t, get("", wellKnown+path), fmt.Sprintf(`"resource":%q`, s.URL("/mcp")), `"authorization_servers":["http://127.0.0.1:`)
		// Under this name the audience is on another server, so a client would not ask for it.
		wantText(t, get("wf.example.com", path), `resource_metadata="https://wf.example.com`+wellKnown+path+`"`)
		wantText(t, get("wf.example.com", wellKnown+path), `"resource":"https://wf.example.com`+path+`"`)
	}
	wantText(t, get("wf.example.com", wellKnown), `"resource":"https://wf.example.com"`)
	wantText(t, get("other.example.com", wellKnown), "403 Forbidden")
}

func (s *signInSite) checkTokens(t *testing.T) {
	token := s.provider.Token
	for _, path := range []string{"/mcp", "/rpc", "/files"} {
		s.want(t, path, token(`{"exp": 1700000000}`), 401, `error="invalid_token"`, "token is expired")
		s.want(t, path, token(`{"aud": "https://other.example.com"}`), 401, "expected audience")
		s.want(t, path, token(`{"iss": "https://other.example.com"}`), 401, "a different provider")
		s.want(t, path, token(`{"groups": ["guests"]}`), 403, "ada has no role")
		s.want(t, path, "an-opaque-token", 401, "not a JWT")
	}
	valid := strings.Split(token(`{}`), ".")
	other := strings.Split(token(`{"sub": "bob"}`), ".")
	s.want(t, "/rpc", valid[0]+"."+other[1]+"."+valid[2], 401, "signature")
	s.want(t, "/rpc", token(`{"sub": ""}`), 401, `no "sub"`)
	s.want(t, "/rpc", token(`{"groups": "staff", "preferred_username": "a.l"}`), 200, `"name":"a.l","role":"viewer"`)
	s.want(t, "/rpc", token(`{"email": "bob@example.com", "email_verified": false}`), 200, `"name":"ada","role":"author"`)
	if log := s.server.Log(); strings.Contains(log, "eyJ") {
		t.Errorf("the log has a token:\n%s", log)
	}
}

// visit plays the browser of a program that has printed the provider's address.
func (s *signInSite) visit(process *harness.Process, name string) harness.Result {
	process.AwaitLog("Waiting for the browser")
	s.provider.SignIn(regexp.MustCompile(`http://\S+`).FindString(process.Log()), name)
	return process.Wait()
}

func (s *signInSite) checkOfficialClient(t *testing.T) {
	const publish = `{"input": {}, "workflow": {"name": "echoed",
		"steps": [{"id": "get", "use": "echo.get", "input": {"path": "/"}}], "output": "${steps.get.body}"}}`
	cmd := harness.NodeScript(t, filepath.Join("testdata", "sign_in.mts"), s.URL("/mcp"), "publish", publish)
	results := s.visit(harness.Start(t, cmd), "ada").Reply(t, 0)
	for _, run := range []harness.Value{results.At("before/run"), results.At("after/run")} {
		run.Want(t, "status", "completed", "started_by", "ada@example.com")
		headers := run.At("output").String()
		wantText(t, headers, "User-Agent")
		if strings.Contains(headers, "Authorization") || strings.Contains(headers, "eyJ") {
			t.Errorf("the source got a token: %s", headers)
		}
	}
}

func (s *signInSite) login(t *testing.T, name string) harness.Result {
	return s.visit(harness.Start(t, s.Command("wf", "login", "--no-browser")), name)
}

// loginFile returns the path of the user's one login, from the project's directory.
func (s *signInSite) loginFile(t *testing.T) (relative string) {
	t.Helper()
	_ = filepath.Walk(s.home, func(path string, info os.FileInfo, _ error) error {
		if filepath.Ext(path) != ".json" {
			return nil
		}
		if info.Mode() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("the login has mode %v", info.Mode())
		}
		relative, _ = filepath.Rel(s.Dir, path)
		return nil
	})
	return relative
}

func (s *signInSite) checkLogin(t *testing.T) {
	wantText(t, s.WF("status").Reply(t, 1).String(), "run 'wf login'")
	wantText(t, s.login(t, "").Stderr, "access_denied")
	wantText(t, s.login(t, "bob").Stderr, "bob@example.com has no role")
	s.WF("logout").Reply(t, 0).Want(t, "logged_out", "false")
	s.login(t, "ada").Reply(t, 0).Want(t, "name", "ada@example.com", "role", "author")

	// The provider ends a login whose refresh token is used twice.
	file := s.loginFile(t)
	expired := func() string {
		return regexp.MustCompile(`"expiry":"\d+`).ReplaceAllString(s.Read(file), `"expiry":"2001`)
	}
	s.Write(file, expired())
	var commands []*harness.Process
	for range 3 {
		commands = append(commands, harness.Start(t, s.Command("wf", "status")))
	}
	for _, command := range commands {
		command.Wait().Reply(t, 0).Want(t, "caller/name", "ada@example.com")
	}

	agent := startStdioAgent(t, s.Command("wf", "mcp"))
	s.Write(file, expired())
	asking := agent.call("publish", `{"input": {}, "workflow": {"name": "asks", "steps": [{"id": "ask", "interrupt": {"message": "Go?"}}]}}`)
	asking.Want(t, "run/started_by", "ada@example.com")
	id := asking.At("run/id").String()
	s.WF("run", "resume", id).Reply(t, 0)
	s.WF("run", "inspect", id).Reply(t, 0).Want(t, "resumed_by", "ada@example.com")

	revoked := expired()
	s.WF("logout").Reply(t, 0).Want(t, "logged_out", "true")
	wantText(t, s.WF("status").Reply(t, 1).String(), "run 'wf login'")
	s.Write(file, revoked)
	wantText(t, s.WF("status").Reply(t, 1).String(), "the login to this server has ended", "invalid_grant")
}

func (s *signInSite) checkKeys(t *testing.T) {
	old := s.provider.Token(`{}`)
	s.provider.RotateKey()
	s.provider.SetDown(true)
	s.want(t, "/rpc", old, 200)
	s.want(t, "/rpc", fixedToken, 200)
	s.want(t, "/rpc", s.provider.Token(`{}`), 503)
	s.provider.SetDown(false)
	s.await(t, s.provider.Token(`{}`), "200")
	s.await(t, old, "401")
}
