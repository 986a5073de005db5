package wfcli

import (
	"fmt"
	"os"
	"time"

	"github.com/wf/wf/wfcli/internal/object"
)

// progress is the line on a terminal that says how a run is getting on.
type progress struct {
	target  *target
	started time.Time
	// last is the latest step to end, as of steps.
	steps int
	last  string
}

// show puts what matters most first, since a narrow terminal cuts the line.
func (p *progress) show(run object.Object) {
	text := time.Since(p.started).Round(time.Second).String()
	var wake time.Time
	if run.Text("status") == "waiting" && wake.UnmarshalJSON(run.Get("wake_at")) == nil && time.Until(wake) > time.Second {
		text += fmt.Sprintf(", wakes in %s", time.Until(wake).Round(time.Second))
	}
	if p.catchUp(run); p.steps > 0 {
		text += fmt.Sprintf(", %d done%s", p.steps, p.last)
	}
	fmt.Fprint(os.Stderr, eraseLine()+printerFor(os.Stderr).Progress(run.Text("status"), text+"  "+run.Text("id")))
}

func (p *progress) catchUp(run object.Object) {
	var steps int
	if _, err := fmt.Sscan(string(run.Get("trace_count")), &steps); err != nil || steps == p.steps {
		return
	}
	p.steps, p.last = steps, ""
	// Progress does without the step's name if this fails.
	trace, _ := p.target.Invoke(p.target.ctx, "run.trace", object.Encode(map[string]any{"id": run.Get("id"), "from": steps - 1, "limit": 1}))
	for _, element := range object.List(object.Parse(trace).Get("items")) {
		item := object.Parse(element)
		p.last = fmt.Sprintf(", last %s (%s)", item.Text("step"), item.Text("outcome"))
	}
}
