package harness

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// NodeScript prepares a TypeScript file to run where it can import the packages of .ci/npm.
func NodeScript(t testing.TB, path string, args ...string) *exec.Cmd {
	t.Helper()
	script, err := os.ReadFile(path)
	check(t, err)
	dir := t.TempDir()
	name := filepath.Base(path)
	check(t, os.WriteFile(filepath.Join(dir, name), script, 0o600))
	check(t, os.Symlink(NPMFile(t, "."), filepath.Join(dir, "node_modules")))
	cmd := exec.Command(NPMFile(t, ".bin/node"), append([]string{name}, args...)...)
	cmd.Dir = dir
	return cmd
}

// OIDC is a real OpenID Connect provider, which testdata/oidc.mts sets up.
type OIDC struct {
	Issuer string
	t      testing.TB
}

// StartOIDC starts one that gives tokens for a resource, and returns once it is ready. Its client
// "console" has a secret and these redirect URIs. Its client "public" has none, and takes any loopback port.
func StartOIDC(t testing.TB, port int, resource string, redirectURIs ...string) *OIDC {
	t.Helper()
	o := &OIDC{Issuer: "http://127.0.0.1:" + strconv.Itoa(port), t: t}
	script := filepath.Join(Root(t), "internal", "harness", "testdata", "oidc.mts")
	cmd := NodeScript(t, script, append([]string{strconv.Itoa(port), resource}, redirectURIs...)...)
	Start(t, cmd).AwaitURL(o.Issuer + "/jwks")
	return o
}

// Token returns an access token of ada's, in which the members of a JSON object replace the usual claims.
func (o *OIDC) Token(claims string) string { return o.control(`{"claims": ` + claims + `}`) }

// RotateKey makes the provider withdraw its key, and sign with a new one.
func (o *OIDC) RotateKey() { o.control(`{"rotate": true}`) }

// SetDown makes the provider answer every request with 503, or work again.
func (o *OIDC) SetDown(down bool) { o.control(`{"down": ` + strconv.FormatBool(down) + `}`) }

func (o *OIDC) control(body string) string {
	o.t.Helper()
	return o.read(http.Post(o.Issuer+"/control", "application/json", strings.NewReader(body)))
}

// SignIn plays a browser in which a person signs in, or declines if the name is "". It returns the page that it ends on.
func (o *OIDC) SignIn(address, name string) string {
	o.t.Helper()
	jar, _ := cookiejar.New(nil) // It never fails.
	browser := &http.Client{Jar: jar}
	form, err := browser.Get(address)
	if page := o.read(form, err); !strings.Contains(page, "<h1>Provider</h1>") {
		o.t.Fatalf("the provider shows no form: %s", page)
	}
	return o.read(browser.PostForm(form.Request.URL.String(), url.Values{"name": {name}}))
}

func (o *OIDC) read(response *http.Response, err error) string {
	o.t.Helper()
	check(o.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(o.t, err)
	return string(body)
}
