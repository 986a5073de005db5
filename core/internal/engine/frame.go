package engine

import (
	"errors"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// stopped is how a frame ends that was told to, and met no failure of its own.
var stopped = &Failure{Code: CodeCancelled, Message: "the step was closed, because its block or its run had ended"}

// invocation is one execution of a workflow: the run's own, or a subworkflow.
type invocation struct {
	program *check.Program
	input   any
	// namespace goes before the names of its persisted state.
	namespace string
}

// frame is one execution of a block. It is in the machine's queue, or its task waits.
type frame struct {
	m       *Machine
	block   *workflow.Block
	prefix  string
	of      *invocation
	results *results
	state   *state

	// owner is the step that the block belongs to, and position the frame's place among its children.
	owner    *task
	position int

	next   int
	passes []int32
	task   *task
	// last is the output of the step that was entered last.
	last     any
	stopping bool
	// failure is set when a step has failed the block.
	failure *Failure
}

func (m *Machine) newFrame(b *workflow.Block, prefix string, of *invocation, r *results, s *state) *frame {
	f := &frame{m: m, block: b, prefix: prefix, of: of, results: r, state: s, passes: make([]int32, len(b.Steps))}
	m.queue = append(m.queue, f)
	return f
}

// advance enters the frame's next step, or ends the frame.
func (f *frame) advance() {
	switch {
	case f.failure != nil:
		f.end(nil, f.failure)
	case f.stopping:
		f.end(nil, stopped)
	case f.next == len(f.block.Steps):
		f.end(f.output())
	default:
		f.enter(f.block.Steps[f.next])
	}
}

func (f *frame) enter(s *workflow.Step) {
	t := &task{f: f, step: s, address: f.prefix + s.ID, started: f.m.now, attempt: 1}
	if f.passes[s.Index]++; f.passes[s.Index] > 1 {
		t.address += "#" + strconv.Itoa(int(f.passes[s.Index]))
	}
	if !f.m.count(t.address) {
		f.goTo(f.next)
		return
	}
	run, err := f.condition(s.If, "if")
	switch {
	case err != nil:
		t.fail(workflow.Error, err)
	case run:
		f.task = t
		f.m.witness.begin(t)
		t.begin()
	default:
		f.results.clear(s)
		f.last = nil
		f.goTo(s.Index + 1)
	}
}

func (f *frame) goTo(index int) {
	f.next, f.task = index, nil
	f.m.queue = append(f.m.queue, f)
}

// follow goes to a route's target; with none, to the following step.
func (f *frame) follow(target string) {
	switch target {
	case "":
		f.goTo(f.next + 1)
	case workflow.End:
		f.goTo(len(f.block.Steps))
	default:
		f.goTo(f.of.program.ByID[target].Index)
	}
}

func (f *frame) output() (any, *Failure) {
	output, err := f.last, (*Failure)(nil)
	if f.block.Output != nil {
		output, err = f.eval(f.block.Output)
	}
	if err != nil || f.block.Owner != nil {
		return output, err
	}
	program := f.of.program
	if program.Output != nil {
		if issues := program.Output.Validate(output); len(issues) > 0 {
			return nil, failure(CodeInvalidOutput, "the output of %s breaks its output_schema: %s", program.Name, schema.Summary(issues))
		}
	}
	return output, f.state.validate(&program.State)
}

func (f *frame) end(output any, err *Failure) {
	if f.owner == nil {
		f.m.end(output, err)
	} else {
		f.owner.childEnded(f, output, err)
	}
}

// stop makes the frame start nothing new. Calls in flight finish first; with
// hurry set, those that are safe to drop are dropped.
func (f *frame) stop(hurry bool) {
	f.stopping = true
	if f.task != nil {
		f.task.stop(hurry)
	}
}

// cancel closes all that the frame waits for, at once.
func (f *frame) cancel() {
	if f.task != nil {
		f.task.cancel()
	}
}

// eval returns a template's value, if that is within the run's limits.
func (f *frame) eval(t *expr.Template) (any, *Failure) {
	limits := f.m.start.Limits
	scope := scope{f: f}
	v, err := t.Eval(&scope, expr.Limits{Cost: limits.Cost, Bytes: limits.ValueBytes})
	if errors.Is(err, expr.ErrLimit) {
		f.m.fuel = 0
		return nil, failure(diag.TooLarge, "%v", err)
	} else if err != nil {
		return nil, failure(CodeExpression, "%v", err)
	}
	bytes, depth := value.Size(v, limits.ValueBytes)
	if f.m.fuel -= bytes / bytesPerStep; bytes > limits.ValueBytes || depth > limits.Depth {
		return nil, limits.check(v, "the value of "+t.Path)
	}
	scope.release(v)
	return v, nil
}

func (l Limits) check(v any, what string) *Failure {
	switch bytes, depth := value.Size(v, l.ValueBytes); {
	case bytes > l.ValueBytes:
		return failure(diag.TooLarge, "%s is past max_value_bytes (%d)", what, l.ValueBytes)
	case depth > l.Depth:
		return failure(diag.TooLarge, "%s is nested past max_depth (%d)", what, l.Depth)
	}
	return nil
}

// condition is true for no template, and false for null or an absent value.
func (f *frame) condition(t *expr.Template, key string) (bool, *Failure) {
	if t == nil {
		return true, nil
	}
	v, err := f.eval(t)
	holds, isBool := v.(bool)
	if err == nil && !isBool && v != nil {
		err = failure(CodeExpression, "%q must give true or false, not %s", key, value.Preview(value.Encode(v), 60))
	}
	return holds, err
}

// deadline returns 0 for no template.
func (f *frame) deadline(t *expr.Template) (Time, *Failure) {
	if t == nil {
		return 0, nil
	}
	v, err := f.eval(t)
	if err != nil {
		return 0, err
	}
	d, invalid := workflow.ParseDuration(v)
	if invalid != nil {
		return 0, failure(CodeExpression, "%v", invalid)
	}
	return f.m.now.add(d), nil
}
