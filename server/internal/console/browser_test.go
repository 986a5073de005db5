package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const patience = 2 * time.Minute

// publicName is the only host name that the browser resolves. It leads to this machine.
const publicName = "wf.test"

// chromium is the one browser of these tests, started at first use. Without one on PATH, its context is nil.
var (
	stopChromium = func() {}
	chromium     = sync.OnceValues(func() (context.Context, error) {
		path, err := exec.LookPath("chromium")
		if err != nil {
			return nil, err
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP "+publicName+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("disable-back-forward-cache", true)) // A page from that cache sends no load event to wait for.
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, stop := chromedp.NewContext(allocator)
		stopChromium = func() { stop(); stopAllocator() }
		return ctx, chromedp.Do(ctx)
	})
)

func TestMain(m *testing.M) {
	defer func() { stopChromium() }()
	m.Run()
}

func skipWithout(t testing.TB, what string, err error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is needed: %v", what, err)
	}
	t.Skipf("%s is needed: %v", what, err)
}

// tab is a page of a site, with cookies of its own. Whatever reaches its console fails the test.
type tab struct {
	t    testing.TB
	ctx  context.Context
	site *site
	// expected are the texts of the console messages that the test provokes.
	expected []string
}

// helpers go into every page. A target is a CSS selector, or "selector|text" for the first match
// that shows that text; a label stands for its control.
const helpers = `
performance.setResourceTimingBufferSize(100000);
window.all = (target) => {
	const [selector, text = ""] = target.split(/\|(.*)/s);
	return [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility() && (e.innerText ?? e.textContent).includes(text)).map((e) => e.control ?? e);
};
window.aim = (target) => {
	[window.aimed] = all(target);
	aimed?.scrollIntoView({block: "center"});
	const box = aimed?.getClientRects()[0];
	window.point = box && [box.x + Math.min(box.width / 2, 40), box.y + Math.min(box.height / 2, 16)];
	return box && aimed.contains(document.elementFromPoint(...point));
};
addEventListener("click", (event) => {
	if (!window.aimed || aimed.contains(event.target)) return window.aimed = null;
	event.preventDefault();
	event.stopPropagation();
}, true);
// chromedp sends a key's character even if its keydown was prevented, which no keyboard does.
addEventListener("keydown", (event) => window.lastKey = event, true);
addEventListener("keypress", (event) => window.lastKey?.defaultPrevented && event.preventDefault(), true);
// The guard on buttons goes by an event's time. So the person has read everything, unless hurry has set pressedAt.
window.realTimeStamp = Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp");
Object.defineProperty(Event.prototype, "timeStamp", {get: () => window.pressedAt ?? Infinity});
window.calls = () => performance.getEntriesByType("resource").filter((r) => r.name.endsWith("/rpc")).length;`

func (s *site) browse() *tab {
	t := s.t
	t.Helper()
	browser, err := chromium()
	if browser == nil {
		skipWithout(t, "chromium on PATH", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return s.openTab(browser, chromedp.WithNewBrowserContext())
}

// newTab opens another tab with the same cookies.
func (p *tab) newTab() *tab { return p.site.openTab(p.ctx) }

func (s *site) openTab(parent context.Context, options ...chromedp.ContextOption) *tab {
	t := s.t
	ctx, closeTab := chromedp.NewContext(parent, options...)
	p := &tab{t: t, ctx: ctx, site: s}
	p.do(chromedp.EmulateViewport(1280, 900))
	must(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: helpers}))
	must(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))
	messages, logged := chromedp.Console(ctx), make(chan []string)
	go func() {
		var texts []string
		for message, err := range messages {
			if err == nil && message.Type != chromedp.ConsoleDebug {
				texts = append(texts, fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
			}
		}
		logged <- texts
	}()
	t.Cleanup(func() {
		closeTab()
		for _, text := range <-logged {
			if !slices.ContainsFunc(p.expected, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("the console has: %s", text)
			}
		}
	})
	return p
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

func eval[T any](p *tab, expression string, args ...any) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", fmt.Sprintf(expression, args...), err)
	}
	return result
}

// open loads a page, and waits for the targets.
func (p *tab) open(path string, targets ...string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.site.url + path))
	p.see(append([]string{"h1"}, targets...)...)
}

// polling takes a time limit and a condition, and gives whether that came true. The page leaves no event for it.
const polling = `new Promise((resolve) => {
	const end = performance.now() + %d;
	const look = () => (%s) ? resolve(true) : performance.now() > end ? resolve(false) : setTimeout(look, 30);
	look();
})`

// until waits for a condition.
func (p *tab) until(condition string) {
	p.t.Helper()
	if !eval[bool](p, polling, patience.Milliseconds(), condition) {
		p.t.Fatalf("never true: %s\nThe page has:\n%.3000s", condition, eval[string](p, "document.body.innerText"))
	}
}

func (p *tab) see(targets ...string) {
	p.t.Helper()
	for _, target := range targets {
		p.until(fmt.Sprintf("all(%s).length > 0", quote(target)))
	}
}

func (p *tab) count(target string) int {
	p.t.Helper()
	return eval[int](p, "all(%s).length", quote(target))
}

func (p *tab) lacks(targets ...string) {
	p.t.Helper()
	for _, target := range targets {
		if p.count(target) > 0 {
			p.t.Errorf("the page has %s", target)
		}
	}
}

// click presses the mouse near a target's top. If the page has moved meanwhile, the click is dropped and made again.
func (p *tab) click(target string) {
	p.t.Helper()
	// A tab that is behind another draws no frames, and the mouse would wait seconds for one.
	must(chromedp.Call(p.ctx, page.BringToFront, cdp.Empty{}))
	for range 20 {
		p.until("aim(" + quote(target) + ")")
		point := eval[[]float64](p, "point")
		if p.do(chromedp.MouseClickXY(point[0], point[1])); eval[bool](p, "aimed == null") {
			return
		}
	}
	p.t.Fatalf("no click reaches %s", target)
}

// hurry stops the person's clock: they have seen the page as it is now, and nothing that appears, moves
// or changes from here on, however long the test takes. The function that it returns lets them catch up.
func (p *tab) hurry() (catchUp func()) {
	p.t.Helper()
	eval[bool](p, `import(new URL("lib/guard.js", document.querySelector("script").src)).then((guard) => {
		guard.observeAll();
		window.pressedAt = performance.now() + 600.01;
		return true;
	})`)
	return func() { eval[bool](p, "delete window.pressedAt") }
}

func (p *tab) press(keys string) { p.t.Helper(); p.do(chromedp.KeyEvent(keys)) }

// enter types over what a control holds. In a menu, that chooses the option which starts so.
func (p *tab) enter(target, text string) {
	p.t.Helper()
	p.see(target)
	isMenu := eval[bool](p, `(([e]) => (e.focus(), e.select?.(), e.matches("select")))(all(%s))`, quote(target))
	if !isMenu || utf8.RuneCountInString(text) == 1 {
		p.press(text)
		return
	}
	// A menu forgets the earlier letters if a key comes a second late, so several letters are not typed.
	eval[bool](p, `(([menu]) => {
		[...menu.options].find((option) => option.text.startsWith(%s)).selected = true;
		return ["input", "change"].every((type) => menu.dispatchEvent(new Event(type, {bubbles: true})));
	})(all(%s))`, quote(text), quote(target))
}

// tabTo presses Tab until the target has the focus, which must then show.
func (p *tab) tabTo(target string) {
	p.t.Helper()
	p.see(target)
	for range 60 {
		if eval[bool](p, `all(%s).includes(document.activeElement) && document.activeElement.matches(":focus-visible")`, quote(target)) {
			return
		}
		p.press("\t")
	}
	p.t.Fatalf("Tab never reaches %s", target)
}

func (p *tab) signIn(token string) {
	p.t.Helper()
	p.enter("label|Access token", token+"\r")
}

// step is the target for a step of the graph that has a status.
func step(id, status string) string {
	return fmt.Sprintf(`.step[data-step=%q][data-status=%q]`, id, status)
}

// taken is the target for a line of the graph that the run has followed.
func taken(from, to string) string {
	return fmt.Sprintf(`.edge.taken[data-from=%q][data-to=%q]`, from, to)
}
