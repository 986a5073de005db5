package machine

import "github.com/wf/wf/core/internal/journal"

// AwaitsTurn reports whether the run takes no step until an Admitted event.
// One that is cancelled or aborted before that ends without a turn.
func (m *Machine) AwaitsTurn() bool { return m.awaitsTurn }

// beginTurn lets the first step begin, with the persisted state that the event has.
func (m *Machine) beginTurn(state *journal.Start) error {
	if err := state.DecodeValues(); err != nil {
		return err
	}
	start := *m.start // The first event's own must stay as it is.
	start.TakeStateOf(state)
	m.start = &start
	m.root.state.start = &start
	m.awaitsTurn = false
	// A later version of the workflow may have written the state while this run was waiting.
	if problems := CheckStored(m.program, start.Values); len(problems) > 0 {
		m.abort(journal.Failuref(journal.CodeInvalidState, "%s", problems[0].Message))
	}
	return nil
}
