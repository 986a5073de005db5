package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// behavior is what one kind of step does. Each kind's file registers its own.
// Only begin is required; the others are for a step that waits in that way.
type behavior struct {
	// begin starts the step. It ends the task with succeed, or returns a failure, or
	// leaves the task waiting, by offerCall, setDelay, ask, awaitEvent, runChild, runChildren or addPart.
	begin func(t *task) *journal.Failure
	// woke is called when the task's timer has fired.
	woke func(t *task)
	// newChild returns the frame of the child with that index, for runChildren.
	newChild func(t *task, index int) *frame
	// join makes the step's output from its children's. Without it, the output is the only child's.
	join func(t *task, ends []childEnd) any
	// partEnded takes the end of one of the task's parts, and goOn is called after goOnSoon: see parts.go.
	partEnded func(t, part *task, end partEnd)
	goOn      func(t *task) *journal.Failure
}

// behaviors is filled by the files' init functions, and is read-only after that.
var behaviors = map[workflow.Kind]*behavior{}

func register(kind workflow.Kind, b behavior) {
	behaviors[kind] = &b
}

func (t *task) behavior() *behavior {
	return behaviors[t.step.Kind]
}
