package openapi_test

import (
	"net/http"
	"strings"
	"testing"
)

// Every address in these tests is that of a server which the test has started.

func (u *upstream) host() string { return u.Listener.Addr().String() }

func (u *upstream) port() string { return u.host()[strings.LastIndex(u.host(), ":")+1:] }

// redirectAsAsked answers a request that has the query parameter "to" with a redirect there.
func redirectAsAsked(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(status)
		}
	}
}

func TestPublicRefusesThisMachine(t *testing.T) {
	local := serve(t, nil)
	gate := serve(t, redirectAsAsked(http.StatusSeeOther))
	f := openPlain(t, `"allow": ["public", %q]`, gate.host())

	for _, host := range []string{"localhost", "127.0.0.1", "[::ffff:127.0.0.1]"} {
		address := "http://" + host + ":" + local.port() + "/admin"
		direct := `{"url": "` + address + `"}`
		redirected := `{"url": "` + gate.URL + `", "query": {"to": "` + address + `"}}`
		for _, method := range []string{"get", "post"} {
			f.call(method, direct).want("outcome", "error", "error/code", "forbidden",
				"error/message", "~nothing was sent: "+address+" is not at a public address")
		}
		f.call("get", redirected).want("outcome", "error", "error/code", "forbidden",
			"error/message", "~a redirect is not followed")
		// The first server has taken the write.
		f.call("post", redirected).want("outcome", "in_doubt", "error/code", "forbidden")
	}
	same(t, "requests to the listed server", len(gate.take()), 6)
	same(t, "requests to the other", len(local.take()), 0)
}

func TestAllowListsHostsWithTheirPorts(t *testing.T) {
	first := serve(t, redirectAsAsked(http.StatusFound))
	second := serve(t, nil)
	unlisted := serve(t, nil)
	f := openPlain(t, `"allow": [%q, %q], "headers": {"X-Team": "a"}`, first.host(), second.host())

	f.call("get", `{"url": "`+first.URL+`", "query": {"to": "`+second.URL+`"}, "header": {"X-Key": "k"}}`).ok()
	same(t, "the first server's header", first.one(t).Header.Get("X-Team"), "a")
	header := second.one(t).Header
	same(t, "headers after the redirect", header.Get("X-Team")+header.Get("X-Key"), "")

	f.call("get", `{"url": "`+unlisted.URL+`"}`).want("error/code", "forbidden", "error/message", "~doesn't list")
	f.call("get", `{"url": "`+first.URL+`?to=`+unlisted.URL+`"}`).want("error/code", "forbidden")
	same(t, "requests to the unlisted server", len(unlisted.take()), 0)
}

func TestAParamInTheHostStaysInTheHost(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"allow": [%q]`, u.host())

	f.call("get", `{"url": "http://127.0.0.1:{port}/a", "params": {"port": `+u.port()+`}}`).ok()
	same(t, "path", u.one(t).RequestURI, "/a")
	f.call("get", `{"url": "http://127.0.0.1:{port}/a", "params": {"port": "`+u.port()+`/b?"}}`).want("error/code", "invalid_input")
	same(t, "requests", len(u.take()), 0)
}

func TestOneHostsTroubleIsNotTheSources(t *testing.T) {
	locked := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	healthy := serve(t, nil)
	f := openPlain(t, `"allow": [%q, %q]`, locked.host(), healthy.host())

	f.call("get", `{"url": "`+locked.URL+`"}`).want("error/code", "call_failed", "error/data/status", "401")
	// The server doesn't speak TLS, so no connection comes about.
	f.call("get", `{"url": "https://`+locked.host()+`"}`).want("error/code", "call_failed", "error/message", "~can't be reached")
	f.call("get", `{"url": "`+healthy.URL+`"}`).ok()
	f.do("source.inspect", `{"id": "api"}`).want("status", "ready")
}

func TestRequestsStayUnderBaseURL(t *testing.T) {
	u := serve(t, redirectAsAsked(http.StatusFound))
	other := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL+"/v2")

	for _, input := range []string{
		`{"path": "/../admin"}`,
		`{"path": "/a/%2e%2E/.%2e/admin"}`,
		`{"path": "/..;x/admin"}`,
		`{"url": "` + u.URL + `/admin"}`,
		`{"url": "` + u.URL + `/v20"}`,
		`{"url": "` + u.URL + `/v2/../admin"}`,
		`{"url": "` + other.URL + `/v2"}`,
	} {
		f.call("post", input).want("outcome", "error", "error/code", "forbidden", "error/message", "~nothing was sent")
	}
	same(t, "requests", len(u.take()), 0)

	for _, to := range []string{"/admin", other.URL + "/v2"} {
		f.call("get", `{"query": {"to": "`+to+`"}}`).want("error/code", "forbidden", "error/message", "~not under the source's base_url")
		u.one(t)
	}
	same(t, "requests to the other server", len(other.take()), 0)

	f.call("get", `{"query": {"to": "/v2/moved"}}`).ok()
	same(t, "the redirect's request", u.take()[1].RequestURI, "/v2/moved")
}

func TestPlainSettingsAreChecked(t *testing.T) {
	f := openPlain(t, `"allow": ["public"]`)
	for settings, want := range map[string]string{
		`"headers": {}`:             `needs a "base_url", or "allow"`,
		`"base_url": "crm.example"`: "starts with http://",
		`"base_url": "https://crm.example", "allow": ["public"]`:       `"allow" is for a source without "base_url"`,
		`"allow": ["public"], "auth": {"kind": "env", "name": "KEY"}`:  `"auth" needs a "base_url"`,
		`"allow": ["public"], "headers": {"authorization": "Basic x"}`: `needs a "base_url"`,
		`"allow": ["https://crm.example"]`:                             `must be "public" or a host`,
		`"allow": ["*"]`:                                               `must be "public" or a host`,
	} {
		f.do("source.add", `{"source": {"kind": "http", "id": "more", %s}}`, settings).want("refused", "~"+want)
	}
}

// A webhook's address is its credential.
func TestABaseURLFromAVariableStaysOutOfErrors(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.URL.Path)
		w.WriteHeader(http.StatusFound)
	})
	t.Setenv("HOOK_URL", u.URL+"/hooks/a-long-secret")
	f := openPlain(t, `"base_url": "${HOOK_URL}"`)
	for _, input := range []string{`{"path": "/../other"}`, `{}`} {
		message := f.call("get", input).want("error/message", "~${HOOK_URL}").at("error/message").String()
		if strings.Contains(message, "a-long-secret") {
			t.Errorf("%s gives away the address: %s", input, message)
		}
	}
}
