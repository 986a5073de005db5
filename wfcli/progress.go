package wfcli

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/wf/wf/wfcli/internal/object"
)

// progress is the line on a terminal that says how a run is getting on.
type progress struct {
	target  *target
	started time.Time
	// stepsDone is the length of the run's trace when lastStep was fetched.
	stepsDone int
	// lastStep names the latest step to end, and its outcome. It is "" if that is not known.
	lastStep string
}

// show puts what matters most first, since a narrow terminal cuts the line.
func (p *progress) show(run object.Object) {
	p.fetchLastStep(run)
	text := time.Since(p.started).Round(time.Second).String()
	if left := untilWake(run); left > time.Second {
		text += fmt.Sprintf(", wakes in %s", left.Round(time.Second))
	}
	if p.stepsDone > 0 {
		text += fmt.Sprintf(", %d done", p.stepsDone)
	}
	if p.lastStep != "" {
		text += ", last " + p.lastStep
	}
	line := printerFor(os.Stderr).Progress(run.Text("status"), text+"  "+run.Text("id"))
	fmt.Fprint(os.Stderr, eraseLine()+line)
}

// untilWake returns how long a waiting run still sleeps, and 0 for any other run.
func untilWake(run object.Object) time.Duration {
	var wake time.Time
	if run.Text("status") != "waiting" || wake.UnmarshalJSON(run.Get("wake_at")) != nil {
		return 0
	}
	return time.Until(wake)
}

// fetchLastStep asks for the end of the trace, if that has grown.
func (p *progress) fetchLastStep(run object.Object) {
	steps, err := strconv.Atoi(string(run.Get("trace_count")))
	if err != nil || steps == p.stepsDone {
		return
	}
	p.stepsDone = steps
	p.lastStep = ""
	trace, err := p.target.call("run.trace", fields{"id": run.Get("id"), "from": steps - 1, "limit": 1})
	if err != nil {
		return // Progress does without the step's name.
	}
	for _, element := range object.Parse(trace).List("items") {
		item := object.Parse(element)
		p.lastStep = fmt.Sprintf("%s (%s)", item.Text("step"), item.Text("outcome"))
	}
}
