package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// children are the frames that a step runs: its items, its branches, or its one block.
type children struct {
	items []any
	// ends has a place for each child that has begun, out of count. Bytes measures their outputs.
	ends         []ending
	count, bytes int
	live         map[int]*frame
	// closed says that no more will start.
	closed   bool
	timedOut bool
}

type ending struct {
	output  any
	err     *Failure
	writes  []write
	results *results
}

// running returns the live frames in order.
func (c *children) running() []*frame {
	return slices.SortedFunc(maps.Values(c.live), func(a, b *frame) int { return a.position - b.position })
}

func (t *task) adopt(f *frame) {
	if t.children == nil {
		t.children = &children{count: 1, live: map[int]*frame{}}
	}
	c := t.children
	f.owner, f.position = t, len(c.ends)
	c.live[f.position], c.ends = f, append(c.ends, ending{})
}

// runBlock runs one block in the step's own scope.
func (t *task) runBlock(b *workflow.Block) {
	f := t.f
	f.results.clear(t.step)
	t.adopt(f.m.newFrame(b, t.address+".", f.of, f.results, f.state))
}

func (t *task) beginGroup() *Failure {
	due, err := t.f.deadline(t.step.Timeout)
	if err != nil {
		return err
	}
	if due != 0 {
		t.setTimer(due, false)
	}
	t.runBlock(t.step.Blocks[0])
	return nil
}

func (t *task) beginSwitch() *Failure {
	for _, each := range t.step.Cases {
		matches, err := t.f.condition(each.When, "when")
		if err != nil {
			return err
		}
		if matches {
			t.jump = each.Jump.Target
			t.runBlock(each.Body)
			return nil
		}
	}
	t.succeed(workflow.OK, nil, nil)
	return nil
}

func (t *task) beginSubworkflow(child *check.Program) *Failure {
	input := child.Input.Type.WithDefaults(t.input)
	if issues := child.Input.Validate(input); len(issues) > 0 {
		return failure(CodeInvalidInput, "the input of %s is not valid: %s", child.Name, schema.Summary(issues))
	}
	f := t.f
	t.adopt(f.m.newFrame(child.Body, t.address+".", &invocation{child, input, child.Name + "/"}, &results{}, f.state.fork(true)))
	return nil
}

func (t *task) beginForeach() *Failure {
	v, err := t.f.eval(t.step.Template)
	if err != nil {
		return err
	}
	items, isList := v.([]any)
	if !isList {
		return failure(CodeExpression, `"foreach" must give a list, not %s`, value.Preview(value.Encode(v), 60))
	}
	t.beginChildren(len(items), t.step.Concurrency, items)
	return nil
}

func (t *task) beginChildren(count, atOnce int, items []any) {
	m := t.f.m
	// Each frame in the queue stands for a step, so this finds out before the memory is spent.
	if atOnce = min(count, atOnce); len(m.queue)+atOnce > m.start.Limits.Steps {
		m.exhaust(t.address)
		return
	}
	t.children = &children{items: items, count: count, live: map[int]*frame{}}
	t.f.results.clear(t.step)
	for range atOnce {
		t.startChild()
	}
	if count == 0 {
		t.join()
	}
}

func (t *task) startChild() {
	f, s, i := t.f, t.step, len(t.children.ends)
	view := f.state
	if s.Concurrent() {
		view = f.state.fork(false)
	}
	if s.Kind == workflow.Parallel {
		t.adopt(f.m.newFrame(s.Blocks[i], t.address+"."+s.Blocks[i].Name+".", f.of, &results{outer: f.results}, view))
		return
	}
	own := &results{outer: f.results, as: s.As, item: t.children.items[i], index: i}
	t.adopt(f.m.newFrame(s.Blocks[0], t.address+"["+strconv.Itoa(i)+"].", f.of, own, view))
}

func (t *task) stopChildren(hurry bool) {
	t.children.closed = true
	for _, child := range t.children.running() {
		child.stop(hurry)
	}
}

func (t *task) childEnded(child *frame, output any, err *Failure) {
	c, end := t.children, ending{output: output, err: err}
	if child.state != t.f.state {
		end.writes = child.state.log
	}
	if t.step.Kind == workflow.Parallel {
		end.results = child.results
	}
	c.ends[child.position] = end
	delete(c.live, child.position)
	if c.count > 1 {
		c.bytes += sizeOf(output)
	}
	if !c.closed && (err != nil && !t.step.KeepGoing || t.overflows()) {
		t.stopChildren(false)
	}
	if !c.closed && len(c.ends) < c.count {
		t.startChild()
	}
	if len(c.live) == 0 {
		t.join()
	}
}

// overflows reports whether the outputs so far are more than the step's may be.
func (t *task) overflows() bool { return t.children.bytes > t.f.m.start.Limits.ValueBytes }

// join ends the step once its children have, always taking them in their order.
func (t *task) join() {
	t.publishBranches()
	if t.children.timedOut {
		t.fail(workflow.TimedOut, failure(CodeTimeout, "the block %s did not end within its timeout", t.step.ID))
	} else if output, err := t.gather(); err != nil {
		t.fail(workflow.Error, err)
	} else {
		t.succeed(workflow.OK, output, nil)
	}
}

// gather returns the step's output, and makes the writes of the children that had a fork.
func (t *task) gather() (any, *Failure) {
	c, limits := t.children, t.f.m.start.Limits
	first := slices.IndexFunc(c.ends, func(e ending) bool { return e.err != nil && e.err != stopped })
	switch {
	case first >= 0 && !t.step.KeepGoing:
		return nil, c.ends[first].err
	case t.overflows():
		return nil, failure(diag.TooLarge, `the output of %s is past max_value_bytes (%d); give it a smaller "output"`, t.step.ID, limits.ValueBytes)
	case c.closed:
		return nil, stopped
	}
	output := t.joinedOutput()
	if err := cmp.Or(limits.check(output, "the output of "+t.step.ID), checkOutput(output, t.step.OutputSchema)); err != nil {
		return nil, err
	}
	count := 0
	for _, end := range c.ends {
		count += len(end.writes)
	}
	writes := make([]write, 0, count)
	for _, end := range c.ends {
		writes = append(writes, end.writes...)
	}
	return output, t.f.state.apply(writes)
}

func (t *task) joinedOutput() any {
	ends := t.children.ends
	switch t.step.Kind {
	case workflow.Parallel:
		branches := make(map[string]any, len(ends))
		for i, end := range ends {
			branches[t.step.Blocks[i].Name] = end.output
		}
		return branches
	case workflow.Foreach:
		list := make([]any, len(ends))
		for i, end := range ends {
			switch {
			case !t.step.KeepGoing:
				list[i] = end.output
			case end.err == nil:
				list[i] = map[string]any{"ok": true, "output": end.output}
			default:
				list[i] = map[string]any{"ok": false, "error": end.err.readable()}
			}
		}
		return list
	}
	return ends[0].output
}

// publishBranches lets the steps after a parallel read the steps inside it, however it has ended.
func (t *task) publishBranches() {
	if t.step.Kind != workflow.Parallel {
		return
	}
	for _, end := range t.children.ends {
		for id, output := range end.results.steps {
			put(&t.f.results.steps, id, output)
		}
		for id, err := range end.results.errors {
			put(&t.f.results.errors, id, err)
		}
	}
}
