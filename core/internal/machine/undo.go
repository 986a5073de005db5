package machine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A step that has an "undo" leaves one in its frame when it succeeds. Undos move outwards as frames and tasks
// end, until a block succeeds that has its own, or a failure is caught: by a route, by a foreach that goes
// on, by an agent's model, or by the run's end. The undos that have come with that failure are then due.
//
// So nothing is undone before all that the failure stops has ended, calls in flight and in doubt too,
// and the undos of concurrent items and branches run in one order. A frame runs its due undos one at a time, the
// latest first, before it does anything else. Each runs in a frame of its own, which only a plain cancel can stop.

// answerSkip goes on without an undo that has failed. The other answer is answerRetry.
const answerSkip = "skip"

// undo is the means to take back one execution of a step.
type undo struct {
	// step and address are those of what it takes back.
	step    *workflow.Step
	address string
	// order counts the undos that the run had before this one.
	order int
	// isWithheld says that it never runs, since it would take back the work of a run that completed.
	isWithheld bool

	// These are the variables as they were after the step: see undo_scope.go.
	invocation *invocation
	results    *results
	state      *state

	// run is set once the undo has begun.
	run *undoRun
}

// undoRun is an undo that is under way, over all the attempts that a person asks for.
type undoRun struct {
	// outer is the frame that waits for it, and frame that of the latest attempt.
	outer *frame
	frame *frame
	// hasBegun says that its "if" has held.
	hasBegun bool
	// attempts counts those of its step so far.
	attempts int
	// steps and fatal are to the attempt what the machine's are to the run. So a run that has exceeded a limit is still undone.
	steps int
	fatal *journal.Failure
	// hasIgnoredFailure says that the attempt has gone on after a failure that no step has handled.
	hasIgnoredFailure bool
	// effects has the results of its calls that must not be sent twice. A further attempt copies them.
	effects map[string]journal.PastStep
}

// undoing is what a run knows of all its undos.
type undoing struct {
	// count is the number of undos that steps have left, and active that of those under way.
	count  int
	active int
	// isCancelling says that the run ends as cancelled, once it has been undone.
	isCancelling bool
	undone       addressList
	notUndone    addressList
}

// maxListedUndos bounds an addressList, which goes into the run's row.
const maxListedUndos = 50

// addressList has the first addresses that it is given, and counts the rest.
type addressList struct {
	first []string
	more  int
}

func (l *addressList) add(address string) {
	if len(l.first) == maxListedUndos {
		l.more++
		return
	}
	l.first = append(l.first, address)
}

// UndoSummary says what a run has undone. Its keys are a stored format, and appear in replies.
type UndoSummary struct {
	// Undoing is Machine.IsUndoing.
	Undoing bool `json:"undoing,omitzero"`
	// Undone has the addresses of the first steps that were undone, in that order. MoreUndone counts the rest.
	Undone     []string `json:"undone,omitzero"`
	MoreUndone int      `json:"more_undone,omitzero"`
	// NotUndone is the same for the steps whose undo has not run, or has not succeeded.
	NotUndone     []string `json:"not_undone,omitzero"`
	MoreNotUndone int      `json:"more_not_undone,omitzero"`
}

func (m *Machine) undoSummary() UndoSummary {
	all := &m.undoing
	return UndoSummary{
		Undoing:       m.IsUndoing(),
		Undone:        all.undone.first,
		MoreUndone:    all.undone.more,
		NotUndone:     all.notUndone.first,
		MoreNotUndone: all.notUndone.more,
	}
}

// IsUndoing reports whether an undo is under way, or a cancel waits to undo the run.
func (m *Machine) IsUndoing() bool {
	return !m.HasEnded() && (m.undoing.active > 0 || m.undoing.isCancelling)
}

// IsInUndo reports whether the call is an undo, or a step of one.
func (c *Call) IsInUndo() bool { return c.task.frame.undo != nil }

// hasOwnUndo is false for a page, which shares its step with its owner.
func (t *task) hasOwnUndo() bool { return t.step.Undo != nil && t.owner == nil }

// keepUndo is for a step that has taken effect. Its own undo replaces those of the steps inside it.
func (t *task) keepUndo(isSetApplied bool) {
	if t.step.Undo == nil {
		return
	}
	m := t.machine()
	u := &undo{step: t.step, address: t.address, order: m.undoing.count, invocation: t.frame.invocation}
	m.undoing.count++
	m.memory.growth += recordBytes
	if t.isFinal {
		u.isWithheld = true
		t.undos = append(t.undos, u) // What the rerun itself did inside the step can still be undone.
		return
	}
	u.results = t.frame.keepResults(t.step.Undo)
	u.state = t.keepState(isSetApplied)
	t.undos = []*undo{u}
}

// markFinal withholds the undo of a step that is copied from a completed run.
// For a call it also withholds those of the steps around it, which would take the call back too.
func (t *task) markFinal() {
	t.isFinal = true
	if t.call == nil || t.call.IsCode() {
		return
	}
	for outer := t; outer != nil; outer = cmp.Or(outer.owner, outer.frame.parent) {
		outer.isFinal = true
	}
}

// keepUndoOfRefusedCall is for a call that has done its work, and whose output was refused. Output is nil if that is lost.
func (t *task) keepUndoOfRefusedCall(output any) {
	if !t.hasOwnUndo() || t.call.IsCode() {
		return
	}
	t.keepUndo(false)
	kept := t.undos[0].results
	delete(kept.errors, t.step.ID) // These would be of an earlier pass.
	delete(kept.steps, t.step.ID)
	if output != nil {
		put(&kept.steps, t.step.ID, output)
	}
}

// makeDue has the frame run the undos before it goes on.
func (f *frame) makeDue(undos []*undo) {
	slices.SortFunc(undos, func(a, b *undo) int { return a.order - b.order })
	f.due = undos
}

// mayUndo reports whether the frame runs its due undos. One that is stopping leaves them to the frame that catches the cause.
func (f *frame) mayUndo() bool {
	return !f.stopping || f == f.machine.root
}

// catchesItsFailure reports whether a failure of the frame goes no further, and so is undone in the frame.
func (f *frame) catchesItsFailure() bool {
	if f.parent != nil {
		isToolOfAgent := f.parent.owner != nil
		return !f.stopping && (f.parent.step.KeepGoing || isToolOfAgent)
	}
	return f == f.machine.root && !f.machine.asksToConfirm()
}

// asksToConfirm reports whether the run is a rerun that stops for a confirmation.
// It has not gone wrong and the next one builds on it, so it undoes nothing.
func (m *Machine) asksToConfirm() bool {
	return m.fatal != nil && m.fatal.Code == diag.ConfirmationRequired
}

// undoBeforeFailing makes the frame run all its undos, and then end with the failure.
func (f *frame) undoBeforeFailing(failure *journal.Failure) {
	f.failure = failure
	f.makeDue(f.undos)
	f.undos = nil
	f.endAtNextTurn()
}

// beginNextUndo makes the frame wait for the latest of its due undos.
func (f *frame) beginNextUndo() {
	last := len(f.due) - 1
	u := f.due[last]
	f.due[last] = nil // Else the array would keep the undo's variables alive.
	f.due = f.due[:last]
	if u.isWithheld {
		f.machine.abandonUndos(u)
		f.endAtNextTurn()
		return
	}
	f.awaitedUndo = u
	f.machine.undoing.active++
	u.run = &undoRun{outer: f}
	u.beginAttempt()
}

func (u *undo) beginAttempt() {
	run := u.run
	run.steps = 0
	run.fatal = nil
	run.hasIgnoredFailure = false
	run.frame = &frame{
		block:      u.step.Undo.Block,
		prefix:     u.address + ".",
		invocation: u.invocation,
		results:    &results{outer: u.results},
		state:      u.state,
		undo:       u,
	}
	run.outer.machine.startFrame(run.frame)
}

// stepBegan is called for each step that begins in the undo.
func (u *undo) stepBegan(t *task) {
	if t.frame != u.run.frame || t.owner != nil {
		return
	}
	t.attempt += u.run.attempts
	u.markBegun()
}

func (u *undo) markBegun() {
	u.run.hasBegun = true
	u.report(false)
}

// report tells whoever may copy the step's result that it is gone, or with isComplete that its effect is too.
func (u *undo) report(isComplete bool) {
	outer := u.run.outer
	if outer.undo != nil {
		outer.undo.run.forgetEffects(u.address)
	} else if observer := outer.machine.observer; observer != nil {
		observer.StepUndone(u.address, isComplete)
	}
}

// attemptEnded takes the end of the undo's frame.
func (u *undo) attemptEnded(failure *journal.Failure) {
	if u.run.fatal != nil {
		failure = u.run.fatal
	}
	if failure != nil {
		u.askAfterFailure(failure)
		return
	}
	m := u.run.outer.machine
	if u.run.hasIgnoredFailure {
		u.markBegun() // Its "if" may be what has failed.
		m.undoing.notUndone.add(u.address)
	} else if u.run.hasBegun {
		m.undoing.undone.add(u.address)
		u.report(true)
	}
	u.end()
}

// noteIgnoredFailure is for a failure that is routed to "$end", or passed over by a foreach.
// An undo in which that happens may have left the effect in place, so it ends as if a person had skipped it.
func (f *frame) noteIgnoredFailure() {
	if f.undo != nil && f.notice == nil {
		f.undo.run.hasIgnoredFailure = true
	}
}

func (u *undo) end() {
	outer := u.run.outer
	outer.awaitedUndo = nil
	outer.machine.undoing.active--
	outer.endAtNextTurn()
}

// askAfterFailure leaves the undo to a person. The question has a task of its own in the frame that has failed.
func (u *undo) askAfterFailure(failure *journal.Failure) {
	u.markBegun() // Its "if" may be what has failed.
	f := u.run.frame
	f.task = &task{
		frame:     f,
		step:      f.block.Steps[0],
		address:   f.prefix + workflow.UndoName,
		attempt:   max(u.run.attempts, 1),
		startedAt: f.machine.now,
	}
	cause := value.Preview([]byte(failure.Message), journal.MaxShown/2)
	question := &Interrupt{
		Kind: KindUndoFailed,
		Message: "the undo of " + u.address + " has failed: " + cause +
			`. Resume with "retry" to try it again, or with "skip" to go on without it.`,
		Cause:    cause,
		Request:  value.Encode(map[string]any{"step": u.address, "error": failureValue(failure)}),
		Outcomes: []string{answerRetry, answerSkip},
		Role:     "operator",
	}
	f.task.ask(question, schema.Any)
}

// settleFailedUndo takes a person's answer to the question of askAfterFailure.
func (t *task) settleFailedUndo(answer *journal.Event) {
	u := t.frame.undo
	t.recordAttempt(answer.Outcome, nil, nil, answer)
	t.stopWaiting()
	if answer.Outcome == answerRetry {
		u.beginAttempt()
		return
	}
	t.machine().undoing.notUndone.add(u.address)
	u.end()
}

// IsAnswerToFailedUndo reports whether a trace item is a person's "retry" or "skip", and so no result of a step.
func IsAnswerToFailedUndo(item *journal.Item, event *journal.Event) bool {
	isAnswer := item.Caused && event.Kind == journal.Resumed && strings.HasSuffix(item.Step, "."+workflow.UndoName)
	return isAnswer && (item.Outcome == answerRetry || item.Outcome == answerSkip)
}

// cancelAndUndo lets the calls that may have an effect finish, undoes the run, and then ends it as cancelled.
func (m *Machine) cancelAndUndo(by string) {
	if m.undoing.isCancelling {
		return
	}
	m.undoing.isCancelling = true
	m.cancelledBy = by
	m.fatal = cancelFailure(by)
	m.root.stop(dropIdempotentCalls)
}

// abandonUndos notes undos that will never run.
func (m *Machine) abandonUndos(undos ...*undo) {
	for _, u := range slices.Backward(undos) {
		m.undoing.notUndone.add(u.address)
	}
}
