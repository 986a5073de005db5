package core

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// WebhookRequest is one delivery to a webhook.
type WebhookRequest struct {
	Trigger string
	// Body is JSON, or empty for {}.
	Body []byte
	// Key, if not empty, makes a repeat return the first run.
	Key string
	// Proves reports whether the sender has shown that it knows the secret.
	Proves func(secret string) bool
}

// Deliver starts a webhook's run, and returns its id once that is on disk. It needs no
// principal. Its error is a *diag.Error; forbidden is for a sender without the secret.
func (a *WorkflowApi) Deliver(ctx context.Context, d WebhookRequest) (run string, err error) {
	if err := a.underWay.Acquire(ctx, 1); err != nil {
		return "", translate(err)
	}
	defer a.underWay.Release(1)
	t, err := a.webhookFor(ctx, d)
	if err == nil {
		run, err = a.deliver(ctx, t, d)
	}
	if err != nil {
		return "", translate(err)
	}
	return run, nil
}

// webhookFor offers no near ids, since anyone may ask.
func (a *WorkflowApi) webhookFor(ctx context.Context, d WebhookRequest) (t record.Trigger, err error) {
	if workflow.IsName(d.Trigger) {
		t, err = a.store.Triggers.Get(ctx, d.Trigger)
	}
	switch {
	case err != nil && !errors.Is(err, record.ErrNotFound):
		a.log.Error("a webhook can't be read", "trigger", d.Trigger, "error", err)
		return t, diag.Errorf(diag.Unavailable, "the store can't be read")
	case t.Secret == "":
		return t, diag.Errorf(diag.NotFound, "there is no webhook %.140q", d.Trigger)
	case !d.Proves(t.Secret):
		return t, diag.Errorf(diag.Forbidden, "the bearer token or the signature doesn't match the secret of the webhook %s", t.ID)
	case len(d.Key) > maxKeyBytes:
		return t, diag.Errorf(diag.InvalidParams, "an idempotency key has at most %d bytes", maxKeyBytes)
	}
	return t, nil
}

func (a *WorkflowApi) deliver(ctx context.Context, t record.Trigger, d WebhookRequest) (string, error) {
	body := bytes.TrimSpace(bytes.TrimPrefix(d.Body, []byte("\uFEFF")))
	repeat := record.Run{Deployment: t.Deployment}
	if d.Key != "" { // No caller's key has a NUL, and two webhooks' senders may count alike.
		repeat.Key, repeat.InputHash = "\x00hook "+t.ID+" "+d.Key, inputHash(body)
		if run, err := a.firstDelivery(ctx, repeat, d.Key); !errors.Is(err, record.ErrNotFound) {
			return run, err
		}
	}
	firing := record.Firing{Trigger: t.ID}
	p, err := a.prepareDelivery(ctx, t, body)
	if err != nil {
		return "", cmp.Or(a.passOver(ctx, firing, err), err)
	}
	p.run.Key, p.run.InputHash = repeat.Key, repeat.InputHash
	run, err := a.startFiring(ctx, p, firing)
	if errors.Is(err, record.ErrConflict) && d.Key != "" {
		return a.firstDelivery(ctx, repeat, d.Key)
	}
	return run, err
}

func (a *WorkflowApi) prepareDelivery(ctx context.Context, t record.Trigger, body []byte) (preparedRun, error) {
	if t.Paused {
		return preparedRun{}, skipped("the webhook %s is paused", t.ID)
	}
	return a.prepareRun(ctx, t.Deployment, func(wanted *schema.Schema) (any, error) {
		input, err := a.decodeInput(body, wanted)
		if err != nil && translate(err).Code == diag.InvalidParams {
			err = diag.Errorf(diag.InvalidParams, "the body must be JSON (a form is not read), and %s", translate(err).Message)
		}
		fields, isObject := input.(map[string]any)
		saved, _ := value.Decode(t.Input)
		if merged, _ := saved.(map[string]any); merged != nil && isObject {
			maps.Copy(merged, fields)
			return merged, nil
		}
		return input, err
	})
}

func (a *WorkflowApi) firstDelivery(ctx context.Context, repeat record.Run, key string) (string, error) {
	first, err := a.store.Runs.ByKey(ctx, repeat.Deployment, repeat.Key)
	if err == nil && first.InputHash != repeat.InputHash {
		err = diag.Errorf(diag.Conflict, "the idempotency key %q started the run %s, with another body", key, first.ID)
	}
	return first.ID, err
}
