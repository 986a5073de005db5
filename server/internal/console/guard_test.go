package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// holdKey sends what a key sends while it is held down, and then releases it.
func (p *tab) holdKey(key, text string, code int64) {
	event := input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: text, WindowsVirtualKeyCode: code, AutoRepeat: new(true)}
	must(chromedp.Call(p.ctx, input.DispatchKeyEvent, event))
	must(chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Key: key, WindowsVirtualKeyCode: code}))
}

func TestAWarningStaysUntilItIsRead(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(sample("weekly_report"))
	p := s.browse()
	p.open("/runs/"+s.run("weekly_report", `{}`), step("post", "ok"))
	p.click("button|Run again")
	p.see("dialog|Run it again?")

	catchUp := p.hurry()
	p.click("dialog button|Run again")
	const accept = "dialog button|Run again anyway"
	wantWarning := func(after string) {
		t.Helper()
		if p.count(accept) != 1 {
			t.Fatalf("%s has closed the warning", after)
		}
	}
	p.click(accept)
	wantWarning("a quick click")
	p.click("dialog button|Go back")
	wantWarning("a quick click on the other button")
	p.tabTo(accept)
	p.press("\r")
	wantWarning("a quick key")

	catchUp()
	p.holdKey("Enter", "\r", 13)
	wantWarning("a held Enter")
	p.holdKey(" ", " ", 32)
	wantWarning("a held space bar")
	p.until("aim(" + quote(accept) + ")")
	point := eval[[]float64](p, "point")
	p.do(chromedp.MouseClickXY(point[0], point[1], chromedp.ClickCount(2)))
	wantWarning("the second half of a slow double click")

	p.click(accept)
	p.see("a|repeats an earlier run", ".receipt|You started a rerun of")
	s.wantRuns(2)
}

func TestAButtonThatHasChangedTakesNoClick(t *testing.T) {
	t.Parallel()
	p := serve(t, "").browse()
	p.open("/drafts")
	eval[bool](p, `import("/ui/static/lib/guard.js").then(({guarded}) => {
		window.pay = guarded(document.createElement("button"));
		pay.onclick = () => paid++;
		pay.id = "pay";
		pay.textContent = "Pay";
		document.querySelector("h1").after(pay);
		return true;
	})`)
	for _, c := range []struct {
		change string
		paid   int
	}{
		{`pay.style.translate = "0 3px"`, 1},
		{`pay.style.translate = "0 60px"`, 0},
		{`pay.textContent = "Pay twice"`, 0},
		{`pay.dataset.meaning = "another order"`, 0},
		{`const d = document.body.appendChild(document.createElement("dialog")); d.showModal(); observeAll(); d.remove()`, 0},
		{`const r = document.querySelector(".receipts"); r.style = "position: fixed; inset: 0; width: auto"; observeAll(); r.style = ""`, 0},
	} {
		p.hurry()
		eval[int](p, `import("/ui/static/lib/guard.js").then(({observeAll}) => { %s; return window.paid = 0 })`, c.change)
		p.click("#pay")
		if paid := eval[int](p, "paid"); paid != c.paid {
			t.Errorf("after %s, a click acts %d times", c.change, paid)
		}
	}

	// By the browser's own clock, a press counts in the end.
	eval[bool](p, `(Object.defineProperty(Event.prototype, "timeStamp", realTimeStamp), true)`)
	p.until("(pay.click(), paid > 0)")
}

func TestAKeyedListKeepsItsRows(t *testing.T) {
	t.Parallel()
	p := serve(t, "").browse()
	p.open("/drafts")
	// A row shows its key and the update that drew it. Those with a capital letter are kept.
	const play = `import("/ui/static/lib/list.js").then(({keyedList}) => {
		const parent = document.createElement("div");
		let round = 0;
		const draw = (key) => ({element: new Option(key + round), keep: () => key < "a"});
		const update = keyedList(parent, {key: (key) => key, draw, appends: %t});
		return ["aBc", "xac", "cy"].map((keys) => (update([...keys]), round++, parent.textContent));
	})`
	for appends, want := range map[bool]string{
		false: "[a0B0c0 x1a0B0c0 B0c0y2]",
		true:  "[a0B0c0 a0B0c0x1 B0c0y2]",
	} {
		if got := fmt.Sprint(eval[[]string](p, play, appends)); got != want {
			t.Errorf("with appends %t, the list goes %s, want %s", appends, got, want)
		}
	}
}
