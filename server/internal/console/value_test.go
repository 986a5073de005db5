package console_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

func (p *tab) allowReadingTheClipboard() {
	must(chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission:       &browser.PermissionDescriptor{Name: "clipboard-read"},
		Setting:          "granted",
		BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	}))
}

// take presses Download and Copy of a value, and returns what both have given.
func (p *tab) take(name, file string) string {
	p.t.Helper()
	saved := p.download(fmt.Sprintf(`[aria-label="Download: %s"]`, name), file)
	p.click(fmt.Sprintf(`[aria-label="Copy: %s"]`, name))
	p.until(fmt.Sprintf(`all('[aria-label="Copy: %s"]:not([aria-busy])').length > 0`, name))
	if copied := eval[string](p, "clipboard.readText()"); copied != saved {
		p.t.Errorf("%s is copied as %.300q, and saved as %.300q", name, copied, saved)
	}
	return saved
}

func TestAValueIsTakenAwayExactly(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "echo", "steps": [], "output": "${input.v}"}`)
	const report = "\ufeffa;b\r\n1;\u0092\u202e\x1b\x00\r\u2028😀\n"
	const row = `{"customer": "Northwind Traders", "date": "2030-01-31", "id": 9007199254740993, "item": "Desk lamp", "paid": true, "quantity": 3, "region": "North", "total": 1234.56}`
	exact := s.run("echo", `{"v": {"numbers": [18446744073709551615, -9223372036854775808, 12.299999999999999, 1e20, 1.5e-9],
		"report": `+quote(report)+`, "rows": [`+row+`,`+row+`]}}`)
	p := s.browse()
	p.allowReadingTheClipboard()
	open := func(id string) {
		p.open("/runs/"+id, ".news .value")
		eval[bool](p, "(window.clipboard = navigator.clipboard, true)")
	}
	open(exact)

	taken := p.take("Output", "output.json")
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(taken)); err != nil {
		t.Fatal(err)
	}
	unescape := strings.NewReplacer(`\ufeff`, "\ufeff", `\u0092`, "\u0092", `\u202e`, "\u202e", `\u2028`, "\u2028")
	s.wantOutput(exact, unescape.Replace(compact.String()))
	if got := p.take("report", "report.txt"); got != report {
		t.Errorf("the text is taken as %q", got)
	}

	p.inspect("value")
	p.see(".news th|total")
	p.do(chromedp.EmulateViewport(360, 740))
	p.until(`all(".news td|1234.56").filter((e) => e.getBoundingClientRect().right < innerWidth).length === 2`)
	p.do(chromedp.EmulateViewport(1000, 900))
	p.see(".news .hint|Scroll sideways to see all 8 columns")

	p.click(".news button|JSON")
	if shown := eval[string](p, `all(".news pre")[0].textContent`); shown != taken {
		t.Errorf("the JSON view has %s", shown)
	}
	if got := eval[string](p, `import("/ui/static/lib/json.js").then(({readable}) => readable("\ud800\u{e0041}"))`); got != `"\ud800\udb40\udc41"` {
		t.Errorf("half a character and a tag are written as %s", got)
	}

	// A page on plain HTTP has no navigator.clipboard.
	large := strings.Repeat(report, 2000)
	open(s.run("echo", `{"v": `+quote(large)+`}`))
	p.see(".news p|This is large")
	eval[bool](p, `delete Navigator.prototype.clipboard`)
	if got := p.take("Output", "output.txt"); got != large {
		t.Errorf("the large text is taken as %.300q", got)
	}
	eval[bool](p, `(document.execCommand = () => false, true)`)
	p.click(`[aria-label="Copy: Output"]`)
	p.see("[role=alert]|refused to copy")
}
