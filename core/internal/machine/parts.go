package machine

import (
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A step may do its work through parts, such as the pages of a list or the turns of an agent. A part is a
// task of its own, at an address under its owner's. So it is retried, traced, put in doubt and copied by a rerun
// as any step is. It follows no route: its end goes to the behavior partEnded of its owner.
//
// When the owner has what it waits for, it makes its frame runnable, and the frame calls its behavior goOn.
// So parts use fuel, also where a rerun copies them all.

// parts is what a task with parts waits for.
type parts struct {
	// live has those that have not ended, oldest first.
	live []*task
	// stopped says that the owner wants no more of them, though its frame may go on.
	stopped bool
}

// partEnd is how a part has ended.
type partEnd struct {
	outcome string
	output  any
	failure *journal.Failure
}

// useParts readies the task for addPart.
func (t *task) useParts() {
	t.parts = &parts{}
	t.isCopied = true // It stays so for as long as each part is copied.
}

// addPart makes the task wait for a part that has not begun, at the task's address and the suffix.
// Parts that run at once are all added before the first begins, since that may end at once.
func (t *task) addPart(step *workflow.Step, suffix string, input any) *task {
	part := &task{
		frame:     t.frame,
		step:      step,
		address:   t.address + suffix,
		attempt:   1,
		startedAt: t.machine().now,
		input:     input,
		owner:     t,
	}
	t.parts.live = append(t.parts.live, part)
	return part
}

// enterPart counts a part as a step of the run. It reports false if that, or anything before, has ended the part.
func (t *task) enterPart() bool {
	f := t.frame
	if !f.isAborting() {
		f.countStep(t.address)
	}
	return !f.isAborting()
}

// endPart hands a part's end to its owner.
func (t *task) endPart(end partEnd) {
	owner := t.owner
	owner.parts.live = slices.DeleteFunc(owner.parts.live, func(part *task) bool { return part == t })
	owner.isCopied = owner.isCopied && t.isCopied
	owner.undos = append(owner.undos, t.undos...)
	owner.behavior().partEnded(owner, t, end)
}

// goOnSoon makes the task's frame runnable, so that it calls the behavior goOn.
func (t *task) goOnSoon() {
	m := t.machine()
	m.runnable = append(m.runnable, t.frame)
}

// stopParts ends each part as soon as that is safe. If there is none, the frame is runnable, and goOn ends the task.
func (t *task) stopParts(mode stopMode) {
	t.parts.stopped = true
	for _, part := range slices.Clone(t.parts.live) {
		if slices.Contains(t.parts.live, part) { // The end of one may have ended others.
			part.stop(mode)
		}
	}
}

// isStopping reports whether the task may begin nothing new.
func (t *task) isStopping() bool {
	return t.frame.stopping || t.owner != nil && t.owner.parts.stopped
}

// routed returns the task whose step has the routes for this one's failures: a part's owner, or else itself.
func (t *task) routed() *task {
	if t.owner != nil {
		return t.owner
	}
	return t
}

// atPart returns a part's failure as that of its owner.
func atPart(failure *journal.Failure, part *task) *journal.Failure {
	if failure == stopped {
		return stopped
	}
	return failure.At(part.address)
}
