package machine

import (
	"strconv"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// stopped is how a step or a frame ends that was told to stop, and met no failure of its own.
// It is compared by identity, and never modified.
var stopped = &journal.Failure{
	Code:    journal.CodeCancelled,
	Message: "the step was closed, because its block or its run had ended",
}

// stopMode says what happens to the calls in flight of a frame that is told to stop.
type stopMode int

const (
	letCallsFinish stopMode = iota
	// dropIdempotentCalls is for a timeout. Other calls still finish, since dropping one would leave it in doubt.
	dropIdempotentCalls
)

// invocation is one execution of a workflow: the run's own, or a subworkflow.
type invocation struct {
	program *check.Program
	input   any
	// vars is nil unless the program has a "vars_schema".
	vars map[string]any
	// namespace goes before the keys of its persisted state. It is empty for the run's own workflow.
	namespace string
}

// frame is one execution of a block. Until it ends, either it is runnable, or its task waits, or it awaits its notices or an undo.
// A runnable frame has no task, unless that goes on after its parts.
type frame struct {
	machine *Machine
	block   *workflow.Block
	// prefix goes before a step's id to make its address.
	prefix     string
	invocation *invocation
	results    *results
	state      *state

	// parent is the step that the block belongs to, and nil for the workflow's body.
	parent *task
	// position is the frame's place among the parent's children.
	position int
	// notice is set inside a "notify", at any depth. The frame of that block itself has no parent.
	notice *notice
	// notices has those that the frame's own task has started, until they end.
	// AwaitsNotices says that the frame would be runnable but for them.
	notices       []*notice
	awaitsNotices bool

	// undo is set inside an undo, at any depth. The frame of the undo itself has no parent.
	undo *undo
	// undos has those of the steps that have succeeded in the frame, and due those that it runs before it goes on.
	undos []*undo
	due   []*undo
	// awaitedUndo is the one that is under way, or nil.
	awaitedUndo *undo

	// next is the index of the step that is under way, or else is entered next.
	next int
	// passes counts, by index, how often each step has been entered.
	passes []int32
	// task is nil between two steps.
	task *task
	// lastOutput is that of the step which was entered last. It is the block's, unless that has an "output".
	lastOutput any
	// stopping says that the frame may enter no further step.
	stopping bool
	// failure is set when a step has failed, and no route catches that.
	failure *journal.Failure
}

// startFrame makes a new frame runnable.
func (m *Machine) startFrame(f *frame) {
	f.machine = m
	f.passes = make([]int32, len(f.block.Steps))
	m.runnable = append(m.runnable, f)
	m.memory.growth += recordBytes
}

// advance lets a task go on after its parts, enters the frame's next step, or ends the frame.
func (f *frame) advance() {
	switch {
	case len(f.notices) > 0:
		f.awaitsNotices = true
	case f.task != nil:
		t := f.task
		if failure := t.behavior().goOn(t); failure != nil {
			t.fail(workflow.Error, failure)
		}
	case len(f.due) > 0 && f.mayUndo():
		f.beginNextUndo()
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

// enter begins a step, or skips it if its "if" is false.
func (f *frame) enter(step *workflow.Step) {
	m := f.machine
	t := &task{frame: f, step: step, address: f.newAddress(step), startedAt: m.now, attempt: 1}
	f.countStep(t.address)
	if f.isAborting() {
		f.endAtNextTurn()
		return
	}
	shouldRun, failure := f.evalCondition(step.If, "if")
	if failure != nil {
		t.fail(workflow.Error, failure)
		return
	}
	if !shouldRun {
		f.results.forget(step)
		f.lastOutput = nil
		f.goTo(step.Index + 1)
		return
	}
	f.task = t
	t.begin()
}

// countStep aborts the run, or the undo that the frame is in, if the step at the address is one too many.
func (f *frame) countStep(address string) {
	m := f.machine
	steps := &m.steps
	if f.undo != nil {
		steps = &f.undo.run.steps
	}
	*steps++
	m.memory.growth += recordBytes
	if *steps > m.limits.Steps {
		f.abort(m.limits.tooManySteps().At(address))
	}
}

// newAddress counts one more pass through the step, and returns that pass's address.
func (f *frame) newAddress(step *workflow.Step) string {
	f.passes[step.Index]++
	if pass := f.passes[step.Index]; pass > 1 {
		return f.prefix + step.Name() + "#" + strconv.Itoa(int(pass))
	}
	return f.prefix + step.Name()
}

// goTo ends the frame's task, and makes the frame runnable at the step with that index.
func (f *frame) goTo(index int) {
	f.next = index
	f.task = nil
	f.machine.runnable = append(f.machine.runnable, f)
}

// endAtNextTurn ends the task of a frame that is stopping or has failed. Advance then ends the frame.
func (f *frame) endAtNextTurn() {
	f.goTo(f.next)
}

// follow goes to a route's target. With no target it goes to the following step.
func (f *frame) follow(target string) {
	switch target {
	case "":
		f.goTo(f.next + 1)
	case workflow.End:
		f.goTo(len(f.block.Steps))
	default:
		f.goTo(f.invocation.program.ByID[target].Index)
	}
}

// output computes the output of a block that has reached its end.
func (f *frame) output() (any, *journal.Failure) {
	output := f.lastOutput
	if f.block.Output != nil {
		var failure *journal.Failure
		output, failure = f.eval(f.block.Output)
		if failure != nil {
			return nil, failure
		}
	}
	if isWorkflowBody := f.block.Owner == nil; isWorkflowBody {
		return output, f.checkWorkflowResult(output)
	}
	return output, nil
}

// checkWorkflowResult holds a workflow's output and its state to their schemas.
func (f *frame) checkWorkflowResult(output any) *journal.Failure {
	program := f.invocation.program
	if program.Output != nil {
		if issues := program.Output.ValidateIn(f.machine.limits.dialect(), output); len(issues) > 0 {
			return journal.Failuref(journal.CodeInvalidOutput, "the output of %s breaks its output_schema: %s",
				program.Name, schema.Summary(issues))
		}
	}
	return f.state.validate(&program.State, f.machine.limits.dialect())
}

func (f *frame) end(output any, failure *journal.Failure) {
	switch {
	case failure != nil && len(f.undos) > 0 && f.catchesItsFailure():
		f.undoBeforeFailing(failure)
	case f.parent != nil:
		f.parent.childEnded(f, output, failure)
	case f.notice != nil:
		f.notice.ended(failure)
	case f.undo != nil:
		f.undo.attemptEnded(failure)
	default:
		f.machine.end(output, failure)
	}
}

// stop makes the frame begin nothing new. It ends once its task has.
func (f *frame) stop(mode stopMode) {
	f.stopping = true
	if f.task != nil {
		f.task.stop(mode)
	}
}

// cancel closes all that the frame waits for, at once.
func (f *frame) cancel() {
	for _, n := range f.notices {
		n.frame.cancel()
	}
	if f.task != nil {
		f.task.cancel()
	}
	if u := f.awaitedUndo; u != nil {
		u.run.frame.cancel()
		f.machine.abandonUndos(u)
	}
	f.machine.abandonUndos(f.due...)
	f.machine.abandonUndos(f.undos...)
}
