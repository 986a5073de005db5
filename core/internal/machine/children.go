package machine

import (
	"maps"
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// children are the frames that a step runs: its items, its branches, or its one block.
// They may end in any order, but are always joined in their own, so that timing changes no result.
type children struct {
	// count is how many there are to run in all.
	count int
	// items are those of a foreach.
	items []any
	// exposesSteps lets later steps read the steps inside children that have their own results.
	exposesSteps bool

	// live has those that have begun and not ended, by position.
	live map[int]*frame
	// ends has a place for each that has begun, by position.
	ends []childEnd
	// outputBytes is the size of the outputs so far.
	outputBytes int
	// stopped says that no more will begin, and timedOut that the step's timeout is why.
	stopped  bool
	timedOut bool
}

// childEnd is how one child has ended.
type childEnd struct {
	output  any
	failure *journal.Failure
	// writes are those to the child's fork of the state, which the join applies.
	writes []write
	// results is kept only for exposesSteps.
	results *results
}

func (c *children) liveInOrder() []*frame {
	byPosition := func(a, b *frame) int { return a.position - b.position }
	return slices.SortedFunc(maps.Values(c.live), byPosition)
}

// runChild makes the task wait for one frame.
func (t *task) runChild(child *frame) {
	t.children = &children{count: 1, live: map[int]*frame{}}
	t.startChild(child)
}

// runBlock makes the task wait for one block, which shares the task's results and state.
func (t *task) runBlock(block *workflow.Block) {
	f := t.frame
	f.results.forget(t.step)
	t.runChild(&frame{block: block, prefix: t.address + ".", invocation: f.invocation, results: f.results, state: f.state})
}

// runChildren makes the task wait for the frames that its behavior's newChild gives, up to atOnce at a time.
func (t *task) runChildren(c *children, atOnce int) {
	m := t.machine()
	atOnce = min(c.count, atOnce)
	// Each runnable frame stands for a step to come, so this finds out before the memory is spent.
	if len(m.runnable)+atOnce > m.limits.Steps {
		t.frame.abort(m.limits.tooManySteps().At(t.address))
		return
	}
	c.live = map[int]*frame{}
	t.children = c
	t.frame.results.forget(t.step)
	for range atOnce {
		t.startNextChild()
	}
	if c.count == 0 {
		t.join()
	}
}

func (t *task) startNextChild() {
	index := len(t.children.ends)
	t.startChild(t.behavior().newChild(t, index))
}

func (t *task) startChild(child *frame) {
	c := t.children
	child.parent = t
	child.notice = t.frame.notice
	child.undo = t.frame.undo
	child.position = len(c.ends)
	c.live[child.position] = child
	c.ends = append(c.ends, childEnd{})
	t.machine().startFrame(child)
}

func (t *task) stopChildren(mode stopMode) {
	t.children.stopped = true
	for _, child := range t.children.liveInOrder() {
		child.stop(mode)
	}
}

// childEnded records a child's end, begins the next child if there is one, and joins after the last.
func (t *task) childEnded(child *frame, output any, failure *journal.Failure) {
	c := t.children
	end := childEnd{output: output, failure: failure}
	if hasFork := child.state != t.frame.state; hasFork {
		end.writes = child.state.log
	}
	if c.exposesSteps {
		end.results = child.results
	}
	c.ends[child.position] = end
	delete(c.live, child.position)
	t.undos = append(t.undos, child.undos...)
	t.undos = append(t.undos, child.due...)
	if c.count > 1 {
		c.outputBytes += sizeOf(output)
	}

	if failure != nil && t.step.KeepGoing && !c.stopped {
		t.machine().failedItems++
		t.frame.noteIgnoredFailure()
	}
	failsTheStep := failure != nil && !t.step.KeepGoing
	if !c.stopped && (failsTheStep || t.outputsAreTooLarge()) {
		t.stopChildren(letCallsFinish)
	}
	if !c.stopped && len(c.ends) < c.count {
		t.startNextChild()
	}
	if len(c.live) == 0 {
		t.join()
	}
}

func (t *task) outputsAreTooLarge() bool {
	return t.children.outputBytes > t.machine().limits.ValueBytes
}

// join ends the step once all its children have ended.
func (t *task) join() {
	c := t.children
	if c.exposesSteps {
		for _, end := range c.ends {
			t.frame.results.include(end.results)
		}
	}
	if c.timedOut {
		t.fail(workflow.TimedOut, journal.Failuref(journal.CodeTimeout, "the block %s did not end within its timeout", t.step.ID))
		return
	}
	output, failure := t.joinOutputs()
	if failure == nil && t.owner == nil { // An owner applies its parts' writes, in their order.
		failure = t.frame.state.apply(c.allWrites())
	}
	if failure != nil {
		t.fail(workflow.Error, failure)
		return
	}
	t.succeed(workflow.OK, output, nil)
}

// joinOutputs returns the step's output, or why there is none.
func (t *task) joinOutputs() (any, *journal.Failure) {
	c := t.children
	limits := t.machine().limits
	subject := "the output of " + t.step.ID
	if failure := c.firstFailure(); failure != nil && !t.step.KeepGoing {
		return nil, failure
	}
	if t.outputsAreTooLarge() {
		failure := limits.tooManyBytes(subject)
		failure.Message += `; give it a smaller "output"`
		return nil, failure
	}
	if c.stopped {
		return nil, stopped
	}

	var output any
	if join := t.behavior().join; join != nil {
		output = join(t, c.ends)
	} else {
		output = c.ends[0].output
	}
	if failure := limits.CheckSize(output, subject); failure != nil {
		return nil, failure
	}
	if failure := checkOutputIn(limits.dialect(), output, t.step.OutputSchema); failure != nil {
		return nil, failure
	}
	return output, nil
}

// firstFailure passes over the children that were only stopped because of another.
func (c *children) firstFailure() *journal.Failure {
	for _, end := range c.ends {
		if end.failure != nil && end.failure != stopped {
			return end.failure
		}
	}
	return nil
}

// allWrites returns the writes to the children's forks, in the children's order.
func (c *children) allWrites() []write {
	count := 0
	for _, end := range c.ends {
		count += len(end.writes)
	}
	writes := make([]write, 0, count)
	for _, end := range c.ends {
		writes = append(writes, end.writes...)
	}
	return writes
}
