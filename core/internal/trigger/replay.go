package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/record"
)

// MaxKeptFirings is more than a store keeps of one trigger.
const MaxKeptFirings = 50

// replayed is what an arrival knows when a person has sent its request again.
type replayed struct {
	of record.Firing
	// confirm returns an error unless the person has agreed to repeat what the delivery has done.
	confirm func(done string) error
}

// Replay sends the kept request of a firing through the webhook as that is now, and asks for no proof.
// It takes the delivery's key, so that the sender's own retry is a repeat. If the delivery has had its effect
// already, Replay calls confirm with words such as "started the run X", and goes on only if that returns nil.
func (s *Service) Replay(ctx context.Context, id string, firing int64, confirm func(done string) error) (Receipt, error) {
	request, err := s.KeptRequest(ctx, id, firing)
	if err != nil {
		return Receipt{}, err
	}
	firings, err := s.Store.Triggers.Firings(ctx, id, MaxKeptFirings)
	if err != nil {
		return Receipt{}, err
	}
	i := slices.IndexFunc(firings, func(f record.Firing) bool { return f.Number == firing })
	if i < 0 {
		return Receipt{}, notKept(id, firing)
	}
	webhook, h, err := s.findWebhook(ctx, id)
	if err != nil {
		return Receipt{}, err
	}
	if err := CheckFeatures(webhook); err != nil {
		return Receipt{}, err
	}
	a := s.newArrival(webhook, h, request)
	a.replay = &replayed{of: firings[i], confirm: confirm}
	return a.take(ctx)
}

// confirmIfTaken asks for a confirmation if the firing itself has started a run or sent an event.
func (r *replayed) confirmIfTaken() error {
	switch r.of.Outcome {
	case outcomeStarted:
		return r.confirm("started the run " + r.of.Run)
	case outcomeSent:
		return r.confirm("sent its event")
	}
	return nil
}

// ownKey is for a delivery that has no key, so that a second replay of it is noticed.
// It has the time, because a webhook that is deleted and made again uses the same numbers.
func (r *replayed) ownKey() deliveryKey {
	return deliveryKey{name: fmt.Sprintf("replay %d %d", r.of.Number, r.of.At.UnixNano()), isID: true}
}

// keyForReplay returns the key if it is free. If a run has it and the person has confirmed, it returns no key.
func (a *arrival) keyForReplay(ctx context.Context, key admit.Key) (admit.Key, error) {
	first, err := a.Admitter.FindRepeat(ctx, a.webhook.Deployment, key)
	if refusal, isReused := errors.AsType[*admit.Refusal](err); isReused {
		return admit.Key{}, a.replay.confirm("started the run " + refusal.FirstRun)
	}
	if first.Repeated {
		return admit.Key{}, a.replay.confirm("started the run " + first.Run.ID)
	}
	return key, err
}

// KeptRequest returns the request of a webhook's firing.
func (s *Service) KeptRequest(ctx context.Context, id string, firing int64) (Request, error) {
	if s.Store.Deliveries == nil {
		return Request{}, diag.Errorf(diag.Unavailable, "this store keeps no requests")
	}
	kept, err := s.Store.Deliveries.Request(ctx, id, firing)
	if errors.Is(err, record.ErrNotFound) {
		return Request{}, notKept(id, firing)
	}
	if err != nil {
		return Request{}, err
	}
	return decodeRequest(kept)
}

func notKept(id string, firing int64) error {
	return diag.Errorf(diag.NotFound, "the trigger %s has no request for the firing %d; a webhook keeps those of "+
		"its last 20 deliveries, and of the last 20 that it could not take, unless their body exceeds 1 MiB", id, firing)
}
