package driver

import (
	"errors"

	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/persisted"
)

// commit makes the pending entries durable, together with the row that they lead to and their writes to
// the persisted state. If that row has no owner, the run is no longer this process's afterwards.
// Writes that would break the state's schema are left out, and fail the run.
func (r *run) commit() error {
	for {
		err := r.tryCommit()
		if r.queuesAfter(err) {
			r.isHeldBack = true
			continue
		}
		refused, isRefused := errors.AsType[*persisted.Refused](err)
		if !isRefused {
			return err
		}
		if err := r.dropWrites(refused.Failures); err != nil {
			return err
		}
	}
}

// dropWrites tells the machine of the refusals. The calls in the outbox stay
// unsent, because the run would have their effects and not remember them.
func (r *run) dropWrites(refusals []*journal.Failure) error {
	for _, refusal := range refusals {
		if err := r.apply(journal.Event{Kind: journal.Unstored, Step: refusal.Step, Error: refusal}); err != nil {
			return err
		}
		r.pending[len(r.pending)-1].Needs = []string{feature.UnstoredWrites}
	}
	outbox := r.outbox
	r.outbox = nil
	for _, call := range outbox {
		r.countAsBack(call)
		call.turn.end()
	}
	for _, call := range outbox {
		if !r.machine.Awaits(call.Call) {
			continue
		}
		failure := journal.Failuref(journal.CodeCancelled, "the call was not sent, because the run's state could not be stored")
		if err := r.apply(unsentResult(call.Call, failure)); err != nil {
			return err
		}
	}
	return nil
}
