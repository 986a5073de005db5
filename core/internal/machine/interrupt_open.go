package machine

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// interrupts holds the questions of one run.
type interrupts struct {
	// open has the task of each open interrupt, by the interrupt's id.
	open map[string]*task
	// inOrder has the ids in open, oldest first.
	inOrder        []string
	counts         InterruptCounts
	lastAnsweredBy string
	// answers has the latest ones, oldest first.
	answers []Answer
	// rejections counts all the answers that were a no.
	rejections int
	// failedNotices has the ids of those whose "notify" has failed, in that order.
	failedNotices []string
}

// interruptID names a run's interrupts in the order in which they open, from 1.
func interruptID(number int) string {
	return "i" + strconv.Itoa(number)
}

// compareInterruptIDs puts the older first.
func compareInterruptIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// position returns where an id stands in inOrder, or else where it would.
func (all *interrupts) position(id string) int {
	i, _ := slices.BinarySearchFunc(all.inOrder, id, compareInterruptIDs)
	return i
}

func (all *interrupts) add(t *task) {
	put(&all.open, t.interrupt.ID, t)
	all.inOrder = append(all.inOrder, t.interrupt.ID)
}

func (all *interrupts) remove(id string) {
	delete(all.open, id)
	i := all.position(id)
	if i == 0 { // A cancel or a timeout closes them all from the oldest on, which must not move the rest each time.
		all.inOrder = all.inOrder[1:]
		return
	}
	all.inOrder = slices.Delete(all.inOrder, i, i+1)
}

// InterruptCounts sums up a run's interrupts. It changes whenever one opens, changes or closes.
type InterruptCounts struct {
	Opened int
	Closed int
	// OpenBytes is the size of those that are open.
	OpenBytes int
	// FailedNotices counts those whose "notify" has failed.
	FailedNotices int
}

// InterruptCounts is a cheap way to tell whether Interrupts has changed.
func (m *Machine) InterruptCounts() InterruptCounts {
	return m.interrupts.counts
}

// Interrupts returns all the open interrupts, oldest first.
func (m *Machine) Interrupts() []Interrupt {
	return slices.Collect(m.InterruptsAfter(""))
}

// listedOfMany is how many interrupts a run's row lists once they don't all fit into a reply.
const listedOfMany = 20

// listedInterrupts returns all the open interrupts if they fit into a reply. Otherwise the reader must
// ask for more anyway, and it returns only a few, because each answer writes and reads the list again.
func (m *Machine) listedInterrupts() []Interrupt {
	page := FirstPage(m.InterruptsAfter(""))
	if len(page) == len(m.interrupts.open) {
		return page
	}
	return page[:min(len(page), listedOfMany)]
}

// InterruptsAfter yields the open interrupts that are newer than the one with
// that id, oldest first. That one need not be open. With "" it yields them all.
func (m *Machine) InterruptsAfter(id string) iter.Seq[Interrupt] {
	all := &m.interrupts
	return func(yield func(Interrupt) bool) {
		for _, next := range all.inOrder[all.position(id):] {
			if next != id && !yield(*all.open[next].interrupt) {
				return
			}
		}
	}
}

// FirstInterruptAfter returns the oldest open interrupt that is not among the first count that the run opened, or nil.
func (m *Machine) FirstInterruptAfter(count int) *Interrupt {
	for interrupt := range m.InterruptsAfter(interruptID(count)) {
		return &interrupt
	}
	return nil
}

// Interrupt returns the open interrupt with that id, or nil. The caller must not modify it.
func (m *Machine) Interrupt(id string) *Interrupt {
	t := m.interrupts.open[id]
	if t == nil {
		return nil
	}
	return t.interrupt
}

// StepThatAsks returns the step of an open interrupt.
func (m *Machine) StepThatAsks(id string) *workflow.Step {
	return m.interrupts.open[id].step
}

// CheckResume says why the run can't take a Resumed event, or returns nil.
// It finds what Interrupt.CheckAnswer can't know from the stored interrupt alone.
func (m *Machine) CheckResume(event *journal.Event) *diag.Error {
	t := m.interrupts.open[event.Step]
	if t == nil {
		return diag.Errorf(diag.Conflict, "the interrupt %s is no longer open: it has been answered, or has timed out", event.Step)
	}
	if t.step.OutputSchema == nil || event.Outcome != answerDone {
		return nil
	}
	payload, _ := value.Decode(event.Output)
	if issues := t.step.OutputSchema.ValidateIn(m.limits.dialect(), payload); len(issues) > 0 {
		return schema.Refusal("the payload doesn't fit the step's output_schema", "/payload", issues)
	}
	return nil
}

// ask makes the task wait for an answer that fits the schema. It fills in the question's id and step.
func (t *task) ask(question *Interrupt, answer *schema.Schema) {
	all := &t.machine().interrupts
	all.counts.Opened++
	question.ID = interruptID(all.counts.Opened)
	question.Step = t.address
	question.ResumeSchema = jsontext.Value(answer.JSON())
	all.counts.OpenBytes += question.size()
	t.interrupt = question
	all.add(t)
}

func (t *task) closeInterrupt() {
	if t.interrupt == nil {
		return
	}
	all := &t.machine().interrupts
	all.remove(t.interrupt.ID)
	all.counts.Closed++
	all.counts.OpenBytes -= t.interrupt.size()
	t.interrupt = nil
}

// resumed takes the answer to the task's interrupt.
func (t *task) resumed(answer *journal.Event, payload any) {
	m := t.machine()
	m.interrupts.lastAnsweredBy = answer.By
	m.interrupts.noteAnswer(Answer{Interrupt: t.interrupt.ID, Step: t.interrupt.Step, Outcome: answer.Outcome, By: answer.By, At: m.now})
	if t.interrupt.Kind == KindInDoubt {
		t.settleDoubt(answer, payload)
		return
	}
	if t.interrupt.Kind == KindUndoFailed {
		t.settleFailedUndo(answer)
		return
	}
	t.stopNotice()
	t.reportResult(interruptSubject, answer.Outcome, payload)
	t.succeed(answer.Outcome, payload, answer)
}
