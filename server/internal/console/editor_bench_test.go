package console_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// timeNextEdit sets the promise "timed": the milliseconds from the next key until the changed count of problems is laid out.
const timeNextEdit = `(window.timed = new Promise((resolve, reject) => {
	setTimeout(reject, 30000, "the count of problems hasn't changed");
	let pressed;
	addEventListener("keydown", () => pressed = performance.now(), {capture: true, once: true});
	const observer = new MutationObserver(() => {
		observer.disconnect();
		document.body.getBoundingClientRect();
		resolve(performance.now() - pressed);
	});
	observer.observe(document.querySelector(".checked summary"), {childList: true});
}), true)`

// timePatch takes a revision and a value, and gives the milliseconds of a draft.patch from the same page.
const timePatch = `import("/ui/static/lib/api.js").then(async ({call}) => {
	const began = performance.now();
	await call("draft.patch", {id: "twin", revision: %d, patch: [{op: "replace", path: "/steps/100/value", value: %q}]});
	return performance.now() - began;
})`

// BenchmarkEditorDiagnostics types a mistake into a step of 200, and takes it out again. It compares the time until the
// page shows that with the time of the same patch alone, on a twin of the draft. The target is a ratio of at most 3.
func BenchmarkEditorDiagnostics(b *testing.B) {
	const target = 3
	s := serve(b, "")
	steps := []string{`{"id": "step_0", "value": 1}`}
	for i := 1; i < 200; i++ {
		steps = append(steps, fmt.Sprintf(`{"id": "step_%d", "value": "${steps.step_%d + 1}"}`, i, i-1))
	}
	for _, id := range []string{"tall", "twin"} {
		s.do("draft.create", `{"id": %q, "workflow": {"steps": [%s], "output": "${steps.step_199}"}}`, id, strings.Join(steps, ","))
	}
	p := s.browse()
	p.open("/drafts/tall/edit?step=step_100", ".checked|No problems")
	p.enter(".side label|Value", kb.End)

	keys := []string{"+", kb.Backspace}
	values := []string{"${steps.step_99 + 1+}", "${steps.step_99 + 1}"}
	var edits, patches []float64
	for i := 0; b.Loop(); i++ {
		eval[bool](p, timeNextEdit)
		p.press(keys[i%2])
		edits = append(edits, eval[float64](p, "timed"))
		p.see(saved)
		patches = append(patches, eval[float64](p, timePatch, i+1, values[i%2]))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	ratio := median(edits) / median(patches)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(edits), "ms/edit")
	b.ReportMetric(median(patches), "ms/patch")
	b.ReportMetric(ratio, "edit/patch")
	if ratio > target {
		b.Errorf("an edit takes %.1f ms and its patch %.1f ms; the target is a ratio of %d", median(edits), median(patches), target)
	}
}
