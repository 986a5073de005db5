package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/wf/wf/internal/harness"
)

// atProvider presses the console's button, and gives the provider a name.
func (p *tab) atProvider(name string) {
	p.t.Helper()
	p.see("button|Sign in with your account")
	p.press("\r") // The button has the focus. A click would be checked on a page that is being left.
	p.do(chromedp.WaitVisible("input[name=name]"))
	p.do(chromedp.SendKeys("input[name=name]", name+"\r"))
	p.do(chromedp.WaitVisible("header.top"))
}

func (p *tab) cookies() map[string]*network.Cookie {
	byName := map[string]*network.Cookie{}
	for _, cookie := range must(chromedp.Call(p.ctx, network.GetCookies, network.GetCookiesParams{})).Cookies {
		byName[cookie.Name] = cookie
	}
	return byName
}

func TestSignInThroughAProvider(t *testing.T) {
	t.Parallel()
	// The second node takes the end of each sign-in, and each renewal. The first takes all else.
	var nodes [2]*site
	var signInSteps atomic.Int64
	balancer := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		node := nodes[0]
		if r.In.URL.Path == "/ui/session" || r.In.URL.Path == "/ui/session/provider" && signInSteps.Add(1)%2 == 0 {
			node = nodes[1]
		}
		r.SetURL(must(url.Parse(strings.TrimSuffix(node.url, "/ui"))))
		r.Out.Host = r.In.Host
	}, ErrorHandler: func(http.ResponseWriter, *http.Request, error) {}})
	t.Cleanup(balancer.Close)
	// For the browser, this name and the provider's address are different sites.
	host := strings.Replace(balancer.Listener.Addr().String(), "127.0.0.1", publicName, 1)
	const audience = "https://wf.example.com/mcp"
	provider := harness.StartOIDC(t, harness.FreePort(t), audience, "http://"+host+"/ui/sign-in")
	_ = os.Setenv("CONSOLE_TEST_SECRET", "the console's secret") // t.Setenv is not for parallel tests.
	for i := range nodes {
		nodes[i] = serve(t, fmt.Sprintf(`"access": {"allowed_hosts": [%q], "oidc": {"issuer": %q, "audience": %q, "client_id": "console",
			"client_secret_env": "CONSOLE_TEST_SECRET", "roles": {"claim": "groups", "map": {"developers": "operator"}}}},`, host, provider.Issuer, audience))
	}
	balancer.Start()
	nodes[0].publish(sample("close_stale"))
	id := nodes[0].run("close_stale", `{"team": "billing"}`)
	front := &site{t: t, url: "http://" + host + "/ui"}

	stranger := front.browse()
	stranger.expected = []string{"status of 403"}
	stranger.open("/", "h1|Sign in")
	stranger.atProvider("bob")
	stranger.see(".notice|bob@example.com has no role")

	p := front.browse()
	p.expected = []string{"status of 401", "status of 403"}
	p.open("/runs/"+id, "h1|Sign in")
	p.atProvider("ada")
	p.see(".who|ada@example.com · operator", "button|Approve")
	first := p.cookies()
	if len(first) != 2 || !first["wf_access"].HTTPOnly || !first["wf_refresh"].HTTPOnly {
		t.Fatalf("the cookies are %v", first)
	}

	// The access token expires while the page is open.
	expired := network.SetCookieParams{Name: "wf_access", Value: provider.Token(`{"exp": 1700000000}`), URL: front.url, Path: "/ui"}
	must(chromedp.Call(p.ctx, network.SetCookie, expired))
	p.click("button|Approve")
	p.see(".heading .badge|Completed", ".answers|ada@example.com")

	refresh := "Cookie: wf_refresh=" + p.cookies()["wf_refresh"].Value
	p.click("button|Sign out")
	p.see("h1|Sign in")
	if got := p.cookies(); len(got) > 0 {
		t.Errorf("after signing out, the cookies are %v", got)
	}
	if got := nodes[0].send("GET", "/session", "", refresh); !strings.Contains(got.body, `"signed_in":false`) {
		t.Errorf("the refresh token still works: %s", got.body)
	}
	p.open("/sign-in?code=c&state=of-another-browser", ".notice|not the last one that this browser began")
}
