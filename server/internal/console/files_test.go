package console_test

import (
	"os"
	"strings"
	"testing"
)

func TestFilesAreServedUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for path, kind := range map[string]string{"": "text/html", "/runs/x": "text/html", "/static/main.js": "text/javascript", "/static/css/theme.css": "text/css"} {
		got := s.send("GET", path, "")
		policy := got.header.Get("Content-Security-Policy")
		if !strings.HasPrefix(got.header.Get("Content-Type"), kind) || !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %d %v", path, got.status, got.header)
		}
	}
	etag := s.send("GET", "/static/main.js", "").header.Get("ETag")
	for path, want := range map[string]int{"/static/main.js": 304, "/static/lib/dom.js": 200, "/static/lib": 404, "/static/../page.html": 404} {
		if got := s.send("GET", path, "", "If-None-Match: "+etag); got.status != want {
			t.Errorf("%s: got %d, want %d", path, got.status, want)
		}
	}
}

func TestTheBrowserEnforcesThePolicy(t *testing.T) {
	t.Parallel()
	p := serve(t, "").browse()
	p.expected = []string{"TrustedHTML", "Content Security Policy"}
	p.open("/")
	got := eval[string](p, `(() => {
		const e = document.querySelector("h1");
		e.setAttribute("style", "display: none");
		try { e.innerHTML = "<b>x</b>"; } catch {}
		return getComputedStyle(e).display + " " + e.innerHTML;
	})()`)
	if got != "block Overview" {
		t.Errorf("after an inline style and markup, the heading is %q", got)
	}
}

func TestTheEmbeddedDagreIsThePinnedPackages(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for _, name := range []string{"dagre.esm.js", "dagre.esm.js.LEGAL.txt"} {
		published, err := os.ReadFile("../../../.ci/npm/node_modules/@dagrejs/dagre/dist/" + name)
		if err != nil {
			skipWithout(t, "npm ci --prefix .ci/npm", err)
		}
		if s.send("GET", "/static/third_party/"+name, "").body != string(published) {
			t.Errorf("%s differs from the package's; copy it again", name)
		}
	}
}
