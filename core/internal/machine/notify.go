package machine

import (
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
)

// An interrupt's "notify" runs in a frame of its own, beside the open question. Its end doesn't end the
// step, and its failure is only noted on the question. When the question closes, the block is stopped.
// The step then ends at once, but its frame goes on only after the block's calls in flight have finished.
//
// The machine never has a link. Expressions read a placeholder, which the driver replaces in a call
// that leaves wf. So no trace, state, output or snapshot can hold the link.

// placeholderPrefix makes a placeholder a valid URL that leads nowhere.
const placeholderPrefix = "https://approval-link.invalid/"

// TestLinkTag ends every placeholder of a test, which has no links, so that a test can expect it.
const TestLinkTag = "test"

// notice is one execution of a "notify".
type notice struct {
	// asker is the task of the interrupt, and frame runs its block.
	asker *task
	frame *frame
	link  Link
}

// Link stands for the link to one question.
type Link struct {
	// Interrupt is the question's id.
	Interrupt string
	// Placeholder is what the workflow reads as interrupt.url. It can't be guessed, so no stranger's text turns into the link.
	Placeholder string
}

// Link returns the link that the call sends, or nil. Only a call inside the "notify" gets it, and only if its source
// is bound. That leaves out wf's own sources, which would put the link where readers of the run can see it.
func (c *Call) Link() *Link {
	n := c.task.frame.notice
	if n == nil {
		return nil
	}
	_, isBound := c.task.machine().bindings[c.Pinned.Source]
	tag := strings.TrimPrefix(n.link.Placeholder, placeholderPrefix) // No escaping changes this part.
	if !isBound || !strings.Contains(value.Text(c.Input), tag) {
		return nil
	}
	return &n.link
}

// startNotice runs the step's "notify", if it has one. The task has just opened its question.
func (t *task) startNotice() {
	block := t.step.Notify()
	if block == nil {
		return
	}
	m := t.machine()
	question := t.interrupt
	question.Notifies = true
	placeholder := placeholderPrefix + TestLinkTag
	if isTest := m.start.LinkKey == ""; !isTest {
		placeholder = placeholderPrefix + hashOf([]any{m.start.LinkKey, question.ID})
	}
	n := &notice{asker: t, link: Link{Interrupt: question.ID, Placeholder: placeholder}}

	input := t.input.(map[string]any)
	variable := map[string]any{"url": placeholder, "message": input["message"], "request": input["request"]}
	if !question.ExpiresAt.IsZero() {
		variable["expires_at"] = question.ExpiresAt.Format(time.RFC3339)
	}
	outer := t.frame
	n.frame = &frame{
		block:      block,
		prefix:     t.address + ".",
		invocation: outer.invocation,
		results:    &results{outer: outer.results, question: variable},
		state:      outer.state,
		notice:     n,
		undo:       outer.undo,
	}
	outer.notices = append(outer.notices, n)
	m.startFrame(n.frame)
}

// stopNotice stops the task's "notify", if that is under way. It comes just before the question is closed.
func (t *task) stopNotice() {
	for _, n := range t.frame.notices {
		if n.asker == t {
			n.frame.stop(dropIdempotentCalls)
		}
	}
}

// ended takes the end of the block.
func (n *notice) ended(failure *journal.Failure) {
	outer := n.asker.frame
	m := outer.machine
	outer.notices = slices.DeleteFunc(outer.notices, func(other *notice) bool { return other == n })
	if question := n.asker.interrupt; question != nil && failure != nil {
		m.interrupts.noteNotifyError(question, failure)
	}
	if outer.awaitsNotices && len(outer.notices) == 0 {
		outer.awaitsNotices = false
		m.runnable = append(m.runnable, outer)
	}
}

// maxNotifyErrorBytes keeps the run's row small. The trace has the whole failure.
const maxNotifyErrorBytes = 500

func (all *interrupts) noteNotifyError(question *Interrupt, failure *journal.Failure) {
	message := value.Preview([]byte(failure.Message), maxNotifyErrorBytes)
	question.NotifyError = &journal.Failure{Code: failure.Code, Message: message, Step: failure.Step}
	all.failedNotices = append(all.failedNotices, question.ID)
	all.counts.FailedNotices++
}

// FirstFailedNoticeAfter returns an open interrupt whose "notify" has failed, and was not among the first count to do so, or nil.
func (m *Machine) FirstFailedNoticeAfter(count int) *Interrupt {
	for _, id := range m.interrupts.failedNotices[count:] {
		if question := m.Interrupt(id); question != nil {
			return question
		}
	}
	return nil
}
