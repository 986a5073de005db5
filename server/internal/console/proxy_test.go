//go:build unix

package console_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/wf/wf/internal/nginxtest"
)

// behindNginx gives the site a public name, behind nginx with the settings that the manual has.
func (s *site) behindNginx() {
	_, settings, _ := strings.Cut(string(must(os.ReadFile("../../../docs/operations.md"))), "```nginx\n")
	settings, _, _ = strings.Cut(settings, "```")
	settings = strings.ReplaceAll(settings, "http://127.0.0.1:8765", strings.TrimSuffix(s.url, "/ui"))
	withCertificate := httptest.NewTLSServer(nil)
	withCertificate.Close()
	address := nginxtest.Start(s.t, withCertificate.TLS.Certificates[0], settings)
	s.url = strings.Replace(address, "127.0.0.1", publicName, 1) + "/ui"
}

func TestSignInBehindAProxyThatEndsTLS(t *testing.T) {
	t.Parallel()
	s := serve(t, strings.Replace(withTokens(), `"tokens"`, `"allowed_hosts": ["`+publicName+`"], "tokens"`, 1))
	s.publish(sample("close_stale"))
	id := s.run("close_stale", `{"team": "billing"}`)
	s.behindNginx()
	p := s.browse()
	p.expected = []string{"status of 401"} // A poll may be under way at the sign-out.
	must(chromedp.Call(p.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true}))
	cookies := func() []*network.Cookie {
		return must(chromedp.Call(p.ctx, network.GetCookies, network.GetCookiesParams{})).Cookies
	}

	p.open("/runs/"+id, "h1|Sign in")
	p.signIn(tokenOf("operator"))
	p.click("button|Approve")
	p.see(".heading .badge|Completed", ".answers|the-operator")
	if got := cookies(); len(got) != 1 || !got[0].Secure || !got[0].HTTPOnly || got[0].Domain != publicName {
		t.Errorf("the cookies are %s", must(json.Marshal(got)))
	}
	p.click("button|Sign out")
	p.see("h1|Sign in")
	if got := cookies(); len(got) > 0 {
		t.Errorf("after signing out, the cookies are %s", must(json.Marshal(got)))
	}
}
