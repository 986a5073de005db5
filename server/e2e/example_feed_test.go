package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestFeedDigest(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "feed_digest")
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(p.Dir, "site"))))
	defer site.Close()
	for _, name := range []string{harness.ConfigName, "site/feed.xml"} {
		p.Write(name, strings.ReplaceAll(p.Read(name), "http://127.0.0.1:9000", site.URL))
	}

	_, reply := followReadme(t, p)
	reply("publish").Want(t, "diagnostics", "[]", "run/output/feed", "Teapot releases", "run/output/releases/2", "null",
		"run/output/releases/0/changes", `["A dark mode","Starts in 0.2 s"]`,
		"run/output/releases/0/published", "2027-02-15T08:30:00Z",
		"run/output/releases/0/download", site.URL+"/files/teapot-1.2.zip",
		"run/output/releases/1/changes", `["The installer accepts names such as Zoë"]`)
	reply("run start").Want(t, "output/releases", "[]")

	// A site that answers with a page in place of its feed.
	p.Write("site/feed.xml", p.Read("site/releases/1.0.html"))
	failed := p.WF("run", "start", "feed_digest.default", "--input-file", "input.json").Reply(t, 1).Want(t, "error/step", "feed")
	wantText(t, failed.At("error/message").String(), "it is a web page")
}
