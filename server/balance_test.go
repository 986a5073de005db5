package server_test

import (
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// balance serves two servers on one store behind a proxy, and returns the proxy as a server.
func balance(t *testing.T, stateless string, choose func(*http.Request) uint32) *running {
	cfg := configIn(t, t.TempDir(), `"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "mcp_http", "port": 0, "stateless": `+stateless+`}],`+team(t, `"wf.example"`))
	nodes := []*running{start(t, cfg), start(t, cfg)}
	transport := &http.Transport{}
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(must(url.Parse(nodes[choose(r.In)%2].base())))
		r.Out.Host = "wf.example"
	}})
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close(); transport.CloseIdleConnections() })
	return &running{t: t, urls: []string{proxy.URL + "/rpc", proxy.URL + "/mcp"}}
}

func inTurn() func(*http.Request) uint32 {
	var turn atomic.Uint32
	return func(*http.Request) uint32 { return turn.Add(1) }
}

// wantOneService publishes a tool, and has its runs asked and answered on either node.
func wantOneService(t *testing.T, front *running, version string) {
	client := front.mcp(version, tokenOf("author"))
	name := "w" + version[:4] + version[5:7]
	invoke(t, client, "publish", `{"tool": true, "workflow": {"name": %q, "steps": [{"id": "ask", "interrupt": {"message": "Go on?"}}]}}`, name)
	for range 2 {
		run := invoke(t, client, "flow_"+name+"_default", "{}")
		if resumed := invoke(t, client, "run.resume", `{"id": %q}`, run.ID); run.Status != "interrupted" || resumed.Status != "completed" {
			t.Errorf("%s: %+v, then %+v", version, run, resumed)
		}
		invoke(t, client, "run.inspect", `{"id": %q}`, run.ID)
	}
}

func TestMCPBehindARoundRobinProxy(t *testing.T) {
	t.Run("the sessionless version needs nothing", func(t *testing.T) {
		wantOneService(t, balance(t, "false", inTurn()), "2026-07-28")
	})
	t.Run("a session is not on the other node", func(t *testing.T) {
		front, headers := balance(t, "false", inTurn()), []string{as("author"), "Content-Type: application/json", "Accept: */*"}
		headers = append(headers, "Mcp-Session-Id: "+exchange(t, http.MethodPost, front.urls[1], initialize, headers...).header.Get("Mcp-Session-Id"))
		for _, want := range []int{http.StatusNotFound, http.StatusOK} {
			if status, text := send(t, http.MethodPost, front.urls[1], `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`, headers...); status != want {
				t.Errorf("%d %s, want %d", status, text, want)
			}
		}
	})
	t.Run("stateless serves every version", func(t *testing.T) {
		front := balance(t, "true", inTurn())
		for _, version := range mcp.SupportedProtocolVersions() {
			wantOneService(t, front, version)
		}
	})
	t.Run("a hash of the token keeps a session on its node", func(t *testing.T) {
		wantOneService(t, balance(t, "false", func(r *http.Request) uint32 { return crc32.ChecksumIEEE([]byte(r.Header.Get("Authorization"))) }), "2025-11-25")
	})
}
