package console_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// choose puts a file in a file field, as the browser's dialog does.
func (p *tab) choose(target, name, content string) {
	p.t.Helper()
	p.see(target)
	eval[bool](p, `(([input]) => {
		const chosen = new DataTransfer();
		chosen.items.add(new File([%s], %s, {type: "text/html"}));
		input.files = chosen.files;
		return true;
	})(all(%s))`, quote(content), quote(name), quote(target))
}

// download clicks a link, and returns what the browser has saved under the name.
func (p *tab) download(target, name string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	progress := chromedp.Events(ctx, browser.DownloadProgress)
	must(chromedp.Call(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior:         browser.SetDownloadBehaviorBehaviorAllow,
		BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
		DownloadPath:     dir,
		EventsEnabled:    new(true),
	}))
	p.click(target)
	for event, err := range progress {
		if must(event, err).State != browser.DownloadProgressStateInProgress {
			break
		}
	}
	return string(must(os.ReadFile(filepath.Join(dir, name))))
}

func TestAFormTakesFilesAndARunOffersThem(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens()+`"limits": {"max_file_bytes": 100},`)
	s.publish(`{"name": "claim",
		"input_schema": {"type": "object", "required": ["invoice"], "properties": {
			"invoice": {"$ref": "wf:file", "description": "As the supplier sent it."},
			"extra": {"anyOf": [{"$ref": "wf:file"}, {"type": "null"}]}}},
		"steps": [{"id": "ask", "interrupt": {"message": "Is it paid?", "request": {"invoice": "${input.invoice}"},
			"resume_schema": {"type": "object", "required": ["receipts"],
				"properties": {"receipts": {"type": "array", "minItems": 1, "items": {"$ref": "wf:file"}}}}}}],
		"output": {"receipts": "${steps.ask.receipts}"}}`)
	p := s.browse()
	p.expected = []string{"401"}
	p.open("/deployments/claim.default")
	p.signIn(tokenOf("operator"))
	p.see(".hint|As the supplier sent it.")
	if fields := p.count("input[type=file]"); fields != 2 {
		t.Errorf("the form has %d file fields", fields)
	}
	p.click("button|Start run")
	p.see(".mistake|This is needed")
	p.choose("label|Invoice", "large.html", strings.Repeat("x", 101))
	p.click("button|Start run")
	p.see(".mistake|This file has 101 bytes, and the server takes up to 100 bytes")
	p.choose("label|Invoice", "<b>März.html", "an invoice")
	p.click("button|Start run")

	p.see(".approval a[download]|<b>März.html", ".approval .muted|(10 bytes)")
	const page = "<script>console.error('a file has run')</script>"
	p.choose(".approval input[type=file]", "receipt.html", page)
	p.click(".approval button.primary")
	p.see("a[download]|receipt.html")

	if got := p.download("a[download]|receipt.html", "receipt.html"); got != page {
		t.Errorf("the download has %q", got)
	}
	p.see(".crumbs code")
}
