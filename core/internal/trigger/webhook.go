package trigger

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Delivery is one request to a webhook. See core.WebhookRequest for its fields.
type Delivery struct {
	Trigger string
	Body    []byte
	Key     string
	Proves  func(secret string) bool

	ContentType string
	FileName    string
}

// Deliver starts a webhook's run, and returns its id once that is on disk. A
// repeated delivery gets the first one's run. Only a delivery that proves the
// secret is recorded as a firing, or has its files stored.
func (s *Service) Deliver(ctx context.Context, delivery Delivery) (string, error) {
	webhook, err := s.authenticate(ctx, delivery)
	if err != nil {
		return "", err
	}
	if err := CheckFeatures(webhook); err != nil {
		return "", err
	}
	if len(delivery.Key) > admit.MaxKeyBytes {
		return "", diag.Errorf(diag.InvalidParams, "an idempotency key has at most %d bytes", admit.MaxKeyBytes)
	}

	run, err := s.deliver(ctx, webhook, delivery)
	refusal, refused := errors.AsType[*admit.Refusal](err)
	if !refused {
		return run, err
	}
	if refusal.Reason == admit.KeyReused {
		return "", diag.Errorf(diag.Conflict, "the idempotency key %q started the run %s, with another body",
			delivery.Key, refusal.FirstRun)
	}
	firing := refusedFiring(record.Firing{Trigger: webhook.ID}, refusal)
	if err := s.recordWithoutRun(ctx, firing); err != nil {
		return "", err
	}
	return "", refusal
}

// authenticate returns the webhook whose secret the delivery proves. Anyone may
// send a delivery, so its errors name no other webhook and no cause in the store.
func (s *Service) authenticate(ctx context.Context, delivery Delivery) (record.Trigger, error) {
	if !workflow.IsName(delivery.Trigger) {
		return record.Trigger{}, noSuchWebhook(delivery.Trigger)
	}
	webhook, err := s.Store.Triggers.Get(ctx, delivery.Trigger)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		s.Log.Error("a webhook can't be read", "trigger", delivery.Trigger, "error", err)
		return record.Trigger{}, diag.Errorf(diag.Unavailable, "the store can't be read")
	}
	if err != nil || webhook.Secret == "" { // A schedule has no secret.
		return record.Trigger{}, noSuchWebhook(delivery.Trigger)
	}
	secret, err := readSecret(webhook, s.LoadKey)
	if err != nil {
		s.Log.Warn("a delivery was refused", "trigger", webhook.ID, "error", err)
		return record.Trigger{}, diag.Errorf(diag.Unavailable,
			"the secret of the webhook %s can't be read; the server's status says why", webhook.ID)
	}
	if !delivery.Proves(secret) {
		return record.Trigger{}, diag.Errorf(diag.Forbidden,
			"the bearer token or the signature doesn't match the secret of the webhook %s", webhook.ID)
	}
	return webhook, nil
}

func noSuchWebhook(id string) error {
	return diag.Errorf(diag.NotFound, "there is no webhook %.140q", id)
}

func (s *Service) deliver(ctx context.Context, webhook record.Trigger, delivery Delivery) (string, error) {
	body := readBody(delivery)
	key := admit.DeliveryKey(webhook.ID, delivery.Key, body.identity())
	if webhook.Paused {
		return s.deliverToPaused(ctx, webhook, key)
	}
	// The input is built only for a new run, so a repeat stores its files no second time.
	input := admit.BuiltInput(func(wanted *schema.Schema) (any, error) {
		input, err := s.inputOf(ctx, body, wanted)
		if err != nil {
			return nil, err
		}
		return withSavedFields(input, webhook), nil
	})
	request := admit.Request{Deployment: webhook.Deployment, Input: input, Key: key}
	return s.startRun(ctx, request, record.Firing{Trigger: webhook.ID})
}

// deliverToPaused starts nothing, but still answers a repeat of a delivery from before the pause.
func (s *Service) deliverToPaused(ctx context.Context, webhook record.Trigger, key admit.Key) (string, error) {
	first, err := s.Admitter.FindRepeat(ctx, webhook.Deployment, key)
	if err != nil {
		return "", err
	}
	if first.Repeated {
		return first.Run.ID, nil
	}
	reason := fmt.Sprintf("the webhook %s is paused", webhook.ID)
	if err := s.skip(ctx, webhook, record.Firing{Trigger: webhook.ID}, reason); err != nil {
		return "", err
	}
	return "", diag.Errorf(diag.Conflict, "%s", reason)
}

// withSavedFields adds the webhook's own input for the top-level fields that a delivered input leaves out.
func withSavedFields(input any, webhook record.Trigger) any {
	delivered, isObject := input.(map[string]any)
	saved, _ := value.Decode(webhook.Input) // A webhook may have no input.
	merged, _ := saved.(map[string]any)
	if !isObject || merged == nil {
		return input
	}
	maps.Copy(merged, delivered)
	return merged
}
