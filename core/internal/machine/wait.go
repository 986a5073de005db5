package machine

import "github.com/wf/wf/core/internal/journal"

// WaitKind says what sort of thing a run waits for.
type WaitKind string

const (
	// ForCall is the result of a call.
	ForCall WaitKind = "call"
	// ForTimer is the end of a sleep, or of the pause before a retry. A timeout is none: nobody waits for that.
	ForTimer WaitKind = "timer"
	// ForAnswer is a person's answer to an interrupt.
	ForAnswer WaitKind = "answer"
	// ForEvent is an event that is sent to wf.
	ForEvent WaitKind = "event"
	// ForSource is a source that is starting, down, or at its limits. Only the driver knows of this wait.
	ForSource WaitKind = "source"
	// ForMemory is room in the budget that a process's runs share. Only the driver knows of this wait.
	ForMemory WaitKind = "memory"
	// ForTurn is the end of other runs with the same "concurrency" key. Only the driver knows of this wait.
	ForTurn WaitKind = "turn"
)

// Wait is something that a run waits for. A run has one for each of its first waits for an event, and at most
// one of each other kind, which stands for all its steps that wait so. That keeps the run's row small, and
// spares a run of many calls from writing the row for each. Its keys are a stored format.
type Wait struct {
	Kind WaitKind `json:"kind"`
	// Step and Until are those of the earliest timer, or a wait for an event and its timeout. Each open interrupt names its own step.
	Step  string       `json:"step,omitzero"`
	Until journal.Time `json:"until,omitzero"`
	// Source is the concrete source that is waited for.
	Source string `json:"source,omitzero"`
	// Event and Key are the topic that is waited for. A wait for a turn has its Key too.
	Event string `json:"event,omitzero"`
	Key   string `json:"key,omitzero"`
	// PassedOver names the last event that the wait could not take, and says why.
	PassedOver string `json:"passed_over,omitzero"`
}

// AppendWaits adds what the run waits for to a list, always in the same order.
func (m *Machine) AppendWaits(waits []Wait) []Wait {
	if len(m.calls.open) > 0 {
		waits = append(waits, Wait{Kind: ForCall})
	}
	if earliest := m.timers.delays.first(); earliest != nil {
		waits = append(waits, Wait{Kind: ForTimer, Step: earliest.task.address, Until: earliest.due})
	}
	if len(m.interrupts.open) > 0 {
		waits = append(waits, Wait{Kind: ForAnswer})
	}
	return m.appendEventWaits(waits)
}

// VisitActiveSteps calls visit for each step that is under way, in no fixed
// order, with the status that the step alone would give the run.
func (m *Machine) VisitActiveSteps(visit func(address string, status Status)) {
	if !m.HasEnded() {
		m.root.visitActiveSteps(visit)
	}
}

// visitActiveSteps returns the frame's own status.
func (f *frame) visitActiveSteps(visit func(string, Status)) Status {
	for _, n := range f.notices {
		n.frame.visitActiveSteps(visit)
	}
	if f.awaitedUndo != nil {
		return f.awaitedUndo.run.frame.visitActiveSteps(visit)
	}
	if f.task == nil {
		return Running // It is between two steps.
	}
	return f.task.visitActiveSteps(visit)
}

func (t *task) visitActiveSteps(visit func(string, Status)) Status {
	var status Status
	switch {
	case t.children != nil:
		status = Interrupted
		for _, child := range t.children.live {
			status = moreActive(status, child.visitActiveSteps(visit))
		}
	case t.parts != nil && len(t.parts.live) == 0:
		status = Running
	case t.parts != nil:
		status = Interrupted
		for _, part := range t.parts.live {
			status = moreActive(status, part.visitActiveSteps(visit))
		}
	case t.interrupt != nil:
		status = Interrupted
	case t.timer != nil || t.eventWait != nil:
		status = Waiting
	default:
		status = Running
	}
	visit(t.address, status)
	return status
}

// moreActive picks Running before Waiting, and Waiting before Interrupted.
func moreActive(a, b Status) Status {
	if a == Running || b == Interrupted {
		return a
	}
	return b
}
